"""What the (occurrences, senses) scores of a word's sample say of each sense."""

from dataclasses import replace

import numpy as np

from ....core.arrays import Array, softmax, unit_rows
from ....evidence.adaptation import USUAL_AGREEMENT, Adaptation
from ....evidence.encoder.stored_scores import CONTEXT_LENGTH
from .neighbours import Neighbours
from .sample import WordSample

# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
FEW = 5.0  # occurrences, which count as much as what is assumed without any
# Of its word's occurrences that an attested sense wins, and by what log odds.
_LEAST_SHARE = 0.02
_LEAD = 3.0
# A share of the occurrences; log odds.
_OFTEN = 0.05
_CLEAR_LEAD = 0.5
_PRECISION = 70.0  # of the linear discriminant in an encoder's space


def _agreement(agreed: Array, sense: Array, senses: int) -> Array:
    """For each sense, the share of its occurrences that the views agree on; for a rare one, nearer to the word's."""
    of_word = (agreed.sum() + FEW * USUAL_AGREEMENT) / (len(agreed) + FEW)
    return (np.bincount(sense, agreed, senses) + FEW * of_word) / (np.bincount(sense, minlength=senses) + FEW)


def _rivals(scores: Array) -> tuple[Array, Array]:
    """For each sense, the one that is likeliest on the same occurrences, and the cosine of their probabilities."""
    beliefs = unit_rows(np.ascontiguousarray(softmax(scores, axis=1).T, np.float32))
    cosines = beliefs @ beliefs.T
    np.fill_diagonal(cosines, -1)
    return cosines.argmax(axis=1), cosines.max(axis=1).clip(0)


def leads(scores: Array) -> Array:
    """By how much each sense leads the best of the others; negative where it does not."""
    ordered = np.sort(scores, axis=1)
    return scores - np.where(scores == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def often_chosen(encoded: Array, meanings: Array) -> Array:
    """Flags of the senses that an encoder, on its own, clearly chooses for many of the occurrences that it read."""
    read = encoded[encoded.any(axis=1)]
    if len(meanings) < 2:
        return np.zeros(len(meanings), bool)
    return (leads(read @ meanings.T) > _CLEAR_LEAD).sum(axis=0) >= max(_OFTEN * len(read), FEW)


def for_rare_senses(scores: Array, ranking: Array, attested: Array) -> Array:
    """What to add to the scores so that each attested sense wins its least share: its best rows by `ranking`."""
    added = np.zeros_like(scores)
    least = int(_LEAST_SHARE * len(scores))
    rare = attested & (np.bincount(scores.argmax(axis=1), None, len(attested)) < least)
    if rare.any():
        merit = leads(ranking)
        lead = leads(scores)
        for sense in np.flatnonzero(rare):
            rows = np.argsort(-merit[:, sense], kind="stable")[:least]
            added[rows, sense] = np.maximum(_LEAD - lead[rows, sense], 0)
    return added


def _discriminant(encoded: Array, beliefs: Array) -> tuple[Array, Array]:
    """The weights and biases of a linear discriminant between senses, in the encoder's space."""
    read = encoded.any(axis=1)
    contexts = encoded[read] / CONTEXT_LENGTH
    beliefs = beliefs[read]
    centre = contexts.sum(axis=0) / max(len(contexts), 1)
    means = (beliefs.T @ (contexts - centre)) / (beliefs.sum(axis=0) + FEW)[:, None]
    return _PRECISION * means / CONTEXT_LENGTH, -_PRECISION * (means @ centre + np.vecdot(means, means) / 2)


def measured(
    adaptation: Adaptation, sample: WordSample, neighbours: Neighbours, own: Array, voted: Array
) -> Adaptation:
    """The adaptation with all these measures. `own` are the scores without the neighbours' votes, and `voted` with."""
    senses = own.shape[1]
    sense = voted.argmax(axis=1)
    weights, bias = _discriminant(sample.encoded, softmax(voted, axis=1))
    rival, likeness = _rivals(own)
    return replace(
        adaptation,
        encoder_weights=adaptation.encoder_weights + weights,
        encoder_bias=bias,
        sampled=np.bincount(sense, None, senses),
        agreement=_agreement(neighbours.agreed(own, sense), sense, senses),
        rival=rival,
        likeness=likeness,
    )
