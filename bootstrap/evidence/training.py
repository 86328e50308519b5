"""Train a classifier for each group: on all rows, and for cross-fitting without each fold of the documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..analysis.analysis import Analysis, WordStatistics
from ..analysis.features import COLLOCATIONS, FEATURES, ContextFeatures, context_vectors
from ..analysis.lexicon import Lexicon
from ..analysis.vectors import MAX_WORDS, WordVectors
from ..core.arrays import Array, Floats, Ints, Mask, runs, stable_order
from ..core.hashing import hash_pair
from ..core.kernels.compiling import as_read_only, flat
from ..core.kernels.training import build_csr_indices, frequent_features
from ..inventory.inventory import Inventory
from ..inventory.occurrences import find_occurrences
from ..knowledge.database import KnowledgeBase
from ..learners.decision_list import learn_decision_list
from ..learners.linear import DesignMatrix, GroupWeights, Learner, WeightTable
from ..text.prepared import prepare_texts

FOLDS = 2
_SHRINKAGE_ROWS = 10  # added to a group's rows when the share of seeds is taken
NO_FOLD = -1  # of a row: it is in no document, so every model may train on it. Of a model: it trains on all.


@dataclass(frozen=True)
class Pruning:
    """Limits on a group's features: only the `max_features` commonest of those in `min_rows` rows get weights."""

    min_rows: int
    max_features: int  # below 65,536


@dataclass(frozen=True)
class Recipe:
    """How to train a group's classifier, and the weight of its score relative to the gloss model's."""

    learner: Learner
    pruning: Pruning
    trust: float = 1.0  # the weight when all rows are machine-labelled
    example_trust: float = 1.0  # the weight when all rows are seeds

    def weight(self, seeds: int, rows: int) -> float:
        """Return the classifier's weight: from `trust` towards `example_trust` as more of its `rows` are `seeds`."""
        return self.trust + (self.example_trust - self.trust) * seeds / (rows + _SHRINKAGE_ROWS)


@dataclass(frozen=True)
class TrainingRows:
    """Labelled occurrences with their context features."""

    sense: Ints  # (rows,)
    fold: Ints  # (rows,) that of its document, or NO_FOLD
    contexts: ContextFeatures

    def __getitem__(self, chosen: Array | slice) -> "TrainingRows":
        return TrainingRows(self.sense[chosen], self.fold[chosen], self.contexts[chosen])

    def __add__(self, other: "TrainingRows") -> "TrainingRows":
        local = np.concatenate([self.contexts.local, other.contexts.local])
        words = np.concatenate([self.contexts.words, other.contexts.words])
        sense = np.concatenate([self.sense, other.sense])
        fold = np.concatenate([self.fold, other.fold])
        return TrainingRows(sense, fold, ContextFeatures(local, words))


def document_folds(document_keys: Ints, random_seed: int) -> Ints:
    """Assign each document to a cross-fitting fold, by a hash of its key."""
    return (hash_pair(document_keys, random_seed) % np.uint64(FOLDS)).astype(np.int8)


def dictionary_rows(
    wordnet: KnowledgeBase, lexicon: Lexicon, statistics: WordStatistics, inventory: Inventory
) -> TrainingRows:
    """Make training rows of the senses' example sentences, from WordNet and the user, that contain the target word."""
    paired_sense, wordnet_sense = inventory.wordnet_pairs
    wordnet_examples = wordnet.native_examples.take(wordnet.synset[wordnet_sense])
    user_sense = np.repeat(np.arange(len(inventory.sense), dtype=np.int32), inventory.examples.value_lengths())
    example_sense = np.concatenate([np.repeat(paired_sense, wordnet_examples.value_lengths()), user_sense])
    examples = wordnet_examples.flatten().to_pylist() + inventory.examples.flatten().to_pylist()
    text = prepare_texts(examples, lexicon.language)
    analysis = Analysis(text, lexicon, statistics)
    occurrences = find_occurrences(analysis, inventory)
    sense = example_sense[text.document[occurrences.start]]
    is_target = occurrences.group == inventory.sense_group[sense]
    occurrences = occurrences[is_target]
    contexts = analysis.reader.contexts(occurrences.start, occurrences.stop)
    return TrainingRows(sense[is_target], np.full(len(occurrences), NO_FOLD, np.int8), contexts)


@dataclass(frozen=True)
class _PrunedFeatures:
    features: Ints  # (kept features,) sorted
    eligible: Mask  # (kept features,) the collocations and the words, which a decision list may use
    matrix: sparse.csr_array  # (rows, kept features)


def _prune(features: Ints, values: Floats | None, pruning: Pruning, slots: Ints) -> _PrunedFeatures:
    """Build a sparse matrix of the frequent ones of (rows, templates) features. `slots` is scratch space."""
    kept, counts = frequent_features(flat(features, np.int32), pruning.min_rows, slots)
    if len(kept) > pruning.max_features:
        commonest_first = np.sort(-counts.astype(np.int64) << 32 | kept)
        kept = commonest_first[: pruning.max_features].astype(np.int32)  # which drops the counts
    kept = np.sort(kept)
    offsets, columns, cells, template = build_csr_indices(as_read_only(features, np.int32), kept, slots)
    data = np.ones(len(columns), np.float32) if values is None else values.take(cells)
    eligible = (kept < MAX_WORDS) | (template < COLLOCATIONS)
    matrix = sparse.csr_array((data, columns, offsets), (len(features), len(kept)))
    return _PrunedFeatures(kept, eligible, matrix)


def _taken(matrix: Array, rows: Ints | None) -> Array:
    """Return these rows of a matrix, or all with None. `take` is several times as fast as a mask."""
    return matrix if rows is None else matrix.take(rows, axis=0)


def train_classifiers(
    rows: TrainingRows,
    inventory: Inventory,
    vectors: WordVectors,
    recipe: Recipe,
    held_out: Sequence[int],
    seeds: Ints | None = None,
    finished: Sequence[GroupWeights] = (),
) -> list[WeightTable]:
    """Return, for each fold in `held_out`, a table of per-word classifiers trained on the rows outside that fold.

    A word needs rows of two senses to get a classifier. `seeds` counts each word's rows that a person labelled. Every
    table also gets `finished`, the classifiers of other words that are trained already.
    """
    learner = recipe.learner
    rows = rows[stable_order(rows.sense)]
    slots = np.zeros(FEATURES, np.uint16)
    trained: list[list[GroupWeights]] = [list(finished) for _ in held_out]
    for group, run in runs(inventory.sense_group[rows.sense]):
        all_labels = rows.sense[run] - inventory.sense_offsets[group]
        if all_labels[0] == all_labels[-1]:
            continue
        fold = rows.fold[run]
        contexts = rows.contexts[run]
        dense = context_vectors(contexts.words, vectors)
        features = contexts.features()
        values = contexts.values(vectors) if learner.weighted else None
        seed_count = 0 if seeds is None else int(seeds[group])
        on_all_rows = None
        for models, left_out in zip(trained, held_out, strict=True):
            uses_all = left_out == NO_FOLD or left_out not in fold  # as for a word with only the dictionary's examples
            if uses_all and on_all_rows is not None:
                models.append(on_all_rows)
                continue
            used = None if uses_all else (fold != left_out).nonzero()[0]
            labels = _taken(all_labels, used)
            if not len(labels) or labels[0] == labels[-1]:
                continue
            pruned = _prune(
                _taken(features, used), None if values is None else _taken(values, used), recipe.pruning, slots
            )
            design = DesignMatrix(pruned.matrix, _taken(dense, used), labels, int(inventory.sizes[group]))
            linear = learner.fit(design).scaled(recipe.weight(seed_count, len(labels)))
            models.append(GroupWeights(group, pruned.features, linear, learn_decision_list(design, pruned.eligible)))
            if uses_all:
                on_all_rows = models[-1]
    return [WeightTable.pack(models, learner.weighted) for models in trained]
