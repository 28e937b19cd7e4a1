"""Chooses the score from which an answer is called scripted, to suit the batch that it came in.

In log odds, the spontaneous answers of every corpus measured lie close to a normal curve of much the same
width, whose center moves with the task and the speakers. So a batch is fitted as a mixture of two normal
curves, and the threshold stands a set number of deviations above the spontaneous one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speechplag.features.style.model import (
    DELIVERY_RAISES,
    Gaussian,
    StyleModel,
    load_style_model,
    probability,
)

#: A smaller batch says too little about its share of scripts.
FEWEST_SCORES = 30
#: The threshold is at its most cautious up to the first share of scripts, and at its lowest from the second.
SHARES = (0.03, 0.15)
#: Deviations above the spontaneous mean at those shares, which 0.02% and 1.6% of a normal curve exceed.
DEVIATIONS = (3.5, 2.15)
#: The least threshold at those shares, in log odds. Delivery cannot lift wording that reads as spoken to it.
FLOORS = (3.5, DELIVERY_RAISES)
#: Scripts score at least this much above speech. Else a batch's more formal speakers would pass for scripts.
LEAST_SEPARATION = 5.0
#: How many answers the model's expectation of each curve's mean and deviation is worth.
SPONTANEOUS_PRIOR, SCRIPTED_PRIOR, DEVIATION_PRIOR = 5, 20, 50
#: Scores are held within these log odds, so that a score rounded to 0 or 1 cannot stretch a curve.
LARGEST_LOG_ODDS = 10.0
EM_STEPS = 100


@dataclass(frozen=True, slots=True)
class ScriptedThreshold:
    """Where `scripted` begins in one batch."""

    #: The least score that is called scripted.
    threshold: float
    #: The estimated share of scripted answers, or None if the batch is too small to tell.
    share: float | None


def scripted_threshold(scores: Sequence[float], model: StyleModel | None = None) -> ScriptedThreshold:
    """Estimate a batch's share of scripted answers, and the threshold that suits it.

    Args:
        scores: The style score of every answer that has one, in any order. NaN is passed over.
        model: The model that gave the scores. The default is the shipped one.

    Returns:
        The threshold and the share. One response, a small class and a batch with almost no scripts get a
        cautious threshold.
    """
    model = model or load_style_model()
    known = np.asarray(scores, float)
    known = np.sort(known[~np.isnan(known)])
    if len(known) < FEWEST_SCORES:
        return ScriptedThreshold(_threshold(model.spontaneous, 0.0), None)
    known = known.clip(probability(-LARGEST_LOG_ODDS), probability(LARGEST_LOG_ODDS))
    share, spontaneous = _fit_mixture(np.log(known / (1 - known)), model)
    # Two standard errors less, so that a few high scores in a class do not lower the bar for the rest.
    assured_share = share - 2 * np.sqrt(share * (1 - share) / len(known))
    return ScriptedThreshold(_threshold(spontaneous, assured_share), round(share, 4))


def _threshold(spontaneous: Gaussian, share: float) -> float:
    above_speech = spontaneous.mean + np.interp(share, SHARES, DEVIATIONS) * spontaneous.deviation
    log_odds = max(above_speech, np.interp(share, SHARES, FLOORS))
    return round(probability(min(log_odds, LARGEST_LOG_ODDS - 1)), 4)


def _fit_mixture(log_odds: np.ndarray, model: StyleModel) -> tuple[float, Gaussian]:
    """The share of scripts and the spontaneous curve, by expectation-maximization from the model's curves."""
    share, spontaneous, scripted = 0.1, model.spontaneous, model.scripted
    for _ in range(EM_STEPS):
        lead = _log_density(log_odds, scripted) - _log_density(log_odds, spontaneous)
        is_scripted = (1 + np.tanh((lead + np.log(share / (1 - share))) / 2)) / 2
        share = float(is_scripted.mean().clip(1e-6, 1 - 1e-6))
        spontaneous = updated_curve(model.spontaneous, SPONTANEOUS_PRIOR, log_odds, 1 - is_scripted)
        scripted = updated_curve(model.scripted, SCRIPTED_PRIOR, log_odds, is_scripted)
        if scripted.mean < spontaneous.mean + LEAST_SEPARATION:
            scripted = Gaussian(mean=spontaneous.mean + LEAST_SEPARATION, deviation=scripted.deviation)
    return share, spontaneous


def updated_curve(prior: Gaussian, worth: float, log_odds: np.ndarray, weights: np.ndarray) -> Gaussian:
    """The curve of weighted scores, drawn towards a `prior` whose mean counts as `worth` scores."""
    count = weights.sum()
    mean = (worth * prior.mean + weights @ log_odds) / (worth + count)
    squares = DEVIATION_PRIOR * prior.deviation**2 + weights @ (log_odds - mean) ** 2
    return Gaussian(mean=mean, deviation=max(0.1, np.sqrt(squares / (DEVIATION_PRIOR + count))))


def _log_density(log_odds: np.ndarray, curve: Gaussian) -> np.ndarray:
    return -(((log_odds - curve.mean) / curve.deviation) ** 2) / 2 - np.log(curve.deviation)
