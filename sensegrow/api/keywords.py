"""The command line's options as keywords, with types that an editor can show."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from sensegrow.api.frames import Path, Table
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.config import checked_overrides

Device = Literal["auto", "cpu", "cuda"]
Head = Literal["auto", "kernel", "nb", "loglinear", "svm"]
Representation = Literal["bag", "vectors", "encoder", "network"]


class Reading(TypedDict, total=False):
    documents: Literal["auto", "file", "line", "paragraph"]
    text_field: str
    id_field: str
    encoding: str
    strict: bool


class Inducing(Reading, total=False):
    encoder: Path
    random_seed: int
    keep: Sequence[str]
    replace_by_id: bool


class Growing(Inducing, total=False):
    words: Sequence[str]
    inventory: Table
    seeds: Table
    rules: Path | Sequence[Path]
    dev: Table
    aligned: Sequence[Path]
    lexicon: Path
    model: Literal["auto", "nb", "loglinear", "svm"]
    optimiser: Literal["lbfgs", "gradient", "cg", "sgd"]
    rounds: int
    top_k: int
    min_confidence: float
    prior: Literal["auto", "counts", "corpus", "uniform"]
    discourse: bool
    max_prepared: str
    link: bool
    closed: bool
    teacher_budget: int
    language: str


class Classifying(Reading, total=False):
    seeds: Table
    rules: Path | Sequence[Path]
    encoder: Path
    rounds: int
    top_k: int
    min_confidence: float
    teacher_budget: int
    random_seed: int
    closed: bool
    keep: Sequence[str]
    replace_by_id: bool


def text_of(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def require_known(given: Mapping[str, Any], known: type, place: str) -> None:
    if unknown := list(given.keys() - known.__annotations__.keys()):
        raise TypeError(f"{place} got an unexpected keyword argument {unknown[0]!r}")


def as_overrides(given: Mapping[str, Any], place: str) -> Overrides:
    """Check the keywords of the function that `place` names. A keyword that is None counts as not given."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return checked_overrides({name: plain(value) for name, value in given.items() if value is not None}, place)
