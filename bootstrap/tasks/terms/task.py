"""The task of `grow --terms`: label the mentions of a terminology's concepts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import pyarrow as pa

from ...core.arrays import Ints
from ...core.hashing import hash_pair
from ...inventory.inventory import OTHER
from ...inventory.verdicts import Locator, Quote, TeacherAnswer
from ...run.locating import OccurrenceLocator
from ...run.state import RunState
from ...run.task import Choices, LoadTagger, RunSummary, Task
from ...tagging.labeller import CorpusLabeller
from ...tagging.model import Model
from .linking import Linker
from .positions import MentionPositions
from .survey import QUESTIONS, stored_table

_SHOWN_SETTINGS = ("terms", "under", "language", "seeds", "encoder", "teacher", "rounds", "min_confidence")
_COLUMNS = """\
`text[start:end]` is a mention of the concept `sense`, and matched its name `lemma`. Mentions may nest. `confidence`
is the model's probability that the span and the concept are right. `source`, `doc_id` and `doc_start` place it in the
corpus. `origin` says how it was found."""


class TermTask(Task):
    """Concept recognition, or entity linking, with no labelled text."""

    workflow = "sensegrow.transforms.tasks.terms:TermWorkflow"
    views = "sensegrow.views.terms:TermViews"
    api = "sensegrow.api.term_run:TermRun"

    item_noun = "match"
    item_plural = "matches"
    label_noun = "concept"
    label_plural = "concepts"
    grouping_column = "sense"
    exports = ("jsonl", "csv", "conll", "spacy", "synonyms")
    finds_every_item = False

    def describe(self, run: RunState) -> RunSummary:
        settings = {name: getattr(run.settings, name) for name in _SHOWN_SETTINGS}
        return RunSummary(
            source=run.settings.terms or "a terminology",
            settings={name: value for name, value in settings.items() if value not in (None, ())},
            is_selection=False,
            title="Concept labels",
            hub_tag="entity-linking",
            columns=_COLUMNS,
        )

    def no_rows_warning(self) -> str:
        return 'no mention was found; check --under and --language. "sensegrow review" asks about rejected names'

    def load_labeller(self, model: Model, load_tagger: LoadTagger) -> CorpusLabeller:
        return Linker.load(model, model.round)

    def choices(self, model: Model) -> Choices:
        choices = lru_cache(None)(Linker.load(model).choices)
        return lambda item: dict(choices(item.text[item.start : item.end], item.lemma, item.sense))

    def locator(self, run: RunState, quotes: Sequence[Quote]) -> Locator:
        return OccurrenceLocator.of(quotes, run.language, MentionPositions)

    def dedup_keys(self, run: RunState, quotes: Sequence[Quote]) -> Ints:
        return hash_pair(super().dedup_keys(run, quotes), OccurrenceLocator.of(quotes, run.language).length)

    def stored_questions(self, run: RunState) -> pa.Table | None:
        return stored_table(run, QUESTIONS) if QUESTIONS in run.stored else None

    def inverse_temperature(self, model: Model) -> float:
        return 1

    def comparable(self, answers: Sequence[TeacherAnswer]) -> Sequence[TeacherAnswer]:
        """Take all the answers as one word's, whose senses are "a mention" and `other`, and whose contexts are names.

        Each name gets few answers, and those rightly agree.
        """

        def kind(sense: str | None) -> str | None:
            return sense if sense in (None, OTHER) else "a mention"

        pooled = []
        for answer in answers:
            item = answer.item
            name = replace(item, text=item.text[item.start : item.end], lemma="", sense=kind(item.sense) or OTHER)
            pooled.append(replace(answer, item=name, sense=kind(answer.sense), choices=2))
        return pooled
