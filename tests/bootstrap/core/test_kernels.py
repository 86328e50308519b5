"""Each compiled loop against a short, obvious version."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sensegrow.bootstrap.analysis.features import DISTANCE_WEIGHTS, NEIGHBOURING
from sensegrow.bootstrap.core.arrays import unit_rows
from sensegrow.bootstrap.core.kernels import indexing
from sensegrow.bootstrap.core.kernels.text import agreed_senses
from sensegrow.bootstrap.core.kernels.tokenising import number_tokens
from sensegrow.bootstrap.evidence.kernel import HEADS
from sensegrow.bootstrap.evidence.scoring import cue_rows
from sensegrow.bootstrap.evidence.sharing import RANK, SharedModel
from sensegrow.bootstrap.learners.linear import Classifier, GroupWeights, LinearModel, WeightTable
from sensegrow.bootstrap.text.prepared import prepare_texts


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_their_definition(tagger, demo_records, weighted):
    texts = ["Take off, take off! Bank money, money and money.", "Bank", *(each["text"] for each in demo_records[:20])]
    reading, inventory, vectors = tagger.read(text := prepare_texts(texts)), tagger.inventory, tagger.statistics.vectors
    found = tagger.find(reading)
    contexts, models = reading.reader.contexts(found.start, found.stop), {}
    features = contexts.features()
    for group in np.unique(found.group)[::2].tolist():
        known, size = np.setdiff1d(features[found.group == group], 0)[::2], int(inventory.sizes[group])
        known = np.union1d(known, known[:3] + HEADS).astype(np.int32)  # these collide in the hash table
        linear = LinearModel(normal(len(known), size), normal(vectors.vectors.shape[1], size), normal(size))
        models[group] = GroupWeights(group, known, linear, np.arange(len(known), dtype=np.int32) % 5)
    assert max(inventory.sizes[list(models)]) > 16
    tables = [WeightTable.pack(list(models.values())[at::2], weighted) for at in range(2)]
    slots = np.unique(contexts.local)[::3].astype(np.int32)
    shared = SharedModel(slots, normal(len(slots) + 1, RANK), normal(len(inventory.sense), RANK) / 10)
    scores = dataclasses.replace(tagger, classifier=Classifier(tables), shared=shared).base_scores(reading, found)

    bags = vectors.bags(text, tagger.lexicon)
    topical = np.minimum(bags.sum(axis=1) / 10, 1)[:, None]  # a short document counts for less
    bags.data = 1 + np.log(bags.data)
    dense, documents = unit_rows(DISTANCE_WEIGHTS @ vectors.vectors[contexts.words]), unit_rows(bags @ vectors.vectors)
    documents *= topical
    values, seeds = contexts.values(vectors) if weighted else np.ones(features.shape), tagger.glosses
    for row, group in enumerate(found.group.tolist()):
        senses, strongest = inventory.senses(group), 0
        of_document = seeds.document_weights(len(inventory.lemma))[group]
        around = seeds.similarity.context * dense[row] + of_document * documents[text.document[found.start[row]]]
        expected = seeds.vectors[senses] @ around + tagger.prior.log_odds[senses]
        expected += seeds.by_cue[cue_rows(reading, found, seeds)[row], senses]
        expected += shared.weights[senses] @ shared.embedding[shared.rows[contexts.local[row, :NEIGHBOURING]]].sum(
            axis=0
        )
        if own := models.get(group):
            present = features[row][:, None] == own.features
            expected += own.linear.scores(sparse.csr_array([values[row] @ present]), dense[row])[0]
            strongest = own.entries[present.any(axis=0)].max(initial=0)
        np.testing.assert_allclose(scores.of(row), expected, atol=0.02)
        assert scores.entry[scores.place[row]] == strongest


@given(st.lists(st.text("ab\0é", min_size=1, max_size=10), max_size=60), st.sampled_from([0, 3000]))
def test_tokens_are_numbered_as_they_first_appear(words, more):
    words = [each.encode() for each in [*words, *(f"{at:09}" for at in range(more)), *words]]
    ends, seen = np.cumsum([len(each) for each in words], dtype=np.int32), {}
    starts, data = ends - np.array([len(each) for each in words], np.int32), np.frombuffer(b"".join(words), np.uint8)
    first = number_tokens(data, starts, ends, numbers := np.empty(len(words), np.int32))
    assert numbers.tolist() == [seen.setdefault(each, len(seen)) for each in words]
    assert [words[at] for at in first] == list(seen)


@given(*[st.lists(st.tuples(st.integers(0, 3), st.integers(0, most))).map(sorted) for most in (5, 2)])
def test_witnesses_must_agree(witnesses, occurrences):
    given, asked = (np.array(each, np.int32).reshape(-1, 2).T.copy() for each in (witnesses, occurrences))
    agreed_senses(*given, np.arange(6, dtype=np.int32) // 2, *asked, out := np.empty(len(occurrences), np.int32))
    spoken = [{sense for at, sense in witnesses if (at, sense // 2) == each} for each in occurrences]
    assert out.tolist() == [min(each) if len(each) == 1 else -1 for each in spoken]


@given(st.sets(st.integers(0, 2**64 - 1) | st.integers(0, 9), max_size=40), st.lists(st.integers(0, 2**64 - 1)))
def test_hashes_are_found_however_they_are_spread(keys, others):
    keys, queries = sorted(keys), [*keys, *others]
    found = indexing.find_hashes(np.array(keys, np.uint64), np.array(queries, np.uint64))
    assert found.tolist() == [keys.index(each) if each in keys else -1 for each in queries]


@given(st.lists(st.integers(0, 4)), st.sampled_from([np.int8, np.int16, np.float32, np.uint64]))
def test_look_ups_equal_numpys(index, kind):
    index, table = np.array(index, np.int32), np.array([3, 0, 1, 0, 7], kind)
    assert indexing.gather(table, index).tolist() == table[index].tolist()
    assert indexing.indices_where(table > 0, index).tolist() == np.flatnonzero(table[index]).tolist()
    assert indexing.mark_used(index, 5).tolist() == [each in index for each in range(5)]
    parts = [[9, 9, *table[index[index == part]].tolist()] for part in range(5)]
    index.sort()
    assert indexing.padded(table[index], index, 5, 2, 9).tolist() == [*(each for part in parts for each in part), 9, 9]


@pytest.mark.parametrize("index", [-1, 2])
def test_a_look_up_outside_its_table_is_refused(index):
    with pytest.raises(IndexError):
        indexing.gather(np.zeros(2), np.array([index]))


def test_weights_for_other_senses_are_refused(tagger):
    found = tagger.find(reading := tagger.read(prepare_texts(["the bank"])))
    none, dimensions = np.zeros(0, np.int32), tagger.glosses.vectors.shape[1]
    model = GroupWeights(int(found.group[0]), none, LinearModel(normal(0, 2), normal(dimensions, 2), normal(2)), none)
    with pytest.raises(ValueError, match="another inventory"):
        dataclasses.replace(tagger, classifier=Classifier([WeightTable.pack([model], False)])).base_scores(
            reading, found
        )
