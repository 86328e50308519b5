"""One sitting of review: the queue, the decisions, and undo."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ..core.errors import InputError
from ..core.parts_of_speech import POS
from ..evidence.model_parts import INVENTORY, WORDNET
from ..inventory.inventory import OTHER
from ..inventory.senses import sense_definition
from ..inventory.verdicts import Drawn, Item, Verdict, text_ids, verdict_time
from ..run.state import RunState
from ..tagging.recalibration import RECALIBRATION
from ..tagging.tagger import Tagger
from ..tagging.targets import word_groups
from ..tasks.classes.plan import published_doubts
from . import audit
from .decisions import Change, DecisionBook
from .doubts import Doubts
from .scanning import pool_of_words

_KEYS = 9  # choices that have one


@dataclass(frozen=True)
class Choice:
    sense: str
    meaning: str


@dataclass(frozen=True)
class View:
    item: Item | None  # None when nothing is left to ask
    choices: list[Choice]
    left: int
    decided: int  # in all sittings
    can_undo: bool
    audit: audit.Precision | None


@dataclass(frozen=True)
class _Question:
    """An item and how it was come by. The fields are those of its `Verdict`."""

    item: Item
    drawn: Drawn
    estimated: float | None
    audit: str = ""
    probability: float | None = None
    of_some_words: bool = False

    @staticmethod
    def of(verdict: Verdict) -> "_Question":
        return _Question(
            verdict.item, verdict.drawn, verdict.estimated, verdict.audit, verdict.probability, verdict.of_some_words
        )

    def is_settled_by(self, verdict: Verdict | None) -> bool:
        """An audit asks about a row even if it was decided otherwise, or its sample would not be random."""
        if verdict and self.audit:
            return any(draw.audit == self.audit for draw in verdict.draws)
        return verdict is not None


@dataclass(frozen=True)
class _Step:
    """Something to take back."""

    question: _Question
    change: Change | None  # None for a skip
    was_asked: bool = True  # and not corrected where it stood in the report


class Session:
    def __init__(self, run: RunState, tagger: Tagger | None, words: Sequence[str] = (), auditing: bool = False) -> None:
        """A run of whole texts has no tagger, and no words."""
        run.require_whole()
        model = run.model()
        if not model.has_named_senses:
            raise InputError(f"{run.folder} has clusters, not senses; grow from its inventory.csv, and review that run")
        self._run = run
        self._inventory = model.load(INVENTORY)
        self._wordnet = model.load(WORDNET)
        self._recalibration = model.get(RECALIBRATION)
        self.book = DecisionBook(run.folder)
        groups = word_groups(self._inventory, words) if words else None
        lemmas = {str(self._inventory.lemma[group]) for group in groups or ()}
        self.audit = audit.audit_name(run, lemmas) if auditing else ""
        self._of_some_words = bool(words)
        self._doubts: Doubts | None = None
        self._queue = deque(self._drawn(lemmas) if auditing else self._doubted(tagger, groups))
        # Earlier sittings' decisions can be undone too, unless another audit counts them or the sheet has them.
        self._history = [
            _Step(_Question.of(verdict), Change(None, verdict))
            for verdict in self.verdicts.values()
            if verdict.audit == self.audit and not (verdict.earlier_draws or verdict.sheet)
            if self._choices(verdict.item)
        ]
        self._on_screen: _Question | None = None

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return self.book.current()

    def _drawn(self, lemmas: set[str]) -> list[_Question]:
        items, population = audit.draw(self._run, lemmas)
        return [_Question(item, "audit", self._estimated(item), self.audit, 1 / population) for item in items]

    def _doubted(self, tagger: Tagger | None, groups: list[int] | None) -> list[_Question]:
        if tagger is None:
            pool = published_doubts(self._run)
        elif self._run.shards or not self._run.characters:
            pool = pool_of_words(self._run, tagger, groups)
        else:
            raise InputError(f"{self._run.folder} keeps no prepared text to choose from; --audit works without")
        if pool is None:
            return []
        self._doubts = Doubts(pool, self._inventory, self.verdicts)
        return [self._question(*asked) for asked in self._doubts.first()]

    def _question(self, item: Item, probability: float | None) -> _Question:
        drawn: Drawn = "question" if probability is None else "random"
        return _Question(item, drawn, self._estimated(item), "", probability, self._of_some_words)

    def _ask_anew(self, newest: str) -> None:
        """Let the answers so far choose the next questions about the word of the newest. A skipped one stays put."""
        if self._doubts is None:
            return
        skipped = {step.question.item.id for step in self._history if step.change is None}
        new = self._doubts.replacements([own.item.id for own in self._queue], skipped, self.verdicts, newest)
        self._queue = deque(self._question(*new[own.item.id]) if own.item.id in new else own for own in self._queue)

    def _estimated(self, item: Item) -> float | None:
        return self._recalibration.estimated(item) if self._recalibration else None

    def _choices(self, item: Item) -> list[Choice]:
        inventory = self._inventory
        return [
            Choice(str(inventory.sense[sense]), sense_definition(inventory, self._wordnet, sense))
            for group in inventory.groups(item.lemma, POS.index(item.pos))[:1]
            for sense in range(*inventory.sense_offsets[group : group + 2])
        ]

    def _put_first(self, question: _Question) -> None:
        self._queue = deque([question, *(own for own in self._queue if own.item.id != question.item.id)])

    def drop_forgotten(self, run: RunState) -> None:
        """Let go of the queue, and of whatever else may quote a document that the run has forgotten."""
        forgotten = run.forgotten()

        def is_safe(question: _Question) -> bool:
            ids = text_ids(question.item)
            return all(ids) and not forgotten.has_rows(ids).any()

        self._queue.clear()
        self._doubts = None
        self._history = [step for step in self._history if is_safe(step.question)]
        if self._on_screen and not is_safe(self._on_screen):
            self._on_screen = None
        self.book.current()  # which drops the files that it had read

    def take_over(self, earlier: "Session") -> None:
        """Go on from a session on earlier labels. Its last question can still be answered, and its steps undone."""
        self.book = earlier.book
        self._history = earlier._history
        self._on_screen = earlier._on_screen

    def view(self) -> View:
        verdicts = self.verdicts
        self._queue = deque(own for own in self._queue if not own.is_settled_by(verdicts.get(own.item.id)))
        self._on_screen = self._queue[0] if self._queue else None
        item = self._on_screen.item if self._on_screen else None
        precision = audit.precision(list(verdicts.values()), self.audit) if self.audit else None
        choices = self._choices(item) if item else []
        if item and not item.lemma and len(choices) > _KEYS:  # among many classes, the model's must be in view
            choices.sort(key=lambda choice: choice.sense != item.sense)
        return View(item, choices, len(self._queue), len(verdicts), bool(self._history), precision)

    def _current(self, occurrence: str) -> _Question:
        """The question about this occurrence, which is then the first in the queue."""
        for question in (*islice(self._queue, 1), self._on_screen):
            if question and question.item.id == occurrence:
                if question.is_settled_by(self.book.replaceable(occurrence)):
                    break
                self._put_first(question)
                return question
        raise InputError("that occurrence is not the one in question; another page may have answered it")

    def _save(self, question: _Question, sense: str | None) -> Change:
        """The audits that counted an earlier decision on the occurrence go on counting this one."""
        item = question.item
        names = [choice.sense for choice in self._choices(item)]
        if sense is not None and sense not in names:
            raise InputError(f'"{sense}" is no sense of {item.lemma}' if item.lemma else f'"{sense}" is no class')
        before = self.book.replaceable(item.id)
        verdict = Verdict(sense=sense or (OTHER if OTHER in names else None), time=verdict_time(), **vars(question))
        if before:
            draws = tuple(draw for draw in before.draws if draw.audit != question.audit)
            verdict = replace(verdict, earlier_draws=draws, sheet=before.sheet)
        if before and not question.audit:  # what the model had said, before any person did
            verdict = replace(verdict, item=before.item, estimated=before.estimated)
        self.book.save(verdict)
        return Change(before, verdict)

    def decide(self, occurrence: str, sense: str | None) -> None:
        question = self._current(occurrence)
        self._history.append(_Step(question, self._save(question, sense)))
        self._queue.popleft()
        self._ask_anew(occurrence)

    def correct(self, item: Item, sense: str | None) -> None:
        """Decide any occurrence. It was not drawn at random, so it joins no audit."""
        picked = _Question(item, "picked", self._estimated(item))
        change = self._save(picked, sense)
        queued = [own for own in self._queue if own.item.id == item.id and not own.audit]
        self._history.append(_Step(queued[0] if queued else picked, change, was_asked=bool(queued)))

    def skip(self, occurrence: str) -> None:
        """Put an occurrence last in the queue. Not in an audit: leaving out the hard rows would flatter the labels."""
        question = self._current(occurrence)
        if not self.audit:
            self._queue.rotate(-1)
            self._history.append(_Step(question, None))

    def undo(self) -> None:
        if not self._history:
            return
        step = self._history[-1]
        try:
            if step.change:
                self.book.take_back(step.change)
        except InputError:
            self._history.pop()  # so that the steps before it can be reached
            raise
        self._history.pop()
        if step.was_asked:
            self._put_first(step.question)
