"""Print scores on gold, the figures of rules, decision lists and induced senses."""

import dataclasses
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import pyarrow.compute as pc
from rich.text import Text

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS, POS_NAMES
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.evaluation.metrics import CONFIDENT, Clustering, GoldScores, Measures, SenseScores
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.inventory.inventory import ANY_POS
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.targets import parse_word
from sensegrow.bootstrap.tasks.induction.stored import InducedWord
from sensegrow.rules.reports import Collocation, RuleReport, decision_list
from sensegrow.terminal import format_share

_FEW_WORDS = 20  # up to so many words get their own figures without `--details`
_KEYWORDS_SHOWN = 8
_SENTENCES_SHOWN = 2


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _measures(measures: Measures | SenseScores) -> list[str]:
    return [_percent(measures.precision), _percent(measures.recall), _percent(measures.f_beta)]


def _show_words(scores: GoldScores, measures: list[str]) -> None:
    """Print each word's confusion matrix, with its senses' precision, recall and F-score."""
    cells = {(cell.word, cell.gold, cell.predicted): cell.count for cell in scores.confusion}
    by_word = defaultdict(list)
    for sense in scores.senses:
        by_word[sense.word].append(sense)
    for word, senses in by_word.items():
        terminal.show_line(f"{word}: {_percent(scores.by_word[word].accuracy)}% of {scores.by_word[word].instances:,}")
        rows = [
            [
                f"{number} {gold.sense}",
                *(f"{cells.get((word, gold.sense, predicted.sense), 0):g}" for predicted in senses),
                *_measures(gold),
            ]
            for number, gold in enumerate(senses, 1)
        ]
        terminal.show_table(["gold", *(f"as {number}" for number in range(1, len(senses) + 1)), *measures], rows)
        terminal.show()


def show_scores(scores: GoldScores, details: bool) -> None:
    """Print sense disambiguation scores on gold: by word (if few, or with `details`), by part of speech and overall."""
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
    rated = scores.reliability
    if rated:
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
    """Print the clustering scores of the answers, beside those of two baselines."""
    words = clustering.by_word if details or len(clustering.by_word) <= _FEW_WORDS else {}
    means = {"mean": clustering.system, "one cluster": clustering.one_cluster, "four at random": clustering.random}
    rows = (
        [name, *map(_percent, astuple(scores)[:-1]), f"{scores.clusters:.3g}"]
        for name, scores in [*words.items(), *means.items()]
    )
    terminal.show_table(["", "adjusted Rand", "V-measure", "paired F", "B-cubed", "clusters"], rows)


def _rule_cells(report: RuleReport, with_reliability: bool, with_gold: bool) -> dict[str, str]:
    cells = {"rule": report.name, "weight": f"{report.weight:g}"}
    if with_reliability:
        cells["reliability"] = format_share(report.reliability, 0)
    cells |= {
        "votes": f"{report.votes:,}",
        "coverage": format_share(report.coverage),
        "overlap": format_share(report.overlap),
        "conflict": format_share(report.conflict),
        "followed": format_share(report.followed),
        "errors": f"{report.errors:,}",
    }
    if with_gold:
        cells |= {"on gold": f"{report.gold_votes or 0:,}", "precision": format_share(report.precision)}
    return cells


def show_rules(reports: Sequence[RuleReport], run: RunState) -> None:
    """Print a table of the rules' figures, then examples of their votes, and then their errors."""
    with_gold = reports[0].gold_votes is not None
    learned = any(report.reliability is not None for report in reports)
    rows = [_rule_cells(report, learned, with_gold) for report in reports]
    seen = amount(run.findings.occurrences, task_of(run).item_noun)
    terminal.show(f"Round {run.findings.round}, on {seen}:\n")
    terminal.show_table(list(rows[0]), (list(row.values()) for row in rows))
    if learned:
        terminal.show("Reliability is the estimated share of right votes, where the weight was learned and not given.")
    terminal.show()
    examples: list[list[str | Text]] = [
        [
            report.name,
            example.sense if example.sense == example.decided else f"{example.sense} (outvoted)",
            terminal.in_context(example.text, example.start, example.end),
        ]
        for report in reports
        for example in report.examples
    ]
    if examples:
        terminal.show_table(["rule", "its vote", "example"], examples)
    for report in reports:
        if report.errors:
            terminal.show_line(failure_message(report.name, report.errors, report.error))


def decision_lists(run: RunState, word: str) -> dict[str, list[Collocation]]:
    """Learn a decision list from the labels of each target that `word` names, such as "bank.n" and "bank.v"."""
    tagger = run.model().load_tagger()
    inventory = tagger.inventory
    lists = {}
    groups = inventory.groups(*parse_word(word))
    if not groups:
        raise InputError(f'--word {word}: it is not a target of this run; "sensegrow status" lists them')
    for group in groups:
        labels = run.read_labels(inventory, group)
        of_target = pc.field("lemma") == inventory.lemma[group]
        of_target &= (pc.field("pos") == POS[inventory.pos[group]]) | bool(inventory.pos[group] == ANY_POS)
        lists[inventory.name(group)] = decision_list(tagger, group, labels.filter(of_target))
    return lists


def show_decision_list(word: str, entries: Sequence[Collocation]) -> None:
    """Print a word's collocations with their log odds and senses."""
    verdict = "the first line that matches votes" if entries else "no collocation is common and clear enough"
    terminal.show_line(f"{word}: {verdict}")
    if entries:
        terminal.show_table(
            ["log odds", "context", "sense"],
            ([f"{entry.strength:.2f}", entry.context, entry.sense] for entry in entries),
        )
    terminal.show()


def senses_json(words: Sequence[InducedWord]) -> list[dict[str, Any]]:
    """Return a record for each induced sense of the words that have rows, for `induce --json`."""
    return [
        {
            "lemma": word.lemma,
            "pos": word.pos or None,
            "sense": sense.name,
            "rows": sense.rows,
            "share": sense.rows / word.rows,
            "words": sense.words,
            "substitutes": sense.substitutes,
            "typical": [dataclasses.asdict(example) for example in sense.typical],
            "nearest_wordnet": sense.nearest and dataclasses.asdict(sense.nearest),
            "new": sense.nearest is None,
        }
        for word in words
        if word.rows
        for sense in word.senses
    ]


def show_senses(words: Sequence[InducedWord], has_dictionary: bool) -> None:
    """Print each induced sense with its share, nearest WordNet sense, keywords and typical sentences."""
    for word in words:
        if not word.rows:
            continue
        count = f"{len(word.senses)} senses" if len(word.senses) > 1 else "one sense"
        terminal.show(Text(terminal.safe(f"{word.name}: {count} in {amount(word.rows, 'occurrence')}"), "bold"))
        for sense in word.senses:
            near = (
                f"near {sense.nearest.key} {textwrap.shorten(sense.nearest.definition, 70, placeholder=' …')}"
                if sense.nearest
                else "new: near no WordNet sense"
            )
            share = f"  {sense.name}  {sense.rows / word.rows:.0%}"
            terminal.show_line(f"{share}  ({near})" if has_dictionary else share)
            if sense.substitutes:
                terminal.show_line(f"    in its place: {', '.join(sense.substitutes)}")
            terminal.show_line(f"    {', '.join(sense.words[:_KEYWORDS_SHOWN])}")
            for example in sense.typical[:_SENTENCES_SHOWN]:
                terminal.show(Text("    > ") + terminal.in_context(example.text, example.start, example.end, 50))
        terminal.show()
