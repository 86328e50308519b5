"""What `manifest.json` holds. docs/formats.md describes it."""

from dataclasses import dataclass, field

from ..core.settings import Settings
from ..core.traits import CLASSIFIED, GROWN, INDUCED, Traits
from ..corpus.batches import Counts
from ..inventory.inventory import BUCKETS
from ..knowledge.database import NO_VERSION, language_of
from ..tagging.model import Model
from ..text.language import Language
from ..text.languages import language_named
from .findings import Findings, Frozen

WELL_COVERED = 10  # rows of a sense


@dataclass(frozen=True)
class Figures:
    """What a round did."""

    occurrences: int = 0  # in the text that it scored
    rows: int = 0
    added: int = 0
    dropped: int = 0  # a row that changes its sense is dropped and added
    words: int = 0
    senses: int = 0
    senses_with_ten_rows: int = 0
    not_first_sense: int = 0  # rows, under WordNet
    confidence: int = 0  # the sum over the rows, in ten-thousandths: integers add up in any order
    origins: dict[str, int] = field(default_factory=dict)
    senses_at_cap: int = 0

    def __add__(self, other: "Figures") -> "Figures":
        counts = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "origins"}
        names = sorted({*self.origins, *other.origins})
        return Figures(
            **counts, origins={name: self.origins.get(name, 0) + other.origins.get(name, 0) for name in names}
        )

    @property
    def mean_confidence(self) -> float:
        return self.confidence / 10_000 / max(self.rows, 1)


@dataclass(frozen=True)
class Round:
    round: int
    figures: Figures
    seconds: float
    dev: float | None  # the model's accuracy on `--dev`
    model: Model | None  # kept for round 0 and for the last intake
    by_class: dict[str, int] = field(default_factory=dict)  # the rows of each, in a run of whole texts


@dataclass(frozen=True)
class State:
    """A set of labels, and the model that was trained on it."""

    name: str  # of its folder in `rounds/`
    model: Model
    labels: tuple[str, ...] = ()  # its Parquet files
    figures: Figures = field(default_factory=Figures)
    held_out: tuple[tuple[str, ...], ...] = ()  # for each fold, the weights trained without it
    buckets: int = BUCKETS  # that its rows are dealt into


@dataclass(frozen=True)
class Input:
    source: str
    path: str
    beside: str  # the path from the run's folder
    size: int
    stamp: str
    sha256: str
    intake: int
    forgotten: bool = False
    extends: str = ""  # the digest of an earlier input that it starts with
    reading: int = 1  # the version of the readers, as `corpus.readers.READING` was when it was taken in


@dataclass(frozen=True)
class Shard:
    """A file of `prepared/`. Its number stays when documents are taken out of it."""

    number: int
    name: str
    size: int
    characters: int = 0


@dataclass(frozen=True)
class Given:
    """A file that a setting names, as it was when last read."""

    path: str
    beside: str  # the path from the run's folder
    sha256: str


@dataclass
class Taught:
    """What a user's teacher did in an intake."""

    version: str  # a hash of its file or its name, and of its budget; empty if a command left it unasked
    asked: int = 0
    unknown: int = 0  # of those, the questions that it could not answer
    failed: int = 0  # and those that it failed on
    causes: dict[str, int] = field(default_factory=dict)  # the commonest, with their counts
    reliability: float | None = None  # the estimated share of its answers that are right


@dataclass
class Intake:
    """One `grow` that found something new, or one `forget`."""

    started: str
    first_round: int
    read: Counts = field(default_factory=Counts)
    edited: list[str] = field(default_factory=list)  # the settings whose files had changed
    changed_words: int = 0
    forgotten: list[str] = field(default_factory=list)
    refitted: bool = False  # the word vectors, on all the text
    orphaned: int = 0  # rows dropped because an edit removed their sense
    admitted: int = 0  # rows
    dropped: int = 0
    stopped: str | None = None  # why, once it has: "rounds", "no_change", "settled" or "no_new_text"
    encoded: int = 0  # occurrences that an encoder read within its budget
    teacher: Taught | None = None


@dataclass
class Pending:
    """The last intake, while it is not finished."""

    target: Model  # with the inventory, seeds and rules that it is to have
    new: list[int]  # shards
    changed: list[int]  # groups of `target`
    removes: bool  # rows, because their documents are gone
    last_round: int
    base: State | None = None  # what its rounds start from, once its gloss model is ready
    latest: State | None = None
    baseline: str = ""  # the tally that drift is measured from
    best: float | None = None  # on `--dev`
    rounds_at_once: int = 1  # a round admits the rows of so many
    done: list[str] = field(default_factory=list)  # its steps, so far
    prepared: int | None = None  # characters in the run's shards; None for all that the run holds
    occurrences: list[int] = field(default_factory=list)  # of each group, from the survey until a teacher has them
    asked: list[str] = field(default_factory=list)  # the repeats that a teacher was asked about in finished steps


@dataclass(frozen=True)
class Induction:
    """The options that `induce` was given."""

    words: tuple[str, ...] = ()  # to look for in the corpus, as they were written
    examples: str | None = None
    senses: int | None = None
    english: bool = True


@dataclass(frozen=True)
class Classifying:
    """The options of `sentences grow` that `Settings` has no place for. Its `inventory` is the table of classes."""

    task: str | None = None  # by default, as the seeds suggest
    model: str = "auto"
    unit: str = "auto"
    pair_rules: tuple[str, ...] | None = None
    representation: tuple[str, ...] | None = None
    positive: str | None = None
    run: str | None = None
    network: str | None = None
    wordnet: str | None = None
    borrowed: str = ""  # no option, but a hash of `run` and `network` when they were last named
    of_pairs: bool = False  # nor this, but what the task turned out to be


@dataclass(frozen=True)
class CandidateFile:
    """A file of `candidates/`: some texts or pairs that wait for a label, with their features and the rules' votes."""

    name: str
    shard: int  # that its texts are from; negative for pairs, and for the texts that a person gave
    rows: int
    features: str  # a hash of all that these depend on
    votes: str  # the like
    errors: dict[str, str] = field(default_factory=dict)  # one of each rule that failed


@dataclass
class Manifest:
    settings: Settings
    wordnet_version: str
    given: dict[str, list[Given]] = field(default_factory=dict)
    stored: dict[str, str] = field(default_factory=dict)  # more files of `models/`, by what they are
    ledger_parts: list[str] = field(default_factory=list)  # more such files
    inputs: list[Input] = field(default_factory=list)
    shards: list[Shard] = field(default_factory=list)
    unscored: list[int] = field(default_factory=list)  # shards that were taken in with `--rounds 0`
    characters: int = 0  # of the documents that it holds, prepared or not
    fitted_characters: int = 0  # the same, when the vectors and the prior were last fitted
    intakes: list[Intake] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)  # from round 0
    kept: Model | None = None  # the one that serves: the last, or the best on `--dev`
    published: State | None = None  # what `labels/` holds
    frozen: list[Frozen] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    pending: Pending | None = None
    exported: bool = False  # only a model, which `export` wrote
    induction: Induction | None = None  # of a run that `induce` made
    language_name: str = ""  # of the `Language` that its text is prepared in
    classifying: Classifying | None = None  # of a run that `sentences grow` made
    candidates: list[CandidateFile] = field(default_factory=list)  # of such a run

    @property
    def traits(self) -> Traits:
        return CLASSIFIED if self.classifying else GROWN if self.induction is None else INDUCED

    @property
    def language(self) -> Language:
        return language_named(self.language_name) if self.language_name else language_of(self.wordnet_version)

    @property
    def has_dictionary(self) -> bool:
        return self.wordnet_version != NO_VERSION

    @property
    def senses_source(self) -> str:
        """Where the senses come from, for people to read."""
        if self.classifying:
            return self.settings.inventory or self.settings.seeds or "its seeds"
        return "clustering" if self.induction else self.settings.inventory or f"WordNet {self.wordnet_version}"
