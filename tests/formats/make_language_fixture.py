"""Write an archive of a Nepali run, for `test_languages.py`: python make_language_fixture.py ARCHIVE

The release that made it did not end sentences at a danda. The text is model-written.
"""

import json
from pathlib import Path

from make_fixture import output, write_archive
from make_worked_fixture import decide

SENSES = "lemma,sense,definition\nकर,tax,सरकार पैसा आय तिर्नु\nकर,force,दबाब जबरजस्ती साथी गर्नु\n"
TEXTS = ["घाम {} लाग्यो। सरकार पैसा कर तिर्नु भन्छ।", "पानी {} पर्यो। साथी दबाब कर गर्नु खोज्छ।", "हावा {} चल्यो। कर छ।"]
SECRET = {"id": "secret", "text": "xylophone बज्यो। सरकार कर तिर्नु भन्छ।"}


def make():
    records = [{"id": f"{kind}-{n}", "text": text.format(n)} for kind, text in enumerate(TEXTS) for n in range(6)]
    Path("senses.csv").write_text(SENSES)
    Path("all.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    Path("secret.jsonl").write_text(json.dumps(SECRET) + "\n")
    output("grow all.jsonl secret.jsonl --language ne --inventory senses.csv --rounds 1 --out run")
    output("forget run secret.jsonl")
    decide("run", 4)
    output("grow --out run")


if __name__ == "__main__":
    write_archive(make)
