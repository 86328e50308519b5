"""Put adapted words together, and into a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....core.arrays import Array
from ....evidence.adaptation import ADAPTATION, NEIGHBOURS, Adaptation, SampleVotes
from ....evidence.encoder.stored_scores import MEANINGS
from ....evidence.model_parts import INVENTORY
from ....evidence.priors import PRIOR, Prior
from ....evidence.trust import TRUST, Trust
from ....evidence.unlisted import UNLISTED, Unlisted
from ....inventory.changes import Renumbering
from ....tagging.model import Model


@dataclass(frozen=True)
class AdaptedWords:
    senses: Array  # their numbers in the inventory
    prior: Array  # of each, for round 0
    adaptation: Adaptation
    votes: SampleVotes
    trust: Trust
    unlisted: Unlisted

    @staticmethod
    def join(parts: Sequence["AdaptedWords"]) -> "AdaptedWords":
        return AdaptedWords(
            np.concatenate([part.senses for part in parts]),
            np.concatenate([part.prior for part in parts]),
            Adaptation.join([part.adaptation for part in parts]),
            SampleVotes.join([part.votes for part in parts]),
            Trust.join(part.trust for part in parts),
            Unlisted.join([part.unlisted for part in parts]),
        )


def _writable(model: Model) -> Adaptation:
    """A copy of the model's adaptation, or else one that leaves its senses as they are."""
    tagger = model.without_encoder().load_tagger()
    vectors = tagger.glosses.vectors
    prior = tagger.prior.log_odds
    weights = np.zeros(model.load(MEANINGS).vectors.shape if model.has(MEANINGS) else (len(prior), 0), np.float32)
    return Adaptation.join([model.get(ADAPTATION) or Adaptation.neutral(vectors, prior, weights)])


def with_adapted(model: Model, parts: Sequence[AdaptedWords]) -> Model:
    """The model with these words adapted. Its other words, which the sample lacks, stay as they are described."""
    adaptation = _writable(model)
    prior = model.load(PRIOR).log_odds.copy()
    if parts:
        words = AdaptedWords.join(parts)
        adaptation[words.senses] = words.adaptation
        prior[words.senses] = words.prior
        model = (
            model.with_part(NEIGHBOURS, words.votes).with_part(TRUST, words.trust).with_part(UNLISTED, words.unlisted)
        )
    return model.with_part(PRIOR, Prior(prior)).with_part(ADAPTATION, adaptation)


def with_old_words(model: Model, old: Model, changed: Sequence[int]) -> Model:
    """The model, where all but the changed words have the prior and the adaptation of the old one."""
    inventory = model.load(INVENTORY)
    numbers = Renumbering.between(old.load(INVENTORY), inventory)
    same = np.flatnonzero(numbers.unchanged(inventory, changed))
    prior = model.load(PRIOR).log_odds.copy()
    prior[numbers.sense[same]] = old.load(PRIOR).log_odds[same]
    before = old.get(ADAPTATION)
    if before is None:
        return model.unadapted().with_part(PRIOR, Prior(prior))
    adaptation = _writable(model)
    adaptation[numbers.sense[same]] = before[same]
    kept = {inventory.name(group) for group in inventory.sense_group[numbers.sense[same]].tolist()}
    trust = Trust.join([(old.get(TRUST) or Trust()).only(kept), model.get(TRUST) or Trust()])
    unlisted = Unlisted.join([(old.get(UNLISTED) or Unlisted()).only(kept), model.get(UNLISTED) or Unlisted()])
    return (
        model.with_part(PRIOR, Prior(prior))
        .with_part(ADAPTATION, adaptation)
        .with_part(TRUST, trust)
        .with_part(UNLISTED, unlisted)
    )
