"""The stored results of adapting a user's senses to a corpus sample, and the evidence that they give on any text.

The results are each sense's vector and prior, log odds for the sample's occurrences, and detectors of uses with none of
the listed senses. Self-training starts from them; the model of round 0 does not use them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.features import context_vectors
from ..analysis.gloss_vectors import COARSE
from ..analysis.vectors import WordVectors
from ..core.arrays import Array, Floats, Ints, Mask, find, offsets_of, ranges, runs, stable_order, to_numpy_mask
from ..core.reporter import Reporter
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .model_parts import INVENTORY, ModelPart, StoredParts
from .scoring import Reading
from .votes import Boosts

USUAL_AGREEMENT = 0.6  # assumed of a sense with no sampled occurrences
MIN_UNLISTED_LOG_ODDS = -10.0  # where nothing suggests an unlisted use
_IN_COMPOUND = 3.0  # the least log odds of an unlisted use at the end of an unrelated compound, such as "blood bank"


@dataclass(frozen=True)
class Adaptation:
    """A user's senses as fitted to a corpus sample without labels. Each array has one row for each sense."""

    vectors: Floats  # (senses, dimensions) the gloss model's, moved towards the contexts of the long forms
    prior: Floats  # log odds, including the corrections that make the senses' scores comparable
    encoder_weights: Floats  # (senses, encoder dimensions) added to the senses' embeddings; no columns without one
    encoder_bias: Floats
    sampled: Ints  # the number of the sample's occurrences that the sense won
    agreement: Floats  # the share of those on which the views agree
    attested: Mask  # whether there is any evidence that the corpus uses the sense
    rival: Ints  # the index, within its word, of the most similar other sense
    likeness: Floats  # the similarity to that rival over the sample, from 0 to 1

    @staticmethod
    def neutral(vectors: Floats, prior: Floats, encoder_weights: Floats) -> "Adaptation":
        """Return an `Adaptation` that keeps these arrays unchanged, for senses with no occurrences in the sample."""
        zeros = np.zeros(len(prior), np.float32)
        counts = np.zeros(len(prior), np.int32)
        agreement = zeros + USUAL_AGREEMENT
        return Adaptation(vectors, prior, encoder_weights, zeros, counts, agreement, counts == 0, counts, zeros)

    @staticmethod
    def join(parts: Sequence["Adaptation"]) -> "Adaptation":
        """Concatenate the adaptations of several words."""
        names = [column.name for column in fields(Adaptation)]
        return Adaptation(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __getitem__(self, senses: Array | slice) -> "Adaptation":
        return Adaptation(*(getattr(self, column.name)[senses] for column in fields(self)))

    def __setitem__(self, senses: Array | slice, other: "Adaptation") -> None:
        for column in fields(self):
            getattr(self, column.name)[senses] = getattr(other, column.name)


ADAPTATION = ModelPart("adaptation", Adaptation)


@dataclass(frozen=True)
class SampleVotes:
    """Stored log odds for every sense of each occurrence in a sample, such as those from label propagation."""

    key: Ints  # (occurrences,) sorted deduplication keys
    group: Ints  # (occurrences,)
    first: Ints  # (occurrences,) the index in `log_odds` of the occurrence's first sense
    log_odds: Floats

    @staticmethod
    def of(dedup_key: Ints, group: int, log_odds: Floats) -> "SampleVotes":
        """Index one group's (occurrences, senses) log odds by the occurrences' deduplication keys."""
        order = np.argsort(dedup_key)
        groups = np.full(len(dedup_key), group, np.int32)
        return SampleVotes(dedup_key[order], groups, order * log_odds.shape[1], log_odds.astype(np.float32).ravel())

    @staticmethod
    def join(parts: Sequence["SampleVotes"]) -> "SampleVotes":
        """Merge the votes on several samples. An occurrence that is in more than one keeps its first votes."""
        offsets = offsets_of(np.array([len(part.log_odds) for part in parts]))
        key, rows = np.unique(np.concatenate([part.key for part in parts]), return_index=True)
        first = np.concatenate([part.first + offset for part, offset in zip(parts, offsets, strict=False)])
        group = np.concatenate([part.group for part in parts])
        return SampleVotes(key, group[rows], first[rows], np.concatenate([part.log_odds for part in parts]))


NEIGHBOURS = ModelPart("neighbours", SampleVotes)  # from label propagation
SUBSTITUTES = ModelPart("substitutes", SampleVotes)  # keep the occurrences of `induce`'s sample in their clusters


@dataclass(frozen=True)
class StoredVotes:
    """A source of evidence that adds a sample's stored log odds to the occurrences that were in the sample."""

    votes: SampleVotes
    inventory: Inventory
    name: str
    costly = False

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        index = find(self.votes.key, reading.analysis.text.dedup_keys(occurrences.start))
        rows = np.flatnonzero(np.append(self.votes.group, -1)[index] == occurrences.group)
        groups = occurrences.group[rows]
        log_odds = self.votes.log_odds[ranges(self.votes.first[index[rows]], self.inventory.sizes[groups])]
        return Boosts.of_all_senses(self.inventory, rows, groups, log_odds)


def load_substitutes(model: StoredParts, threads: int, reporter: Reporter) -> StoredVotes | None:
    """Load the log odds that keep the sampled occurrences in their induced clusters; None if the model has none."""
    votes = model.get(SUBSTITUTES)
    return None if votes is None else StoredVotes(votes, model.load(INVENTORY), SUBSTITUTES.name)


def _no_words() -> pa.Array:
    return pa.array([], pa.string())


@dataclass(frozen=True)
class Unlisted:
    """Linear detectors on the context, and unrelated compounds, that reveal a use with none of a user's senses.

    Words are stored by name, so this stays valid when the inventory is edited.
    """

    word: pa.Array = field(default_factory=_no_words)  # (detectors,)
    weights: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (detectors, dimensions)
    bias: Floats = field(default_factory=lambda: np.zeros(0, np.float32))  # (detectors,)
    compound_word: pa.Array = field(default_factory=_no_words)  # (compounds,) the word that ends each
    compound: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # (compounds,) WordNet entries

    @staticmethod
    def join(parts: Sequence["Unlisted"]) -> "Unlisted":
        """Concatenate the detectors and compounds of several words, skipping any part that has no detector."""
        parts = [part for part in parts if len(part.word)]
        if not parts:
            return Unlisted()
        return Unlisted(
            pa.concat_arrays([part.word for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.bias for part in parts]),
            pa.concat_arrays([part.compound_word for part in parts]),
            np.concatenate([part.compound for part in parts]),
        )

    def of_contexts(self, contexts: Floats) -> Floats:
        """Return each context's log odds of having no listed sense: the maximum over one word's detectors."""
        if not len(self.bias):
            return np.full(len(contexts), MIN_UNLISTED_LOG_ODDS, np.float32)
        return (contexts @ self.weights.T + self.bias).max(axis=1)

    def only(self, words: set[str]) -> "Unlisted":
        """Keep only the detectors and compounds of these words."""
        wanted = pa.array(sorted(words), pa.string())
        detectors = to_numpy_mask(pc.is_in(self.word, wanted))
        compounds = to_numpy_mask(pc.is_in(self.compound_word, wanted))
        return Unlisted(
            self.word.filter(detectors),
            self.weights[detectors],
            self.bias[detectors],
            self.compound_word.filter(compounds),
            self.compound[compounds],
        )


UNLISTED = ModelPart("unlisted", Unlisted)


def gloss_contexts(words: Ints, documents: Floats, vectors: WordVectors) -> Floats:
    """Return a weighted sum of each occurrence's context vector and document vector, as (occurrences, dimensions).

    Its dot product with the vector of a user's sense is that sense's gloss score. `words` has the context words.
    """
    return COARSE.context * context_vectors(words, vectors) + COARSE.document * documents


class OpenWorld:
    """Detects uses that have none of a user's listed senses, by the detectors and compounds stored for each word."""

    def __init__(self, unlisted: Unlisted, inventory: Inventory) -> None:
        names = pa.array([inventory.name(group) for group in range(len(inventory.lemma))])
        detector_group = pc.index_in(unlisted.word, names).fill_null(-1).to_numpy()
        compound_group = pc.index_in(unlisted.compound_word, names).fill_null(-1).to_numpy()
        order = stable_order(detector_group + 1)
        self._detectors = {
            group: Unlisted(weights=unlisted.weights[order[run]], bias=unlisted.bias[order[run]])
            for group, run in runs(detector_group[order])
        }
        self._compounds = np.unique(unlisted.compound.astype(np.int64) << 32 | (compound_group + 1))

    def _ends_compound(self, reading: Reading, occurrences: Occurrences) -> Mask:
        units = reading.analysis.units
        units = units[units.stop - units.start > 1]
        if not len(units):
            return np.zeros(len(occurrences), bool)
        entry = np.append(units.value, -1)[find(units.stop, occurrences.stop)]
        return find(self._compounds, entry.astype(np.int64) << 32 | (occurrences.group + 1)) >= 0

    def log_odds(self, reading: Reading, occurrences: Occurrences) -> Floats:
        """Return the log odds that each occurrence has none of the listed senses."""
        reader = reading.reader
        documents = reader.document_vectors[reading.analysis.text.document[occurrences.start]]
        contexts = gloss_contexts(reader.words(occurrences.start, occurrences.stop), documents, reader.vectors)
        log_odds = np.full(len(occurrences), MIN_UNLISTED_LOG_ODDS, np.float32)
        order = stable_order(occurrences.group)
        for group, run in runs(occurrences.group[order]):
            if group in self._detectors:
                log_odds[order[run]] = self._detectors[group].of_contexts(contexts[order[run]])
        if not len(self._compounds):
            return log_odds
        return np.where(self._ends_compound(reading, occurrences), np.maximum(log_odds, _IN_COMPOUND), log_odds)
