"""A sentence model as the parts of a run's `Model`."""

import dataclasses
from dataclasses import dataclass

import pyarrow as pa

from ...tagging.model import SCHEME, Model
from .sources import Sources, language_of
from .tables import LabelScheme

# What gives its answers.
CLASSIFIER = "classifier"
DESCRIPTIONS = "descriptions"
ADJUSTMENT = "adjustment"
_TRAINED = "trained"
_TRAINED_ON = ("wordnet", "lexicon", "language", "network")


@dataclass(frozen=True)
class Scheme:
    """What is asked of the model, and how it reads a text."""

    name: str
    labels: pa.Array
    positive: str | None
    used: list[str]  # the representations
    unit: str
    options: str  # those that chose the representations' files

    @staticmethod
    def of(model: Model) -> "Scheme":
        scheme = model.load_part(SCHEME, Scheme)
        assert scheme is not None
        return scheme

    @property
    def task(self) -> LabelScheme:
        return LabelScheme(self.name, tuple(self.labels.to_pylist()), self.positive)


def as_model(sources: Sources, task: LabelScheme, unit: str, options: str) -> Model:
    """A model that has the sources' files and the scheme."""
    network = {f"{_TRAINED}.{part}": getattr(sources.trained_on, part) for part in _TRAINED_ON}
    more = tuple((part, name) for part, name in ({_TRAINED: sources.trained} | network).items() if name)
    scheme = Scheme(task.name, pa.array(task.labels), task.positive, list(sources.used), unit, options)
    return dataclasses.replace(sources.language, more=more).with_parts(**{SCHEME: scheme})


def sources_of(model: Model) -> Sources:
    more = dict(model.more)
    trained_on = Model.from_json(model.folder, {part: more.get(f"{_TRAINED}.{part}", "") for part in _TRAINED_ON})
    language = dataclasses.replace(language_of(model), network=model.network, device=model.device)
    return Sources(language, more.get(_TRAINED, ""), trained_on, tuple(Scheme.of(model).used))
