"""Audits: estimate the precision of a run's labels from a person's review of a random sample of them."""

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

_MAX_SAMPLE = 2000
_Z = 1.959964  # the z-score of a two-sided 95% interval


@dataclass(frozen=True)
class Precision:
    """How many audited labels were judged right, with a confidence interval for their share."""

    judged: int
    right: int
    low: float  # Wilson's 95% interval
    high: float

    @staticmethod
    def of(right: int, judged: int) -> "Precision":
        """Compute the 95% Wilson score interval for `right` successes in `judged` trials."""
        centre = right + _Z**2 / 2
        spread = _Z * sqrt(right * (judged - right) / max(judged, 1) + _Z**2 / 4)
        low = (centre - spread) / (judged + _Z**2)
        high = (centre + spread) / (judged + _Z**2)
        return Precision(judged, right, max(low, 0.0), min(high, 1.0))

    def __str__(self) -> str:
        share = f"{self.right / max(self.judged, 1):.1%} (95% interval {self.low:.1%} to {self.high:.1%})"
        return f"{self.right:,} of {self.judged:,} random rows are right: {share}"


def audit_name(run: RunState, lemmas: Collection[str] = ()) -> str:
    """Return an audit's name: the folder name of the round that made the run's labels, then any `lemmas` audited."""
    return " ".join([run.published.name if run.published else "", *sorted(lemmas)])


def audited_words(name: str) -> list[str]:
    """Return the lemmas that the audit of this name is limited to; none if it covers all words."""
    return name.split(" ")[1:]


def draw_sample(run: RunState, lemmas: Collection[str] = ()) -> tuple[list[Item], int]:
    """Draw a random sample of a run's machine-made labels. Return it with the size of the population.

    The order is a hash of the rows' ids, so every prefix is a random sample too, and an audit can be resumed.
    """
    salt = hash_text(audit_name(run, lemmas)) >> 1
    sample = None
    population = 0
    for path in label_files(run):
        rows = as_occurrences(read_parquet(path))
        rows = rows.filter(~pc.field("origin").isin(["seed", "review"])).select(ITEM_COLUMNS)
        if lemmas:
            rows = rows.filter(pc.field("lemma").isin(list(lemmas)))
        population += len(rows)
        if sample is not None:
            rows = pa.concat_tables([sample, rows])
        random_key = hash_pair(from_hex(rows["id"].combine_chunks()), salt)
        sample = rows.take(np.argsort(random_key, kind="stable")[:_MAX_SAMPLE])
    items = [] if sample is None else [Item(**row) for row in sample.to_pylist()]
    return items, population


def precision(verdicts: Sequence[Verdict], audit: str) -> Precision:
    """Measure the named audit's precision: how often the reviewer chose the label that a row had when drawn."""
    right = [verdict.sense == draw.sense for verdict in verdicts for draw in verdict.draws if draw.audit == audit]
    return Precision.of(sum(right), len(right))


@dataclass(frozen=True)
class Audit:
    """The result of one audit of the precision of a set of labels."""

    words: list[str]  # none if it is of all the labels
    round: int  # that published the audited labels
    current: bool  # whether those are still the run's labels
    precision: Precision

    def __str__(self) -> str:
        words = f"{', '.join(self.words)}: " if self.words else ""
        return f"{words}{self.precision}" + ("" if self.current else f", of the earlier labels of round {self.round}")


def audits_of(run: RunState, verdicts: Sequence[Verdict]) -> list[Audit]:
    """Summarise each audit that these review decisions belong to, sorted by audited words and then newest first."""
    names = {draw.audit for verdict in verdicts for draw in verdict.draws}
    audits = []
    for name in sorted(names, reverse=True):
        words = audited_words(name)
        round_number = int(name.partition(" ")[0].partition("-")[0] or 0)
        audits.append(Audit(words, round_number, name == audit_name(run, words), precision(verdicts, name)))
    return sorted(audits, key=lambda audit: (audit.words, not audit.current))
