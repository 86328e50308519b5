"""The task of `sentences grow`: give whole texts or pairs a class."""

from collections.abc import Sequence

import pyarrow as pa

from ...core.arrays import Ints
from ...inventory.verdicts import Locator, Quote
from ...run.folder import TEXT_LABELS
from ...run.manifest import ClassOptions
from ...run.state import RunState
from ...run.task import LoadTagger, RunSummary, Task
from ...tagging.labeller import CorpusLabeller
from ...tagging.labels import text_schema
from ...tagging.model import Model
from ...text.prepared import prepare_texts

_SHOWN_SETTINGS = ("language", "encoder", "rules", "teacher", "rounds", "top_k")
_COLUMNS = """\
`label` is the class of the row's text or pair. `confidence` is the estimated probability that it is right. `source`,
`doc_id` and `doc_start` place it in the corpus. `origin` says what decided."""


def options_of(run: RunState) -> ClassOptions:
    """Return the options that `sentences grow` was given for a run of this task."""
    assert run.classifying is not None
    return run.classifying


class ClassTask(Task):
    """Text classification, bootstrapped from descriptions of the classes or from a few seeds."""

    workflow = "sensegrow.transforms.tasks.classes:ClassWorkflow"
    growable = "sensegrow.bootstrap.tasks.classes.round:ClassRound"
    views = "sensegrow.views.tasks:ClassViews"
    api = None
    classifier = "sensegrow.bootstrap.tasks.sentences.model:SentenceModel"
    supervision = "sensegrow.bootstrap.tasks.classes.supervision:OneClassEach"  # what reads the user's labels

    item_noun = "text"
    item_plural = "texts"
    label_noun = "class"
    label_plural = "classes"
    silent_rule_hint = ""
    grouping_column = "sense"
    exports = ("jsonl", "csv")
    keeps_sheet = True
    asking_rounds = 3  # there are many rounds, and the later ones are often not needed

    def describe(self, run: RunState) -> RunSummary:
        settings = vars(options_of(run)) | {name: getattr(run.settings, name) for name in _SHOWN_SETTINGS}
        return RunSummary(
            source=run.settings.inventory or run.settings.seeds or "its seeds",
            settings={name: value for name, value in settings.items() if value not in (None, ())},
            title="Class labels",
            hub_tag="text-classification",
            columns=_COLUMNS,
        )

    def label_schema(self, keep: Sequence[str]) -> pa.Schema:
        return text_schema(keep)

    def is_label_file(self, name: str) -> bool:
        return name == TEXT_LABELS

    def load_labeller(self, model: Model, load_tagger: LoadTagger) -> CorpusLabeller:
        from ..sentences.model import TextLabeller  # slow to import

        return TextLabeller(model)

    def locator(self, run: RunState, quotes: Sequence[Quote]) -> Locator:
        from ..sentences.sources import Scheme
        from ..sentences.units import (
            TextLocator,  # slow to import
            Units,
        )

        units = Units(Scheme.of(run.model()).unit, run.settings.corpus, joins_windows=True)
        return TextLocator(self.dedup_keys(run, quotes), units)

    def dedup_keys(self, run: RunState, quotes: Sequence[Quote]) -> Ints:
        from ..sentences.units import document_dedup_keys  # slow to import

        return document_dedup_keys(prepare_texts([quote.text for quote in quotes], run.language))

    def stored_questions(self, run: RunState) -> pa.Table | None:
        from .plan import published_doubts  # slow to import

        return published_doubts(run)

    def inverse_temperature(self, model: Model) -> float:
        return 1
