"""The kernels of scoring, training, text and simd, and the chain's decisions, each against a short, obvious version."""

import itertools
from collections import Counter

import numpy as np
import pytest
from numba import njit
from scipy import sparse, special

from sensegrow.bootstrap.core.hashing import hash_pair, hash_rows, mix
from sensegrow.bootstrap.core.kernels import chain, indexing, scoring, simd, text, training
from sensegrow.bootstrap.core.kernels.compiling import as_read_only, flat


@pytest.fixture(params=range(5))
def random(request):
    return np.random.default_rng(request.param)


def normal(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def sparse_matrix(random, rows, columns):
    """Its first row is empty."""
    dense = normal(random, rows, columns) * (random.random((rows, columns)) < 0.3)
    dense[0] = 0
    return sparse.csr_array(dense)


def offsets(rows):
    return flat(np.cumsum([0, *map(len, rows)]), np.int64)


def joined(rows):
    return flat(np.concatenate(rows), np.float32)


@pytest.mark.parametrize("unit", [False, True])
def test_weighted_sums_are_a_matrix_product(random, unit):
    matrix = sparse_matrix(random, 12, 30)
    table = normal(random, 30, 37)
    expected = matrix.toarray() @ table
    if unit:
        expected[1:] /= np.linalg.norm(expected[1:], axis=1, keepdims=True)
    sums = scoring.weighted_sums(matrix.indptr, matrix.indices, matrix.data, table, unit)
    np.testing.assert_allclose(sums, expected, atol=1e-5)


def test_each_rows_maximum_is_subtracted_and_the_first_of_equals_is_best(random):
    rows = [random.integers(-3, 3, size).astype(np.float32) for size in random.integers(1, 8, 20)]
    scales = flat(random.random(len(rows)), np.float32)
    out = np.empty(offsets(rows)[-1], np.float32)
    best = np.empty(len(rows), np.int32)
    scoring.subtract_row_max(joined(rows), offsets(rows), scales, out, best)
    expected = [(row - row.max()) * scale for row, scale in zip(rows, scales, strict=True)]
    np.testing.assert_allclose(out, joined(expected), atol=1e-6)
    assert best.tolist() == [row.argmax() for row in rows]


def test_ragged_rows_are_summed(random):
    rows = [normal(random, size) for size in [0, *random.integers(1, 40, 20)]]
    out = np.empty(len(rows), np.float32)
    scoring.sum_ragged_rows(joined(rows), offsets(rows), out)
    np.testing.assert_allclose(out, [row.sum() for row in rows], atol=1e-5)


def test_an_occurrence_gains_the_probabilities_of_the_others_in_its_run(random):
    runs = [random.random((count, random.integers(1, 6))) + 0.1 for count in (3, 1, 2, 5)]  # (occurrences, senses)
    odds = [row for run in runs for row in run]
    strength = flat(random.random(len(odds)), np.float32)
    votes = []
    for run in runs:
        probabilities = run / run.sum(axis=1, keepdims=True)
        votes += [np.delete(probabilities, row, axis=0).sum(axis=0) / len(run) for row in range(len(run))]
    scores = normal(random, offsets(odds)[-1])
    expected = scores + joined([weight * vote for weight, vote in zip(strength, votes, strict=True)])
    totals = flat([row.sum() for row in odds], np.float32)
    scoring.add_discourse_votes(joined(odds), totals, offsets(odds), offsets(runs), strength, scores)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.parametrize("size", [0, 1, 60])
@pytest.mark.parametrize("min_count", [1, 4])
def test_frequent_features_are_counted(random, size, min_count):
    seen = random.integers(0, 15, size).tolist()
    slots = np.zeros(15, np.uint16)
    features, counts = training.frequent_features(flat(seen, np.int32), min_count, slots)
    expected = [(feature, count) for feature, count in Counter(seen).items() if feature and count >= min_count]
    assert sorted(zip(features, counts, strict=True)) == sorted(expected)
    assert not slots.any()


@pytest.mark.parametrize("kept", [[], [1, 4, 5, 9], range(10)])
def test_kept_features_become_the_cells_of_a_matrix(random, kept):
    features = as_read_only(random.integers(0, 10, (8, 5)), np.int32)
    slots = np.zeros(10, np.uint16)
    row_offsets, columns, sources, templates = training.build_csr_indices(features, np.array(kept, np.int32), slots)
    rows = [[kept.index(feature) for feature in row if feature in kept] for row in features.tolist()]
    assert row_offsets.tolist() == offsets(rows).tolist()
    assert columns.tolist() == list(itertools.chain(*rows))
    assert sources.tolist() == np.flatnonzero(np.isin(features, kept)).tolist()
    assert templates.tolist() == [(features == feature).nonzero()[1].min(initial=5) for feature in kept]
    assert not slots.any()


def test_cells_are_counted_by_class(random):
    matrix = sparse_matrix(random, 30, 8)
    label = flat(random.integers(0, 3, 30), np.int32)
    out = np.ones((8, 3), np.int32)
    totals = np.zeros(8, np.int32)
    training.count_by_class(flat(matrix.indptr, np.int32), flat(matrix.indices, np.int32), label, out, totals)
    np.testing.assert_array_equal(out, 1 + (matrix.toarray() != 0).T @ np.eye(3)[label])
    np.testing.assert_array_equal(totals, (matrix.toarray() != 0).sum(axis=0))


def test_vectors_are_summed_by_class(random):
    vectors = normal(random, 30, 5)
    label = flat(random.integers(0, 3, 30), np.int32)
    out = np.zeros((3, 5), np.float32)
    training.sum_by_class(vectors, label, out)
    np.testing.assert_allclose(out, np.eye(3)[label].T @ vectors, atol=1e-5)


def test_the_likelihood_and_its_gradient_are_those_of_a_softmax(random):
    matrix = sparse_matrix(random, 20, 8)
    label = random.integers(0, 3, 20)
    weight = random.random(20, np.float32)
    table = normal(random, 8, 3)
    scores = normal(random, 20, 3)
    log_probabilities = special.log_softmax(scores + matrix @ table, axis=1)
    residuals = weight[:, None] * (np.eye(3)[label] - np.exp(log_probabilities))
    gradient = np.ones_like(table)
    rows = (matrix.indptr, matrix.indices, matrix.data)
    likelihood = training.add_likelihood_gradient(rows, label, weight, table, scores, gradient)
    assert likelihood == pytest.approx(weight @ log_probabilities[np.arange(20), label], rel=1e-5)
    np.testing.assert_allclose(scores, residuals, atol=1e-5)
    np.testing.assert_allclose(gradient, 1 + matrix.T @ residuals, atol=1e-5)


def test_a_reading_weighs_its_prior_times_each_cues_lift(random):
    form = random.integers(0, 6, 10)
    classes = random.integers(0, 5, (3, 10))
    tags = random.integers(0, 7, (6, 4))
    prior = random.random((6, 4), np.float32)
    lift = random.random((3, 5, 7), np.float32)
    out = np.empty((10, 4), np.float32)
    text.weigh_readings(form, classes, tags, prior, lift, out)
    lifts = [lift[cue, classes[cue, :, None], tags[form]] for cue in range(3)]
    np.testing.assert_allclose(out, prior[form] * np.prod(lifts, axis=0), rtol=1e-5)


def test_a_rows_hash_weighs_each_value_by_its_position(random):
    offsets = np.sort(random.integers(0, 50, 8))
    values = mix(random.integers(0, 1000, 50))
    rows = [values[start:stop] for start, stop in itertools.pairwise(offsets)]
    sums = np.array([(row * (mix(np.arange(len(row))) | np.uint64(1))).sum() for row in rows], np.uint64)
    assert hash_rows(values, offsets).tolist() == hash_pair(sums, np.diff(offsets)).tolist()


def test_every_copy_of_a_wanted_key_is_filled(random):
    keys = mix(random.integers(0, 20, 50))
    wanted = mix(np.arange(10, 30))
    order = np.argsort(keys)
    out = np.full(50, -1, np.int32)
    indexing.fill_by_key(keys[order], order, flat(wanted, np.uint64), np.arange(20, dtype=np.int32), out)
    assert out.tolist() == [wanted.tolist().index(key) if key in wanted else -1 for key in keys]


def test_the_bloom_filter_has_three_bits_of_each_hash(random):
    keys = flat(mix(random.integers(0, 1000, 20)), np.uint64)
    bloom = np.zeros(8, np.uint64)
    text.fill_bloom_filter(keys, bloom)
    expected = [0] * 8
    for key, shift in itertools.product(keys.tolist(), (58, 52, 46)):
        expected[key % 8] |= 1 << (key >> shift) % 64
    assert bloom.tolist() == expected


def filtered_hashes(phrases, type_keys):
    """A phrase is a tuple of (type, whether it is hyphenated). Returns the hashes, and the phrases in their order."""
    by_hash = {}
    for phrase in phrases:
        rolling_hash = type_keys[[phrase[0][0]]]
        for token_type, hyphenated in phrase[1:]:
            rolling_hash = hash_pair(rolling_hash, type_keys[[token_type]] + np.uint64(hyphenated))
        by_hash[int(rolling_hash[0])] = phrase
    keys = flat(np.array(sorted(by_hash), np.uint64), np.uint64)
    bloom = np.zeros(2, np.uint64)
    text.fill_bloom_filter(keys, bloom)
    return text.FilteredHashes(keys, bloom), [by_hash[key] for key in sorted(by_hash)]


@pytest.mark.parametrize("room", [1, 500])
def test_phrases_are_matched_as_by_trying_every_span(random, room):
    types = flat(random.integers(0, 3, 60), np.int32)
    hyphenated = flat(random.random(60) < 0.2, np.bool_)
    joins = flat(np.arange(60) % 10 == 4, np.bool_)
    goes_on = flat(np.arange(61) % 10 != 0, np.bool_)
    starts = np.flatnonzero(~joins)
    spans = {}
    for start in starts:
        rest = [token for token in range(start + 1, start // 10 * 10 + 10) if not joins[token]]
        for length, last in enumerate(rest, 1):
            spans[start, last + 1] = ((types[start], False), *zip(types[rest[:length]], hyphenated[rest], strict=False))
    wanted = list(spans.values())[::7]
    type_keys = flat(mix(np.arange(3)), np.uint64)
    phrases, ordered = filtered_hashes(wanted, type_keys)
    prefixes, _ = filtered_hashes([phrase[:stop] for phrase in wanted for stop in range(1, len(phrase))], type_keys)
    expected = [[*span, ordered.index(phrase)] for span, phrase in spans.items() if phrase in ordered]

    out = np.empty((room, 3), np.int64)
    tokens = text.PhraseTokens(types, type_keys, goes_on, joins, hyphenated)
    assert text.match_multiword_phrases(starts, tokens, phrases, prefixes, out) == len(expected)
    assert out[: len(expected)].tolist() == expected[:room]


def path_posteriors(tokens, state, weight, lift):
    """The posterior of each option, summed over all paths. `tokens` has a range of options for each token."""
    posteriors = np.zeros(len(state))
    for path in map(list, itertools.product(*tokens)):
        states = np.array([chain.EDGE, chain.EDGE, *state[path], chain.EDGE, chain.EDGE])
        posteriors[path] += weight[path].prod() * lift[states[:-2], states[1:-1], states[2:]].prod()
    return posteriors / posteriors[tokens[0]].sum()


@pytest.mark.parametrize("verb_weight", [0.01, 100])
@pytest.mark.parametrize("last_state", [2, 4])
def test_the_chain_pools_meanings_skips_tokens_and_looks_for_a_verb(random, verb_weight, last_state):
    verb = 1
    full_stop = 4
    tokens = [range(1, 4), range(4, 5), range(5, 8), range(8, 9)]
    state = flat([chain.EDGE, 1, 2, 3, chain.SKIPPED_STATE, 1, 2, 3, last_state], np.int32)
    meaning = flat([0, 1, 2, 2, 3, 4, 5, 4, 6], np.int32)
    weight = flat(np.append(1, random.random(8) + 0.5) * np.where(state == verb, verb_weight, 1), np.float32)
    lift = random.random((5, 5, 5)) + 0.5
    chained = [tokens[0], tokens[2], tokens[3]]
    posteriors = path_posteriors(chained, state, weight, lift)
    if last_state == full_stop and posteriors[state == verb].sum() <= 0.5:
        posteriors = path_posteriors(chained, state, weight * np.where(state == verb, 200, 1), lift)
    posteriors[tokens[1]] = 1
    pooled = np.bincount(meaning, posteriors)[meaning]
    best = [max(token, key=lambda option: (pooled[option], posteriors[option])) for token in tokens]

    options = chain.Options(flat([0, 1, 4, 5, 8, 9], np.int32), state, weight, meaning)
    transitions = chain.Chain(flat(lift, np.float32), flat(np.arange(5) == verb, np.bool_), full_stop, 200.0)
    out = chain.ChainResult(np.empty(4, "i4"), np.empty(4, "f4"), np.empty(4, "i4"), np.empty(8, "f4"), np.zeros(0))
    chain.forward_backward(np.array([0, 4]), np.arange(1, 5), options, transitions, out)
    assert out.best.tolist() == best
    np.testing.assert_allclose(out.probability, pooled[best], atol=1e-4)
    np.testing.assert_allclose(out.posteriors, posteriors[1:], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_the_dot_product_intrinsics(dtype):
    dot = simd.make_dot(32)
    two_dots = simd.make_two_dots(32)
    random = np.random.default_rng(0)
    one = normal(random, 40)
    other = random.integers(-9, 9, 80).astype(dtype)
    single, pair = njit(lambda a, b: (dot(a, 3, b, 5), two_dots(a, b, 7)))(one, other)
    assert single == pytest.approx(one[3:35] @ other[5:37], abs=1e-4)
    assert pair == pytest.approx((one[:32] @ other[7:39], one[:32] @ other[39:71]), abs=1e-4)


@pytest.mark.parametrize("unit", [False, True])
def test_the_row_sum_intrinsic(unit):
    row_sum = simd.make_row_sum(3, 32, unit)
    random = np.random.default_rng(0)
    table = normal(random, 5, 32)
    rows = np.array([4, 0, 4])
    weights = normal(random, 3)
    out = np.zeros(40, np.float32)
    njit(lambda a, b, c, d: row_sum(a, b, c, d, 8))(table.ravel(), rows * 32, weights, out)
    expected = weights @ table[rows]
    if unit:
        expected /= np.linalg.norm(expected)
    np.testing.assert_allclose(out, [*np.zeros(8), *expected], atol=1e-5)


def test_the_repeats_intrinsic():
    repeats = simd.make_repeats(12)
    values = np.random.default_rng(0).choice([0, 1, 65_535], 20).astype(np.int32)
    out = np.empty(simd.LANES, np.int16)
    njit(lambda a, b: repeats(a, 2, b))(values, out)
    window = values[2:14].tolist()
    assert out[:12].tolist() == [window[:at].count(value) for at, value in enumerate(window)]
