"""One sitting of review: the queue, the decisions, and undo."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.senses import meaning
from sensegrow.bootstrap.inventory.verdicts import Item, Verdict, read_verdicts, remove_verdict, save_verdict
from sensegrow.bootstrap.review import audit
from sensegrow.bootstrap.review.scanning import questions, questions_about_texts
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.tagging.recalibration import RECALIBRATION, Recalibration
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tagging.targets import word_groups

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
class _Step:
    """Something to take back."""

    item: Item
    before: Verdict | None = None  # that a decision replaced
    is_skip: bool = False
    was_asked: bool = True  # and not corrected where it stood in the report


class Session:
    def __init__(
        self, run: RunFolder, tagger: Tagger | None, words: Sequence[str] = (), auditing: bool = False
    ) -> None:
        """A run of whole texts has no tagger, and no words."""
        run.require_whole()
        if not run.traits.has_named_senses:
            raise InputError(f"{run.folder} has clusters, not senses; grow from its inventory.csv, and review that run")
        model = run.model()
        self._run, self._inventory, self._wordnet = run, model.load_inventory(), model.load_wordnet()
        judged = model.load_part(RECALIBRATION, Recalibration)
        self._recalibration = judged.of_senses(self._inventory) if judged else None
        self.verdicts = {each.item.id: each for each in read_verdicts(run.folder)}
        groups = word_groups(self._inventory, words) if words else None
        lemmas = {str(self._inventory.lemma[group]) for group in groups or ()}
        self.audit = audit.audit_name(run, lemmas) if auditing else ""
        if auditing:
            done = {name for name, each in self.verdicts.items() if self.audit in each.audits}
            self._queue = deque(each for each in audit.draw(run, lemmas) if each.id not in done)
        elif tagger is None:
            self._queue = deque(questions_about_texts(run, self.verdicts))
        elif run.shards:
            self._queue = deque(questions(run, tagger, groups, self.verdicts))
        else:
            raise InputError(f"{run.folder} keeps no prepared text to choose from; --audit works without")
        # Earlier sittings' decisions can be undone too, unless another audit counts them.
        self._history = [
            _Step(each.item)
            for each in self.verdicts.values()
            if each.audit == self.audit and not each.earlier_audits and self._choices(each.item)
        ]

    def _choices(self, item: Item) -> list[Choice]:
        inventory = self._inventory
        return [
            Choice(str(inventory.sense[sense]), meaning(inventory, self._wordnet, sense))
            for group in inventory.groups(item.lemma, POS.index(item.pos))[:1]
            for sense in range(*inventory.sense_offsets[group : group + 2])
        ]

    def view(self) -> View:
        item = self._queue[0] if self._queue else None
        precision = audit.precision(list(self.verdicts.values()), self.audit) if self.audit else None
        choices = self._choices(item) if item else []
        if item and not item.lemma and len(choices) > _KEYS:  # among many classes, the model's must be in view
            choices.sort(key=lambda each: each.sense != item.sense)
        return View(
            item,
            choices,
            len(self._queue),
            len(self.verdicts),
            bool(self._history),
            precision,
        )

    def _current(self, occurrence: str) -> Item:
        if not self._queue or self._queue[0].id != occurrence:
            raise InputError("that occurrence is not the one in question; another page may have answered it")
        return self._queue[0]

    def _estimated(self, item: Item) -> float | None:
        if self._recalibration is None or not (groups := self._inventory.groups(item.lemma)):
            return None
        first_sense = self._inventory.sense_offsets[groups[0]]  # a word's senses are all recalibrated alike
        return round(float(self._recalibration.undone(np.array(item.confidence), first_sense)), 4)

    def _save(self, item: Item, sense: str | None, audit_name: str) -> Verdict | None:
        """Gives the verdict that is replaced. The audits that counted that one go on counting this."""
        names, before = [each.sense for each in self._choices(item)], self.verdicts.get(item.id)
        if sense is not None and sense not in names:
            raise InputError(f'"{sense}" is no sense of {item.lemma}' if item.lemma else f'"{sense}" is no class')
        earlier = tuple(name for name in before.audits if name != audit_name) if before else ()
        verdict = Verdict(
            before.item if before else item,  # with what the model had said, before any person did
            sense or (OTHER if OTHER in names else None),
            datetime.now(UTC).isoformat(timespec="microseconds"),
            audit_name,
            estimated=before.estimated if before else self._estimated(item),
            earlier_audits=earlier,
        )
        save_verdict(self._run.folder, verdict)
        self.verdicts[item.id] = verdict
        return before

    def decide(self, occurrence: str, sense: str | None) -> None:
        before = self._save(self._current(occurrence), sense, self.audit)
        self._history.append(_Step(self._queue.popleft(), before))

    def correct(self, item: Item, sense: str | None) -> None:
        """Decide any occurrence. It was not drawn at random, so it joins no audit."""
        before = self._save(item, sense, "")
        is_queued = not self.audit and any(each.id == item.id for each in self._queue)
        if is_queued:
            self._queue = deque(each for each in self._queue if each.id != item.id)
        self._history.append(_Step(item, before, was_asked=is_queued))

    def skip(self, occurrence: str) -> None:
        """Put an occurrence last in the queue. Not in an audit: leaving out the hard rows would flatter the labels."""
        item = self._current(occurrence)
        if not self.audit:
            self._queue.rotate(-1)
            self._history.append(_Step(item, is_skip=True))

    def undo(self) -> None:
        if not self._history:
            return
        step = self._history[-1]
        if step.before is not None:
            save_verdict(self._run.folder, step.before)
            self.verdicts[step.item.id] = step.before
        elif not step.is_skip:
            remove_verdict(self._run.folder, step.item.id)
            self.verdicts.pop(step.item.id, None)
        if self._history.pop().was_asked:
            self._queue = deque([step.item, *(each for each in self._queue if each.id != step.item.id)])
