import math

import numpy as np
import pytest
from scipy.special import expit

from speechplag.features.style import scripted_threshold
from speechplag.features.style.model import DELIVERY_RAISES

CAUTIOUS = scripted_threshold([]).threshold


def batch(size, share, center=-3.5, seed=0):
    """Simulated scores of the spontaneous and of the scripted answers."""
    chance, scripts = np.random.default_rng(seed), round(size * share)
    return expit(chance.normal(center, 2.1, size - scripts)), expit(chance.normal(3, 2.4, scripts))


def test_a_small_batch_gets_the_cautious_threshold_whatever_its_scores():
    assert CAUTIOUS > 0.95
    for scores in ([0.99], [0.9] * 29, [0.9] * 10 + [math.nan] * 50):
        assert scripted_threshold(scores) == scripted_threshold([])
    assert scripted_threshold([]).share is None


@pytest.mark.parametrize("center", [-6, -3.5, -1.5, 0])
def test_a_batch_with_no_scripts_stays_cautious_however_formal_its_speakers(center):
    spoken, _ = batch(3000, 0, center)
    chosen = scripted_threshold(spoken)
    assert chosen.share < 0.02
    assert chosen.threshold >= CAUTIOUS
    assert np.mean(spoken >= chosen.threshold) <= 0.005


@pytest.mark.parametrize("center", [-4.5, -3.5, -2.5])
@pytest.mark.parametrize("share", [0.25, 0.6])
def test_a_batch_with_many_scripts_gets_a_lower_threshold(share, center):
    spoken, scripts = batch(3000, share, center)
    chosen = scripted_threshold([*spoken, *scripts])
    assert chosen.share == pytest.approx(share, abs=0.04)
    assert np.mean(spoken >= chosen.threshold) <= 0.03
    assert np.mean(scripts >= chosen.threshold) >= 0.6


def test_two_scripts_in_a_class_do_not_lower_the_bar_for_the_rest():
    assert scripted_threshold([*batch(35, 0)[0], 0.999, 0.999]).threshold >= CAUTIOUS


def test_order_and_rounding_make_no_difference():
    scores = np.concatenate(batch(500, 0.25))
    chosen = scripted_threshold(scores)
    assert scripted_threshold(scores[::-1]) == chosen
    assert scripted_threshold(scores.round(4)).threshold == pytest.approx(chosen.threshold, abs=0.03)


@pytest.mark.parametrize("scores", [[0.0] * 99, [1.0] * 99, [0.5] * 99, [0.0, 1.0] * 99, [0.0, 0.6] * 99])
def test_no_batch_lets_delivery_decide_alone_or_hides_the_highest_score(scores):
    assert round(expit(DELIVERY_RAISES), 4) <= scripted_threshold(scores).threshold < 1
