import numpy as np
import pytest

from sensegrow.bootstrap.evidence.encoder.gate import EncoderGate


def simulated(strength):
    """Margins, and whether an encoder whose log odds have this scale overturns each."""
    random = np.random.default_rng(0)
    margins = random.exponential(5, 40_000)
    return margins, random.logistic(0, strength, len(margins)) > margins


@pytest.mark.parametrize("strength", [0.5, 1, 3])
def test_few_changes_are_missed_and_little_else_is_read(strength):
    margins, is_changed = simulated(strength)
    gate = EncoderGate.fit(margins, np.arange(len(margins)) % 4 == 0, is_changed)
    assert 0.003 < (is_changed & (margins > gate.margin)).mean() < 0.007


def test_a_sample_of_mostly_doubtful_rows_gives_the_same_margin():
    margins, is_changed = simulated(1)
    is_sampled = (margins < 2) | (np.arange(len(margins)) % 20 == 0)
    whole = EncoderGate.fit(margins, np.ones(len(margins), bool), is_changed)
    assert EncoderGate.fit(margins, is_sampled, is_changed).margin == pytest.approx(whole.margin, abs=0.3)


def test_an_encoder_that_overturns_any_margin_reads_nearly_all():
    margins, _ = simulated(1)
    gate = EncoderGate.fit(margins, np.ones(len(margins), bool), np.arange(len(margins)) % 3 == 0)
    assert (margins <= gate.margin).mean() > 0.98


def test_the_most_doubtful_tenth_is_read_though_the_sample_shows_no_change():
    margins, _ = simulated(1)
    gate = EncoderGate.fit(margins, np.ones(len(margins), bool), np.zeros(len(margins), bool))
    assert (margins <= gate.margin).mean() == pytest.approx(0.1, abs=0.005)
