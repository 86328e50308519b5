"""The settings of a run, and the overrides that one command gives for them."""

import codecs
import dataclasses
import enum
import math
import re
import typing
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

from .errors import InputError

DOCUMENTS = ("auto", "file", "line", "paragraph")
MODELS = ("auto", "nb", "loglinear", "svm")
OPTIMISERS = ("lbfgs", "gradient", "cg", "sgd")
PRIORS = ("auto", "counts", "corpus", "uniform")
DEVICES = ("auto", "cpu", "cuda")
FILE_SETTINGS = ("inventory", "terms", "seeds", "rules", "dev", "aligned", "lexicon")  # each names one file or more
_SIZE = re.compile(r"0|(\d+(?:\.\d+)?) ?([kmgt])b?", re.IGNORECASE)
_TIME = re.compile(r"(\d*\.?\d+) ?([smhd]?)", re.IGNORECASE)
MAX_ROUNDS = 1000
SWITCHED_OFF = ("discourse", "link")  # true by default, so that their options start with --no-
FLOOR_BY_RANK = 0.25  # the lowest confidence of a row, where each sense admits its best rows by rank
# A match of a name is a mention from this probability. F1 is highest near half its own value (Lipton et al. 2014).
MENTION_THRESHOLD = 0.3
NO_ENCODER = ""  # the override of `encoder` that --no-encoder gives

T = TypeVar("T")


def option_name(setting: str) -> str:
    """Return the command-line option for a setting, such as --top-k for `top_k`."""
    return ("--no-" if setting in SWITCHED_OFF else "--") + setting.replace("_", "-")


def _require(setting: str, value: object, holds: bool, wanted: str) -> None:
    if not holds:
        raise InputError(f"{option_name(setting)} {value}: must be {wanted}")


def parse_size(setting: str, written: str) -> float:
    """Convert a size such as "500MB" to bytes. An error names the option of `setting`."""
    size = _SIZE.fullmatch(written)
    if not size:
        raise InputError(f"{option_name(setting)} {written}: must be 0, or a size such as 500MB or 2GB")
    return float(size[1] or 0) * 1000 ** " kmgt".index((size[2] or " ").lower())


def parse_seconds(setting: str, written: str) -> float:
    """Convert a time such as "10m" to seconds. An error names the option of `setting`."""
    time = _TIME.fullmatch(written)
    if not time:
        raise InputError(f"{option_name(setting)} {written}: must be a time such as 0.5, 30s, 10m, 6h or 1d")
    return float(time[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[time[2].lower()]


def _require_choice(setting: str, value: str, choices: Collection[str]) -> None:
    _require(setting, value, value in choices, f"one of {', '.join(choices)}")


def check_language(code: str | None) -> None:
    """Refuse a --language that is no ISO 639-1 code."""
    is_code = code is None or bool(re.fullmatch("[a-z]{2}|und", code))
    _require("language", code, is_code, "two small letters of ISO 639-1, such as es or zh")


def check_min_confidence(value: float) -> None:
    """Raise an `InputError` unless the value is a probability."""
    _require("min_confidence", value, 0 <= value <= 1, "from 0 to 1")


def check_device(device: str) -> None:
    """Refuse an unknown --device."""
    _require_choice("device", device, DEVICES)


@dataclass(frozen=True)
class CorpusOptions:
    """The options for reading corpus files: what counts as a document, which fields to read, and the encoding."""

    documents: str = "auto"
    text_field: str = "text"
    id_field: str = "id"
    keep: tuple[str, ...] = ()
    encoding: str | None = None
    strict: bool = False

    def stand_in(self) -> str | None:
        """Return the field to read in a record that lacks `text_field`, or None if there is no such fallback."""
        return None

    def __post_init__(self) -> None:
        _require_choice("documents", self.documents, DOCUMENTS)
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            _require("encoding", self.encoding, False, "a text encoding that Python knows, such as cp1252")


@dataclass(frozen=True)
class Settings:
    """The settings of a bootstrapping run, as its manifest stores them. `Overrides` says which may change later."""

    words: tuple[str, ...] = ()
    inventory: str | None = None
    seeds: str | None = None
    rules: tuple[str, ...] = ()
    dev: str | None = None
    encoder: str | None = None
    aligned: tuple[str, ...] = ()  # a file in the run's language, and its translation
    lexicon: str | None = None
    model: str = "auto"
    optimiser: str = "lbfgs"
    rounds: int = 3
    top_k: int = 200
    min_confidence: float = 0.8
    prior: str = "auto"
    discourse: bool = True
    random_seed: int = 0
    max_prepared: str | None = None  # such as 500MB
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    link: bool = True  # a user's definition to the WordNet sense that says the same
    by_rank: bool = False  # a doubtful row must be among its sense's best; see `for_new_run`
    teacher: str | None = None  # its file, or the name of a function that was given in Python
    teacher_budget: int | None = None  # by default it depends on the kind of teacher
    language: str | None = None  # by default the wordnet's
    replace_by_id: bool = False  # a record replaces the earlier ones with its id, and does not join them
    closed: bool = False  # the inventory or the classes are complete, so that no use is taken for an unlisted one
    terms: str | None = None  # the file of a terminology
    under: tuple[str, ...] = ()  # the ids of its branches to keep; none for all

    def __post_init__(self) -> None:
        check_language(self.language)
        _require_choice("model", self.model, MODELS)
        _require_choice("optimiser", self.optimiser, OPTIMISERS)
        _require_choice("prior", self.prior, PRIORS)
        _require("rounds", self.rounds, 0 <= self.rounds <= MAX_ROUNDS, f"from 0 to {MAX_ROUNDS}")
        _require("top_k", self.top_k, self.top_k >= 1, "1 or more")
        check_min_confidence(self.min_confidence)
        _require(
            "aligned", " ".join(self.aligned), len(self.aligned) in (0, 2), "two files: a text, and its translation"
        )
        is_english = self.language in (None, "en")  # another language's wordnet is its own lexicon
        if (self.lexicon is not None and not self.aligned) or (self.aligned and self.lexicon is None and is_english):
            raise InputError("--aligned SOURCE TARGET and --lexicon FILE go together; give both")
        _require("teacher_budget", self.teacher_budget, (self.teacher_budget or 0) >= 0, "0 or more")
        parse_size("max_prepared", self.max_prepared or "0")
        _require("random_seed", self.random_seed, 0 <= self.random_seed < 2**32, "from 0 to 4294967295")

    @property
    def prepared_bytes(self) -> float:
        """The limit, in bytes, on the preprocessed text that a run keeps between updates; infinite if none is set."""
        return parse_size("max_prepared", self.max_prepared) if self.max_prepared else math.inf

    @property
    def all_words(self) -> bool:
        """Whether the targets are all the ambiguous words of the wordnet."""
        return not self.words and self.inventory is None

    @property
    def chosen_model(self) -> str:
        """The kind of classifier to train, with "auto" resolved."""
        if self.model != "auto":
            return self.model
        if self.inventory is not None:
            return "blend"
        return "nb" if self.all_words else "loglinear"

    @property
    def chosen_prior(self) -> str:
        """The source of the senses' prior, with "auto" resolved."""
        if self.prior != "auto":
            return self.prior
        return "counts" if self.inventory is None else "corpus"

    def flat(self) -> dict[str, Any]:
        """Return each setting by its name, with the corpus options among them, as the manifest stores them."""
        values = dataclasses.asdict(self)
        return values.pop("corpus") | values

    @staticmethod
    def nested(values: Mapping[str, Any]) -> dict[str, Any]:
        """Return a flat mapping of settings with the corpus options moved into a dictionary under the key "corpus"."""
        corpus = {name: value for name, value in values.items() if name in _CORPUS_OPTIONS}
        return {name: value for name, value in values.items() if name not in corpus} | {"corpus": corpus}

    def updated(self, overrides: "Overrides") -> "Settings":
        """Return these settings with the overrides applied, and refuse a value that is not allowed."""
        values = Settings.nested(overrides.given())
        corpus = replace(self.corpus, **values.pop("corpus"))
        return replace(self, **values, corpus=corpus)

    @staticmethod
    def for_new_run(overrides: "Overrides") -> "Settings":
        """Return the default settings with the overrides applied.

        With a user's inventory and no --min-confidence, each sense selects its training examples by rank, with
        `FLOOR_BY_RANK` as the lowest confidence.
        """
        if overrides.terms is not None:
            return Settings(min_confidence=MENTION_THRESHOLD).updated(overrides)
        if overrides.inventory is not None and overrides.min_confidence is None:
            return Settings(min_confidence=FLOOR_BY_RANK, by_rank=True).updated(overrides)
        return Settings().updated(overrides)


_CORPUS_OPTIONS = {option.name for option in dataclasses.fields(CorpusOptions)}


class OnChange(enum.Enum):
    """What the `grow` command does when the user changes a setting of an existing run."""

    REFUSE = enum.auto()  # the setting decides what the run's rows mean
    REGROW = enum.auto()  # it begins an intake, which learns again what the change affects
    NEXT_INTAKE = enum.auto()  # the value serves if there is anything to take in
    STORE = enum.auto()  # the value is stored at once, for this command and later ones


Fixed = Annotated[T | None, OnChange.REFUSE]
Regrows = Annotated[T | None, OnChange.REGROW]
PerIntake = Annotated[T | None, OnChange.NEXT_INTAKE]
Free = Annotated[T | None, OnChange.STORE]


@dataclass(frozen=True)
class Overrides:
    """The settings that the user gave in one command, as options, TOML or keywords. None stands for "not given"."""

    words: Fixed[tuple[str, ...]] = None
    language: Fixed[str] = None
    encoder: Fixed[str] = None
    model: Fixed[str] = None
    optimiser: Fixed[str] = None
    top_k: Fixed[int] = None
    min_confidence: Fixed[float] = None
    by_rank: Fixed[bool] = None
    prior: Fixed[str] = None
    discourse: Fixed[bool] = None
    link: Fixed[bool] = None
    random_seed: Fixed[int] = None
    documents: Fixed[str] = None
    text_field: Fixed[str] = None
    id_field: Fixed[str] = None
    keep: Fixed[tuple[str, ...]] = None
    encoding: Fixed[str] = None
    inventory: Regrows[str] = None
    seeds: Regrows[str] = None
    rules: Regrows[tuple[str, ...]] = None
    dev: Regrows[str] = None
    aligned: Regrows[tuple[str, ...]] = None
    lexicon: Regrows[str] = None
    closed: Regrows[bool] = None
    terms: Regrows[str] = None
    under: Regrows[tuple[str, ...]] = None
    rounds: PerIntake[int] = None
    strict: PerIntake[bool] = None
    max_prepared: Free[str] = None
    teacher: Free[str] = None
    teacher_budget: Free[int] = None
    replace_by_id: Free[bool] = None

    def given(self) -> dict[str, Any]:
        """Return the settings that the user specified (those that are not None), keyed by name."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __or__(self, later: "Overrides") -> "Overrides":
        return replace(self, **later.given())

    def only(self, *effects: OnChange) -> "Overrides":
        """Return a copy with only the overrides whose policy for a changed value is one of `effects`."""
        return Overrides(**{name: value for name, value in self.given().items() if ON_CHANGE[name] in effects})

    def named_files(self) -> dict[str, list[str]]:
        """Map each setting that names files, such as `seeds`, to its list of paths, if the user specified any."""
        named = {name: value for name, value in self.given().items() if name in FILE_SETTINGS and value}
        return {name: [value] if isinstance(value, str) else list(value) for name, value in named.items()}


ON_CHANGE: dict[str, OnChange] = {
    name: hint.__metadata__[0] for name, hint in typing.get_type_hints(Overrides, include_extras=True).items()
}
