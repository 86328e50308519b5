"""A sentence model as the parts of a run's `Model`."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from ...evidence.model_parts import ModelPart
from ...learners.calibration import PlattScaling
from ...tagging.model import Model
from .descriptions import Descriptions
from .heads import Head
from .neural.stored import StoredNetwork
from .sources import WORD_PARTS, Sources
from .tables import LabelScheme

# The parts that give the model's answers.
CLASSIFIER = ModelPart("classifier", Head)
DESCRIPTIONS = ModelPart("descriptions", Descriptions)
ADJUSTMENT = ModelPart("adjustment", PlattScaling)
_TRAINED = ModelPart("trained", StoredNetwork)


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
        return model.load(SCHEME)

    @property
    def task(self) -> LabelScheme:
        return LabelScheme(self.name, tuple(self.labels.to_pylist()), self.positive)


SCHEME = ModelPart("scheme", Scheme)


def _read_by_network(part: ModelPart[Any]) -> ModelPart[Any]:
    """Return the key of a trained network's own copy of a part, such as the word vectors that it was trained on."""
    return replace(part, name=f"{_TRAINED.name}.{part.name}")


def as_model(sources: Sources, task: LabelScheme, unit: str, options: str) -> Model:
    """Make a run's model of classes from the sources' files and the scheme."""
    model = replace(sources.language, task="classes").with_file(_TRAINED, sources.trained)
    for part in WORD_PARTS:
        model = model.with_file(_read_by_network(part), sources.trained_on.file(part))
    return model.with_part(
        SCHEME, Scheme(task.name, pa.array(task.labels), task.positive, list(sources.used), unit, options)
    )


def sources_of(model: Model) -> Sources:
    """Recover the sources that `as_model` was given."""
    language = Model(model.folder, device=model.device)
    trained_on = Model(model.folder)
    for part in WORD_PARTS:
        language = language.with_file(part, model.file(part))
        trained_on = trained_on.with_file(part, model.file(_read_by_network(part)))
    return Sources(language, model.file(_TRAINED), trained_on, tuple(Scheme.of(model).used))
