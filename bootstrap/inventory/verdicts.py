"""A person's decisions. Each is a file of the run's `review/`, named by its occurrence."""

import contextlib
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Literal

import msgspec
import pyarrow as pa

from ..core.errors import DamageError, InputError
from ..storage import files
from ..storage.lock import one_at_a_time

FOLDER = "review"
VERSION = 1
_NAME = re.compile(r"[0-9a-f]{16}\.json")


@dataclass(frozen=True)
class Item:
    """An occurrence, as in the labels. A whole text is an occurrence of no word, and a pair one of its first text."""

    id: str
    source: str
    doc_id: str | None
    text: str
    start: int
    end: int
    doc_start: int | None  # None for a text whose place in the corpus is not known
    lemma: str
    pos: str
    sense: str  # the model's
    confidence: float
    text_ids: tuple[str, ...] = ()  # of each text that it quotes, where `id` does not tell; "" for one in no document


ITEM_COLUMNS = [field.name for field in fields(Item) if field.name != "text_ids"]
KeptFields = dict[str, list[str | None]]  # the values of `--keep` in the record of each item, by the item's id

# How a person came to see an item. An audit draws among the labels, and "random" is a question that was drawn among all
# occurrences. "unknown" is for a decision that did not note it.
Drawn = Literal["audit", "random", "question", "picked", "sheet", "unknown"]


@dataclass(frozen=True)
class Draw:
    """A row as an audit drew it at random."""

    audit: str
    sense: str  # the label that the row had then
    confidence: float  # of that label, before any recalibration
    probability: float | None  # that one draw gives this row


@dataclass(frozen=True)
class SheetEntry:
    """A row of `review.csv`, as it was last read."""

    key: str  # a hash of its text
    label: str


@dataclass(frozen=True)
class Verdict:
    item: Item
    sense: str | None  # None for "none of these"
    time: str
    audit: str = ""  # the labels that it was drawn from at random, if it was
    format_version: int = VERSION
    estimated: float | None = None  # the item's confidence before its recalibration, if it had one
    drawn: Drawn = "unknown"
    probability: float | None = None  # as in `Draw`
    earlier_draws: tuple[Draw, ...] = ()  # of the verdicts that it replaced
    sheet: SheetEntry | None = None
    of_some_words: bool = False  # whether the sitting was limited to words that the person named

    @property
    def draws(self) -> tuple[Draw, ...]:
        """Each time that an audit drew the row, oldest first."""
        if not self.audit:
            return self.earlier_draws
        own = Draw(self.audit, self.item.sense, self.estimated or self.item.confidence, self.probability)
        return (*self.earlier_draws, own)


@dataclass(frozen=True)
class StoredVerdict(Verdict):
    """A verdict as any release has written it."""

    earlier_audits: tuple[str, ...] = ()  # format 2 kept only the names of `earlier_draws`

    def upgraded(self) -> Verdict:
        values = {field.name: getattr(self, field.name) for field in fields(Verdict)}
        confidence = self.estimated or self.item.confidence
        values["earlier_draws"] += tuple(Draw(name, self.item.sense, confidence, None) for name in self.earlier_audits)
        values["drawn"] = "audit" if self.audit else self.drawn
        return Verdict(**values)


def kept_lists(kept: KeptFields, ids: pa.Array) -> pa.Array | None:
    """The kept values of the rows with these ids, with null for any other row; None if no row has any."""
    return pa.array(list(map(kept.get, ids.to_pylist())), pa.list_(pa.string())) if kept else None


def now() -> str:
    """The `time` of a verdict that is given now."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def deciding(run: str) -> AbstractContextManager[None]:
    """A lock for whoever reads decisions in order to change them: a server of `review`, `grow` or `forget`."""
    return one_at_a_time(files.join(run, "models"))  # a folder that every run has; the run's own is the writer's lock


def _path(run: str, occurrence: str) -> str:
    return files.join(run, FOLDER, f"{occurrence}.json")


def save_verdict(run: str, verdict: Verdict) -> None:
    files.write(_path(run, verdict.item.id), msgspec.json.format(msgspec.json.encode(verdict)))


def remove_verdict(run: str, occurrence: str) -> None:
    files.remove(_path(run, occurrence))


def _read(path: str) -> Verdict | None:
    """None for a file that was removed just now, and for somebody's own."""
    try:
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            stored = msgspec.json.decode(files.read(path).to_pybytes(), type=StoredVerdict)
            if stored.format_version > VERSION:
                raise InputError(f"{path} is a decision of a newer format; upgrade sensegrow")
            return stored.upgraded()
    except msgspec.DecodeError as error:
        if _NAME.fullmatch(files.name_of(path)):
            raise DamageError(f"{path} is damaged ({error}); mend it, or delete it to drop that decision") from error
    return None


class VerdictReader:
    """Reads a run's verdicts again and again, and each time opens only the files that have changed."""

    def __init__(self, run: str) -> None:
        self._folder = files.join(run, FOLDER)
        self._known: dict[tuple[str, str], Verdict | None] = {}  # by path and stamp

    def read(self) -> list[Verdict]:
        """The verdicts, oldest first."""
        found = {}
        for name, entry in files.entries(self._folder).items():
            if name.endswith(".json") and not name.startswith("."):
                path = files.join(self._folder, name)
                version = path, (entry or files.entry(path)).stamp
                found[version] = self._known[version] if version in self._known else _read(path)
        self._known = found
        return sorted(filter(None, found.values()), key=lambda verdict: (verdict.time, verdict.item.id))


def read_verdicts(run: str) -> list[Verdict]:
    """The run's verdicts, oldest first."""
    return VerdictReader(run).read()
