"""Manage the records that quote corpus text: a teacher's answers, review decisions, and the rows of `review.csv`.

Each answer of a teacher is a file of the run's `answers/`, written as soon as it comes. Earlier releases wrote a batch
of answers to a file, so each holds a list.

A quotation belongs to the document of its text, which the text's id tells. So it is removed when that document is
forgotten, unless another document has the same text; it then moves to that one.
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
from ..inventory.verdicts import Item, Quote, QuoteLocation, TeacherAnswer, Verdict, quotes_of, text_ids, with_locations
from ..storage import files, ownership
from .sheet import item_of, load_shown, read_sheet, with_shown
from .state import RunState
from .task import task_of

_ANSWERS_FOLDER = "answers"
_BATCH_FILE = re.compile(r"[0-9a-f]{16}\.json")

Moves = Mapping[Item, Item | None]  # what replaces each item that changes; None for one that is removed


def _encoded(answers: Sequence[TeacherAnswer]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(answers))


def save_answers(run: str, answers: Sequence[TeacherAnswer]) -> None:
    """Write a batch of a teacher's answers to the folder of a run."""
    name = hash_text(" ".join(f"{answer.intake} {answer.item.id}" for answer in answers))
    files.write(files.join(run, _ANSWERS_FOLDER, f"{name:016x}.json"), _encoded(answers))


def _batches(run: str) -> Iterator[tuple[str, list[TeacherAnswer]]]:
    names = filter(_BATCH_FILE.fullmatch, files.names(files.join(run, _ANSWERS_FOLDER)))
    paths = [files.join(run, _ANSWERS_FOLDER, name) for name in names]
    for path, content in zip(paths, files.map_paths(files.read, paths), strict=True):
        try:
            yield path, msgspec.json.decode(content.to_pybytes(), type=list[TeacherAnswer])
        except msgspec.DecodeError as error:
            raise DamageError(f"{path} is damaged ({error}); mend it, or delete it to drop those answers") from error


def read_answers(run: str) -> list[TeacherAnswer]:
    """Read all the teacher's answers in a run's folder, sorted by the update of the run that asked, oldest first."""
    return sorted(
        (answer for _, batch in _batches(run) for answer in batch), key=lambda answer: (answer.intake, answer.item.id)
    )


def move_answers(run: str, moves: Moves) -> bool:
    """Point a teacher's stored answers at the items that `moves` maps theirs to. Tell whether any changed.

    An answer whose item maps to None is deleted.
    """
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


def _moved(decided: Sequence[Verdict], moves: Moves) -> list[Verdict]:
    """Replace each review decision's item as `moves` says, or drop it for None. Keep the latest per occurrence."""
    latest = {}
    for verdict in sorted(decided, key=lambda verdict: verdict.time):
        if item := moves.get(verdict.item, verdict.item):
            latest[item.id] = replace(verdict, item=item)
    return list(latest.values())


@dataclass(frozen=True)
class Requoted:
    """A run's uncommitted state after records that quote its text were relocated or removed, and what to relearn."""

    run: RunState
    outdated: frozenset[str] = frozenset()  # what its model must learn again: "review", "answers"


@dataclass(frozen=True)
class Quotations:
    """Relocates or removes the review decisions, teacher's answers and `review.csv` rows that quote a run's text.

    The run's lock must be held.
    """

    run: RunState
    locate: Callable[[Sequence[Quote]], list[QuoteLocation | None]]  # in the run's prepared text

    def _locations(self, items: Sequence[Item]) -> list[list[QuoteLocation | None]]:
        """Return the corpus locations of each item's text: one, or two for a pair, with None where it is not found."""
        quotes = list(map(quotes_of, items))
        locations = iter(self.locate([quote for item_quotes in quotes for quote in item_quotes]))
        return [list(islice(locations, len(item_quotes))) for item_quotes in quotes]

    def placed(self, items: Sequence[Item]) -> list[Item]:
        """Give each item that has no corpus location the place where its text first occurs, if it does."""
        loose = [item for item in items if item.doc_start is None or not any(text_ids(item))]
        located = dict(zip(loose, map(with_locations, loose, self._locations(loose)), strict=True))
        return [located.get(item, item) for item in items]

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
        """Link stored answers and decisions that name no document, such as pairs, to the documents with their text.

        Call it before any document is forgotten.
        """
        loose = [item for item in self._items() if not any(text_ids(item))]
        moves = {item: located for item, located in zip(loose, self.placed(loose), strict=True) if located != item}
        with verdicts.verdict_lock(self.run.folder):
            return self._move(moves)

    def _moves_without(self, forgotten: DocumentSet) -> Moves:
        """Map each stored item from a forgotten document to a copy of its text elsewhere in the corpus, or to None."""
        items = self._items()
        ids = sorted({text_id for item in items for text_id in text_ids(item)} - {""})
        gone = {text_id for text_id, is_gone in zip(ids, forgotten.has_rows(ids), strict=True) if is_gone}
        stale = [item for item in items if gone.intersection(text_ids(item))]
        moves: dict[Item, Item | None] = {}
        for item, locations in zip(stale, self._locations(stale), strict=True):
            sides = list(zip(text_ids(item), locations, strict=True))
            is_elsewhere = all(location for text_id, location in sides if text_id in gone)
            moves[item] = (
                with_locations(item, [location if text_id in gone else None for text_id, location in sides])
                if is_elsewhere
                else None
            )
        return moves

    def drop_forgotten(self) -> Requoted:
        """Delete the stored records that quote forgotten documents, or relocate them to other copies of their text.

        The tokenised corpus must already have lost those documents.
        """
        forgotten = self.run.forgotten()
        if not forgotten:
            return Requoted(self.run)
        with verdicts.verdict_lock(self.run.folder):
            for folder in (verdicts.FOLDER, _ANSWERS_FOLDER):
                ownership.remove_ours(self.run.path(folder), ownership.is_partial)
            return self._move(self._moves_without(forgotten))
