"""What the senses of different words learn from each other.

A word's own rows can only repeat what the model believed of that word. The rows of its synonyms, of its
neighbours in WordNet and of its supersense bring in something new: the slots that such a meaning fills, as in
"at the ___ of" or "___ that". Each sense gets Naive Bayes weights for the tokens next to it from those rows,
and the weights are stored at low rank, so that scoring is two small products.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..analysis.features import FEATURES
from ..core.arrays import Array, run_offsets, stable_order, value_row_ids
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
# Average rows that each starts with.
_RELATIVES_PRIOR = 1500.0
_SUPERSENSE_PRIOR = 5000.0
_RELATIVES_TRUST = 0.4
_SUPERSENSE_TRUST = 0.28
_FREQUENCY_POWER = 0.4  # the low rank favours common features by this power of their frequency
_BASIS_SENSES = 3000


@dataclass(frozen=True)
class SharedModel:
    features: Array  # (features,)
    embedding: Array  # (features + 1, rank); row 0 is for any other feature
    weights: Array  # (senses, rank)

    @cached_property
    def rows(self) -> Array:
        """Each feature's row in `embedding`. A sense's score is its weights times the sum of an occurrence's rows."""
        return _row_table(self.features)

    def without(self, senses: Array) -> "SharedModel":
        """This model with no weights for the flagged senses."""
        return SharedModel(self.features, self.embedding, self.weights * ~senses[:, None])


SHARED = ModelPart("shared", SharedModel)


def _row_table(features: Array) -> Array:
    rows = np.zeros(FEATURES, np.int16)
    rows[features] = np.arange(1, len(features) + 1)
    return rows


def _relatives(wordnet: KnowledgeBase, inventory: Inventory) -> sparse.csr_array:
    """(senses, senses) weights, between the senses of different words with one part of speech."""
    members = member_synsets(wordnet, inventory)
    pairs = ((members + _LINK_WEIGHT * (members @ build_relation_graph(wordnet))) @ members.T).tocsr()
    one = inventory.sense_group[value_row_ids(pairs.indptr)]
    other = inventory.sense_group[pairs.indices]
    pairs.data *= (one != other) & (inventory.pos[one] == inventory.pos[other])
    pairs.eliminate_zeros()
    return pairs


def _log_ratios(
    counts: sparse.csr_array, rows: Array, usual: Array, pos: Array, prior: float
) -> tuple[sparse.csr_array, Array]:
    """Smoothed log(P(feature | class) / P(feature)): a sparse matrix, less one number for each class."""
    cells = np.repeat(pos.astype(np.int32) * usual.shape[1], np.diff(counts.indptr))
    cells += counts.indices
    counts.data /= gather((prior * usual).ravel(), cells)
    np.log1p(counts.data, out=counts.data)
    return counts, np.log1p(rows / prior)


@dataclass(frozen=True)
class Counted:
    """What the shared model needs of some rows. These add up in any order."""

    rows: Array  # (senses,)
    counts: sparse.csr_array  # (senses, common features)

    @staticmethod
    def of(sense: Array, neighbouring: Array, features: Array, senses: int) -> "Counted":
        """`neighbouring` has each row's first `NEIGHBOURING` features, and `features` are the `common_features`."""
        columns = _row_table(features).take(neighbouring)
        cells = np.repeat(sense, (columns > 0).sum(axis=1)), columns[columns > 0] - 1
        counts = count_matrix(*cells, (senses, len(features))).astype(np.int32)
        return Counted(np.bincount(sense, minlength=senses), counts)

    def __add__(self, other: "Counted") -> "Counted":
        return Counted(self.rows + other.rows, self.counts + other.counts)


def frequencies(neighbouring: Array) -> sparse.csr_array:
    """(1, FEATURES): how often these rows have each feature."""
    ordered = np.sort(neighbouring, axis=None)
    edges = run_offsets(ordered)
    offsets = np.array([0, len(edges) - 1], np.int32)  # or SciPy would widen the features too
    return sparse.csr_array((np.diff(edges), ordered[edges[:-1]], offsets), (1, FEATURES))


def common_features(frequency: sparse.csr_array) -> Array:
    """The features that get weights, from the sum of all the rows' `frequencies`."""
    counts = frequency.toarray()[0]
    among = np.flatnonzero(counts >= -np.partition(-counts, _COMMON_FEATURES)[_COMMON_FEATURES])
    return np.sort(among[stable_order(counts.max() - counts[among])[:_COMMON_FEATURES]]).astype(np.int32)


def fit_shared(wordnet: KnowledgeBase, inventory: Inventory, features: Array, counted: Counted) -> SharedModel:
    """Fit the shared model to the counts of all the labelled rows. The inventory must be WordNet's."""
    rows = counted.rows
    counts = counted.counts.astype(np.float32)
    pos = inventory.pos[inventory.sense_group]
    by_pos = membership(pos, len(POS))
    usual = (((by_pos @ counts).toarray() + 0.5) / (by_pos @ rows + 1)[:, None]).astype(np.float32)

    file = wordnet.supersense[inventory.member]
    _, first, supersense = np.unique(file, return_index=True, return_inverse=True)
    kin = membership(supersense, len(first))
    relatives = _relatives(wordnet, inventory).astype(np.float32)
    of_kin, kin_shift = _log_ratios(kin @ counts, kin @ rows, usual, pos[first], _SUPERSENSE_PRIOR)
    of_relatives, shift = _log_ratios(relatives @ counts, relatives @ rows, usual, pos, _RELATIVES_PRIOR)
    by_supersense = _SUPERSENSE_TRUST * (of_kin.toarray() - kin_shift[:, None])

    scale = usual.mean(axis=0) ** _FREQUENCY_POWER
    common = np.argsort(-rows, kind="stable")[: 4 * _BASIS_SENSES : 4]
    profiles = by_supersense[supersense[common]] + _RELATIVES_TRUST * (
        of_relatives[common].toarray() - shift[common, None]
    )
    basis = truncated_svd((profiles * scale).astype(np.float32), RANK, 3, 0)[2]
    project = basis * scale[:, None]
    weights = (by_supersense @ project)[supersense] + _RELATIVES_TRUST * (
        product(of_relatives, project) - np.outer(shift, project.sum(axis=0))
    )
    embedding = np.vstack([0 * basis[0], basis / scale[:, None]])
    return SharedModel(features, embedding.astype(np.float32), weights.astype(np.float32))
