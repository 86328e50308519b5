import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.learners.rule_weights import Ballot, learn_rule_weights


def ballot_of(votes, occurrences, senses):
    """`votes` has, for each rule, the sense that it gives each occurrence; -1 for none."""
    rule, occurrence = np.nonzero(np.array(votes) >= 0)
    cell = occurrence * senses + np.array(votes)[rule, occurrence]
    cells = np.repeat(np.arange(occurrences), senses), np.tile(np.arange(senses), occurrences)
    return Ballot(*cells, cell, rule, len(votes))


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(1, 4))
def test_a_rule_that_guesses_weighs_little_and_copies_share_one_weight(seed, senses, copies):
    draw, count = np.random.default_rng(seed), 400
    truth = draw.integers(senses, size=count)
    chances = (0.6 * np.eye(senses)[truth] + 0.4 / senses).ravel()
    good = np.where(np.arange(count) < 100, truth, -1)
    guessing = np.where(np.arange(count) >= 100, draw.integers(senses, size=count), -1)
    alone, copied = (
        learn_rule_weights(ballot_of([guessing, *[good] * each], count, senses), chances, np.zeros(1 + each))
        for each in (1, copies)
    )
    assert alone.weight[0] < 1 < 3 < alone.weight[1]
    assert np.isclose(copied.weight[1:].sum(), alone.weight[1])
