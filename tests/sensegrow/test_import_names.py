"""A user's own `rules.py`, `bootstrap.py` or `transforms.py` does not get in the way."""

import subprocess
import sys

import pytest

RULES = """
from sensegrow import rule

@rule(words=["crane"])
def always_a_bird(context):
    return "crane_bird"
"""
GROW = """
import sensegrow, sensegrow.transforms, rules
run = sensegrow.grow({corpus!r}, "run", inventory={inventory!r}, rules="rules.py", rounds=1, workers=2)
assert rules.always_a_bird and sensegrow.transforms.Tag
"""


def python(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("way", ["script", "notebook", "command"])
def test_files_named_as_our_folders_are_harmless(way, model, write, demo_data, labels, tmp_path):
    write("rules.py", RULES)
    for name in "bootstrap.py", "transforms.py":
        write(name, "raise SystemExit('the wrong module was imported')")
    corpus, inventory = str(demo_data / "corpus.jsonl"), str(demo_data / "inventory.csv")
    code = GROW.format(corpus=corpus, inventory=inventory)
    options = "--inventory", inventory, "--rules", "rules.py", "--rounds", 1, "--workers", 2
    ways = {
        "script": [write("script.py", code)],
        "notebook": ["-c", code],  # as there, the working directory comes first on the path
        "command": ["-m", "sensegrow", "grow", corpus, "--out", "run", *options],
    }
    python(tmp_path, *ways[way])
    assert "rule:always_a_bird" in {row["origin"] for row in labels()}


def test_no_bare_name_is_taken_from_users(tmp_path):
    code = "from importlib.util import find_spec; assert not any(map(find_spec, ['bootstrap', 'rules', 'transforms']))"
    python(tmp_path, "-E", "-c", code)
