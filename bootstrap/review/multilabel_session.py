"""A review session of a multi-label run, in which each decision states all of a text's classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow.compute as pc

from ..audit.audit import Audit
from ..core.errors import InputError
from ..inventory.verdicts import Item
from ..tasks.multilabel.prior import THRESHOLD
from ..tasks.sentences.label_sets import join_cell, split_cell
from ..tasks.sentences.model import SentenceModel
from ..tasks.sentences.tables import Items
from .session import Choice, QueuedQuestion, Session


@dataclass(frozen=True)
class RatedChoice(Choice):
    """A class that the reviewer can tick, with the model's probability that the text has it."""

    probability: float


class MultiLabelSession(Session):
    """Asks for all the classes of each text. A `sense` here is a label cell: sorted classes between bars."""

    def _audit_questions(self, audit: Audit) -> list[QueuedQuestion]:
        """Return one question for each drawn text. Its answer serves all the draws of that text."""
        by_text: dict[str, QueuedQuestion] = {}
        for question in super()._audit_questions(audit):
            by_text.setdefault(question.item.id, question)
        return list(by_text.values())

    def _checked(self, item: Item, sense: str | None) -> str | None:
        names = split_cell(sense or "")
        unknown = sorted(set(names) - set(self._definitions(item)))
        if unknown:
            raise InputError(f'"{unknown[0]}" is no class')
        return join_cell(names) or None

    @cached_property
    def _predict(self) -> Callable[[str], dict[str, float]]:
        """A function that gives a text's probability of each class. The model is loaded once."""
        classifier = SentenceModel.of_run(self._run.model())
        score = classifier.scorer()

        def predict(text: str) -> dict[str, float]:
            probabilities = classifier.decided(score(Items(([text],)))).probabilities()
            return dict(zip(classifier.task.labels, probabilities[0].round(2).tolist(), strict=True))

        return predict

    def _audited_classes(self, item: Item) -> list[str]:
        """Return all the classes of a text that an audit drew. `item.sense` is only the one that was drawn."""
        if self._audit:
            rows = self._audit.population.subsample.filter(pc.field("id") == item.id)
            if len(rows):
                return list(filter(None, rows["sense"].to_pylist()))
        # The question is from the undo history, and the audit has been drawn anew since.
        return [label for label, probability in self._predict(item.text).items() if probability >= THRESHOLD]

    def _shown(self, question: QueuedQuestion) -> tuple[Item, list[Choice]]:
        """Give the item all its predicted classes, and put those first.

        The others follow by probability. An audit shows no probability and no runner-up, which would sway the answer.
        """
        item = question.item
        choices = self._choices(item)
        if question.audit:
            item = replace(item, sense=join_cell(self._audited_classes(item)))
        else:
            probability = self._predict(item.text)
            choices.sort(key=lambda choice: -probability[choice.sense])
            choices = [RatedChoice(choice.sense, choice.meaning, probability[choice.sense]) for choice in choices]
        predicted = split_cell(item.sense)
        choices.sort(key=lambda choice: choice.sense not in predicted)
        return item, choices
