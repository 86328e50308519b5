"""Which learner a run uses, and how far it is trusted.

Notice a word whose senses move away from where they started.

The step of a round that turns a bucket's rows into labels and models.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.features import context_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Array, find, runs
from ...core.settings import Settings
from ...corpus.ledger import NO_SHARD
from ...evidence.model_parts import SEEDS, WORDNET
from ...evidence.teacher import TEACHER
from ...evidence.training import FOLDS, NO_FOLD, Pruning, Recipe, TrainingRows, dictionary_rows, train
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


def choose_recipe(settings: Settings) -> Recipe:
    """A run's recipe, chosen on semeval2007 and semeval2015 for WordNet's senses and the coarse corpus for a user's.

    Labels for WordNet's fine senses are noisier, and Naive Bayes counts the same evidence many times.
    All words make some 15,000 models, so each gets fewer features and iterations. The trust in a person's rows,
    and in the SVM for WordNet's senses, were not tuned.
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


# Not tuned. On Wikipedia they freeze about one word in 600.
_FEWEST = 30  # occurrences or rows on either side of a comparison
_SHARE_GAIN = 0.3
_SHARE_FACTOR = 2.0
_LEAST_COSINE = 0.2
_LEAST_TOPIC = 0.04  # the squared length of the mean context, below which rows have no topic to leave


def reverted_senses(frozen: Iterable[FrozenWord], inventory: Inventory) -> Array:
    return np.isin(inventory.sense_group, [each.group for each in frozen if each.reverted])


def share_drift(before: Array, now: Array, inventory: Inventory, senses: Array) -> dict[int, str]:
    """Those of the senses that have taken over much of their word, from how often each was given."""
    group = inventory.sense_group[senses]
    totals = [np.add.reduceat(each, inventory.sense_offsets[:-1])[group] for each in (before, now)]
    old, new = (each[senses] / np.maximum(total, 1) for each, total in zip((before, now), totals, strict=True))
    moved = (np.minimum(*totals) >= _FEWEST) & (new >= old + _SHARE_GAIN) & (new >= _SHARE_FACTOR * old)
    return {
        int(senses[at]): f"went from {old[at]:.0%} to {new[at]:.0%} of the occurrences" for at in np.flatnonzero(moved)
    }


def _topic(contexts: Array) -> tuple[Array, float]:
    """The mean of unit vectors, and its squared length without the part that is due to their being few."""
    mean = contexts.mean(axis=0)
    count = len(contexts)
    return mean, float(count * mean @ mean - 1) / (count - 1)


def meaning_drift(sense: Array, words: Array, first: Array, newest: Array, vectors: WordVectors) -> dict[int, str]:
    """The senses whose `newest` rows are about something else than their `first`. `words` are the rows' contexts."""
    order = np.argsort(sense, kind="stable")
    drifted = {}
    for number, place in runs(sense[order]):
        old, new = (order[place][flags[order[place]]] for flags in (first, newest))
        if min(len(old), len(new)) >= _FEWEST:
            (one, one_square), (other, other_square) = (
                _topic(context_vectors(words[rows], vectors)) for rows in (old, new)
            )
            if min(one_square, other_square) >= _LEAST_TOPIC and one @ other < _LEAST_COSINE * np.sqrt(
                one_square * other_square
            ):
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
        origins={each["values"]: each["counts"] for each in rows["origin"].value_counts().to_pylist()},
        senses_at_cap=int((counts >= quota.cap).sum()),
    )


def awaits_rescoring(plan: SensePlan, rows: CarriedRows, inventory: Inventory) -> Array:
    """Which carried rows wait to be scored again under what the user now says of their word."""
    return (rows.reopened_in != NO_SHARD) & np.isin(inventory.sense_group[rows.table[SENSE]], plan.changed)


def _within_cap(tables: list[pa.Table], quota: Quota) -> list[pa.Table]:
    """The tables without the worst machine-made rows of each sense that has more than its cap."""
    rows = pa.concat_tables([each.select([ID, SENSE, FOLD, "confidence", "round"]) for each in tables])
    ids, sense, fold, confidence, admitted = (column.to_numpy() for column in rows.columns)
    order = best_first(confidence.astype(np.float32), admitted, ids, quota)
    kept = within(np.where(fold == NO_FOLD, -1, sense), order, quota.cap) | (fold == NO_FOLD)
    if kept.all():
        return tables
    flags = np.split(kept, np.cumsum([len(each) for each in tables]))
    return [table.filter(own) for table, own in zip(tables, flags, strict=False)]


class Retrainer:
    """Writes a round's labels and trains its models, one bucket after another."""

    def __init__(self, plan: SensePlan) -> None:
        self._plan = plan
        self._tagger = plan.model.load_tagger()
        self._carried = plan.carried()
        self._inventory = self._tagger.inventory
        examples = plan.model.get(SEEDS)
        self._seeds = None if examples is None else seed_rows(self._tagger, examples, plan.settings.corpus.keep)
        self._bucket = self._inventory.bucket_among(plan.buckets)
        self._is_taught = plan.model.has(TEACHER)
        self._correctors = list(correctors(plan.model, self._tagger))

    @cached_property
    def _dictionary(self) -> TrainingRows:
        return dictionary_rows(
            self._plan.model.load(WORDNET), self._tagger.lexicon, self._tagger.statistics, self._inventory
        )

    def _groups(self, rows: pa.Table) -> Array:
        return self._inventory.sense_group[rows[SENSE].to_numpy()]

    def _drifted(self, bucket: int, rows: pa.Table) -> list[FrozenWord]:
        """The bucket's words to freeze for drifting. With gold or a teacher to judge by, nothing is frozen."""
        plan = self._plan
        inventory = self._inventory
        admitted = rows["round"].to_numpy()
        if (
            not plan.drift_baseline
            or plan.settings.dev is not None
            or (self._is_taught and not plan.settings.all_words)
        ):
            return []
        senses = np.flatnonzero(self._bucket[inventory.sense_group] == bucket)
        ages = admitted <= plan.quota.first_round, admitted == plan.number
        moved = meaning_drift(
            rows[SENSE].to_numpy(), column_matrix(rows[WORDS]), *ages, self._tagger.statistics.vectors
        )
        baseline = bundles.load(Tally, plan.model.path(plan.drift_baseline))
        grown = share_drift(baseline.given, plan.tally().given, inventory, senses)
        frozen = {}
        before = {each.group: each.reverted for each in plan.frozen}
        for sense, how in (moved | grown).items():
            group = int(inventory.sense_group[sense])
            reverted = sense in grown
            if group not in before or (reverted and not before[group]):
                before[group] = reverted
                frozen[group] = FrozenWord(
                    group, inventory.name(group), plan.number, f"{inventory.sense[sense]} {how}", reverted
                )
        return list(frozen.values())

    def _reopen(self, bucket: int, rows: CarriedRows) -> None:
        """Hand the rows that are not settled to the first round, as if a round before it had chosen them."""
        reopened = rows.reopened_in != NO_SHARD
        earlier = rows.table.select([ID, DEDUP_KEY, SENSE, "round"]).filter(reopened)
        shard = find(np.array([each.number for each in self._plan.shards], np.int32), rows.reopened_in[reopened])
        write_selection(pa.table([*earlier.columns, shard], EARLIER.names), self._plan.folder, bucket)

    def _carried_rows(self, bucket: int) -> CarriedRows | None:
        """The run may have had fewer buckets."""
        if self._carried is None:
            return None
        return self._carried.rows(bucket % self._carried.source.buckets, groups=self._bucket == bucket)

    def _train(self, bucket: int, training: Sequence[pa.Table], touched: Array, frozen: list[FrozenWord]) -> list[str]:
        """Train the touched groups on these rows and on the dictionary's examples. The others keep their models."""
        plan = self._plan
        inventory = self._inventory
        own = self._bucket == bucket
        groups = [self._groups(table) for table in training]
        seeds = np.bincount([] if self._seeds is None else self._groups(self._seeds), minlength=len(own))
        # Until a word has rows, its gloss model is left as it is.
        learns = np.isin(np.arange(len(own)), np.concatenate([[], *groups])) | (
            plan.source is None and not plan.only_retrains
        )
        rows = self._dictionary[(own & touched & learns)[inventory.sense_group[self._dictionary.sense]]]
        if training:
            rows += training_rows(pa.concat_tables(training).filter(touched[np.concatenate(groups)]))
        reverted = reverted_senses([*plan.frozen, *frozen], inventory)[rows.sense]
        rows = rows[~reverted | (seeds[inventory.sense_group[rows.sense]] > 0) & (rows.fold == NO_FOLD)]
        finished = self._carried.weights(own & ~touched) if self._carried else []
        held_out = [NO_FOLD, *range(FOLDS)] if plan.with_folds else [NO_FOLD]
        tables = train(
            rows, inventory, self._tagger.statistics.vectors, choose_recipe(plan.settings), held_out, seeds, finished
        )
        for corrector in self._correctors:
            tables = [corrector.corrected(table, rows) for table in tables]
        return [bundles.store(table, plan.model.folder, "weights") for table in tables]

    def retrain(self, bucket: int, parts: Sequence[TablePart]) -> Trained:
        """Write the bucket's labels, and train on them. A word that has drifted goes back to its first rows."""
        plan = self._plan
        inventory = self._inventory
        frozen = []
        touched = np.full(len(inventory.lemma), plan.source is None)
        training = []
        set_aside = []
        if self._seeds is not None:
            training.append(self._seeds.filter(self._bucket[self._groups(self._seeds)] == bucket))
        if parts:
            chosen = pa.concat_tables(read_parts(parts))
            frozen = self._drifted(bucket, chosen)
            late = np.isin(self._groups(chosen), [each.group for each in frozen]) & (
                chosen["round"].to_numpy() > plan.quota.first_round
            )
            training.append(chosen.filter(~late) if frozen else chosen)
            touched[self._groups(chosen)] = True
        if self._carried:
            touched[list(self._carried.source.reopened)] = True
        if carried := self._carried_rows(bucket):
            touched[carried.thinned] = True
            old = [carried.settled]
            if plan.only_retrains:
                self._reopen(bucket, carried)
                waiting = awaits_rescoring(plan, carried, inventory)
                old = [carried.table.filter(~waiting), carried.table.filter(waiting)]
            own = self._tagger.examples
            if own is not None:  # a seed takes the place of the row for its sentence
                old = [each.filter(pc.invert(pc.is_in(each[DEDUP_KEY], pa.array(own.repeats)))) for each in old]
            training = _within_cap([old[0], *training], plan.quota)
            set_aside = old[1:]
        name = ""
        figures = Figures()
        if any(map(len, training + set_aside)):
            rows = pa.concat_tables(training + set_aside)
            name = write_rows(rows, plan.folder, bucket)
            figures = _figures(rows, inventory, plan.quota)
        weights, *held_out = self._train(bucket, [each for each in training if len(each)], touched, frozen)
        return Trained(figures, weights, held_out, name, frozen)
