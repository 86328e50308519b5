"""Find the uses of a word that its inventory does not list.

One occurrence says little, but a neighbourhood of like occurrences says much. It is unlisted if one of WordNet's other
senses fits it better than any listed one does, and if the words of the definition are missing from it. The constants
come from a logistic regression on four-words, coarse and the lemmas a to l of senseval2, with and without each word's
commonest senses. Its slope is then made steeper, so that a complete inventory loses little confidence.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ....analysis.gloss_vectors import COARSE, lemma_words, member_vectors
from ....core.arrays import Array, offsets_of, ranges
from ....core.matrices import count_matrix
from ....evidence.gloss_model import own_words
from ....evidence.unlisted import NO_SIGN, Unlisted
from ....inventory.inventory import ANY_POS, Inventory
from ....knowledge.database import KnowledgeBase
from ....learners.evidence_model import Answers, KernelRidge
from ....learners.linear import fit_ridge_surrogate
from ....tagging.tagger import Tagger

_CONTEXT = COARSE.context + COARSE.document  # divided by this, a gloss score is a mean of cosines
# The cosine with a listed sense at which a sense, and a compound, count as listed.
_SAME_SENSE = 0.7
_SAME_KIND = 0.45
_PER_LEAD = 18.0
_PER_FIT = 22.0
_PER_SHARED = -34.0
_BIAS = -0.2
_LEAST_LEAD = -0.1
_FEW = 30  # occurrences, whose neighbourhoods say half of what many do
_LOG_ODDS = -7.0, 4.0  # the range that the detector is fitted to
# One occurrence alone is unlisted from this fit on, which three in a thousand listed ones reach.
_LONE_FIT = 0.45
_PER_LONE_FIT = 25.0


@dataclass(frozen=True)
class Neighbourhoods:
    """What is known of a word's sample."""

    contexts: Array  # (occurrences, dimensions) of the gloss model
    neighbours: sparse.csr_array
    shared: Array  # (occurrences,) the neighbours' cosine with the words that define its likeliest sense
    kernel: Array  # (occurrences, answers)
    answers: Answers  # with the label 1 for "none of these", and 0 for any sense
    beside: Array  # the context words that stand just before the occurrences that were given a sense


def has_one_sense(wordnet: KnowledgeBase, lemma: str) -> bool:
    """A user seldom means anything else by such a word, however differently they define it."""
    return sum(len(wordnet.senses(entry)) for entry in wordnet.entries(lemma)) == 1


def _other_senses(wordnet: KnowledgeBase, inventory: Inventory) -> tuple[Array, Array]:
    """Pairs of a group and a WordNet sense of its word that is no name, and that no listed sense stands for."""
    sense, informant = inventory.wordnet_pairs
    listed = ~inventory.is_other[sense]
    claimed = set(zip(inventory.sense_group[sense[listed]], wordnet.synset[informant[listed]], strict=True))
    pairs = [
        (group, own)
        for group, (lemma, pos) in enumerate(zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True))
        if not has_one_sense(wordnet, lemma)
        for entry in wordnet.entries(lemma)
        if pos in (ANY_POS, wordnet.pos[entry])
        for own in wordnet.senses(entry)
        if not wordnet.capitalised[own] and (group, wordnet.synset[own]) not in claimed
    ]
    groups, senses = np.array(pairs, np.int64).reshape(-1, 2).T
    return groups, senses


def _compound_senses(wordnet: KnowledgeBase, inventory: Inventory) -> tuple[Array, Array]:
    """Pairs of a group and a sense of a longer WordNet entry that ends in its word, and has its part of speech."""
    longer = np.flatnonzero(pc.match_substring(wordnet.lemma, "_"))
    heads = pc.replace_substring_regex(wordnet.lemma.take(longer), "^.*_", "")
    kept = np.flatnonzero(pc.is_in(heads, inventory.lemma))
    pairs = [
        (group, entry)
        for entry, head in zip(longer[kept].tolist(), heads.take(kept).to_pylist(), strict=True)
        for group in inventory.groups(head, int(wordnet.pos[entry]))
    ]
    groups, entries = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    sizes = np.diff(wordnet.sense_offsets)[entries]
    return np.repeat(groups, sizes), ranges(wordnet.sense_offsets[entries], sizes)


@dataclass(frozen=True)
class _WordNetSenses:
    offsets: Array  # (groups + 1,)
    sense: Array
    vectors: Array

    @staticmethod
    def of(groups: Array, senses: Array, tagger: Tagger, wordnet: KnowledgeBase) -> "_WordNetSenses":
        inventory = tagger.inventory
        vectors = tagger.statistics.vectors
        offsets = offsets_of(np.bincount(groups, minlength=len(inventory.lemma)))
        if not len(senses):
            return _WordNetSenses(offsets, senses, vectors.vectors[:0])
        members = count_matrix(np.arange(len(senses)), wordnet.synset[senses], (len(senses), len(wordnet.name)))
        own = own_words(tagger.lexicon, vectors, inventory)[inventory.sense_offsets[groups]]
        return _WordNetSenses(offsets, senses, member_vectors(wordnet, tagger.lexicon, vectors, members, own))

    def of_word(self, group: int) -> tuple[Array, Array]:
        place = slice(*self.offsets[group : group + 2])
        return self.sense[place], self.vectors[place]


def _apart(rivals: Array, listed: Array) -> Array:
    """The part of each rival's vector that the listed senses' vectors do not account for."""
    span = np.linalg.qr(listed.T).Q
    return rivals - rivals @ span @ span.T


class UnlistedFinder:
    def __init__(self, tagger: Tagger, wordnet: KnowledgeBase) -> None:
        self._tagger = tagger
        self._inventory = tagger.inventory
        self._wordnet = wordnet
        self._rivals = _WordNetSenses.of(*_other_senses(wordnet, tagger.inventory), tagger, wordnet)
        self._compounds = _WordNetSenses.of(*_compound_senses(wordnet, tagger.inventory), tagger, wordnet)
        vectors = tagger.statistics.vectors
        # Half of the corpus's mean sentence is taken off a context, as it is for the listed senses.
        self._centre = np.zeros_like(vectors.vectors[0]) if vectors.centre is None else vectors.centre / 2

    def _unlisted_compounds(self, group: int, listed: Array, telling: Array) -> Array:
        """The entries of which no sense is near to a listed one, and which have none of the `telling` words."""
        senses, vectors = self._compounds.of_word(group)
        entry = self._wordnet.sense_entry[senses].astype(np.int64)
        entry = np.setdiff1d(entry, entry[(vectors @ listed.T).max(axis=1) >= _SAME_KIND])
        if not len(entry):
            return entry
        words = lemma_words(self._tagger.lexicon, self._tagger.statistics.vectors, self._wordnet.lemma.take(entry))
        return entry[words[:, telling[telling > 0]].sum(axis=1) == 0]

    def _log_odds(self, sample: Neighbourhoods, listed: Array, rivals: Array) -> tuple[Array, Array]:
        """(occurrences,) by the neighbourhood; and (occurrences, rivals) by the occurrence alone."""
        contexts = sample.contexts / _CONTEXT - self._centre
        apart = _apart(rivals, listed)
        around = sample.neighbours @ (sample.neighbours @ contexts)
        lead = (around @ rivals.T).max(axis=1, initial=-1) - (around @ listed.T).max(axis=1)
        fit = (around @ apart.T).max(axis=1, initial=0)
        log_odds = _PER_LEAD * np.maximum(lead, _LEAST_LEAD) + _PER_FIT * fit + _PER_SHARED * np.sqrt(sample.shared)
        least, most = _LOG_ODDS
        log_odds = least + (np.clip(log_odds + _BIAS, least, most) - least) * len(around) / (len(around) + _FEW)
        return log_odds, _PER_LONE_FIT * (contexts @ apart.T - _LONE_FIT)

    def _unclaimed(self, sample: Neighbourhoods, listed: Array, rivals: Array) -> Array:
        """The rivals, without those whose uses the answers have given to listed senses."""
        answers = sample.answers
        while len(rivals) and len(answers):
            together, alone = (own[answers.row] for own in self._log_odds(sample, listed, rivals))
            is_suspect = np.maximum(together, alone.max(axis=1)) > 0
            claims = np.where(answers.label, -1, 1) * answers.known(2) * is_suspect
            is_claimed = np.bincount(alone.argmax(axis=1), claims, len(rivals)).round() > 0
            if not is_claimed.any():
                break
            rivals = rivals[~is_claimed]
        return rivals

    def _detector(self, sample: Neighbourhoods, listed: Array, rivals: Array) -> tuple[Array, Array]:
        log_odds = self._log_odds(sample, listed, rivals)[0]
        if len(sample.answers):
            scores = np.outer(log_odds[sample.answers.row], [0, 1])
            log_odds += (
                sample.kernel @ KernelRidge(sample.kernel, sample.answers, 2).correction_coefficients(scores) @ [-1, 1]
            )
        return fit_ridge_surrogate(sample.contexts / _CONTEXT, log_odds[:, None])

    def find(self, group: int, meanings: Array, defining: Array, sample: Neighbourhoods | None) -> Unlisted:
        """A detector that the sample taught, and one for each of WordNet's other senses, which it may lack.

        `defining` has the words of the listed senses' descriptions.
        """
        listed = meanings[~self._inventory.is_other[self._inventory.senses(group)]]
        if not len(listed):
            return Unlisted()
        rivals = self._rivals.of_word(group)[1]
        rivals = rivals[(rivals @ listed.T).max(axis=1) < _SAME_SENSE]
        weights = np.zeros_like(self._centre)
        bias = np.full(1, NO_SIGN)
        if sample is not None:
            rivals = self._unclaimed(sample, listed, rivals)
            weights, bias = self._detector(sample, listed, rivals)
        apart = _apart(rivals, listed)
        weights = np.vstack([weights.T, _PER_LONE_FIT * apart]) / _CONTEXT
        bias = np.append(bias, -_PER_LONE_FIT * (apart @ self._centre + _LONE_FIT))
        compounds = self._unlisted_compounds(group, listed, np.append(defining, sample.beside) if sample else defining)
        name = self._inventory.name(group)
        detectors = pa.repeat(name, len(bias)), weights.astype(np.float32), bias.astype(np.float32)
        return Unlisted(*detectors, pa.repeat(name, len(compounds)), compounds)
