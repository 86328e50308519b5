"""How likely each sense is before its context is read. Never taken from the labels, which K distorts."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Array, softmax
from ..inventory.inventory import Inventory
from ..knowledge.database import KnowledgeBase
from .model_parts import ModelPart

# A log-linear prior, fitted on semeval2007 and semeval2015. The counts come from little text, so they are damped.
_COUNT = 0.66
_LINKS = 0.25
_FIRST_SENSE = 0.2
_HEADWORD = 0.3

# Chosen on the coarse corpus.
_EM_ITERATIONS = 20
_EM_SMOOTHING = 0.1  # the share of the prior that stays uniform
_EM_OCCURRENCES = 5.0  # added to each sense, so that a handful of occurrences decides little


@dataclass(frozen=True)
class Prior:
    log_odds: Array  # (senses,) comparable within a group


PRIOR = ModelPart("prior", Prior)


def uniform(inventory: Inventory) -> Prior:
    return Prior(np.zeros(len(inventory.sense), np.float32))


def _counted(wordnet: KnowledgeBase, member: Array) -> Array:
    """WordNet's counts, helped by what else shows a common sense: many links, and heading its synset."""
    synset = wordnet.synset[member]
    entry = wordnet.sense_entry[member]
    headword = pc.equal(pc.utf8_lower(pc.list_element(wordnet.words.take(synset), 0)), wordnet.lemma.take(entry))
    return (
        _COUNT * np.log1p(wordnet.count[member])
        + _LINKS * np.log1p(np.bincount(wordnet.link_source, minlength=len(wordnet.name))[synset])
        + _FIRST_SENSE * (member == wordnet.sense_offsets[entry])
        + _HEADWORD * headword.to_numpy(zero_copy_only=False)
    )


def from_counts(wordnet: KnowledgeBase, inventory: Inventory, seeds: Array | None = None) -> Prior:
    """The prior that the wordnet's counts give, or those that it borrows. The senses of a person's `seeds` add."""
    sense, member = inventory.wordnet_pairs
    borrowed = wordnet.borrowed.log_odds
    log_odds = _counted(wordnet, member) if borrowed is None else borrowed[member]
    odds = np.bincount(sense, np.exp(log_odds), len(inventory.sense)).astype(float)
    odds += 0 if seeds is None else np.bincount(seeds, minlength=len(odds))
    return Prior(np.log(np.maximum(odds, 1)).astype(np.float32))


def estimate(evidence: Array) -> Array:
    """One group's log prior by expectation maximisation, from (occurrences, senses) scores with no prior in them."""
    senses = evidence.shape[1]
    prior = np.full(senses, 1 / senses)
    for _ in range(_EM_ITERATIONS):
        expected = softmax(evidence + np.log(prior), axis=1).sum(axis=0) + _EM_OCCURRENCES
        prior = (1 - _EM_SMOOTHING) * expected / expected.sum() + _EM_SMOOTHING / senses
    return np.log(prior).astype(np.float32)


def from_corpus(evidence: Array, counted: Array) -> Array:
    """One group's log prior, halfway between its `counted` one and what its occurrences add to that.

    Alone, the estimate would give every occurrence to the sense whose gloss is nearest to the corpus's topic: each
    occurrence repeats that error. Chosen on the corpora of four-words and coarse.
    """
    return (estimate(evidence + counted) + counted) / 2
