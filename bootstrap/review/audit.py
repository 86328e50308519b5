"""The precision of `labels/`, from a person's decisions on a random sample of its machine-made rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.hashing import from_hex, hash_pair, hash_text
from ..inventory.verdicts import ITEM_COLUMNS, Item, Verdict
from ..run.folder import label_files
from ..run.state import RunState
from ..tagging.labels import as_occurrences
from ..text.shards import read_parquet

_MOST = 2000
_Z = 1.959964  # for 95%


@dataclass(frozen=True)
class Precision:
    judged: int
    right: int
    low: float  # Wilson's 95% interval
    high: float

    @staticmethod
    def of(right: int, judged: int) -> "Precision":
        spread = _Z * sqrt(right * (judged - right) / max(judged, 1) + _Z**2 / 4)
        low, high = ((right + _Z**2 / 2 + sign * spread) / (judged + _Z**2) for sign in (-1, 1))
        return Precision(judged, right, max(low, 0.0), min(high, 1.0))

    def __str__(self) -> str:
        share = f"{self.right / max(self.judged, 1):.1%} (95% interval {self.low:.1%} to {self.high:.1%})"
        return f"{self.right:,} of {self.judged:,} random rows are right: {share}"


def audit_name(run: RunState, lemmas: Collection[str] = ()) -> str:
    """The name of an audit, which is of one set of labels: the published state and the chosen lemmas."""
    return " ".join([run.published.name if run.published else "", *sorted(lemmas)])


def audited_words(name: str) -> list[str]:
    """The lemmas that were chosen for the audit of this name."""
    return name.split(" ")[1:]


def draw(run: RunState, lemmas: Collection[str] = ()) -> tuple[list[Item], int]:
    """The rows to audit, and the number that they are drawn from.

    The labels fix their order: any start of it is a random sample, and an audit can resume.
    """
    salt = hash_text(audit_name(run, lemmas)) >> 1
    drawn = None
    population = 0
    for path in label_files(run):
        rows = (
            as_occurrences(read_parquet(path)).filter(~pc.field("origin").isin(["seed", "review"])).select(ITEM_COLUMNS)
        )
        rows = rows.filter(pc.field("lemma").isin(list(lemmas))) if lemmas else rows
        population += len(rows)
        rows = rows if drawn is None else pa.concat_tables([drawn, rows])
        drawn = rows.take(np.argsort(hash_pair(from_hex(rows["id"].combine_chunks()), salt), kind="stable")[:_MOST])
    return [] if drawn is None else [Item(**row) for row in drawn.to_pylist()], population


def precision(verdicts: Sequence[Verdict], audit: str) -> Precision:
    """Compare each answer with the label that its row had when this audit drew it."""
    right = [verdict.sense == own.sense for verdict in verdicts for own in verdict.draws if own.audit == audit]
    return Precision.of(sum(right), len(right))


@dataclass(frozen=True)
class Audit:
    words: list[str]  # none if it is of all the labels
    round: int  # whose labels it is of
    current: bool  # whether those are still the run's
    precision: Precision

    def __str__(self) -> str:
        words = f"{', '.join(self.words)}: " if self.words else ""
        return f"{words}{self.precision}" + ("" if self.current else f", of the earlier labels of round {self.round}")


def audits_of(run: RunState, verdicts: Sequence[Verdict]) -> list[Audit]:
    """Every audit: those of all the labels, and then those of each choice of words. Of each, the newest is first."""
    names = {own.audit for verdict in verdicts for own in verdict.draws}
    audits = []
    for name in sorted(names, reverse=True):
        words = audited_words(name)
        number = int(name.partition(" ")[0].partition("-")[0] or 0)
        audits.append(Audit(words, number, name == audit_name(run, words), precision(verdicts, name)))
    return sorted(audits, key=lambda audit: (audit.words, not audit.current))
