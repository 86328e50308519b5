"""Learned weights for the rules of senses, beside the fixed weight 10.

The rules are cues that are made from each set's corpus gold. A good one is the best word for its sense. A bad one
gives a good cue the wrong sense, or gives a sense a common word that says nothing.
"""

import json
import random
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import read_records

_FEWEST, _PURE = 4, 0.9  # of a good cue: its occurrences, and the share of them that have its sense

Rule = tuple[str, str, str, str]  # the kind, the word, the sense and the cue


def _rules(gold: Path) -> list[Rule]:
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for each in read_records(gold):
        near = each["text"][max(each["start"] - 60, 0) : each["end"] + 60].lower()
        for cue in sorted(set(re.findall(r"(?<= )[a-z]{3,}(?= )", near))):
            if not cue.startswith(each["lemma"][:4]):
                counts[each["lemma"]][cue][each["sense"]] += 1
    rules, chance = list[Rule](), random.Random(0)
    for word, cues in counts.items():
        senses = sorted({sense for own in cues.values() for sense in own})
        for sense in senses:
            pure = [cue for cue, own in cues.items() if own[sense] >= max(_FEWEST, _PURE * own.total())]
            best = sorted(pure, key=lambda cue: -cues[cue][sense])[:2]
            rules += [("good", word, sense, cue) for cue in best[:1]]
            others = [each for each in senses if each != sense]
            rules += [("bad", word, chance.choice(others), cue) for cue in best[1:] if others]
        rules.append(("bad", word, chance.choice(senses), sorted(cues, key=lambda cue: -cues[cue].total())[1]))
    return rules


def _written(path: Path, rules: list[Rule], weight: str) -> Path:
    tables = (
        f'[[rule]]\nname = "{kind}_{number}"\nword = "{word}"\nsense = "{sense}"\ncues = ["{cue}"]\n{weight}\n'
        for number, (kind, word, sense, cue) in enumerate(rules)
    )
    path.write_text("".join(tables))
    return path


def _compare(bench: Bench, folder: str) -> None:
    data = bench.data / folder
    rules = _rules(data / "corpus-gold.jsonl")
    for name, own in ("good", [each for each in rules if each[0] == "good"]), ("good and bad", rules):
        for how, weight in ("weight 10", "weight = 10"), ("learned", ""):
            run, file = bench.work / f"{folder} {name} {how}", _written(bench.work / "rules.toml", own, weight)
            options = "--inventory", data / "inventory.csv", "--rules", file, "--out", run, "--quiet"
            sensegrow("grow", data / "corpus.jsonl", *options)
            accuracy = evaluate(data / "test.jsonl", "--run", run)["mean_accuracy_per_word"]
            bench.figure(f"{folder}, {len(own)} {name} rules, {how}: mean accuracy per word", 100 * accuracy)
    reports = json.loads(sensegrow("rules", run, "--json").output)["rules"]
    for kind in "good", "bad":
        weights = [each["weight"] for each in reports if each["name"].startswith(kind)]
        bench.figure(f"    mean weight of the {kind} rules", fmean(weights))


if __name__ == "__main__":
    main({folder: partial(_compare, folder=folder) for folder in ("four-words", "coarse")}, __doc__)
