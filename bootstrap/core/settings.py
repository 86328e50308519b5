"""Everything a user can set for a run."""

import codecs
import dataclasses
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from .errors import InputError

DOCUMENTS = ("auto", "file", "line", "paragraph")
MODELS = ("auto", "nb", "loglinear", "svm")
OPTIMISERS = ("lbfgs", "gradient", "cg", "sgd")
PRIORS = ("auto", "counts", "corpus", "uniform")
DEVICES = ("auto", "cpu", "cuda")
FILE_SETTINGS = ("inventory", "seeds", "rules", "dev", "aligned", "lexicon")  # each names one file or several
_SIZE = re.compile(r"0|(\d+(?:\.\d+)?) ?([kmgt])b?", re.IGNORECASE)
_TIME = re.compile(r"(\d*\.?\d+) ?([smhd]?)", re.IGNORECASE)
MAX_ROUNDS = 1000
SWITCHED_OFF = ("discourse", "link")  # by their options
FLOOR_BY_RANK = 0.25


def option_name(setting: str) -> str:
    return ("--no-" if setting in SWITCHED_OFF else "--") + setting.replace("_", "-")


def named_files(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """The files that each of the `FILE_SETTINGS` in `values` names."""
    named = {name: value for name in FILE_SETTINGS if (value := values.get(name))}
    return {name: [value] if isinstance(value, str) else list(value) for name, value in named.items()}


def _require(setting: str, value: object, holds: bool, wanted: str) -> None:
    if not holds:
        raise InputError(f"{option_name(setting)} {value}: must be {wanted}")


def parse_size(setting: str, written: str) -> float:
    size = _SIZE.fullmatch(written)
    if not size:
        raise InputError(f"{option_name(setting)} {written}: must be 0, or a size such as 500MB or 2GB")
    return float(size[1] or 0) * 1000 ** " kmgt".index((size[2] or " ").lower())


def parse_seconds(setting: str, written: str) -> float:
    time = _TIME.fullmatch(written)
    if not time:
        raise InputError(f"{option_name(setting)} {written}: must be a time such as 0.5, 30s, 10m, 6h or 1d")
    return float(time[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[time[2].lower()]


def _require_choice(setting: str, value: str, choices: Collection[str]) -> None:
    _require(setting, value, value in choices, f"one of {', '.join(choices)}")


def check_language(code: str | None) -> None:
    is_code = code is None or bool(re.fullmatch("[a-z]{2}|und", code))
    _require("language", code, is_code, "two small letters of ISO 639-1, such as es or zh")


def check_device(device: str) -> None:
    _require_choice("device", device, DEVICES)


@dataclass(frozen=True)
class CorpusOptions:
    """How files become documents."""

    documents: str = "auto"
    text_field: str = "text"
    id_field: str = "id"
    keep: tuple[str, ...] = ()
    encoding: str | None = None
    strict: bool = False

    def stand_in(self) -> str | None:
        """The field that is a record's text when it has no other."""
        return None

    def __post_init__(self) -> None:
        _require_choice("documents", self.documents, DOCUMENTS)
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            _require("encoding", self.encoding, False, "a text encoding that Python knows, such as cp1252")


@dataclass(frozen=True)
class Settings:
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

    def __post_init__(self) -> None:
        check_language(self.language)
        _require_choice("model", self.model, MODELS)
        _require_choice("optimiser", self.optimiser, OPTIMISERS)
        _require_choice("prior", self.prior, PRIORS)
        _require("rounds", self.rounds, 0 <= self.rounds <= MAX_ROUNDS, f"from 0 to {MAX_ROUNDS}")
        _require("top_k", self.top_k, self.top_k >= 1, "1 or more")
        _require("min_confidence", self.min_confidence, 0 <= self.min_confidence <= 1, "from 0 to 1")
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
        """The most prepared text to keep between intakes."""
        return parse_size("max_prepared", self.max_prepared) if self.max_prepared else math.inf

    @property
    def all_words(self) -> bool:
        return not self.words and self.inventory is None

    @property
    def chosen_model(self) -> str:
        if self.model != "auto":
            return self.model
        return "nb" if self.all_words else "loglinear" if self.inventory is None else "blend"

    @property
    def chosen_prior(self) -> str:
        return self.prior if self.prior != "auto" else "counts" if self.inventory is None else "corpus"

    def flat(self) -> dict[str, Any]:
        """Each setting by its name, the corpus options too."""
        values = dataclasses.asdict(self)
        return values.pop("corpus") | values

    @staticmethod
    def nested(values: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `flat`, as plain values."""
        corpus = {each.name: values[each.name] for each in dataclasses.fields(CorpusOptions) if each.name in values}
        return {name: value for name, value in values.items() if name not in corpus} | {"corpus": corpus}

    @staticmethod
    def for_new_run(given: dict[str, Any]) -> "Settings":
        """Settings from what a user gave. With an inventory and no floor, rare senses are admitted by rank."""
        if given.get("inventory") is not None and "min_confidence" not in given:
            given = {"min_confidence": FLOOR_BY_RANK, "by_rank": True} | given
        return Settings.from_flat(given)

    @staticmethod
    def from_flat(values: dict[str, Any]) -> "Settings":
        """Settings from the values of `flat`. A missing one has its default."""
        values = Settings.nested(values)
        return Settings(**values | {"corpus": CorpusOptions(**values["corpus"])})  # type: ignore[arg-type]
