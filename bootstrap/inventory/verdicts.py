"""A person's decisions. Each is a file of the run's `review/`, named by its occurrence, so they need no lock."""

import contextlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import msgspec

from sensegrow.bootstrap.core.errors import DamageError, InputError
from sensegrow.bootstrap.storage import files

FOLDER, VERSION = "review", 1
_NAME = re.compile(r"[0-9a-f]{16}\.json")


@dataclass(frozen=True)
class Item:
    """An occurrence, as in the labels."""

    id: str
    source: str
    doc_id: str | None
    text: str
    start: int
    end: int
    doc_start: int
    lemma: str
    pos: str
    sense: str  # the model's
    confidence: float


ITEM_COLUMNS = [each.name for each in fields(Item)]


@dataclass(frozen=True)
class Verdict:
    item: Item
    sense: str | None  # None for "none of these"
    time: str
    audit: str = ""  # the labels that it was drawn from at random, if it was
    format_version: int = VERSION
    estimated: float | None = None  # the item's confidence before its recalibration, if it had one
    earlier_audits: tuple[str, ...] = ()  # that the verdicts which it replaced were of

    @property
    def audits(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.earlier_audits, self.audit)))


def _path(run: str, occurrence: str) -> str:
    return files.join(run, FOLDER, f"{occurrence}.json")


def save_verdict(run: str, verdict: Verdict) -> None:
    files.write(_path(run, verdict.item.id), msgspec.json.format(msgspec.json.encode(verdict)))


def remove_verdict(run: str, occurrence: str) -> None:
    files.remove(_path(run, occurrence))


def read_verdicts(run: str) -> list[Verdict]:
    """The run's verdicts, oldest first."""
    verdicts = []
    for name in files.names(files.join(run, FOLDER)):
        if name.endswith(".json") and not name.startswith("."):
            path = files.join(run, FOLDER, name)
            try:
                with contextlib.suppress(FileNotFoundError, IsADirectoryError):  # it was undone just now
                    verdicts.append(msgspec.json.decode(files.read(path).to_pybytes(), type=Verdict))
            except msgspec.DecodeError as error:
                if _NAME.fullmatch(name):  # or else it is somebody's own file
                    advice = "mend it, or delete it to drop that decision"
                    raise DamageError(f"{path} is damaged ({error}); {advice}") from error
    if any(each.format_version > VERSION for each in verdicts):
        raise InputError(f"{files.join(run, FOLDER)} has decisions of a newer format; upgrade sensegrow")
    return sorted(verdicts, key=lambda each: (each.time, each.item.id))


def encoded(verdicts: Sequence[Verdict]) -> bytes:
    return msgspec.json.encode(sorted(verdicts, key=lambda each: each.item.id))


def forget_verdicts(run: str, sources: Collection[str]) -> None:
    for each in read_verdicts(run):
        if each.item.source in sources:
            remove_verdict(run, each.item.id)
