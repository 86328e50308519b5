import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.core.kernels.chain import EDGE, Chain, ChainResult, Options, forward_backward
from sensegrow.bootstrap.core.kernels.compiling import flat

STATES = 4


@given(st.lists(st.integers(1, 3), min_size=1, max_size=7), st.integers(0, 100), st.booleans())
def test_forward_backward_equals_a_sum_over_all_paths(sizes, seed, counted):
    random, offsets = np.random.default_rng(seed), np.cumsum([0, 1, *sizes])
    state, weight = (
        np.append(EDGE, random.integers(1, STATES, sum(sizes))),
        np.append(1, random.random(sum(sizes)) + 0.01),
    )
    lift = random.random((STATES,) * 3) + 0.01
    chances, counts = np.zeros(len(state)), np.zeros(lift.shape)
    for path in itertools.product(*itertools.starmap(range, itertools.pairwise(offsets[1:]))):
        states = np.array([EDGE, EDGE, *state[list(path)], EDGE, EDGE])
        triples = states[:-2], states[1:-1], states[2:]
        odds = weight[list(path)].prod() * lift[triples].prod()
        chances[list(path)] += odds
        np.add.at(counts, triples, odds)
    total, tokens = chances.sum() / len(sizes), len(sizes)

    options = Options(
        flat(offsets, np.int32), flat(state, np.int32), flat(weight, np.float32), flat(np.arange(len(state)), np.int32)
    )
    out = ChainResult(
        *(np.empty(tokens, kind) for kind in ("i4", "f4", "i4")),
        np.empty(sum(sizes), "f4"),
        np.zeros(lift.size * counted),
    )
    chain = Chain(flat(lift, np.float32), flat(np.zeros(STATES), np.bool_), -1, 1.0)
    forward_backward(np.array([0, tokens]), np.arange(tokens) + 1, options, chain, out)
    assert np.allclose(out.posteriors, chances[1:] / total, atol=1e-4)
    assert np.allclose(out.probability, np.maximum.reduceat(chances, offsets[1:-1]) / total, atol=1e-4)
    assert np.allclose(out.counts, counts.ravel()[: len(out.counts)] / total, atol=1e-4)
