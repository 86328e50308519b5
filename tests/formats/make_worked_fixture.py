"""Write an archive of runs that people have worked on, for `test_worked.py`: python make_worked_fixture.py ARCHIVE

As for `make_fixture.py`, the code of a release on PYTHONPATH stores what it can, and an archive is never made again.
The runs have decisions, an audit, a teacher's answers and a labelled sheet. All of it is model-written.
"""

import contextlib
import csv
import json
import shutil
import subprocess
import urllib.request
from pathlib import Path

from make_fixture import FILES, command, output, write_archive, write_wordnet

DOUBTFUL = ["The bank is by the {}.", "We saw a bank and a {}.", "A {} stood at the bank."]
SECRETS = [{"id": f"secret-{at}", "text": text.format("xylophone")} for at, text in enumerate(DOUBTFUL)]
OTHERS = [{"id": f"open-{at}", "text": text.format("trombone")} for at, text in enumerate(DOUBTFUL)]
TEACHER = "from sensegrow import teacher\n@teacher\ndef ask(questions): return [min(q.senses) for q in questions]\n"
CORPUS = "all.jsonl secret.jsonl --rounds 1 --wordnet wordnet"


@contextlib.contextmanager
def reviewing(line):
    """Gives a function that sends an action to `review`, or none, and gives the view."""
    with subprocess.Popen(command(f"review {line}"), stdout=subprocess.PIPE, text=True) as server:
        root, _, query = server.stdout.readline().split()[1].partition("?")

        def act(**action):
            body = json.dumps(action).encode() if action else None
            url = f"{root}state?{query}".rstrip("?")
            with urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"})) as got:
                return json.load(got)

        try:
            yield act
        finally:
            server.terminate()


def decide(line, most=1000):
    """Agree with the model."""
    with reviewing(line) as act:
        for _ in range(most):
            if not (item := act()["item"]):
                return
            act(action="decide", id=item["id"], sense=item["sense"])


def label_sheet(run):
    """Agree with the model about the doubtful texts."""
    path = Path(run, "review.csv")
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    for row in rows:
        row[0] = row[1] if "xylophone" in row[3] or "trombone" in row[3] else ""
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def make():
    write_wordnet(Path("wordnet"))
    for name in ("senses.csv", "texts.csv"):
        Path(name).write_text(FILES[name])
    for name, records, rest in (("secret", SECRETS, ""), ("all", SECRETS + OTHERS, FILES["corpus.jsonl"])):
        Path(f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records) + rest)
    Path("teacher.py").write_text(TEACHER)
    has_teachers = "--teacher" in output("grow --help").split()
    teacher = "--teacher teacher.py" * has_teachers

    output(f"grow {CORPUS} --inventory senses.csv --min-confidence 0.5 --out senses {teacher}")
    decide("senses", 6)
    decide("senses --audit")
    decide("senses --audit --words bank", 3)
    output("grow --out senses")

    classes = f"sentences grow {CORPUS} --seeds texts.csv --min-confidence 1 --out classes"
    output(f"{classes} {teacher}")
    label_sheet("classes")
    output(classes)
    if has_teachers:  # and a run of classes can be reviewed
        decide("classes", 3)
        output(classes)
    # These releases left the text in the decisions and answers that were read from all.jsonl.
    shutil.copytree("senses", "leaked")
    output("forget leaked secret.jsonl")


if __name__ == "__main__":
    write_archive(make)
