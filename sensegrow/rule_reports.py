"""Rules and decision lists, as people read them."""

from collections.abc import Sequence

import pyarrow.compute as pc
from rich.text import Text

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.inventory.inventory import ANY_POS
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.targets import parse_word
from sensegrow.rules.analysis import RuleReport
from sensegrow.rules.collocations import Collocation, decision_list


def _percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{share:.{digits}%}"


def show_rules(reports: Sequence[RuleReport], run: RunState) -> None:
    with_gold = reports[0].gold_votes is not None
    learned = any(each.reliability is not None for each in reports)
    headers = [
        "rule",
        "weight",
        *["reliability"] * learned,
        "votes",
        "coverage",
        "overlap",
        "conflict",
        "followed",
        "errors",
    ]
    rows = (
        [each.name, f"{each.weight:g}", *[_percent(each.reliability, 0)] * learned, f"{each.votes:,}"]
        + [_percent(share) for share in (each.coverage, each.overlap, each.conflict, each.followed)]
        + [f"{each.errors:,}"]
        + ([f"{each.gold_votes or 0:,}", _percent(each.precision)] if with_gold else [])
        for each in reports
    )
    seen = amount(run.findings.occurrences, "text" if task_of(run).labels_texts else "occurrence")
    terminal.show(f"Round {run.findings.round}, on {seen}:\n")
    terminal.show_table([*headers, "on gold", "precision"] if with_gold else headers, rows)
    if learned:
        terminal.show("Reliability is the estimated share of right votes, where the weight was learned and not given.")
    terminal.show()
    examples: list[list[str | Text]] = [
        [
            each.name,
            one.sense if one.sense == one.decided else f"{one.sense} (outvoted)",
            terminal.in_context(one.text, one.start, one.end),
        ]
        for each in reports
        for one in each.examples
    ]
    if examples:
        terminal.show_table(["rule", "its vote", "example"], examples)
    for report in reports:
        if report.errors:
            terminal.show(terminal.safe(failure_message(report.name, report.errors, report.error)))


def decision_lists(run: RunState, word: str) -> dict[str, list[Collocation]]:
    """The decision list of each group that the word stands for, by the group's name."""
    tagger = run.model().load_tagger()
    inventory = tagger.inventory
    lists = {}
    groups = inventory.groups(*parse_word(word))
    if not groups:
        raise InputError(f'--word {word}: it is not a target of this run; "sensegrow status" lists them')
    for group in groups:
        labels = run.read_labels(inventory, group)
        own = pc.field("lemma") == inventory.lemma[group]
        own &= (pc.field("pos") == POS[inventory.pos[group]]) | bool(inventory.pos[group] == ANY_POS)
        lists[inventory.name(group)] = decision_list(tagger, group, labels.filter(own))
    return lists


def show_decision_list(word: str, entries: Sequence[Collocation]) -> None:
    terminal.show(
        terminal.safe(
            f"{word}: "
            + ("the first line that matches votes" if entries else "no collocation is common and clear enough")
        )
    )
    if entries:
        terminal.show_table(
            ["log odds", "context", "sense"],
            ([f"{entry.strength:.2f}", entry.context, entry.sense] for entry in entries),
        )
    terminal.show()
