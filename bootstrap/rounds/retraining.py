"""Turn the chosen rows into labels and models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bootstrap.features import Contexts
from bootstrap.inventory.occurrences import Occurrences
from bootstrap.models.linear import Learner
from bootstrap.models.loglinear import LogLinear
from bootstrap.models.naive_bayes import NaiveBayes
from bootstrap.settings import Settings
from bootstrap.storage.labels import Places, label_table, plain
from bootstrap.storage.parts import column_matrix, matrix_column
from bootstrap.tagger import Decisions, Tagger
from bootstrap.text.prepared import Prepared
from bootstrap.training import Pruning, TrainingRows, folds

# Columns that ride along with the labels until the models are trained. No kept field has such a name.
SENSE, _FOLD, LOCAL, _WORDS = _TRAINING_COLUMNS = (",sense", ",fold", ",local", ",words")


@dataclass(frozen=True)
class Recipe:
    """A learner, and the weight of its score beside the seed score."""

    learner: Learner
    trust: float
    pruning: Pruning

    @staticmethod
    def of(settings: Settings) -> "Recipe":
        """Chosen on semeval2007 and semeval2015 for WordNet's senses, and on the coarse corpus for a user's.

        Labels for WordNet's fine senses are noisier, and Naive Bayes counts the same evidence many times.
        All words make some 15,000 models, so each gets fewer features and iterations.
        """
        fine = settings.inventory is None
        pruning = Pruning(3, 1000) if settings.all_words else Pruning(2, 30_000)
        if settings.chosen_model == "nb":
            return Recipe(NaiveBayes(), 0.06 if fine else 0.25, pruning)
        iterations = 10 if settings.all_words else 30
        learner = LogLinear(optimiser=settings.optimiser, iterations=iterations, random_seed=settings.random_seed)
        return Recipe(learner, 0.3 if fine else 1.2, pruning)


def collect_rows(tagger: Tagger, text: Prepared, chosen: pa.Table, keep: Sequence[str], random_seed: int) -> pa.Table:
    """A shard's chosen rows as labels, with the features that they are trained on."""
    column = {
        name: values.to_numpy()
        for name, values in zip(chosen.column_names, chosen.sort_by("start").columns, strict=True)
    }
    group = tagger.inventory.sense_group[column["sense"]]
    places = Places(text, Occurrences(column["start"], column["stop"], group, column["pos"]))
    decisions = Decisions(column["sense"], column["confidence"], column["origin"])
    table = plain(label_table(places, decisions, tagger.inventory, tagger.origins, column["round"], keep))
    contexts = tagger.read(text).reader.contexts(column["start"], column["stop"])
    fold = folds(text.documents.key, random_seed)[places.document]
    training = (pa.array(column["sense"]), pa.array(fold), matrix_column(contexts.local), matrix_column(contexts.words))
    for name, values in zip(_TRAINING_COLUMNS, training, strict=True):
        table = table.append_column(name, values)
    return table


def split_rows(rows: pa.Table) -> tuple[pa.Table, TrainingRows]:
    """The labels of `collect_rows` as they came, and their training rows in the order of their ids."""
    contexts = Contexts(column_matrix(rows[LOCAL]), column_matrix(rows[_WORDS]))
    training = TrainingRows(rows[SENSE].to_numpy(), rows[_FOLD].to_numpy(), contexts)
    ids = np.frombuffer(rows["id"].combine_chunks().cast(pa.binary(16)).buffers()[1], "S16", len(rows))
    return rows.drop_columns(list(_TRAINING_COLUMNS)), training[np.argsort(ids)]
