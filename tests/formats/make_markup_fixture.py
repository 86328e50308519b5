"""Write an archive of a run on files that are read otherwise today: python make_markup_fixture.py ARCHIVE

As for `make_fixture.py`, the code of a release on PYTHONPATH makes the run, and an archive is never made again. The run
has read `kept/` and `secret/`, has decisions, and has forgotten `secret/`. All of it is model-written.
"""

from pathlib import Path

from make_fixture import FILES, output, write_archive, write_wordnet
from make_worked_fixture import decide


def documents(word):
    """A file of each kind, in which every document has `word`."""
    money = f"The bank lends money to the {word}"
    river = f"The muddy river bank has a {word}"
    headers = "From: ann@example.org\nMessage-ID: <1@example.org>\nSubject: News\n\n"
    files = {
        "page.html": f"<html><body><p>{money} shop<sup>a</sup>.</p><footer>Our {word} page</footer></body></html>\n",
        "faq.xml": f'<?xml version="1.0"?>\n<faq>\n'
        f'<item id="{word}"><q>{river}.</q><answer>Yes.</answer></item>\n</faq>\n',
        "note.eml": f"{headers}{money} club.\n",
        "film.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n{river} too.\n",
        "notes.md": f"<!-- draft --> A {word}.\n\n{money} band.\n",
        "list.json": f'{{"id": [1, 2], "text": ["{money} firm.", "{river} now."]}}\n',
        "lines.txt": f"__label__firm {money} school.\n",
    }
    latin_2 = f'<?xml version="1.0" encoding="ISO-8859-2"?>\n<p>{river} by the Wisła.</p>\n'.encode("iso8859-2")
    return {name: text.encode() for name, text in files.items()} | {"latin.xml": latin_2}


def make():
    write_wordnet(Path("wordnet"))
    Path("senses.csv").write_text(FILES["senses.csv"])
    for folder, word in (("kept", "trombone"), ("secret", "xylophone")):
        Path(folder).mkdir()
        for name, content in documents(word).items():
            Path(folder, name).write_bytes(content)
    output("grow kept secret --inventory senses.csv --min-confidence 0.5 --rounds 1 --wordnet wordnet --out run")
    decide("run --audit")
    output("grow --out run")
    output("forget run secret")


if __name__ == "__main__":
    write_archive(make)
