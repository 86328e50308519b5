"""Regular expressions that vote for a label, and the table that holds them."""

import os
import time
from dataclasses import dataclass

import numpy as np
import regex

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.corpus.tables import Columns, Row, read_table
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.tasks.classes.candidates import FAILED

from ..api import USER_WEIGHT
from ..scope import checked_weight
from .texts import Labels, Texts, votes_for

_COLUMNS = Columns(read=("label", "regex", "name", "weight"))
# Characters of a pattern; and the product of its counted repeats.
_LONGEST = 20_000
_MOST_REPEATS = 100_000
# The time that a pattern may take on a batch. A sound one needs a few thousandths of it.
_SECONDS = 3.0
_SECONDS_FOR_A_CHARACTER = 1e-5


def compiled(written: str, place: str) -> "regex.Pattern[str]":
    """A pattern in Python's syntax, which ignores case."""
    repeats = np.prod([max(float(count), 1) for count in regex.findall(r"[)}]\{(\d+)", written)])
    longest_repeat = max(map(float, regex.findall(r"\{(\d+)", written)), default=1)
    if len(written) > _LONGEST or repeats * longest_repeat > _MOST_REPEATS:
        raise InputError(
            f"{place}: the regex is too long, or repeats too often; split it, or write + for a large count"
        )
    try:
        return regex.compile(written, regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise InputError(
            f'{place}: "{written:.80}" is no regex ({error}); put \\ before a sign that you mean'
        ) from error


@dataclass(frozen=True)
class RegexRule:
    name: str
    label: int
    weight: float
    pattern: "regex.Pattern[str]"

    def votes(self, texts: Texts) -> Votes:
        """A pattern that runs out of time fails on the whole batch, so that no label depends on where that happened."""
        left = _SECONDS + _SECONDS_FOR_A_CHARACTER * sum(map(len, texts.written))
        rows = []
        deadline = time.thread_time() + left
        try:
            for row, text in enumerate(texts.written):
                if self.pattern.search(text, timeout=max(deadline - time.thread_time(), 1e-6)):
                    rows.append(row)
        except (TimeoutError, MemoryError):
            every = votes_for(FAILED, range(len(texts.written)))
            error = "the regex takes too long; avoid a repeat in a repeat"
            return Votes(every.row, every.sense, errors=len(every.row), error=error)
        return votes_for(self.label, rows)


def _weight(row: Row) -> float:
    try:
        weight: object = float(row.text("weight").replace(",", ".")) if row.text("weight") else USER_WEIGHT
    except ValueError:
        weight = row.text("weight")
    return checked_weight(weight, row.place)


def read_rule_table(path: str, unused: UnusedInput) -> list[Row]:
    rows = read_table(path, _COLUMNS, unused)
    for row in rows:
        row.required("label")
        row.required("regex")
    return rows


def table_rules(rows: list[Row], labels: Labels) -> list[RegexRule]:
    """A rule for each row. One with no name is named by the file and its number."""
    return [
        RegexRule(
            row.text("name") or f"{os.path.basename(row.path).partition('.')[0]}_{number}",
            labels.number(row.text("label"), row.place),
            _weight(row),
            compiled(row.raw("regex"), row.place),
        )
        for number, row in enumerate(rows, 1)
    ]
