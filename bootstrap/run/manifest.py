"""The records that `manifest.json` is made of. Their field names are stored, and docs/formats.md describes some."""

from dataclasses import dataclass, field

from ..corpus.batches import Counts
from ..inventory.inventory import BUCKETS
from ..tagging.model import Model

WELL_COVERED = 10  # rows, from which a sense counts as well covered


@dataclass(frozen=True)
class Figures:
    """Counts that describe a round's labels. The counts for disjoint sets of lemmas can be added."""

    occurrences: int = 0  # in the text that the round scored
    rows: int = 0
    added: int = 0
    dropped: int = 0  # a row that changes its sense is both dropped and added
    words: int = 0
    senses: int = 0
    senses_with_ten_rows: int = 0
    not_first_sense: int = 0  # rows of another sense than WordNet's first
    confidence: int = 0  # the sum over the rows, in ten-thousandths: integers add up in any order
    origins: dict[str, int] = field(default_factory=dict)  # rows, by what decided them
    senses_at_cap: int = 0

    def __add__(self, other: "Figures") -> "Figures":
        counts = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "origins"}
        names = sorted({*self.origins, *other.origins})
        origins = {name: self.origins.get(name, 0) + other.origins.get(name, 0) for name in names}
        return Figures(**counts, origins=origins)

    @property
    def mean_confidence(self) -> float:
        return self.confidence / 10_000 / max(self.rows, 1)


@dataclass(frozen=True)
class Round:
    """The record of one round in a run's history. Round 0 is the seed model, before any self-training."""

    round: int
    figures: Figures
    seconds: float
    dev: float | None  # the model's accuracy on `--dev`
    model: Model | None  # kept for round 0 and for the last intake, for `evaluate --round`
    by_class: dict[str, int] = field(default_factory=dict)  # the rows of each class, in a run of classes


@dataclass(frozen=True)
class LabelSet:
    """The labels that one round wrote to a folder of `rounds/`."""

    name: str  # of that folder
    round: int = 0
    files: tuple[str, ...] = ()  # the Parquet files
    figures: Figures = field(default_factory=Figures)
    held_out: tuple[tuple[str, ...], ...] = ()  # for each fold, the files of the weights trained without it
    buckets: int = BUCKETS  # that its rows are partitioned into, by lemma


@dataclass(frozen=True)
class InputFile:
    """One version of a corpus file that the run has read."""

    source: str  # the path as the user gave it
    path: str  # absolute
    beside: str  # the path from the run's folder
    size: int
    stamp: str  # changes when the file does, and needs no reading
    sha256: str
    intake: int
    forgotten: bool = False
    extends: str = ""  # the digest of an earlier input that it starts with
    reading: int = 1  # the version of the readers that took it in


@dataclass(frozen=True)
class Shard:
    """A file of tokenised text in `prepared/`. Its number stays when documents are taken out of it."""

    number: int
    name: str
    size: int  # bytes
    characters: int = 0


@dataclass(frozen=True)
class NamedFile:
    """A file that a setting names, such as the inventory, as it was when the run last read it."""

    path: str
    beside: str  # the path from the run's folder
    sha256: str


@dataclass(frozen=True)
class TeacherReport:
    """How many questions the user's teacher was asked in one update of the run, and how well it answered."""

    version: str  # a hash of its file or its name, and of its budget; empty if a command left it unasked
    asked: int = 0
    unknown: int = 0  # of those, the questions that it could not answer
    failed: int = 0  # and those on which it raised an error
    causes: dict[str, int] = field(default_factory=dict)  # the commonest errors, with their counts
    reliability: float | None = None  # the estimated share of its answers that are right
    none_of_them: int = 0  # answers that no sense fits, for words with no sense `other`
    llm: str | None = None  # the model that answered, if the teacher was an LLM


@dataclass(frozen=True)
class Intake:
    """The record of one command that changed the run: a `grow` that found something new, or a `forget`."""

    started: str
    first_round: int
    read: Counts = field(default_factory=Counts)
    edited: tuple[str, ...] = ()  # the settings whose files had changed
    changed_words: int = 0
    forgotten: tuple[str, ...] = ()  # the sources of the files
    refitted: bool = False  # whether the word vectors were fitted again, on all the text
    orphaned: int = 0  # rows dropped because an edit removed their sense
    admitted: int = 0  # rows
    dropped: int = 0
    stopped: str | None = None  # why, once it has: "rounds", "no_change", "settled", "labelled" or "no_new_text"
    encoded: int = 0  # occurrences that an encoder read within its budget
    teacher: TeacherReport | None = None


@dataclass(frozen=True)
class Pending:
    """The progress of an unfinished update of the run, from which an interrupted command resumes."""

    model: Model  # the working model, as the steps so far have left it
    last_round: int = 0
    new_shards: tuple[int, ...] = ()
    changed_groups: tuple[int, ...] = ()  # the words of the model's inventory that an edit has changed
    removes_rows: bool = False  # because their documents are gone
    prepared_characters: int = 0  # in all the run's shards
    done: tuple[str, ...] = ()  # the names of the finished steps, in order
    carried: LabelSet | None = None  # the labels that the rounds start from
    carried_model: Model | None = None  # trained on those; words that get no new rows keep its weights
    latest: LabelSet | None = None  # the labels of the last round so far, published or not
    drift_baseline: str = ""  # the file of the first round's tally, which drift is measured from
    best_dev: float | None = None  # the best accuracy on `--dev` so far
    rounds_at_once: int = 1  # one round admits the rows of so many
    occurrences: tuple[int, ...] = ()  # of each group, from the survey until the encoder's sample is drawn
    asked: tuple[str, ...] = ()  # the keys of the occurrences that a teacher was asked about in finished steps


@dataclass(frozen=True)
class InductionOptions:
    """The options that `induce` was given."""

    words: tuple[str, ...] = ()  # to look for in the corpus, as they were written
    examples: str | None = None
    senses: int | None = None
    english: bool = True


@dataclass(frozen=True)
class ClassOptions:
    """The options of `sentences grow` that `Settings` lacks. The table of classes is the setting `inventory`."""

    task: str | None = None  # classify, paraphrase or entailment; by default, as the seeds suggest
    model: str = "auto"
    unit: str = "auto"
    pair_rules: tuple[str, ...] | None = None
    representation: tuple[str, ...] | None = None
    positive: str | None = None
    run: str | None = None
    network: str | None = None
    wordnet: str | None = None
    borrowed: str = ""  # no option, but a hash of `run` and `network` when they were last named
    of_pairs: bool = False  # no option either: whether the seeds turned out to be pairs


@dataclass(frozen=True)
class CandidateFile:
    """A file of `candidates/`: some texts or pairs that wait for a label, with their features and the rules' votes."""

    name: str
    shard: int  # that its texts are from; negative for pairs, and for the texts that a person gave
    rows: int
    features: str  # a hash of all that the features depend on
    votes: str  # a hash of all that the votes depend on
    errors: dict[str, str] = field(default_factory=dict)  # one error of each rule that failed
