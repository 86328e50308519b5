"""What a user's teacher has answered. Each batch is a file of the run's `answers/`, written as soon as it comes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from ..core.errors import DamageError
from ..core.hashing import hash_text
from ..inventory.verdicts import Item
from ..storage import files

FOLDER = "answers"
_NAME = re.compile(r"[0-9a-f]{16}\.json")


@dataclass(frozen=True)
class TeacherAnswer:
    item: Item  # with the sense that the model gave before it asked
    repeat: str  # in hexadecimal, the hash of the sentence and the place in it
    choices: int
    intake: str  # whose budget paid for it
    sense: str | None = None  # None for "do not know", and for a failure
    failure: str = ""
    probability: float | None = None  # that one draw gives this occurrence, if it was drawn at random
    estimated: float | None = None  # the item's confidence before its recalibration, if it had one


def _encoded(answers: Sequence[TeacherAnswer]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(answers))


def save_answers(run: str, answers: Sequence[TeacherAnswer]) -> None:
    name = hash_text(" ".join(f"{answer.intake} {answer.item.id}" for answer in answers))
    files.write(files.join(run, FOLDER, f"{name:016x}.json"), _encoded(answers))


def _batches(run: str) -> Iterator[tuple[str, list[TeacherAnswer]]]:
    for name in filter(_NAME.fullmatch, files.names(files.join(run, FOLDER))):
        path = files.join(run, FOLDER, name)
        try:
            yield path, msgspec.json.decode(files.read(path).to_pybytes(), type=list[TeacherAnswer])
        except msgspec.DecodeError as error:
            raise DamageError(f"{path} is damaged ({error}); mend it, or delete it to drop those answers") from error


def read_answers(run: str) -> list[TeacherAnswer]:
    """All the answers, the newest intake's last."""
    return sorted((each for _, batch in _batches(run) for each in batch), key=lambda each: (each.intake, each.item.id))


def move_answers(run: str, moves: Mapping[Item, Item | None]) -> bool:
    """Give answers the items that take the places of theirs, or remove them for None. Tells whether there were any."""
    has_moved = False
    for path, batch in _batches(run):
        if any(answer.item in moves for answer in batch):
            has_moved = True
            items = [moves.get(answer.item, answer.item) for answer in batch]
            rest = [replace(answer, item=item) for answer, item in zip(batch, items, strict=True) if item]
            if rest:
                files.write(path, _encoded(rest))
            else:
                files.remove(path)
    return has_moved
