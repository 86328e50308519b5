"""Scores, as people read them."""

from collections import defaultdict
from dataclasses import astuple

from sensegrow import terminal
from sensegrow.bootstrap.core.parts_of_speech import POS, POS_NAMES
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.evaluation.clusters import Clustering
from sensegrow.bootstrap.evaluation.metrics import CONFIDENT, GoldScores, Measures, SenseScores

_FEW_WORDS = 20


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _measures(measures: Measures | SenseScores) -> list[str]:
    return [_percent(measures.precision), _percent(measures.recall), _percent(measures.f_beta)]


def _show_words(scores: GoldScores, measures: list[str]) -> None:
    cells = {(cell.word, cell.gold, cell.predicted): cell.count for cell in scores.confusion}
    by_word = defaultdict(list)
    for sense in scores.senses:
        by_word[sense.word].append(sense)
    for word, senses in by_word.items():
        terminal.show(
            terminal.safe(f"{word}: {_percent(scores.by_word[word].accuracy)}% of {scores.by_word[word].instances:,}")
        )
        rows = [
            [
                f"{number} {gold.sense}",
                *(f"{cells.get((word, gold.sense, each.sense), 0):g}" for each in senses),
                *_measures(gold),
            ]
            for number, gold in enumerate(senses, 1)
        ]
        terminal.show_table(["gold", *(f"as {number}" for number in range(1, len(senses) + 1)), *measures], rows)
        terminal.show()


def show_scores(scores: GoldScores, details: bool) -> None:
    measures = ["precision", "recall", f"F{scores.beta:g}"]
    if details or len(scores.by_word) <= _FEW_WORDS:
        _show_words(scores, measures)
    if len(scores.by_pos) > 1:
        parts = [(name, scores.by_pos[pos]) for pos, name in zip(POS, POS_NAMES, strict=True) if pos in scores.by_pos]
        terminal.show_table(
            ["", "instances", "accuracy"],
            ([name, f"{part.instances:,}", _percent(part.accuracy)] for name, part in parts),
        )
        terminal.show()
    terminal.show_table(
        ["average", *measures], [["micro", *_measures(scores.micro)], ["macro, over senses", *_measures(scores.macro)]]
    )
    terminal.show()
    if rated := scores.reliability:
        terminal.show(
            f"Of {rated.instances:,} ambiguous instances, {rated.confident.instances:,} have a confidence of "
            f"{CONFIDENT} or more, and {_percent(rated.confident.accuracy)}% of those are right; "
            f"calibration error {rated.calibration_error:.3f}"
        )
        rare = rated.not_first
        if rare.instances:
            terminal.show(
                f"{rare.instances:,} answers fit for labels/ are not the first sense, "
                f"and {_percent(rare.accuracy)}% of those are right"
            )
    terminal.show(
        f"F1 {_percent(scores.f1)}, accuracy {_percent(scores.accuracy)}, mean accuracy per word "
        f"{_percent(scores.mean_accuracy_per_word)}; "
        f"{scores.answered:,} of {amount(scores.instances, 'instance')} answered"
    )


def show_clustering(clustering: Clustering, details: bool) -> None:
    words = clustering.by_word if details or len(clustering.by_word) <= _FEW_WORDS else {}
    means = {"mean": clustering.system, "one cluster": clustering.one_cluster, "four at random": clustering.random}
    rows = (
        [name, *map(_percent, astuple(each)[:-1]), f"{each.clusters:.3g}"]
        for name, each in [*words.items(), *means.items()]
    )
    terminal.show_table(["", "adjusted Rand", "V-measure", "paired F", "B-cubed", "clusters"], rows)
