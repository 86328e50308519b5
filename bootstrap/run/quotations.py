"""What a user's teacher has answered. Each batch is a file of the run's `answers/`, written as soon as it comes.

Everything that a run stores about single texts: decisions, a teacher's answers, and the rows of its sheet.

Each quotes its text, and belongs to that text's document, which the text's id tells. So it goes when that document is
forgotten, unless another has the same text; it is then that one's.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import msgspec

from ..core.errors import DamageError
from ..core.hashing import hash_text
from ..corpus.documents import DocumentSet
from ..inventory import verdicts
from ..inventory.verdicts import Item, Quote, QuoteLocation, Verdict, quotes_of, text_ids, with_locations
from ..storage import files, ownership
from .sheet import item_of, load_shown, read_sheet, with_shown
from .state import RunState
from .task import task_of

FOLDER = "answers"
_BATCH_FILE = re.compile(r"[0-9a-f]{16}\.json")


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
    for name in filter(_BATCH_FILE.fullmatch, files.names(files.join(run, FOLDER))):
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


Moves = Mapping[Item, Item | None]  # what takes the place of each item that changes; None for one that goes


def _moved(decided: Sequence[Verdict], moves: Moves) -> list[Verdict]:
    """The verdicts after the moves. Of two that come to be about one occurrence, the later stands."""
    latest = {}
    for verdict in sorted(decided, key=lambda verdict: verdict.time):
        if item := moves.get(verdict.item, verdict.item):
            latest[item.id] = replace(verdict, item=item)
    return list(latest.values())


@dataclass(frozen=True)
class Requoted:
    """A run after some of its quotations have moved or gone. The state is not committed."""

    run: RunState
    outdated: frozenset[str] = frozenset()  # what its model must learn again: "review", "answers"


@dataclass(frozen=True)
class Quotations:
    """The decisions, answers and sheet rows of a run whose lock is held."""

    run: RunState
    locate: Callable[[Sequence[Quote]], list[QuoteLocation | None]]  # in the run's prepared text

    def _places(self, items: Sequence[Item]) -> list[list[QuoteLocation | None]]:
        """Those of each item's quotes."""
        quotes = list(map(quotes_of, items))
        found = iter(self.locate([quote for own in quotes for quote in own]))
        return [list(islice(found, len(own))) for own in quotes]

    def placed(self, items: Sequence[Item]) -> list[Item]:
        """The items, each with a place in the corpus: the one that it had, or else the first of its text, if any."""
        loose = [item for item in items if item.doc_start is None or not any(text_ids(item))]
        found = dict(zip(loose, map(with_locations, loose, self._places(loose)), strict=True))
        return [found.get(item, item) for item in items]

    def _sheet_items(self) -> list[Item]:
        if not task_of(self.run).keeps_sheet:
            return []
        sheet = read_sheet(self.run.folder)
        shown = load_shown(self.run)
        return [item_of(row, sheet, shown) for row in sheet.rows if row.sides]

    def _items(self) -> list[Item]:
        decided = [*verdicts.read_verdicts(self.run.folder), *self.run.learned_verdicts()]
        items = [verdict.item for verdict in decided]
        items += [answer.item for answer in read_answers(self.run.folder)]
        return list(dict.fromkeys([*items, *self._sheet_items()]))

    def _move_decisions(self, moves: Moves) -> None:
        before = verdicts.read_verdicts(self.run.folder)
        after = _moved(before, moves)
        for verdict in set(after) - set(before):
            verdicts.save_verdict(self.run.folder, verdict)
        for occurrence in {verdict.item.id for verdict in before} - {verdict.item.id for verdict in after}:
            verdicts.remove_verdict(self.run.folder, occurrence)

    def _move_sheet_rows(self, moves: Moves) -> RunState:
        sheet = read_sheet(self.run.folder)
        shown = load_shown(self.run)
        rows = []
        for row in sheet.rows:
            item = item_of(row, sheet, shown) if row.sides else None
            if item is None or item not in moves:
                rows.append(row)
            elif moved := moves[item]:
                rows.append(row)
                shown[row.key] = text_ids(moved)
        if len(rows) < len(sheet.rows):
            replace(sheet, rows=rows).write()
        return with_shown(self.run, shown)

    def _move(self, moves: Moves) -> Requoted:
        if not moves:
            return Requoted(self.run)
        self._move_decisions(moves)
        run = self._move_sheet_rows(moves) if task_of(self.run).keeps_sheet else self.run
        outdated = {"answers"} if move_answers(run.folder, moves) else set()
        learned = run.learned_verdicts()
        if any(verdict.item in moves for verdict in learned):
            run = run.with_verdicts(_moved(learned, moves))
            outdated.add("review")
        return Requoted(run, frozenset(outdated))

    def anchor(self) -> Requoted:
        """Find the documents of the quotations that know none, such as pairs. Do so before any document leaves."""
        loose = [item for item in self._items() if not any(text_ids(item))]
        moves = {item: found for item, found in zip(loose, self.placed(loose), strict=True) if found != item}
        with verdicts.verdict_lock(self.run.folder):
            return self._move(moves)

    def _without(self, forgotten: DocumentSet) -> Moves:
        items = self._items()
        ids = sorted({own for item in items for own in text_ids(item)} - {""})
        gone = {own for own, is_gone in zip(ids, forgotten.has_rows(ids), strict=True) if is_gone}
        stale = [item for item in items if gone.intersection(text_ids(item))]
        moves: dict[Item, Item | None] = {}
        for item, places in zip(stale, self._places(stale), strict=True):
            sides = list(zip(text_ids(item), places, strict=True))
            is_elsewhere = all(place for own, place in sides if own in gone)
            moves[item] = (
                with_locations(item, [place if own in gone else None for own, place in sides]) if is_elsewhere else None
            )
        return moves

    def drop_forgotten(self) -> Requoted:
        """Remove the quotations of forgotten documents, which the prepared text must have lost already."""
        forgotten = self.run.forgotten()
        if not forgotten:
            return Requoted(self.run)
        with verdicts.verdict_lock(self.run.folder):
            for folder in (verdicts.FOLDER, FOLDER):
                ownership.remove_ours(self.run.path(folder), ownership.is_partial)
            return self._move(self._without(forgotten))
