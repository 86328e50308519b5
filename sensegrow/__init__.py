"""Grow a sense-labelled corpus from raw text. docs/python.md describes these names."""

import importlib
from typing import TYPE_CHECKING, Any

import sensegrow.bootstrap.core.machine  # noqa: F401  (refuses Windows)

if TYPE_CHECKING:
    from sensegrow.api.auditing import audit
    from sensegrow.api.estimator import SentenceClassifier
    from sensegrow.api.growing import grow, induce
    from sensegrow.api.labels import Label
    from sensegrow.api.run import Run, load
    from sensegrow.api.search import Index, index_sentences
    from sensegrow.api.sentences import SentenceRun, grow_sentences, load_sentences, train_sentences
    from sensegrow.bootstrap.core.errors import InputError, SensegrowError
    from sensegrow.rules import Context, rule
    from sensegrow.rules.teachers import Question, teacher
    from sensegrow.wsd import lesk

__all__ = [
    "Context",
    "Index",
    "InputError",
    "Label",
    "Question",
    "Run",
    "SensegrowError",
    "SentenceClassifier",
    "SentenceRun",
    "audit",
    "grow",
    "grow_sentences",
    "index_sentences",
    "induce",
    "lesk",
    "load",
    "load_sentences",
    "rule",
    "teacher",
    "train_sentences",
]
_HOMES = {
    **dict.fromkeys(("InputError", "SensegrowError"), "sensegrow.bootstrap.core.errors"),
    **dict.fromkeys(("Context", "rule"), "sensegrow.rules"),
    **dict.fromkeys(("Run", "load"), "sensegrow.api.run"),
    **dict.fromkeys(("grow", "induce"), "sensegrow.api.growing"),
    **dict.fromkeys(("SentenceRun", "grow_sentences", "load_sentences", "train_sentences"), "sensegrow.api.sentences"),
    **dict.fromkeys(("Index", "index_sentences"), "sensegrow.api.search"),
    "Label": "sensegrow.api.labels",
    "SentenceClassifier": "sensegrow.api.estimator",
    **dict.fromkeys(("Question", "teacher"), "sensegrow.rules.teachers"),
    "audit": "sensegrow.api.auditing",
    "lesk": "sensegrow.wsd",
}


def __getattr__(name: str) -> Any:
    """Import the engine only when it is asked for, so that `--help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
