"""The shared model: statistics that the senses of different words learn from each other's labelled rows.

A word's rows can only repeat what the model already predicted for that word. The rows of its synonyms, of its
neighbours in WordNet and of its supersense bring in something new: the slots that such a meaning fills, as in
"at the ___ of" or "___ that". Each sense gets Naive Bayes weights for the tokens next to it from those rows,
and the weights are stored at low rank, so that scoring is two small products.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..analysis.features import FEATURES
from ..core.arrays import Floats, Ints, Mask, run_offsets, stable_order, value_row_ids
from ..core.kernels.indexing import gather
from ..core.matrices import count_matrix, membership, product, truncated_svd
from ..core.parts_of_speech import POS
from ..inventory.inventory import Inventory
from ..inventory.senses import member_synsets
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import build_relation_graph
from .model_parts import ModelPart

# Chosen on semeval2007 and semeval2015, by the likelihood of the gold senses.
_COMMON_FEATURES = 4000
RANK = 48
_LINK_WEIGHT = 0.15  # of a related synset's rows, where a synonym's count 1
# Smoothing: the number of average rows that each count starts with.
_RELATIVES_PRIOR = 1500.0
_SUPERSENSE_PRIOR = 5000.0
_RELATIVES_WEIGHT = 0.4
_SUPERSENSE_WEIGHT = 0.28
_FREQUENCY_POWER = 0.4  # the low rank favours common features by this power of their frequency
_BASIS_SENSES = 3000  # the number of frequent senses on which the low-rank basis is fitted


@dataclass(frozen=True)
class SharedModel:
    """Low-rank weights of adjacent tokens. A sense's score is its `weights` times the features' summed embeddings."""

    features: Ints  # (features,) sorted
    embedding: Floats  # (features + 1, rank); row 0 is for any other feature
    weights: Floats  # (senses, rank)

    @cached_property
    def rows(self) -> Ints:
        """The row in `embedding` of each feature hash; 0 for a feature without weights."""
        return _row_table(self.features)

    def without(self, senses: Mask) -> "SharedModel":
        """Return the model with zero weights for the senses in the mask."""
        return SharedModel(self.features, self.embedding, self.weights * ~senses[:, None])


SHARED = ModelPart("shared", SharedModel)


def _row_table(features: Ints) -> Ints:
    rows = np.zeros(FEATURES, np.int16)
    rows[features] = np.arange(1, len(features) + 1)
    return rows


def _relatives(wordnet: KnowledgeBase, inventory: Inventory) -> sparse.csr_array:
    """Return (senses, senses) weights between synonymous or related senses of different words, within a POS."""
    members = member_synsets(wordnet, inventory)
    pairs = ((members + _LINK_WEIGHT * (members @ build_relation_graph(wordnet))) @ members.T).tocsr()
    one = inventory.sense_group[value_row_ids(pairs.indptr)]
    other = inventory.sense_group[pairs.indices]
    pairs.data *= (one != other) & (inventory.pos[one] == inventory.pos[other])
    pairs.eliminate_zeros()
    return pairs


def _log_ratios(
    counts: sparse.csr_array, rows: Floats, background: Floats, pos: Ints, prior: float
) -> tuple[sparse.csr_array, Floats]:
    """Return the smoothed log(P(feature | class) / P(feature)), as a sparse matrix and a shift to subtract per class.

    `counts` is (classes, features), and is overwritten. `rows` and `pos` have each class's number of rows and part of
    speech. `background` has P(feature) for each part of speech, and `prior` is its weight in rows.
    """
    cells = np.repeat(pos.astype(np.int32) * background.shape[1], np.diff(counts.indptr))
    cells += counts.indices
    counts.data /= gather((prior * background).ravel(), cells)
    np.log1p(counts.data, out=counts.data)
    return counts, np.log1p(rows / prior)


@dataclass(frozen=True)
class SharedCounts:
    """The counts from which the shared model is fitted. Those of different sets of rows add up in any order."""

    rows: Ints  # (senses,) the number of labelled rows
    counts: sparse.csr_array  # (senses, common features)

    @staticmethod
    def of(sense: Ints, neighbouring: Ints, features: Ints, senses: int) -> "SharedCounts":
        """Count how often each sense's rows have each of `features`, given each row's sense and adjacent tokens."""
        columns = _row_table(features).take(neighbouring)
        is_common = columns > 0
        counts = count_matrix(np.repeat(sense, is_common.sum(axis=1)), columns[is_common] - 1, (senses, len(features)))
        return SharedCounts(np.bincount(sense, minlength=senses), counts.astype(np.int32))

    def __add__(self, other: "SharedCounts") -> "SharedCounts":
        return SharedCounts(self.rows + other.rows, self.counts + other.counts)


def feature_frequencies(neighbouring: Ints) -> sparse.csr_array:
    """Count each feature of a (rows, NEIGHBOURING) array, into a sparse matrix of shape (1, FEATURES)."""
    ordered = np.sort(neighbouring, axis=None)
    edges = run_offsets(ordered)
    offsets = np.array([0, len(edges) - 1], np.int32)  # or SciPy would widen the features too
    return sparse.csr_array((np.diff(edges), ordered[edges[:-1]], offsets), (1, FEATURES))


def common_features(frequency: sparse.csr_array) -> Ints:
    """Return the most frequent features, sorted, from the sum of all the rows' `feature_frequencies`."""
    counts = frequency.toarray()[0]
    candidates = np.flatnonzero(counts >= -np.partition(-counts, _COMMON_FEATURES)[_COMMON_FEATURES])
    return np.sort(candidates[stable_order(counts.max() - counts[candidates])[:_COMMON_FEATURES]]).astype(np.int32)


def fit_shared(wordnet: KnowledgeBase, inventory: Inventory, features: Ints, counted: SharedCounts) -> SharedModel:
    """Fit the adjacent-token weights that related senses share, to all rows' counts. Only for WordNet's senses."""
    rows = counted.rows
    counts = counted.counts.astype(np.float32)
    pos = inventory.pos[inventory.sense_group]
    by_pos = membership(pos, len(POS))
    background = (((by_pos @ counts).toarray() + 0.5) / (by_pos @ rows + 1)[:, None]).astype(np.float32)

    _, first, supersense = np.unique(wordnet.supersense[inventory.member], return_index=True, return_inverse=True)
    members = membership(supersense, len(first))
    ratios, shift = _log_ratios(members @ counts, members @ rows, background, pos[first], _SUPERSENSE_PRIOR)
    by_supersense = _SUPERSENSE_WEIGHT * (ratios.toarray() - shift[:, None])
    relatives = _relatives(wordnet, inventory).astype(np.float32)
    ratios, shift = _log_ratios(relatives @ counts, relatives @ rows, background, pos, _RELATIVES_PRIOR)

    scale = background.mean(axis=0) ** _FREQUENCY_POWER
    common = np.argsort(-rows, kind="stable")[: 4 * _BASIS_SENSES : 4]
    profiles = by_supersense[supersense[common]] + _RELATIVES_WEIGHT * (ratios[common].toarray() - shift[common, None])
    basis = truncated_svd((profiles * scale).astype(np.float32), RANK, 3, 0)[2]
    projection = basis * scale[:, None]
    by_relatives = product(ratios, projection) - np.outer(shift, projection.sum(axis=0))
    weights = (by_supersense @ projection)[supersense] + _RELATIVES_WEIGHT * by_relatives
    embedding = np.vstack([0 * basis[0], basis / scale[:, None]])
    return SharedModel(features, embedding.astype(np.float32), weights.astype(np.float32))
