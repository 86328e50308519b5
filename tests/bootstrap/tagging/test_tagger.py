import dataclasses
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sensegrow.bootstrap.analysis.features import LOCAL, NEIGHBOURING, ContextFeatures
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.evidence import scoring
from sensegrow.bootstrap.evidence.sharing import SharedCounts, common_features, feature_frequencies, fit_shared
from sensegrow.bootstrap.evidence.training import (
    NO_FOLD,
    Pruning,
    Recipe,
    TrainingRows,
    dictionary_rows,
    train_classifiers,
)
from sensegrow.bootstrap.learners.classifiers import NaiveBayes
from sensegrow.bootstrap.learners.linear import Classifier
from sensegrow.bootstrap.text.prepared import prepare

MONEY, RIVER = "bank%1:14:00::", "bank%1:17:01::"


def decide(tagger, *texts):
    reading = tagger.read(prepare([Document(text) for text in texts]))
    found = tagger.find(reading)
    return found, tagger.decide(reading, found)


def banks(tagger, *texts):
    found, decided = decide(tagger, *texts)
    own = decided[found.group == tagger.inventory.groups("bank", 0)[0]]
    return (
        tagger.inventory.sense.take(own.sense).to_pylist(),
        own.confidence,
        [tagger.origins[each] for each in own.origin],
    )


def contexts(tagger, text, token):
    return tagger.read(prepare([Document(text)])).reader.contexts(np.array([token]), np.array([token + 1]))


def shared_model(wordnet, inventory, sense, local):
    neighbouring = local[:, :NEIGHBOURING]
    features = common_features(feature_frequencies(neighbouring))
    return fit_shared(
        wordnet, inventory, features, SharedCounts.of(sense, neighbouring, features, len(inventory.sense))
    )


@pytest.fixture(scope="module")
def trained(tagger, wordnet):
    rows = dictionary_rows(wordnet, tagger.lexicon, tagger.statistics, tagger.inventory)
    tables = train_classifiers(
        rows, tagger.inventory, tagger.statistics.vectors, Recipe(NaiveBayes(), Pruning(1, 100), 0.5), [NO_FOLD]
    )
    shared = shared_model(wordnet, tagger.inventory, rows.sense, rows.contexts.local)
    return dataclasses.replace(tagger, classifier=Classifier(tables), shared=shared)


def test_a_tagger_is_not_swayed_by_another_that_its_thread_used_before(tagger, trained):
    text = "She paid her wages into the bank to earn interest."
    with ThreadPoolExecutor(1) as new_thread:
        expected = new_thread.submit(decide, tagger, text).result()[1].confidence
    decide(trained, text)
    assert decide(tagger, text)[1].confidence.tolist() == expected.tolist()


def test_seeds_tell_senses_apart_with_no_corpus(tagger):
    senses, _, _ = banks(
        tagger, "She paid her wages into the bank to earn interest.", "We fished from the bank of the river."
    )
    assert senses == [MONEY, RIVER]


def test_a_batch_is_tagged_as_its_documents_are_alone(trained, demo_records, monkeypatch):
    texts = [record["text"] for record in demo_records[::2]]
    alone = [decide(trained, text)[1] for text in texts]
    monkeypatch.setattr(scoring, "_AT_ONCE", 7)
    together = decide(trained, *texts)[1]
    assert together.sense.tolist() == [sense for each in alone for sense in each.sense]
    np.testing.assert_allclose(together.confidence, np.concatenate([each.confidence for each in alone]), atol=2e-4)


def test_discourse_lifts_agreement_and_lowers_dispute(tagger):
    without = dataclasses.replace(tagger, discourse=False)
    filler = " Xyzzy plugh frotz." * 3
    agreed = "The bank lends money at interest. " * 3 + "People often came to see the old bank there."
    assert banks(tagger, agreed)[1][-1] > banks(without, agreed)[1][-1]
    disputed = (
        "The bank lends money at interest. " * 3
        + filler
        + " The muddy river flooded its steep grassy bank and the shore."
    )
    (*_, sense), confidence, _ = banks(without, disputed)
    voted_senses, voted, _ = banks(tagger, disputed)
    assert sense == RIVER
    assert voted_senses[-1] == MONEY or voted[-1] < confidence[-1]


def test_vote_equals_a_plain_loop_and_is_weaker_for_verbs():
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 6).T
    runs, pos = [range(3), range(3, 4), range(4, 6)], np.array([0, 0, 0, 0, 1, 1])
    obvious = [
        sum((probabilities[:, other] for other in run if other != one), np.zeros(3))
        * scoring.DISCOURSE_STRENGTH[pos[one]]
        / len(run)
        for run in runs
        for one in run
    ]
    before = np.log(probabilities.T, dtype=np.float32).ravel()
    voted = scoring.Scores(np.arange(6), np.arange(7) * 3, before.copy(), np.zeros(6), np.array([0, 3, 4, 6]))
    assert scoring.apply_discourse_vote(voted, pos).tolist() == probabilities.argmax(axis=0).tolist()
    np.testing.assert_allclose((voted.values - before).reshape(6, 3), obvious, atol=1e-5)
    assert scoring.DISCOURSE_STRENGTH[1] < scoring.DISCOURSE_STRENGTH[0]


def test_local_features_see_five_tokens_and_stop_at_the_sentence(tagger):
    words = ["aa", "bb", "cc", "dd", "ee", "ff", "bank", "gg", "hh", "ii", "jj", "kk", "ll"]
    base = contexts(tagger, " ".join(words), 6).local
    changed = [
        int((contexts(tagger, " ".join([*words[:at], "zz", *words[at + 1 :]]), 6).local != base).sum())
        for at in range(13)
    ]
    assert changed == [0, 1, 1, 1, 2, 3, 1, 3, 2, 1, 1, 1, 0]
    assert (contexts(tagger, "Aa. The bank", 3).local == contexts(tagger, "Bb! The bank", 3).local).all()
    assert (contexts(tagger, "The Bank", 1).local != contexts(tagger, "The bank", 1).local).sum() == 1


def test_bag_of_words_is_tf_idf(tagger):
    seen, vectors = contexts(tagger, "rivers and the river, a bank of mud", 6), tagger.statistics.vectors
    river, _, mud = seen.words[seen.words > 0]
    bag = dict(zip(seen.features()[0, LOCAL:], seen.values(vectors)[0, LOCAL:], strict=True))
    assert bag == pytest.approx({0: 0, river: (1 + math.log10(2)) * vectors.idf[river], mud: vectors.idf[mud]})
    assert vectors.idf[mud] > vectors.idf[river] > 0


def test_a_held_out_model_knows_nothing_of_its_fold(tagger):
    first = tagger.inventory.senses(tagger.inventory.groups("bank", 0)[0]).start
    fold, label = np.array([0, 0, 1, 1, NO_FOLD]), np.array([0, 1, 0, 1, 1])
    local = np.zeros((5, LOCAL), np.int32)
    local[:, 0] = 1000 + np.arange(5)
    rows = TrainingRows(
        first + label, fold, ContextFeatures(local, np.zeros_like(contexts(tagger, "a", 0).words.repeat(5, 0)))
    )
    tables = train_classifiers(
        rows, tagger.inventory, tagger.statistics.vectors, Recipe(NaiveBayes(), Pruning(1, 100)), [NO_FOLD, 0, 1]
    )
    assert [(table.features - 1000).tolist() for table in tables] == [[0, 1, 2, 3, 4], [2, 3, 4], [0, 1, 4]]


def test_a_sense_learns_from_its_synonyms_rows_and_not_from_its_own(tagger, wordnet):
    inventory = tagger.inventory
    keys = inventory.sense.to_pylist()
    # "car" and "machine" share the synset of the automobile; the other rows are of many unrelated senses.
    car, machine, railcar = (keys.index(key) for key in ("car%1:06:00::", "machine%1:06:01::", "car%1:06:01::"))
    driving = contexts(tagger, "she drove the car home", 3).local
    elsewhere = contexts(tagger, "a car of theirs", 1).local
    others = np.flatnonzero(inventory.pos[inventory.sense_group] == 0)[:20_000]

    def preference(teacher):
        sense = np.concatenate([np.full(500, teacher), others])
        shared = shared_model(
            wordnet, inventory, sense, np.concatenate([driving.repeat(500, 0), elsewhere.repeat(20_000, 0)])
        )
        slot = shared.embedding[shared.rows[driving[0, :NEIGHBOURING]]].sum(axis=0)
        return slot @ (shared.weights[car] - shared.weights[railcar])

    assert preference(machine) > 1
    assert abs(preference(car)) < preference(machine) / 3
