"""Train one model for each group, on all rows and on each half of the documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..analysis.analysis import Analysis, WordStatistics
from ..analysis.features import COLLOCATIONS, FEATURES, ContextFeatures, context_vectors
from ..analysis.lexicon import Lexicon
from ..analysis.vectors import MAX_WORDS, WordVectors
from ..core.arrays import Array, runs, stable_order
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
_FEW_ROWS = 10
NO_FOLD = -1  # of a row: it is in no document, so every model may train on it. Of a model: it trains on all.


@dataclass(frozen=True)
class Pruning:
    """Which of a group's features get weights: the commonest, of those in enough rows."""

    min_rows: int
    max_features: int  # below 65,536


@dataclass(frozen=True)
class Recipe:
    """A learner, and the weight of its score beside the gloss model's."""

    learner: Learner
    pruning: Pruning
    trust: float = 1.0  # when it learns from machine-made rows
    example_trust: float = 1.0  # when it learns from a person's

    def weight(self, seeds: int, rows: int) -> float:
        """The learner's weight for a group with so many seeds among its rows."""
        return self.trust + (self.example_trust - self.trust) * seeds / (rows + _FEW_ROWS)


@dataclass(frozen=True)
class TrainingRows:
    sense: Array
    fold: Array
    contexts: ContextFeatures

    def __getitem__(self, chosen: Array | slice) -> "TrainingRows":
        return TrainingRows(self.sense[chosen], self.fold[chosen], self.contexts[chosen])

    def __add__(self, other: "TrainingRows") -> "TrainingRows":
        local = np.concatenate([self.contexts.local, other.contexts.local])
        words = np.concatenate([self.contexts.words, other.contexts.words])
        sense = np.concatenate([self.sense, other.sense])
        fold = np.concatenate([self.fold, other.fold])
        return TrainingRows(sense, fold, ContextFeatures(local, words))


def folds(document_keys: Array, random_seed: int) -> Array:
    return (hash_pair(document_keys, random_seed) % np.uint64(FOLDS)).astype(np.int8)


def dictionary_rows(
    wordnet: KnowledgeBase, lexicon: Lexicon, statistics: WordStatistics, inventory: Inventory
) -> TrainingRows:
    """The example sentences, from WordNet and the user, that hold the word of their sense."""
    told_of, informant = inventory.wordnet_pairs
    lists = [wordnet.native_examples.take(wordnet.synset[informant]), inventory.examples]
    owner = [told_of, np.arange(len(inventory.sense), dtype=np.int32)]
    sense = np.concatenate([np.repeat(senses, each.value_lengths()) for senses, each in zip(owner, lists, strict=True)])
    text = prepare_texts([example for each in lists for example in each.flatten().to_pylist()], lexicon.language)
    analysis = Analysis(text, lexicon, statistics)
    found = find_occurrences(analysis, inventory)
    found = found[found.group == inventory.sense_group[sense[text.document[found.start]]]]
    contexts = analysis.reader.contexts(found.start, found.stop)
    return TrainingRows(sense[text.document[found.start]], np.full(len(found), NO_FOLD, np.int8), contexts)


def _sparse_rows(
    features: Array, values: Array | None, pruning: Pruning, slots: Array
) -> tuple[Array, Array, sparse.csr_array]:
    """The features worth a weight, which of them are collocations or words, and the rows as a matrix over them."""
    kept, rows = frequent_features(flat(np.sort(features, axis=None), np.int32), pruning.min_rows)
    if len(kept) > pruning.max_features:
        kept = kept[np.sort(stable_order(rows.max() - rows)[: pruning.max_features])]
    offsets, columns, places = build_csr_indices(as_read_only(features, np.int32), kept, slots)
    data = np.ones(len(columns), np.float32) if values is None else values.take(places)
    eligible = kept < MAX_WORDS
    eligible[columns[places % np.int32(features.shape[1]) < COLLOCATIONS]] = True
    return kept.copy(), eligible, sparse.csr_array((data, columns, offsets), (len(features), len(kept)))


def train(
    rows: TrainingRows,
    inventory: Inventory,
    vectors: WordVectors,
    recipe: Recipe,
    held_out: Sequence[int],
    seeds: Array | None = None,
    finished: Sequence[GroupWeights] = (),
) -> list[WeightTable]:
    """A table for each fold to hold out. A group needs rows of two senses to get a model.

    `seeds` says, for each group, how many of its rows a person labelled. Every table also gets the
    `finished` models of other groups.
    """
    learner = recipe.learner
    pruning = recipe.pruning
    rows = rows[stable_order(rows.sense)]
    slots = np.zeros(FEATURES, np.uint16)
    trained: list[list[GroupWeights]] = [list(finished) for _ in held_out]
    for group, place in runs(inventory.sense_group[rows.sense]):
        label = rows.sense[place] - inventory.sense_offsets[group]
        fold = rows.fold[place]
        if label[0] == label[-1]:
            continue
        contexts = rows.contexts[place]
        dense = context_vectors(contexts.words, vectors)
        features = contexts.features()
        values = contexts.values(vectors) if learner.weighted else None
        whole = None
        for models, out in zip(trained, held_out, strict=True):
            is_whole = out == NO_FOLD or out not in fold  # as for a word that has only the dictionary's examples
            used = slice(None) if is_whole else fold != out
            if is_whole and whole is not None:
                models.append(whole)
            elif len(labels := label[used]) and labels[0] != labels[-1]:
                kept, eligible, matrix = _sparse_rows(
                    features[used], None if values is None else values[used], pruning, slots
                )
                design = DesignMatrix(matrix, dense[used], labels, int(inventory.sizes[group]))
                linear = learner.fit(design).scaled(
                    recipe.weight(0 if seeds is None else int(seeds[group]), len(labels))
                )
                models.append(GroupWeights(group, kept, linear, learn_decision_list(design, eligible)))
                whole = models[-1] if is_whole else whole
    return [WeightTable.pack(models, learner.weighted) for models in trained]
