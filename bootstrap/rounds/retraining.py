"""Turn the chosen rows into labels and models."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bootstrap.arrays import Array
from bootstrap.decisions import SEED, Decisions
from bootstrap.features import Contexts
from bootstrap.inventory.occurrences import Occurrences
from bootstrap.models.loglinear import LogLinear
from bootstrap.models.naive_bayes import NaiveBayes
from bootstrap.models.svm import Svm
from bootstrap.settings import Settings
from bootstrap.storage.labels import Places, label_table, plain
from bootstrap.storage.parts import column_matrix, matrix_column
from bootstrap.tagger import Tagger
from bootstrap.teaching import Examples
from bootstrap.text.prepared import Prepared
from bootstrap.training import NO_FOLD, Pruning, Recipe, TrainingRows, folds

# Columns that ride along with the labels until the models are trained. No kept field has such a name.
SENSE, _FOLD, LOCAL, WORDS = _TRAINING_COLUMNS = (",sense", ",fold", ",local", ",words")


def choose_recipe(settings: Settings) -> Recipe:
    """Chosen on semeval2007 and semeval2015 for WordNet's senses, and on the coarse corpus for a user's.

    Labels for WordNet's fine senses are noisier, and Naive Bayes counts the same evidence many times.
    All words make some 15,000 models, so each gets fewer features and iterations.
    """
    fine = settings.inventory is None
    pruning = Pruning(3, 1000) if settings.all_words else Pruning(2, 30_000)
    if settings.chosen_model == "nb":
        return Recipe(NaiveBayes(), pruning, 0.04 if fine else 0.25, 0.5)
    if settings.chosen_model == "svm":
        return Recipe(Svm(random_seed=settings.random_seed), pruning, 0.25 if fine else 1.0, 1.5)
    iterations = 10 if settings.all_words else 30
    learner = LogLinear(optimiser=settings.optimiser, iterations=iterations, random_seed=settings.random_seed)
    return Recipe(learner, pruning, 0.3 if fine else 1.2, 1.5)


def rows_to_train_on(
    tagger: Tagger, places: Places, decisions: Decisions, rounds: Array | int, fold: Array, keep: Sequence[str]
) -> pa.Table:
    """Labels, with the features that they are trained on."""
    table = plain(label_table(places, decisions, tagger.inventory, tagger.origins, rounds, keep))
    contexts = tagger.read(places.text).reader.contexts(places.occurrences.start, places.occurrences.stop)
    training = (pa.array(decisions.sense), pa.array(fold), matrix_column(contexts.local), matrix_column(contexts.words))
    for name, values in zip(_TRAINING_COLUMNS, training, strict=True):
        table = table.append_column(name, values)
    return table


def collect_rows(tagger: Tagger, text: Prepared, chosen: pa.Table, keep: Sequence[str], random_seed: int) -> pa.Table:
    """A shard's chosen rows."""
    column = {
        name: values.to_numpy()
        for name, values in zip(chosen.column_names, chosen.sort_by("start").columns, strict=True)
    }
    group = tagger.inventory.sense_group[column["sense"]]
    places = Places(text, Occurrences(column["start"], column["stop"], group, column["pos"]))
    decisions = Decisions.of(column["sense"], column["confidence"], column["origin"])
    fold = folds(text.documents.key, random_seed)[places.document]
    return rows_to_train_on(tagger, places, decisions, column["round"], fold, keep)


def seed_rows(tagger: Tagger, examples: Examples, keep: Sequence[str]) -> pa.Table:
    """A person's rows."""
    places, count = Places(*examples.read(tagger.inventory, len(keep))), len(examples.sense)
    decisions = Decisions.of(examples.sense, np.ones(count), np.full(count, SEED, np.int16))
    return rows_to_train_on(tagger, places, decisions, 0, np.full(count, NO_FOLD, np.int8), keep)


def split_rows(rows: pa.Table) -> tuple[pa.Table, TrainingRows]:
    """The labels of `rows_to_train_on` as they came, and their training rows in the order of their ids."""
    contexts = Contexts(column_matrix(rows[LOCAL]), column_matrix(rows[WORDS]))
    training = TrainingRows(rows[SENSE].to_numpy(), rows[_FOLD].to_numpy(), contexts)
    ids = np.frombuffer(rows["id"].combine_chunks().cast(pa.binary(16)).buffers()[1], "S16", len(rows))
    return rows.drop_columns(list(_TRAINING_COLUMNS)), training[np.argsort(ids)]
