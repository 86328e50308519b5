"""A review session: the queue of questions, the reviewer's decisions, and undo.

Other review servers and commands may change the same run's decisions while a session is open.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np
import pyarrow as pa

from ..audit.audit import Audit, person_judgements
from ..audit.results import AuditResult, Precision, save_result
from ..core.errors import InputError
from ..core.threads import ONE_BLAS_THREAD
from ..evidence.model_parts import INVENTORY
from ..inventory.inventory import OTHER, Inventory
from ..inventory.verdicts import Drawn, Item, Verdict, text_ids, verdict_time
from ..rounds.questions import is_of_texts, items_of, question_order
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.decisions import RECALIBRATION
from ..tagging.tagger import Tagger
from ..tagging.targets import word_groups
from .book import VerdictBook, VerdictChange
from .lines import pool_of_words

_QUESTIONS_PER_WORD = 50
_QUESTIONS_ABOUT_TEXTS = 300
_NUMBER_KEYS = 9  # so many choices have a key on the keyboard
_Picked = tuple[Item, float | None]  # with the probability of its draw, if it was drawn at random


class _QuestionPicker:
    """Picks questions from a table of candidates by active learning, and identifies them by occurrence id.

    The table has no occurrence whose review decision the model has already learned.
    """

    def __init__(self, pool: pa.Table, inventory: Inventory, decided: Collection[str]) -> None:
        ids = pool["id"].to_pylist()
        self._rows = {occurrence: row for row, occurrence in enumerate(ids)}
        is_decided = np.array([occurrence in decided for occurrence in ids], bool)
        self._interview = question_order(pool, inventory, is_decided)

    def _picked(self, rows: Sequence[int]) -> list[_Picked]:
        items = items_of(self._interview.pool.take(pa.array(rows, pa.int64())))
        return list(zip(items, map(self._interview.probability, rows), strict=True))

    def first_questions(self) -> list[_Picked]:
        with ONE_BLAS_THREAD:
            limit = _QUESTIONS_ABOUT_TEXTS if is_of_texts(self._interview.pool) else _QUESTIONS_PER_WORD
            return self._picked(self._interview.initial_order(limit))

    def replacements(
        self, waiting: Sequence[str], skipped: Collection[str], verdicts: Mapping[str, Verdict], newest: str
    ) -> dict[str, _Picked]:
        """Map the ids of some `waiting` questions to better ones, given that the question `newest` is now answered."""
        rows = self._rows
        if newest not in rows:
            return {}
        waiting = [occurrence for occurrence in waiting if occurrence in rows]
        asked = [rows[occurrence] for occurrence in (*verdicts, *skipped) if occurrence in rows]
        senses = {rows[key]: verdict.sense for key, verdict in verdicts.items() if key in rows and verdict.sense}
        with ONE_BLAS_THREAD:
            order = self._interview.revised([rows[occurrence] for occurrence in waiting], asked, senses, [rows[newest]])
        changed = {occurrence: row for occurrence, row in zip(waiting, order, strict=True) if rows[occurrence] != row}
        return dict(zip(changed, self._picked(list(changed.values())), strict=True))


@dataclass(frozen=True)
class Choice:
    """A sense or class that the reviewer can choose, with its definition."""

    sense: str
    meaning: str


StepKind = Literal["answer", "correction", "skip"]  # a correction is of a line that was picked in the report


@dataclass(frozen=True)
class Undone:
    """An answer, a correction or a skip that was taken back, for the page to name."""

    kind: StepKind
    item: Item
    sense: str | None  # that had been chosen; None for "none of these", and for a skip


@dataclass(frozen=True)
class SessionView:
    """What the review page shows: the current question, its choices, and the session's progress."""

    item: Item | None  # None when nothing is left to ask
    choices: list[Choice]
    left: int  # questions in the queue
    decided: int  # verdicts, over all sessions
    next_undo: StepKind | None  # what undo would take back, if anything
    audit: Precision | None
    undone: Undone | None = None  # only in the reply to an undo


@dataclass(frozen=True)
class QueuedQuestion:
    """An item to ask the reviewer about, and how it was selected. `Verdict` stores and explains the same fields."""

    item: Item
    drawn: Drawn
    estimated: float | None
    audit: str = ""
    probability: float | None = None
    of_some_words: bool = False

    @staticmethod
    def of(verdict: Verdict) -> "QueuedQuestion":
        return QueuedQuestion(
            verdict.item, verdict.drawn, verdict.estimated, verdict.audit, verdict.probability, verdict.of_some_words
        )

    def is_answered_by(self, verdict: Verdict | None) -> bool:
        """Tell whether a review decision answers this question. To stay random, an audit accepts only its own."""
        if verdict and self.audit:
            return any(draw.audit == self.audit for draw in verdict.draws)
        return verdict is not None


@dataclass(frozen=True)
class _UndoStep:
    """An answer, a correction or a skip that can be undone."""

    question: QueuedQuestion
    change: VerdictChange | None  # None for a skip
    was_asked: bool = True  # False for a correction of a line that was not in the queue

    @property
    def kind(self) -> StepKind:
        if self.change is None:
            return "skip"
        return "correction" if self.change.after.drawn == "picked" else "answer"


class Session:
    """One person's review of a run. It asks about uncertain occurrences, or about the sample of an `audit`.

    `words` limits the uncertain ones to some words. Without a `tagger`, as for whole texts, the questions come from the
    candidates that the run stored with its labels.
    """

    def __init__(
        self, run: RunState, tagger: Tagger | None, words: Sequence[str] = (), audit: Audit | None = None
    ) -> None:
        run.require_whole()
        model = run.model()
        if not model.has_named_senses:
            raise InputError(f"{run.folder} has clusters, not senses; grow from its inventory.csv, and review that run")
        self._run = run
        self._inventory = model.load(INVENTORY)
        self._definitions = task_of(run).choices(model)
        self._recalibration = model.get(RECALIBRATION)
        self.book = VerdictBook(run)
        groups = word_groups(self._inventory, words) if words else None
        self._audit = audit
        self._of_some_words = bool(words)
        self._picker: _QuestionPicker | None = None
        self._queue = deque(self._audit_questions(audit) if audit else self._uncertain_questions(tagger, groups))
        # Earlier sessions' verdicts can be undone too, unless another audit counts them or review.csv has them.
        self._history = [
            _UndoStep(QueuedQuestion.of(verdict), VerdictChange(None, verdict))
            for verdict in self.verdicts.values()
            if verdict.audit == (audit.name if audit else "") and not (verdict.earlier_draws or verdict.sheet)
            if self._choices(verdict.item)
        ]
        self._on_screen: QueuedQuestion | None = None

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return self.book.current()

    def _audit_questions(self, audit: Audit) -> list[QueuedQuestion]:
        drawn = zip(audit.items, audit.draws.probability.tolist(), strict=True)
        return [
            QueuedQuestion(item, "audit", self._raw_confidence(item), audit.name, probability)
            for item, probability in drawn
        ]

    def store_audit_result(self) -> AuditResult | None:
        """Estimate the audit's figures from the decisions so far, and store them in the run. None without an audit."""
        if self._audit is None:
            return None
        result = self._audit.result(person_judgements(self.verdicts.values(), self._audit.name))
        save_result(self._run.folder, result)
        return result

    def _uncertain_questions(self, tagger: Tagger | None, groups: list[int] | None) -> list[QueuedQuestion]:
        if tagger is None:
            pool = task_of(self._run).stored_questions(self._run)
        elif self._run.shards or not self._run.characters:
            pool = pool_of_words(self._run, tagger, groups)
        else:
            raise InputError(f"{self._run.folder} keeps no prepared text to choose from; --audit works without")
        if pool is None:
            return []
        self._picker = _QuestionPicker(pool, self._inventory, self.verdicts)
        return [self._question(*picked) for picked in self._picker.first_questions()]

    def _question(self, item: Item, probability: float | None) -> QueuedQuestion:
        drawn: Drawn = "question" if probability is None else "random"
        return QueuedQuestion(item, drawn, self._raw_confidence(item), "", probability, self._of_some_words)

    def _revise_queue(self, newest: str) -> None:
        """Re-pick the queued questions about the word that was just answered. Skipped questions stay in place."""
        if self._picker is None:
            return
        skipped = {step.question.item.id for step in self._history if step.change is None}
        waiting = [question.item.id for question in self._queue]
        better = self._picker.replacements(waiting, skipped, self.verdicts, newest)
        self._queue = deque(
            self._question(*better[question.item.id]) if question.item.id in better else question
            for question in self._queue
        )

    def _raw_confidence(self, item: Item) -> float | None:
        return self._recalibration.estimated(item) if self._recalibration else None

    def _choices(self, item: Item) -> list[Choice]:
        return [Choice(sense, meaning) for sense, meaning in self._definitions(item).items()]

    def _shown(self, question: QueuedQuestion) -> tuple[Item, list[Choice]]:
        """Return a question's item and its choices as the page is to show them."""
        item = question.item
        choices = self._choices(item)
        if not item.lemma and len(choices) > _NUMBER_KEYS:  # among many classes, the model's must be in view
            choices.sort(key=lambda choice: choice.sense != item.sense)
        return item, choices

    def _checked(self, item: Item, sense: str | None) -> str | None:
        """Return an answer about an item as it is stored. Refuse one that is none of the item's choices."""
        names = [choice.sense for choice in self._choices(item)]
        if sense is not None and sense not in names:
            of_word = f" of {item.lemma}" if item.lemma else ""
            raise InputError(f'"{sense}" is no {task_of(self._run).label_noun}{of_word}')
        none_of_these = OTHER if OTHER in names else None
        return sense or none_of_these

    def _put_first(self, question: QueuedQuestion) -> None:
        self._queue = deque([question, *(other for other in self._queue if other.item.id != question.item.id)])

    def drop_forgotten(self, run: RunState) -> None:
        """Clear the queue, and drop any undo step or shown question that may quote a document removed by `forget`."""
        forgotten = run.forgotten()

        def is_safe(question: QueuedQuestion) -> bool:
            ids = text_ids(question.item)
            return all(ids) and not forgotten.has_rows(ids).any()

        self._queue.clear()
        self._picker = None
        self._audit = None
        self._history = [step for step in self._history if is_safe(step.question)]
        if self._on_screen and not is_safe(self._on_screen):
            self._on_screen = None
        self.book.current()  # so that its reader drops the cached verdicts whose files are gone

    def take_over(self, earlier: "Session") -> None:
        """Inherit the undo history and the displayed question of a session opened before the labels changed."""
        self.book = earlier.book
        self._history = earlier._history
        self._on_screen = earlier._on_screen

    def view(self) -> SessionView:
        """Drop the queued questions that have been answered, and return the next one with its choices."""
        verdicts = self.verdicts
        self._queue = deque(
            question for question in self._queue if not question.is_answered_by(verdicts.get(question.item.id))
        )
        self._on_screen = self._queue[0] if self._queue else None
        item, choices = self._shown(self._on_screen) if self._on_screen else (None, [])
        audit = self._audit.precision(person_judgements(verdicts.values(), self._audit.name)) if self._audit else None
        next_undo = self._history[-1].kind if self._history else None
        return SessionView(item, choices, len(self._queue), len(verdicts), next_undo, audit)

    def _bring_to_front(self, occurrence: str) -> QueuedQuestion:
        """Put the question about an occurrence first in the queue, and return it. It must be next, or on screen."""
        for question in (*islice(self._queue, 1), self._on_screen):
            if question and question.item.id == occurrence:
                if question.is_answered_by(self.book.replaceable(occurrence)):
                    break
                self._put_first(question)
                return question
        raise InputError("that occurrence is not the one in question; another page may have answered it")

    def _save(self, question: QueuedQuestion, sense: str | None) -> VerdictChange:
        """Validate and store a review decision. It replaces any earlier one on the occurrence, in audits too."""
        item = question.item
        sense = self._checked(item, sense)
        before = self.book.replaceable(item.id)
        verdict = Verdict(sense=sense, time=verdict_time(), **vars(question))
        if before:
            draws = tuple(draw for draw in before.draws if draw.audit != question.audit)
            verdict = replace(verdict, earlier_draws=draws, sheet=before.sheet)
        if before and not question.audit:  # keep what the model had predicted before any verdict
            verdict = replace(verdict, item=before.item, estimated=before.estimated)
        self.book.save(verdict)
        self.store_audit_result()
        return VerdictChange(before, verdict)

    def decide(self, occurrence: str, sense: str | None) -> None:
        """Store the answer to the current question, where None means "none of these", and revise the queue."""
        question = self._bring_to_front(occurrence)
        self._history.append(_UndoStep(question, self._save(question, sense)))
        self._queue.popleft()
        self._revise_queue(occurrence)

    def correct(self, item: Item, sense: str | None) -> None:
        """Store the reviewer's sense for an occurrence that they picked. Not being random, it joins no audit."""
        picked = QueuedQuestion(item, "picked", self._raw_confidence(item))
        change = self._save(picked, sense)
        queued = [question for question in self._queue if question.item.id == item.id and not question.audit]
        self._history.append(_UndoStep(queued[0] if queued else picked, change, was_asked=bool(queued)))

    def skip(self, occurrence: str) -> None:
        """Move the current question to the end of the queue, except in an audit, where skipping would bias it."""
        question = self._bring_to_front(occurrence)
        if not question.audit:
            self._queue.rotate(-1)
            self._history.append(_UndoStep(question, None))

    def undo(self) -> Undone | None:
        """Take back and return the last answer, correction or skip. Its question is asked again if it was queued."""
        if not self._history:
            return None
        step = self._history[-1]
        try:
            if step.change:
                self.book.revert(step.change)
                self.store_audit_result()
        except InputError:
            self._history.pop()  # so that the steps before it can be reached
            raise
        self._history.pop()
        if step.was_asked:
            self._put_first(step.question)
        return Undone(step.kind, step.question.item, step.change.after.sense if step.change else None)
