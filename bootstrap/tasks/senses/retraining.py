"""The last stage of a round over senses: write the selected rows as labels, and train word classifiers on them.

It also guards against semantic drift, by freezing a word whose senses have moved away from where they started.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.features import context_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Floats, Ints, Mask, find, runs
from ...core.settings import Settings
from ...corpus.ledger import NO_SHARD
from ...evidence.model_parts import SEEDS, WORDNET
from ...evidence.training import FOLDS, NO_FOLD, Pruning, Recipe, TrainingRows, dictionary_rows, train_classifiers
from ...evidence.votes import is_taught
from ...inventory.inventory import Inventory
from ...learners.classifiers import Blend, LogLinear, NaiveBayes, Svm
from ...rounds.diagnostics import Tally
from ...rounds.round import Trained
from ...rounds.selection import EARLIER, Quota, best_first, within, write_selection
from ...run.findings import FrozenWord
from ...run.manifest import WELL_COVERED, Figures
from ...storage import bundles
from ...storage.parts import TablePart, column_matrix, read_parts
from .correction import correctors
from .plan import SensePlan
from .rows import DEDUP_KEY, FOLD, ID, SENSE, WORDS, CarriedRows, seed_rows, training_rows, write_rows

# The tests of drift. Not tuned. On Wikipedia they freeze about one word in 600.
_MIN_COMPARED = 30  # occurrences or rows on either side of a comparison
_SHARE_GAIN = 0.3  # a sense has drifted if its share of its word rises by this much,
_SHARE_FACTOR = 2.0  # and by this factor
_MIN_COSINE = 0.2  # between the mean contexts of a sense's first rows and its newest
_MIN_COHERENCE = 0.04  # the squared norm of the mean context, below which rows have no topic to leave


def choose_recipe(settings: Settings) -> Recipe:
    """Choose a run's learner, its pruning of features, and the weight of its score.

    Tuned on semeval2007 and semeval2015 for WordNet's senses, and on the coarse corpus for a user's. Labels for
    WordNet's fine senses are noisier, and Naive Bayes counts the same evidence many times. A run over all words has
    some 15,000 models, so each gets fewer features and iterations. The weights for a person's rows, and for the SVM
    on WordNet's senses, were not tuned.
    """
    fine = settings.inventory is None
    pruning = Pruning(3, 1000) if settings.all_words else Pruning(2, 30_000)
    if settings.chosen_model == "nb":
        return Recipe(NaiveBayes(), pruning, 0.04 if fine else 0.25, 0.5)
    if settings.chosen_model == "svm":
        return Recipe(Svm(random_seed=settings.random_seed), pruning, 0.25 if fine else 1.6, 1.6)
    iterations = 10 if settings.all_words else 30
    learner = LogLinear(optimiser=settings.optimiser, iterations=iterations, random_seed=settings.random_seed)
    if settings.chosen_model == "blend":
        return Recipe(Blend(learner, NaiveBayes(), naive_bayes_weight=0.35), pruning, 0.5, 1.0)
    return Recipe(learner, pruning, 0.3 if fine else 1.2, 1.5)


def reverted_senses(frozen: Iterable[FrozenWord], inventory: Inventory) -> Mask:
    """Return a (senses,) mask of the senses of the words that were reset to their round 0 model for semantic drift."""
    return np.isin(inventory.sense_group, [word.group for word in frozen if word.reverted])


def share_drift(before: Ints, now: Ints, inventory: Inventory, senses: Ints) -> dict[int, str]:
    """Map each of `senses` that has taken over much of its word's occurrences to a phrase that says so.

    `before` and `now` count the occurrences that each sense of the inventory won.
    """
    group = inventory.sense_group[senses]
    old_total = np.add.reduceat(before, inventory.sense_offsets[:-1])[group]
    new_total = np.add.reduceat(now, inventory.sense_offsets[:-1])[group]
    old_share = before[senses] / np.maximum(old_total, 1)
    new_share = now[senses] / np.maximum(new_total, 1)
    has_enough = np.minimum(old_total, new_total) >= _MIN_COMPARED
    has_grown = (new_share >= old_share + _SHARE_GAIN) & (new_share >= _SHARE_FACTOR * old_share)
    return {
        int(senses[index]): f"went from {old_share[index]:.0%} to {new_share[index]:.0%} of the occurrences"
        for index in np.flatnonzero(has_enough & has_grown)
    }


def _mean_context(contexts: Floats) -> tuple[Floats, float]:
    """Return the mean of unit vectors, and an unbiased estimate of its squared norm."""
    mean = contexts.mean(axis=0)
    count = len(contexts)
    return mean, float(count * mean @ mean - 1) / (count - 1)


def meaning_drift(sense: Ints, words: Ints, is_first: Mask, is_newest: Mask, vectors: WordVectors) -> dict[int, str]:
    """Map each sense whose newest rows have another topic than its first ones to a phrase that says so.

    The arrays are by row, and `words` holds each row's context words.
    """
    order = np.argsort(sense, kind="stable")
    drifted = {}
    for number, span in runs(sense[order]):
        rows = order[span]
        old_rows = rows[is_first[rows]]
        new_rows = rows[is_newest[rows]]
        if min(len(old_rows), len(new_rows)) < _MIN_COMPARED:
            continue
        old_mean, old_square = _mean_context(context_vectors(words[old_rows], vectors))
        new_mean, new_square = _mean_context(context_vectors(words[new_rows], vectors))
        have_topics = min(old_square, new_square) >= _MIN_COHERENCE
        if have_topics and old_mean @ new_mean < _MIN_COSINE * np.sqrt(old_square * new_square):
            drifted[number] = "gained rows that are unlike its first ones"
    return drifted


def _figures(rows: pa.Table, inventory: Inventory, quota: Quota) -> Figures:
    senses, counts = np.unique(rows[SENSE].to_numpy(), return_counts=True)
    return Figures(
        rows=len(rows),
        added=int((rows["round"].to_numpy() == quota.round).sum()),
        words=len(np.unique(inventory.sense_group[senses])),
        senses=len(senses),
        senses_with_ten_rows=int((counts >= WELL_COVERED).sum()),
        not_first_sense=0 if inventory.custom else int(counts[~np.isin(senses, inventory.sense_offsets)].sum()),
        confidence=int(np.rint(rows["confidence"].to_numpy() * 10_000).sum()),
        origins={origin["values"]: origin["counts"] for origin in rows["origin"].value_counts().to_pylist()},
        senses_at_cap=int((counts >= quota.cap).sum()),
    )


def awaits_rescoring(plan: SensePlan, rows: CarriedRows, inventory: Inventory) -> Mask:
    """Mask the rows from earlier updates that must be scored again before training, as the user edited their word."""
    return (rows.reopened_in != NO_SHARD) & np.isin(inventory.sense_group[rows.table[SENSE]], plan.changed)


def _within_cap(tables: list[pa.Table], quota: Quota) -> list[pa.Table]:
    """Drop each sense's worst machine-made rows from the tables, until together they are within its cap."""
    rows = pa.concat_tables([table.select([ID, SENSE, FOLD, "confidence", "round"]) for table in tables])
    ids, sense, fold, confidence, admitted = (column.to_numpy() for column in rows.columns)
    order = best_first(confidence.astype(np.float32), admitted, ids, quota)
    kept = within(np.where(fold == NO_FOLD, -1, sense), order, quota.cap) | (fold == NO_FOLD)
    if kept.all():
        return tables
    masks = np.split(kept, np.cumsum([len(table) for table in tables]))
    return [table.filter(mask) for table, mask in zip(tables, masks, strict=False)]


class Retrainer:
    """Writes a round's labels and trains its classifiers, for one partition (bucket) of the words at a time."""

    def __init__(self, plan: SensePlan) -> None:
        self._plan = plan
        self._tagger = plan.model.load_tagger()
        self._carried = plan.carried()
        self._inventory = self._tagger.inventory
        examples = plan.model.get(SEEDS)
        self._seeds = None if examples is None else seed_rows(self._tagger, examples, plan.settings.corpus.keep)
        self._bucket_of_group = self._inventory.bucket_among(plan.buckets)
        self._is_taught = is_taught(plan.model)
        self._correctors = list(correctors(plan.model, self._tagger))

    def retrain(self, bucket: int, parts: Sequence[TablePart]) -> Trained:
        """Write one partition of the words' seeds, new rows (`parts`) and earlier rows as labels, and train on them.

        In a later update of a run, only the words whose rows may have changed are trained again.
        """
        plan = self._plan
        needs_training = np.full(len(self._inventory.lemma), plan.source is None)  # (groups,)
        training = []  # tables of rows that are written and trained on
        waiting = []  # and of rows that are only written
        frozen = []

        if self._seeds is not None:
            training.append(self._seeds.filter(self._bucket_of_group[self._groups(self._seeds)] == bucket))
        if parts:
            selected = pa.concat_tables(read_parts(parts))
            frozen = self._drifted_words(bucket, selected)
            training.append(self._without_late_rows(selected, frozen))
            needs_training[self._groups(selected)] = True
        if self._carried:
            needs_training[list(self._carried.source.reopened)] = True
        if carried := self._carried_rows(bucket):
            needs_training[carried.thinned] = True
            if plan.only_retrains:
                self._hand_to_first_round(bucket, carried)
                is_waiting = awaits_rescoring(plan, carried, self._inventory)
                kept = carried.table.filter(~is_waiting)
                waiting.append(self._without_copies_of_seeds(carried.table.filter(is_waiting)))
            else:
                kept = carried.fixed
            training = _within_cap([self._without_copies_of_seeds(kept), *training], plan.quota)

        labels = ""
        figures = Figures()
        if any(map(len, training + waiting)):
            rows = pa.concat_tables(training + waiting)
            labels = write_rows(rows, plan.folder, bucket)
            figures = _figures(rows, self._inventory, plan.quota)
        weights, *held_out = self._train(bucket, [table for table in training if len(table)], needs_training, frozen)
        return Trained(figures, weights, held_out, labels, frozen)

    def _groups(self, rows: pa.Table) -> Ints:
        return self._inventory.sense_group[rows[SENSE].to_numpy()]

    def _drifted_words(self, bucket: int, rows: pa.Table) -> list[FrozenWord]:
        """Return the words in this partition that show semantic drift, to be frozen or reset to their round 0 model."""
        plan = self._plan
        inventory = self._inventory
        # Gold is a better judge than these tests, and a teacher moves senses on purpose.
        is_supervised = plan.settings.dev is not None or (self._is_taught and not plan.settings.all_words)
        if is_supervised or not plan.drift_baseline:
            return []
        admitted = rows["round"].to_numpy()
        is_first = admitted <= plan.quota.first_round
        is_newest = admitted == plan.number
        vectors = self._tagger.statistics.vectors
        by_meaning = meaning_drift(rows[SENSE].to_numpy(), column_matrix(rows[WORDS]), is_first, is_newest, vectors)
        baseline = bundles.load(Tally, plan.model.path(plan.drift_baseline))
        senses = np.flatnonzero(self._bucket_of_group[inventory.sense_group] == bucket)
        by_share = share_drift(baseline.given, plan.tally().given, inventory, senses)

        frozen = {}
        is_reverted = {word.group: word.reverted for word in plan.frozen}
        for sense, how in (by_meaning | by_share).items():
            group = int(inventory.sense_group[sense])
            reverts = sense in by_share
            if group not in is_reverted or (reverts and not is_reverted[group]):
                is_reverted[group] = reverts
                why = f"{inventory.sense[sense]} {how}"
                frozen[group] = FrozenWord(group, inventory.name(group), plan.number, why, reverts)
        return list(frozen.values())

    def _without_late_rows(self, rows: pa.Table, frozen: Sequence[FrozenWord]) -> pa.Table:
        """Drop the rows that the words frozen for semantic drift gained after the current update's first round."""
        if not frozen:
            return rows
        is_frozen = np.isin(self._groups(rows), [word.group for word in frozen])
        is_late = rows["round"].to_numpy() > self._plan.quota.first_round
        return rows.filter(~(is_frozen & is_late))

    def _carried_rows(self, bucket: int) -> CarriedRows | None:
        if self._carried is None:
            return None
        stored_bucket = bucket % self._carried.source.buckets  # the run may have had fewer buckets
        return self._carried.rows(stored_bucket, groups=self._bucket_of_group == bucket)

    def _without_copies_of_seeds(self, rows: pa.Table) -> pa.Table:
        """Drop the rows for the occurrences that a person has since labelled."""
        examples = self._tagger.examples
        if examples is None:
            return rows
        return rows.filter(pc.invert(pc.is_in(rows[DEDUP_KEY], pa.array(examples.dedup_keys))))

    def _hand_to_first_round(self, bucket: int, rows: CarriedRows) -> None:
        """Store the earlier rows that need rescoring as a round's selection, so that the next round scores them."""
        is_reopened = rows.reopened_in != NO_SHARD
        earlier = rows.table.select([ID, DEDUP_KEY, SENSE, "round"]).filter(is_reopened)
        shard_numbers = np.array([shard.number for shard in self._plan.shards], np.int32)
        shard_index = find(shard_numbers, rows.reopened_in[is_reopened])
        write_selection(pa.table([*earlier.columns, shard_index], EARLIER.names), self._plan.folder, bucket)

    @cached_property
    def _dictionary_rows(self) -> TrainingRows:
        wordnet = self._plan.model.load(WORDNET)
        return dictionary_rows(wordnet, self._tagger.lexicon, self._tagger.statistics, self._inventory)

    def _train(
        self, bucket: int, training: Sequence[pa.Table], needs_training: Mask, frozen: list[FrozenWord]
    ) -> list[str]:
        """Train the words in `needs_training` on `training` and the dictionary's examples; others keep their weights.

        Return the file of the weights trained on all the rows, and then that of each held-out fold.
        """
        plan = self._plan
        inventory = self._inventory
        in_bucket = self._bucket_of_group == bucket  # (groups,)
        row_groups = [self._groups(table) for table in training]
        seed_counts = np.bincount([] if self._seeds is None else self._groups(self._seeds), minlength=len(in_bucket))

        # Outside the rounds of a first intake, a word with no rows keeps its gloss model alone.
        is_first_growth = plan.source is None and not plan.only_retrains
        has_rows = np.isin(np.arange(len(in_bucket)), np.concatenate([[], *row_groups]))
        uses_dictionary = in_bucket & needs_training & (has_rows | is_first_growth)
        rows = self._dictionary_rows[uses_dictionary[inventory.sense_group[self._dictionary_rows.sense]]]
        if training:
            rows += training_rows(pa.concat_tables(training).filter(needs_training[np.concatenate(row_groups)]))
        # A reverted word trains only if it has seeds, and then on no machine-made row.
        is_reverted = reverted_senses([*plan.frozen, *frozen], inventory)[rows.sense]
        has_seeds = seed_counts[inventory.sense_group[rows.sense]] > 0
        rows = rows[~is_reverted | (has_seeds & (rows.fold == NO_FOLD))]

        unchanged = self._carried.weights(in_bucket & ~needs_training) if self._carried else []
        held_out = [NO_FOLD, *range(FOLDS)] if plan.with_folds else [NO_FOLD]
        recipe = choose_recipe(plan.settings)
        tables = train_classifiers(
            rows, inventory, self._tagger.statistics.vectors, recipe, held_out, seed_counts, unchanged
        )
        for corrector in self._correctors:
            tables = [corrector.corrected(table, rows) for table in tables]
        return [bundles.store(table, plan.model.folder, "weights") for table in tables]
