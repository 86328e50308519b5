"""Fit detectors of the uses of a word that its inventory does not list (open-set recognition).

One occurrence says little, but a neighbourhood of similar occurrences says much. It is unlisted if a *rival*, one of
the word's other WordNet senses, fits it better than any listed sense, and if it lacks the words of the definition.
The constants come from a logistic regression on four-words, coarse and the lemmas a to l of senseval2, with and without
each word's commonest senses. Its slope is then made steeper, so that a complete inventory loses little confidence.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ....analysis.gloss_vectors import COARSE, lemma_words, member_vectors
from ....core.arrays import Floats, Ints, offsets_of, ranges
from ....core.matrices import count_matrix
from ....evidence.adaptation import MIN_UNLISTED_LOG_ODDS, Unlisted
from ....evidence.gloss_model import target_word_mask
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
_PER_OVERLAP = -34.0
_BIAS = -0.2
_MIN_LEAD = -0.1
_HALF_TRUSTED_SAMPLE = 30  # occurrences, at which a neighbourhood's evidence counts half
_LOG_ODDS = -7.0, 4.0  # the range that the detector is fitted to
# One occurrence alone is unlisted from this fit on, which three in a thousand listed ones reach.
_LONE_FIT = 0.45
_PER_LONE_FIT = 25.0


@dataclass(frozen=True)
class Neighbourhoods:
    """A word's sampled contexts with their neighbour graph and known labels: the input to open-set detection."""

    contexts: Floats  # (occurrences, dimensions) of the gloss model
    neighbours: sparse.csr_array  # (occurrences, occurrences) the row-normalised graph
    overlap: Floats  # (occurrences,) the neighbours' cosine with the words that define its likeliest sense
    kernel: Floats  # (occurrences, answers)
    answers: Answers  # with the label 1 for "none of these", and 0 for any listed sense
    preceding_words: Ints  # the context word just before each occurrence that was answered with a listed sense


def has_one_sense(wordnet: KnowledgeBase, lemma: str) -> bool:
    """Tell whether WordNet gives a lemma just one sense. A user then seldom means another, however it is defined."""
    return sum(len(wordnet.senses(entry)) for entry in wordnet.entries(lemma)) == 1


def _other_senses(wordnet: KnowledgeBase, inventory: Inventory) -> tuple[Ints, Ints]:
    """Return the word index and WordNet sense of each sense that the inventory omits, except for proper names."""
    sense, linked = inventory.wordnet_pairs
    listed = ~inventory.is_other[sense]
    claimed = set(zip(inventory.sense_group[sense[listed]], wordnet.synset[linked[listed]], strict=True))
    pairs = [
        (group, candidate)
        for group, (lemma, pos) in enumerate(zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True))
        if not has_one_sense(wordnet, lemma)
        for entry in wordnet.entries(lemma)
        if pos in (ANY_POS, wordnet.pos[entry])
        for candidate in wordnet.senses(entry)
        if not wordnet.capitalised[candidate] and (group, wordnet.synset[candidate]) not in claimed
    ]
    groups, senses = np.array(pairs, np.int64).reshape(-1, 2).T
    return groups, senses


def _compound_senses(wordnet: KnowledgeBase, inventory: Inventory) -> tuple[Ints, Ints]:
    """Return the word index and WordNet sense of each compound headed by an inventory word, in its part of speech."""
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
    """Some WordNet senses for each word, with their gloss vectors, as a ragged array."""

    offsets: Ints  # (groups + 1,)
    sense: Ints
    vectors: Floats

    @staticmethod
    def of(groups: Ints, senses: Ints, tagger: Tagger, wordnet: KnowledgeBase) -> "_WordNetSenses":
        inventory = tagger.inventory
        vectors = tagger.statistics.vectors
        offsets = offsets_of(np.bincount(groups, minlength=len(inventory.lemma)))
        if not len(senses):
            return _WordNetSenses(offsets, senses, vectors.vectors[:0])
        members = count_matrix(np.arange(len(senses)), wordnet.synset[senses], (len(senses), len(wordnet.name)))
        target_words = target_word_mask(tagger.lexicon, vectors, inventory)[inventory.sense_offsets[groups]]
        return _WordNetSenses(offsets, senses, member_vectors(wordnet, tagger.lexicon, vectors, members, target_words))

    def of_word(self, group: int) -> tuple[Ints, Floats]:
        span = slice(*self.offsets[group : group + 2])
        return self.sense[span], self.vectors[span]


def _orthogonal_part(rivals: Floats, listed: Floats) -> Floats:
    """Remove from each unlisted sense's vector (`rivals`) its projection on the span of the listed senses' vectors."""
    span = np.linalg.qr(listed.T).Q
    return rivals - rivals @ span @ span.T


class UnlistedFinder:
    """Fits each word's linear detectors of unlisted uses, and finds its compounds that mean something else."""

    def __init__(self, tagger: Tagger, wordnet: KnowledgeBase) -> None:
        self._tagger = tagger
        self._inventory = tagger.inventory
        self._wordnet = wordnet
        self._rivals = _WordNetSenses.of(*_other_senses(wordnet, tagger.inventory), tagger, wordnet)
        self._compounds = _WordNetSenses.of(*_compound_senses(wordnet, tagger.inventory), tagger, wordnet)
        vectors = tagger.statistics.vectors
        # Half of the corpus's mean sentence is taken off a context, as it is for the listed senses.
        self._centre = np.zeros_like(vectors.vectors[0]) if vectors.centre is None else vectors.centre / 2

    def _unlisted_compounds(self, group: int, listed: Floats, telling: Ints) -> Ints:
        """Return the WordNet entries of a word's compounds that seem to mean something outside the inventory.

        They have no sense near a `listed` sense vector, and contain no word whose vocabulary index is in `telling`.
        """
        senses, vectors = self._compounds.of_word(group)
        entry = self._wordnet.sense_entry[senses].astype(np.int64)
        entry = np.setdiff1d(entry, entry[(vectors @ listed.T).max(axis=1) >= _SAME_KIND])
        if not len(entry):
            return entry
        words = lemma_words(self._tagger.lexicon, self._tagger.statistics.vectors, self._wordnet.lemma.take(entry))
        return entry[words[:, telling[telling > 0]].sum(axis=1) == 0]

    def _log_odds(self, sample: Neighbourhoods, listed: Floats, rivals: Floats) -> tuple[Floats, Floats]:
        """Return the log odds that each occurrence has an unlisted sense, given the vectors of such senses (`rivals`).

        The first array, (occurrences,), is from contexts smoothed over their neighbours. The second, (occurrences,
        rivals), is from each context alone.
        """
        contexts = sample.contexts / _CONTEXT - self._centre
        orthogonal = _orthogonal_part(rivals, listed)
        smoothed = sample.neighbours @ (sample.neighbours @ contexts)
        lead = (smoothed @ rivals.T).max(axis=1, initial=-1) - (smoothed @ listed.T).max(axis=1)
        fit = (smoothed @ orthogonal.T).max(axis=1, initial=0)
        log_odds = _PER_LEAD * np.maximum(lead, _MIN_LEAD) + _PER_FIT * fit + _PER_OVERLAP * np.sqrt(sample.overlap)
        low, high = _LOG_ODDS
        log_odds = low + (np.clip(log_odds + _BIAS, low, high) - low) * len(smoothed) / (
            len(smoothed) + _HALF_TRUSTED_SAMPLE
        )
        return log_odds, _PER_LONE_FIT * (contexts @ orthogonal.T - _LONE_FIT)

    def _unclaimed(self, sample: Neighbourhoods, listed: Floats, rivals: Floats) -> Floats:
        """Drop each unlisted sense's vector (`rivals`) whose apparent uses were mostly labelled with listed senses."""
        answers = sample.answers
        while len(rivals) and len(answers):
            together, alone = (log_odds[answers.row] for log_odds in self._log_odds(sample, listed, rivals))
            is_suspect = np.maximum(together, alone.max(axis=1)) > 0
            claims = np.where(answers.label, -1, 1) * answers.known(2) * is_suspect
            is_claimed = np.bincount(alone.argmax(axis=1), claims, len(rivals)).round() > 0
            if not is_claimed.any():
                break
            rivals = rivals[~is_claimed]
        return rivals

    def _detector(self, sample: Neighbourhoods, listed: Floats, rivals: Floats) -> tuple[Floats, Floats]:
        """Return the weights and bias of a linear map from a context to the log odds that its sense is unlisted.

        It is fitted to the log odds from each sampled occurrence's neighbourhood, as corrected by the known labels.
        """
        log_odds = self._log_odds(sample, listed, rivals)[0]
        if len(sample.answers):
            scores = np.outer(log_odds[sample.answers.row], [0, 1])
            log_odds += (
                sample.kernel @ KernelRidge(sample.kernel, sample.answers, 2).correction_coefficients(scores) @ [-1, 1]
            )
        return fit_ridge_surrogate(sample.contexts / _CONTEXT, log_odds[:, None])

    def find(self, group: int, meanings: Floats, defining: Ints, sample: Neighbourhoods | None) -> Unlisted:
        """Return a word's open-set detectors: one fitted on its sample, and one for each unlisted WordNet sense.

        The sample may lack those senses. `meanings` are the vectors of the listed senses, and `defining` the words of
        their descriptions.
        """
        listed = meanings[~self._inventory.is_other[self._inventory.senses(group)]]
        if not len(listed):
            return Unlisted()
        rivals = self._rivals.of_word(group)[1]
        rivals = rivals[(rivals @ listed.T).max(axis=1) < _SAME_SENSE]
        weights = np.zeros_like(self._centre)
        bias = np.full(1, MIN_UNLISTED_LOG_ODDS)
        if sample is not None:
            rivals = self._unclaimed(sample, listed, rivals)
            weights, bias = self._detector(sample, listed, rivals)
        orthogonal = _orthogonal_part(rivals, listed)
        weights = np.vstack([weights.T, _PER_LONE_FIT * orthogonal]) / _CONTEXT
        bias = np.append(bias, -_PER_LONE_FIT * (orthogonal @ self._centre + _LONE_FIT))
        compounds = self._unlisted_compounds(
            group, listed, np.append(defining, sample.preceding_words) if sample else defining
        )
        name = self._inventory.name(group)
        detectors = pa.repeat(name, len(bias)), weights.astype(np.float32), bias.astype(np.float32)
        return Unlisted(*detectors, pa.repeat(name, len(compounds)), compounds)
