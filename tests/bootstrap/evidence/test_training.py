import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.analysis.features import LOCAL, WORDS, ContextFeatures
from sensegrow.bootstrap.evidence.training import NO_FOLD, Pruning, Recipe, TrainingRows, train_classifiers
from sensegrow.bootstrap.learners.classifiers import NaiveBayes
from sensegrow.bootstrap.storage import bundles


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(NO_FOLD, 1)), min_size=4, max_size=12))
def test_a_held_out_model_is_the_one_that_the_other_rows_give(tagger, labelled):
    group, within, fold = np.array(labelled).T
    words = np.random.default_rng(0).integers(1, 9, (len(group), LOCAL + WORDS), dtype=np.int32)
    sense = tagger.inventory.sense_offsets[group] + within
    rows = TrainingRows(sense, fold, ContextFeatures(words[:, :LOCAL], words[:, LOCAL:]))

    def trained(rows, held_out):
        recipe = Recipe(NaiveBayes(), Pruning(1, 100))
        return list(
            map(bundles.encode, train_classifiers(rows, tagger.inventory, tagger.statistics.vectors, recipe, held_out))
        )

    apart = [trained(own, [NO_FOLD])[0] for own in (rows, rows[fold != 0], rows[fold != 1])]
    assert trained(rows, [NO_FOLD, 0, 1]) == apart
