"""The decisions that a person made in `review` ("verdicts"), a teacher's answers, and the text that they quote.

Each verdict is a JSON file in the run's `review/` folder, named by the id of its occurrence.
"""

import contextlib
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, Protocol

import msgspec
import pyarrow as pa

from ..core.errors import DamageError, InputError
from ..storage import files
from ..storage.lock import waiting_lock

if TYPE_CHECKING:
    from ..text.prepared import Prepared  # it imports Numba, which `status` does not need

FOLDER = "review"
VERSION = 1
BETWEEN_SIDES = "\n\n"  # joins the two texts of a pair where they are shown as one
_FILE_NAME = re.compile(r"[0-9a-f]{16}\.json")


@dataclass(frozen=True)
class Item:
    """A labelled word occurrence, whole text or pair of texts for a person to review, with its output columns.

    A whole text has an empty `lemma`. So has a pair of texts, whose `text` holds both and whose span is the first.
    """

    id: str
    source: str
    doc_id: str | None
    text: str
    start: int
    end: int
    doc_start: int | None  # None if its location in the corpus is not known
    lemma: str
    pos: str
    sense: str  # the model's prediction
    confidence: float
    text_ids: tuple[str, ...] = ()  # the id of each quoted text, where `id` is not it; "" for one in no document
    matches: int = 0  # if the question is whether a terminology's name counts at all: how often the corpus has it


ITEM_COLUMNS = [field.name for field in fields(Item) if field.name not in ("text_ids", "matches")]
KeptFields = dict[str, list[str | None]]  # the values of `--keep` in the record of each item, by the item's id

# How an item was selected for review. "audit" samples the labels, and "random" is a question sampled from all
# occurrences. "unknown" is for a verdict that did not record it.
Drawn = Literal["audit", "random", "question", "picked", "sheet", "unknown"]


@dataclass(frozen=True)
class Draw:
    """A record that an accuracy audit randomly sampled a labelled row, with the row's label at that time."""

    audit: str  # identifies the labels that were sampled
    sense: str  # the label that the row had then
    confidence: float  # of that label, before any recalibration
    probability: float | None  # the probability that a single draw selects this row


@dataclass(frozen=True)
class SheetEntry:
    """A row of the spreadsheet `review.csv`, as it was last read."""

    key: str  # a hash of its text
    label: str


@dataclass(frozen=True)
class Verdict:
    """A person's decision on the sense of one item, and how that item was selected for review."""

    item: Item
    sense: str | None  # None for "none of these"
    time: str
    audit: str = ""  # identifies the labels that an audit sampled it from, if one did
    format_version: int = VERSION
    estimated: float | None = None  # the item's confidence before its recalibration, if it had one
    drawn: Drawn = "unknown"
    probability: float | None = None  # the probability that a single draw of the audit selects this row
    earlier_draws: tuple[Draw, ...] = ()  # of the verdicts that it replaced
    sheet: SheetEntry | None = None  # the row of `review.csv` that it came from, if any
    of_some_words: bool = False  # whether the review session was limited to words that the person named

    @property
    def draws(self) -> tuple[Draw, ...]:
        """Every time that an accuracy audit sampled the row that this review decision is on, oldest first."""
        if not self.audit:
            return self.earlier_draws
        latest = Draw(self.audit, self.item.sense, self.estimated or self.item.confidence, self.probability)
        return (*self.earlier_draws, latest)


@dataclass(frozen=True)
class StoredVerdict(Verdict):
    """The JSON schema of a review decision, including the fields that only earlier releases wrote."""

    earlier_audits: tuple[str, ...] = ()  # format 2 kept only the names of `earlier_draws`

    def upgraded(self) -> Verdict:
        """Convert a review decision stored by any release to the current `Verdict`."""
        values = {field.name: getattr(self, field.name) for field in fields(Verdict)}
        confidence = self.estimated or self.item.confidence
        values["earlier_draws"] += tuple(Draw(name, self.item.sense, confidence, None) for name in self.earlier_audits)
        values["drawn"] = "audit" if self.audit else self.drawn
        return Verdict(**values)


@dataclass(frozen=True)
class TeacherAnswer:
    """The reply of a user's teacher to one question, as it is stored."""

    item: Item  # with the sense that the model gave before it asked
    repeat: str  # the deduplication key, in hexadecimal
    choices: int  # how many senses were offered
    intake: str  # whose budget paid for it
    sense: str | None = None  # None for "do not know", for "none of them", and for a failure
    failure: str = ""
    probability: float | None = None  # that one draw gives this occurrence, if it was drawn at random
    estimated: float | None = None  # the item's confidence before its recalibration, if it had one
    none_of_them: bool = False  # no sense fits, and the word has no sense `other` to say so
    audit: str = ""  # the name of the audit that drew the question, if one did
    llm: str = ""  # the model that answered, if the teacher was an LLM

    @property
    def is_decided(self) -> bool:
        """Whether the teacher named a sense, or said that none fits."""
        return self.sense is not None or self.none_of_them


def kept_lists(kept: KeptFields, ids: pa.Array) -> pa.Array | None:
    """Return the values of the `--keep` corpus fields for each id, null if not in `kept`; None if `kept` is empty."""
    return pa.array(list(map(kept.get, ids.to_pylist())), pa.list_(pa.string())) if kept else None


def verdict_time() -> str:
    """Return the current UTC time in the format of `Verdict.time`, which sorts chronologically."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def verdict_lock(run: str) -> AbstractContextManager[None]:
    """Return the lock that `review`, `grow` and `forget` hold to read, modify and write a run's review decisions."""
    # Every run has this folder. The run's own folder is taken: it is the lock of the process that writes the run.
    return waiting_lock(files.join(run, "models"))


def _path(run: str, occurrence: str) -> str:
    return files.join(run, FOLDER, f"{occurrence}.json")


def save_verdict(run: str, verdict: Verdict) -> None:
    """Write a review decision to the run's `review/` folder, replacing any earlier one on the same item."""
    files.write(_path(run, verdict.item.id), msgspec.json.format(msgspec.json.encode(verdict)))


def remove_verdict(run: str, occurrence: str) -> None:
    """Delete the review decision on the occurrence with this id."""
    files.remove(_path(run, occurrence))


def _read_verdict(path: str) -> Verdict | None:
    """Read one review decision. Return None if the file was just removed, or is an unrelated file of the user's."""
    try:
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            stored = msgspec.json.decode(files.read(path).to_pybytes(), type=StoredVerdict)
            if stored.format_version > VERSION:
                raise InputError(f"{path} is a decision of a newer format; upgrade sensegrow")
            return stored.upgraded()
    except msgspec.DecodeError as error:
        if _FILE_NAME.fullmatch(files.name_of(path)):
            raise DamageError(f"{path} is damaged ({error}); mend it, or delete it to drop that decision") from error
    return None


class VerdictReader:
    """A cache of a run's review decisions, which on each read opens only the files that have changed."""

    def __init__(self, run: str) -> None:
        self._folder = files.join(run, FOLDER)
        self._cache: dict[tuple[str, str], Verdict | None] = {}  # by path and stamp

    def read(self) -> list[Verdict]:
        """Return the current review decisions, oldest first."""
        current = {}
        for name, entry in files.entries(self._folder).items():
            if name.endswith(".json") and not name.startswith("."):
                path = files.join(self._folder, name)
                version = path, (entry or files.entry(path)).stamp
                current[version] = self._cache[version] if version in self._cache else _read_verdict(path)
        self._cache = current
        return sorted(filter(None, current.values()), key=lambda verdict: (verdict.time, verdict.item.id))


def read_verdicts(run: str) -> list[Verdict]:
    """Return a run's review decisions, oldest first."""
    return VerdictReader(run).read()


@dataclass(frozen=True)
class Quote:
    """Corpus text that a review item quotes: a sentence and its target's span, or a whole text that the span covers."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class QuoteLocation:
    """Where a reviewed sentence or text is in the corpus, and its exact wording there, as columns of the labels."""

    id: str
    source: str
    doc_id: str | None
    doc_start: int
    text: str
    start: int
    end: int


class Locator(Protocol):
    """Searches corpus text for a fixed list of reviewed sentences or texts ("quotes"), ignoring case and spacing."""

    def find(self, text: "Prepared") -> dict[int, QuoteLocation]:
        """Map the index of each sought sentence or text that occurs in `text` to its first location."""


def sides_of(item: Item) -> tuple[str, ...]:
    """Return the one text of a whole-text item, or the two texts of a pair."""
    return tuple(filter(None, (item.text[: item.end], item.text[item.end :].removeprefix(BETWEEN_SIDES))))


def quotes_of(item: Item) -> list[Quote]:
    """Return the corpus texts that a review item quotes: two for a pair, and otherwise one."""
    if item.lemma:
        return [Quote(item.text, item.start, item.end)]
    return [Quote(side, 0, len(side)) for side in sides_of(item)]


def text_ids(item: Item) -> tuple[str, ...]:
    """Return the row id of each text that an item quotes, which identifies its document; "" where it is not known."""
    if item.text_ids:
        return item.text_ids
    count = len(quotes_of(item))
    return (item.id,) if count == 1 and item.doc_start is not None else ("",) * count


def with_locations(item: Item, locations: Sequence[QuoteLocation | None]) -> Item:
    """Return the review item with a new corpus location for each of its one or two texts; None keeps the old one."""
    first = locations[0]
    if len(locations) == 1:
        return replace(item, **vars(first), text_ids=()) if first else item
    ids = tuple(location.id if location else old for location, old in zip(locations, text_ids(item), strict=True))
    if first:
        item = replace(item, source=first.source, doc_id=first.doc_id, doc_start=first.doc_start)
    return replace(item, text_ids=ids) if any(ids) else item
