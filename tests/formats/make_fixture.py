"""Write an archive of what users store, for `test_stored.py`: python tests/formats/make_fixture.py ARCHIVE

Add one whenever a stored format changes, and never make an old one again. Everything in it, its WordNet too, is
model-written. With the code of an older release on PYTHONPATH, it holds what that release could store.
"""

import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

SYNSETS = {
    "noun": [
        ("bank", 'a firm that keeps money and lends cash; "the bank lends money"'),
        ("bank", 'muddy land beside the water of a river; "the river bank was muddy"'),
        ("crane", "a tall bird that wades in the water of a marsh"),
        ("crane", "a machine that lifts steel on a site"),
        *(("river", "running water beside muddy land"), ("money", "cash that a firm keeps")),
        *(("marsh", "muddy water where a bird wades"), ("steel", "metal that a machine lifts")),
    ],
    "verb": [("lend", "give money for a time")],
    "adj": [("muddy", "of land by a river")],
    "adv": [("soon", "in a short time")],
}
USES = {
    "money": "The bank lends money and cash to firm {}.",
    "river": "The muddy bank of the river was under water on day {}.",
    "bird": "A crane wades in the marsh water like bird {}.",
    "machine": "A crane lifts steel on site {}.",
}
PROBE = " ".join(each.format(99) for each in USES.values())
FILES = {
    "corpus.jsonl": "".join(
        json.dumps({"id": f"{name}-{day}", "text": text.format(day), "day": day}) + "\n"
        for name, text in USES.items()
        for day in range(12)
    ),
    "incoming/new.txt": USES["river"].format(50),
    "senses.csv": "lemma,pos,sense,definition\nbank,n,firm,money cash firm\nbank,n,shore,river water muddy\n",
    "seeds.csv": "text,sense\nThe [[bank]] keeps cash.,firm\n",
    "rules.toml": '[[rule]]\nname = "wet"\nword = "bank"\nsense = "shore"\ncues = ["water"]\n',
    "classes.csv": "label,description\nmoney,money cash firm\nriver,muddy river\ncrane,crane bird steel\n",
    "regexes.csv": "label,regex\nmoney,lends?\n",
    "texts.csv": "text,label\n"
    + "".join(f"{text.format(day)},{name}\n" for name, text in USES.items() for day in range(3)),
}
GROW = "grow corpus.jsonl --min-confidence 0.5 --rounds 2 --keep day --wordnet wordnet"
COMMANDS = [
    f"{GROW} --out all-words",
    f"{GROW} --out own --inventory senses.csv --seeds seeds.csv --rules rules.toml",
    "induce corpus.jsonl --words bank --senses 2 --language en --out induced --wordnet wordnet",
    "export own --format model --out exported",
    "sentences train texts.csv --task classify --out sentence-model --wordnet wordnet",
    "sentences grow corpus.jsonl --seeds texts.csv --rounds 1 --out sentence-run --wordnet wordnet",
    "sentences grow corpus.jsonl --classes classes.csv --rules regexes.csv --rounds 1 --out classes --wordnet wordnet",
    "sentences index corpus.jsonl --out index --wordnet wordnet",
]


def write_wordnet(folder, version="3.0", synsets=SYNSETS):
    """In the format of WordNet's database files."""
    folder.mkdir(parents=True)
    for (part, own), pos in zip(synsets.items(), "nvar", strict=True):
        data, index = f"  1 WordNet {version} Copyright: a stand-in for tests\n", {}
        for lemma, gloss in own:
            offsets = index.setdefault(lemma, [])
            offsets.append(f"{len(data):08}")
            data += f"{offsets[-1]} 0{'nvar'.index(pos)} {pos} 01 {lemma} {len(offsets)} 000 "
            data += f"{'00 ' * (pos == 'v')}| {gloss}\n"
        lines = (
            f"{lemma} {pos} {len(offsets)} 0 {len(offsets)} 0 {' '.join(offsets)}\n" for lemma, offsets in index.items()
        )
        (folder / f"data.{part}").write_text(data)
        (folder / f"index.{part}").write_text("".join(lines))
        (folder / f"{part}.exc").write_text("")
    return folder


def command(line):
    return [sys.executable, "-m", "sensegrow", *shlex.split(line)]


def output(line):
    return subprocess.run(command(line), stdout=subprocess.PIPE, text=True, check=True).stdout


def stream_and_review():
    from sensegrow.bootstrap.review.session import Session
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.rules import load_tagger

    with subprocess.Popen(command("stream --watch incoming --run own")) as stream:
        while stream.poll() is None and not list(Path("own").glob("stream/documents/*")):
            time.sleep(0.1)
        stream.terminate()
    session = Session(run := open_run("own"), load_tagger(run.model()))
    session.decide(session.view().item.id, "shore")


def make():
    write_wordnet(Path("wordnet"))
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    known = output("--help").split()
    has_classes = "sentences" in known and "--classes" in output("sentences grow --help")
    for line in COMMANDS:
        if line.split()[0] in known and (has_classes or "--classes" not in line):
            output(line)
    if "stream" in known:
        stream_and_review()
    questions = {name: f"tag --run {name} --text" for name in ("all-words", "own", "induced", "exported")}
    questions |= {name: f"sentences predict {name} --text" for name in ("sentence-model", "sentence-run", "classes")}
    questions["index"] = "sentences search index"
    asked = [f'{line} "{PROBE}" --json' for name, line in questions.items() if Path(name).exists()]
    Path("answers.json").write_text(json.dumps({line: output(line) for line in asked}, indent=1))


def write_archive(make):
    """Call `make` in an empty folder, and pack that into the archive that the command line names."""
    archive = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        os.chdir(folder)
        os.environ["SENSEGROW_CACHE"] = cache
        make()
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(".", filter=lambda each: each.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    write_archive(make)
