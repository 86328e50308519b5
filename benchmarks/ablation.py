"""What each part of the method adds. The coarse set is grown again without it; ALL is scored without it."""

import dataclasses

from benchmarks.harness import Bench, main
from benchmarks.sets import all_gold, coarse_accuracy, grow_all_words, grow_coarse
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.evaluation.metrics import score
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.rules import load_tagger

_RULES = ("relatives", "definitions", "collocation")


def all_words(bench: Bench) -> None:
    xml, _, keys = all_gold(bench)
    model, gold = open_run(str(grow_all_words(bench))).model(), read_gold(str(xml), str(keys))
    whole = load_tagger(model)
    taggers = {"everything": whole, "without discourse": dataclasses.replace(whole, discourse=False)}
    for name in _RULES:
        rules, weight = [each for each in whole.rules if each.name != name], whole.collocation * (name != "collocation")
        taggers[f"without {name}"] = dataclasses.replace(whole, rules=rules, collocation=weight)
    for name, tagger in taggers.items():
        bench.figure(f"ALL F1, {name}", 100 * score(Answerer(tagger, model.load(WORDNET)).answer(gold)).f1)


def coarse(bench: Bench) -> None:
    bench.figure("coarse, everything", coarse_accuracy(bench, grow_coarse(bench)))
    bench.figure(
        "coarse, without discourse", coarse_accuracy(bench, grow_coarse(bench, "no-discourse", "--no-discourse"))
    )
    for name in _RULES:
        (path := bench.work / f"no-{name}.toml").write_text(f"[weights]\n{name} = 0\n")
        bench.figure(f"coarse, without {name}", coarse_accuracy(bench, grow_coarse(bench, path.stem, "--rules", path)))


if __name__ == "__main__":
    main({each.__name__: each for each in (all_words, coarse)}, __doc__)
