"""Write an archive of unfinished runs, for `test_cut.py`: python tests/formats/make_cut_fixture.py ARCHIVE

Run it with the code of a release on PYTHONPATH. A run is copied just after each commit of its manifest, which is what
a process killed there would leave. Everything in it is model-written.
"""

import json
import os
import shlex
import shutil
from pathlib import Path

from make_fixture import FILES, USES, output, write_archive, write_wordnet

from sensegrow import cli

GROW = "grow corpus.jsonl --min-confidence 0.5 --rounds 2 --seeds seeds.csv --wordnet wordnet"
# Each run's commands, in order.
COMMANDS = {
    "senses": [f"{GROW} --inventory senses.csv", f"{GROW} later.txt --inventory edited.csv"],
    "classes": ["sentences grow corpus.jsonl --classes classes.csv --rules regexes.csv --rounds 2 --wordnet wordnet"],
}
MORE_FILES = {
    "later.txt": USES["river"].format(60),
    "edited.csv": FILES["senses.csv"].replace("money cash firm", "money cash firm lends"),
}


def copy_at_each_commit(line, run, name):
    """Run a command, and return the names of the copies that were made while its intake was unfinished."""
    copies = []
    replace = os.replace

    def replace_and_copy(source, target):
        replace(source, target)
        if str(target).endswith("manifest.json") and json.loads(Path(target).read_text()).get("pending"):
            copies.append(f"{name}-{len(copies)}")
            shutil.copytree(run, copies[-1])

    os.replace = replace_and_copy
    assert cli.run([*shlex.split(line), "--out", run]) == 0
    os.replace = replace
    return copies


def make():
    write_wordnet(Path("wordnet"))
    for name, text in (FILES | MORE_FILES).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    has_classes = "--classes" in output("sentences grow --help")
    cuts = {}
    for run, lines in COMMANDS.items():
        for number, line in enumerate(lines if run == "senses" or has_classes else ()):
            finished = f"{run}-{number}"
            cuts |= dict.fromkeys(copy_at_each_commit(line, run, finished), (line, finished))
            shutil.copytree(f"{run}/labels", finished)
    Path("cuts.json").write_text(json.dumps(cuts, indent=1))


if __name__ == "__main__":
    write_archive(make)
