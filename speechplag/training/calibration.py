"""Turns held-out tree outputs and passage evidence into log-odds that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

#: Above zero, so that the tree's path always bears on the score.
_LEAST_TREE_WEIGHT = 0.1
#: Trees cannot extrapolate. This lets a match far stronger than any in training outweigh their doubts.
_LEAST_EVIDENCE_WEIGHT = 1.0
#: For the intercept, the trees and the evidence. In a small set many features separate the classes perfectly
#: by luck; the prior then keeps the weights finite, and leaves the last word with the passage's evidence.
_PRIOR_MEAN = np.array([0.0, 0.25, 3.0])
_PRIOR_SPREAD = np.array([30.0, 0.25, 1.0])


@dataclass(frozen=True, slots=True)
class Calibration:
    intercept: float
    tree_weight: float
    evidence_weight: float
    #: Of each response, without the offset.
    log_odds: np.ndarray
    log_losses: np.ndarray


def log_losses(log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, log_odds) - labels * log_odds


def calibrate(
    from_trees: np.ndarray, strength: np.ndarray, labels: np.ndarray, offset: np.ndarray
) -> Calibration:
    """Logistic regression with positive weights and a normal prior on them, added to `offset`."""
    inputs = np.stack([np.ones(len(labels)), from_trees, strength])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = offset + weights @ inputs
        surprise = (weights - _PRIOR_MEAN) / _PRIOR_SPREAD
        loss = log_losses(log_odds, labels).sum() + surprise @ surprise / 2
        return loss, inputs @ (expit(log_odds) - labels) + surprise / _PRIOR_SPREAD

    bounds = [(None, None), (_LEAST_TREE_WEIGHT, None), (_LEAST_EVIDENCE_WEIGHT, None)]
    best = minimize(loss_and_gradient, _PRIOR_MEAN, jac=True, method="L-BFGS-B", bounds=bounds).x.round(6)
    intercept, tree_weight, evidence_weight = best.tolist()
    return Calibration(
        intercept, tree_weight, evidence_weight, best @ inputs, log_losses(offset + best @ inputs, labels)
    )
