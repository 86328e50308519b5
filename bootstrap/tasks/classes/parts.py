"""What only the rounds of whole texts need of a model, and the files that they read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, find
from ...evidence.model_parts import ModelPart
from ...run.formats import current_model
from ...run.state import RunState
from ...storage.parts import TablePart
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions
from ..sentences.heads import Head, Scaling
from .candidates import features_of
from .confidence import Signs
from .given import GIVEN_TEXTS, GivenTexts

NARROWING = ModelPart("narrowing", Scaling)
SEED_HEAD = ModelPart("seed_head", Head)
# The `shard` of those files of candidates.
PAIRS = -1
GIVEN = -2
REWRITER = "rewriter"  # among a run's stored files


def with_rewriter(run: RunState, model: Model | None) -> RunState:
    """Give the run its own copy of the model that tags WordNet's senses for the rules that write pairs."""
    run = replace(run, stored={key: name for key, name in run.stored.items() if not key.startswith(REWRITER)})
    if model is None:
        return run
    model = model.for_tagging(run_code=False, encoder=False).copied_to(run.path("models"))
    for number, name in enumerate(model.names()):
        run = run.with_stored_file(f"{REWRITER}.{number}", name)
    return run.with_stored(REWRITER, model.to_json())


def rewriter_of(run: RunState) -> Model:
    """Load the model that `with_rewriter` stored."""
    return Model.from_json(run.path("models"), current_model(run.load_stored(REWRITER, dict[str, Any])))


@dataclass(frozen=True)
class Voters:
    """The run's rules, as far as they are known without running their code."""

    names: list[str]
    weights: Array  # NaN where it is to be learned
    makers: dict[str, int]  # the label of each rule that writes pairs

    @staticmethod
    def of(model: Model) -> "Voters":
        return model.get(VOTERS) or Voters([], np.zeros(0), {})

    @property
    def unweighted(self) -> list[int]:
        return np.flatnonzero(np.isnan(self.weights)).tolist()


VOTERS = ModelPart("voters", Voters)


@dataclass(frozen=True)
class Beliefs:
    """What the other texts of the corpus say of a text's class."""

    repeat: Array  # (sampled,) sorted
    votes: Array  # (sampled, classes) log odds
    weights: Array  # (dimensions + 1, classes), by which a vector and a 1 give the like for any other text
    signs: Signs
    is_taught: bool = False  # whether the votes have what answers taught

    def served(self, descriptions: Descriptions) -> Descriptions:
        """The descriptions, with the votes for any text if answers have taught those."""
        if not self.is_taught:
            return descriptions
        vectors = descriptions.vectors + self.weights[:-1].T
        bias = descriptions.bias + self.weights[-1]
        return replace(descriptions, vectors=vectors, bias=bias)

    def of(self, repeats: Array, vectors: Array) -> Array:
        votes = vectors @ self.weights[:-1] + self.weights[-1]
        place = find(self.repeat, repeats)
        votes[place >= 0] = self.votes[place[place >= 0]]
        return votes


BELIEFS = ModelPart("beliefs", Beliefs)


@dataclass(frozen=True)
class Known:
    """A person's texts with their features."""

    texts: GivenTexts
    features: pa.Table

    @staticmethod
    def load(model: Model, parts: Sequence[TablePart]) -> "Known":
        texts = model.load(GIVEN_TEXTS)
        return Known(texts, features_of(pa.concat_tables(part.read() for part in parts)))
