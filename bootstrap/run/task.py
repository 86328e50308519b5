"""The interface for what differs between kinds of run. Other code calls `task_of(run)`, and never tests the kind."""

import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ..core.arrays import Ints
from ..core.hashing import hash_pair
from ..core.parts_of_speech import POS
from ..core.settings import MAX_ROUNDS, Overrides, Settings
from ..evidence.model_parts import INVENTORY, WORDNET
from ..inventory.senses import sense_definitions
from ..inventory.verdicts import Item, Locator, Quote, TeacherAnswer
from ..learners import calibration
from ..tagging.labeller import CorpusLabeller, SenseLabeller
from ..tagging.labels import occurrence_schema
from ..tagging.model import Model
from ..tagging.tagger import Tagger
from .locating import OccurrenceLocator
from .state import RunState

# To add a task, add its line here. Classes are named and not imported, so that a command loads only what it uses.
TASKS = {
    "senses": "sensegrow.bootstrap.tasks.senses.task:SenseTask",
    "classes": "sensegrow.bootstrap.tasks.classes.task:ClassTask",
    "multilabel": "sensegrow.bootstrap.tasks.multilabel.task:MultiLabelTask",
    "induction": "sensegrow.bootstrap.tasks.induction.task:InductionTask",
    "terms": "sensegrow.bootstrap.tasks.terms.task:TermTask",
}

_BUCKET_FILE = re.compile(r"bucket-(0\d|1[0-5]|\d{6}|examples|empty)\.parquet")
_OCCURRENCE_COLUMNS = """\
`text[start:end]` is an occurrence of `lemma`, and `sense` its sense. `confidence` is the model's probability that the
sense is right. `source`, `doc_id` and `doc_start` place it in the corpus. `origin` says what decided."""

LoadTagger = Callable[[Model], Tagger]  # `rules.load_tagger`, which lies above this layer and so is passed in
Choices = Callable[[Item], dict[str, str]]  # the definition of each sense that an item may be given, by its name


@dataclass(frozen=True)
class RunSummary:
    """What the data card, the report and `status` say of where a run's labels come from."""

    source: str  # of the senses or classes, such as a file's name
    settings: Mapping[str, Any]  # those that bear on the labels
    is_selection: bool = True  # whether the rows are only the best ones, and not every occurrence
    title: str = "Sense labels"
    hub_tag: str = "word-sense-disambiguation"  # for the Hugging Face Hub
    columns: str = _OCCURRENCE_COLUMNS  # a paragraph that explains them


class Task(ABC):
    """A kind of run: what it labels, and how its labels and models are read. The defaults suit labels of words.

    The parts of a task that are slow to import, or lie in a higher layer, are named as "module:Class".
    """

    workflow: str  # its `Workflow`: the steps that learn, on Beam
    growable = ""  # its `Growable`, if those steps include rounds of bootstrapping
    views = "sensegrow.views.tasks:WordViews"  # what the commands show and accept for it
    api: str | None = "sensegrow.api.run:Run"  # what `sensegrow.load` returns for it, if it opens it
    classifier = ""  # its `SentenceModel`, if it labels whole texts
    auditor = "sensegrow.bootstrap.audit.audit:Audit"  # what draws an audit's sample, and estimates from the answers

    item_noun = "occurrence"  # what gets a label
    item_plural = "occurrences"
    label_noun = "sense"
    label_plural = "senses"
    silent_rule_hint = '; "sensegrow tag --explain" shows how a sentence is decided'  # ends "the rule never voted"
    grouping_column = "lemma"  # by which changes in the labels are summed up
    exports: tuple[str, ...] = ("jsonl", "csv", "xml")  # the values of `export --format` that can hold its labels
    finds_every_item = True  # or else an audit cannot see what it misses, and so measures only precision
    multi_label = False  # whether an item may have several labels, which an answer then gives between bars
    keeps_sheet = False  # whether the run's folder has a `review.csv` for people to fill in
    asking_rounds = MAX_ROUNDS  # a teacher's budget is spent in the first so many rounds of an intake

    @abstractmethod
    def describe(self, run: RunState) -> RunSummary:
        """Return the source and the settings of the run's labels, for the data card, the report and `status`."""

    def no_rows_warning(self) -> str:
        """Return the warning for a run whose rounds have given no label."""
        advice = f"lower --min-confidence, or describe the {self.label_plural} more fully"
        return f"no {self.item_noun} was confident enough; {advice}"

    def label_schema(self, keep: Sequence[str]) -> pa.Schema:
        """Return the schema of the task's labels plus the corpus fields of `--keep`. Refuse names that clash."""
        return occurrence_schema(keep)

    def is_label_file(self, name: str) -> bool:
        """Tell whether a file of this name in `labels/` is one that the task writes."""
        return bool(_BUCKET_FILE.fullmatch(name))

    def load_labeller(self, model: Model, load_tagger: LoadTagger) -> CorpusLabeller:
        """Load a model as the labeller of documents for `stream`, and for `tag` over a corpus (not `tag --text`)."""
        return SenseLabeller(load_tagger(model), model.round)

    def choices(self, model: Model) -> Choices:
        """Return a function that lists the possible answers about an item; none, if its word is no longer listed."""
        inventory = model.load(INVENTORY)
        wordnet = model.load(WORDNET)

        def of_item(item: Item) -> dict[str, str]:
            groups = inventory.groups(item.lemma, POS.index(item.pos)) or inventory.groups(item.lemma)
            return sense_definitions(inventory, wordnet, groups[0]) if groups else {}

        return of_item

    def locator(self, run: RunState, quotes: Sequence[Quote]) -> Locator:
        """Return an object that finds where these quoted texts or occurrences lie in the run's tokenised corpus."""
        return OccurrenceLocator.of(quotes, run.language)

    def dedup_keys(self, run: RunState, quotes: Sequence[Quote]) -> Ints:
        """Return the deduplication key of each quoted text or occurrence, by which a teacher's answer is matched."""
        located = OccurrenceLocator.of(quotes, run.language)
        return hash_pair(located.sentence_key, located.first)

    def stored_questions(self, run: RunState) -> pa.Table | None:
        """Return the candidate questions stored with the run's labels, if any, for a review that has no tagger."""
        return None

    def comparable(self, answers: Sequence[TeacherAnswer]) -> Sequence[TeacherAnswer]:
        """Return a teacher's answers in the form in which its reliability is estimated: one sense of a word each."""
        return answers

    def inverse_temperature(self, model: Model) -> float:
        """Return the factor that turns the model's summed scores into log odds."""
        scale = calibration.ADAPTED if model.load(INVENTORY).custom else calibration.FINE
        return scale.trained


def task_named(name: str) -> Task:
    """Return the registered task of this name."""
    if name not in TASKS:
        raise LookupError(f'no task is named "{name}"; add it to TASKS in {__name__}')
    task: Task = pkgutil.resolve_name(TASKS[name])()
    return task


def task_to_grow(settings: Settings | Overrides) -> str:
    """Return the name of the task that `grow` gives a new run with these settings."""
    return "senses" if settings.terms is None else "terms"


def task_of(owner: RunState | Model) -> Task:
    """Return the task of a run, or of the run that a model is from."""
    return task_named(owner.task)
