"""Grows the trees that tuning chooses among.

One fit serves many candidates: a shallower or pruned tree is a part of the deep one, and fewer rounds
of boosting are a prefix of more. Hence the pruning here: scikit-learn's `ccp_alpha` needs a fit for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from speechplag.classifier.trees import Tree

#: The weight of a plagiarized response is the ratio of the classes to this power.
BALANCES = (0.0, 0.5)
LEAF_SIZES = (4, 16)
DEPTHS = (1, 2, 3, 4, 5)
#: What a split must gain to be kept, as a share of the root's entropy.
PRUNINGS = (0.002, 0.01, 0.03)
BOOSTED_DEPTHS = (3, 2)
BOOSTED_ROUNDS = (20, 40, 80, 160)
#: More of a feature whose name ends so can never lower a score.
MONOTONIC_SUFFIX = "_bits"

#: scikit-learn's monotonic trees take no NaN, so a missing value is grown as one below all others.
_MISSING = -1e30
#: No leaf is surer than this, however pure it was in training.
_LEAST_DOUBT = 0.005


@dataclass(frozen=True, slots=True)
class Hyperparameters:
    """The settings that need a fit of their own."""

    boosted: bool
    balance: float
    leaf_size: int
    depth: int


@dataclass(frozen=True, slots=True)
class CandidateTrees:
    settings: dict[str, float]
    trees: tuple[Tree, ...]


def grid_of(*, boosted: bool) -> list[Hyperparameters]:
    if boosted:
        # Boosting attends to the rare class by itself, and weights make scikit-learn's binning very slow.
        return [
            Hyperparameters(True, 0.0, size, depth) for depth, size in product(BOOSTED_DEPTHS, LEAF_SIZES)
        ]
    return [
        Hyperparameters(False, balance, size, max(DEPTHS)) for balance, size in product(BALANCES, LEAF_SIZES)
    ]


def fit_candidates(
    params: Hyperparameters, table: np.ndarray, labels: np.ndarray, features: Sequence[str]
) -> list[CandidateTrees]:
    """The candidates of one fit, always in the same order."""
    monotonic = [int(name.endswith(MONOTONIC_SUFFIX)) for name in features]
    class_weight = float((~labels).sum() / labels.sum()) ** params.balance
    # In a small set, the plagiarized responses must still be able to fill a leaf of their own.
    leaf_size = max(1, min(params.leaf_size, int(labels.sum()) // 2))
    settings = {"class_weight": round(class_weight, 2), "leaf_size": leaf_size}
    # A missing piece of evidence is the least evidence.
    filled = np.where(np.isnan(table), _MISSING, table)
    if params.boosted:
        booster = HistGradientBoostingClassifier(
            learning_rate=0.1,
            max_iter=max(BOOSTED_ROUNDS),
            max_depth=params.depth,
            min_samples_leaf=leaf_size,
            l2_regularization=1.0,
            monotonic_cst=monotonic,
            early_stopping=False,
            random_state=0,
        ).fit(filled, labels)
        trees = boosted_trees(booster)
        settings["depth"] = params.depth
        return [CandidateTrees(settings | {"rounds": rounds}, trees[:rounds]) for rounds in BOOSTED_ROUNDS]
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=params.depth,
        min_samples_leaf=leaf_size,
        monotonic_cst=monotonic,
        random_state=0,
    ).fit(filled, labels, sample_weight=np.where(labels, class_weight, 1.0))
    return [
        CandidateTrees(
            settings | {"depth": depth, "pruning": pruning}, (pruned_tree(tree.tree_, depth, pruning),)
        )
        for depth, pruning in product(DEPTHS, PRUNINGS)
    ]


def _thresholds(grown: np.ndarray) -> np.ndarray:
    """A split between the missing values and the rest only asks whether there is a value."""
    return np.where(grown < _MISSING / 4, -np.inf, grown)


def pruned_tree(fitted: Any, depth: int, pruning: float) -> Tree:
    """The log-odds of a `tree_` after cutting it at `depth`, then minimal cost-complexity pruning."""
    left, right = fitted.children_left, fitted.children_right
    is_leaf = (left < 0) | (fitted.compute_node_depths() > depth)
    cost = fitted.impurity * fitted.weighted_n_node_samples
    cost = cost + pruning * cost[0]
    for node in np.flatnonzero(~is_leaf)[::-1]:
        if_split = cost[left[node]] + cost[right[node]]
        is_leaf[node] = cost[node] <= if_split
        cost[node] = min(cost[node], if_split)
    log_odds = logit(_LEAST_DOUBT + (1 - 2 * _LEAST_DOUBT) * fitted.value[:, 0, 1]).round(6)
    return Tree.from_arrays(is_leaf, fitted.feature, _thresholds(fitted.threshold), left, right, log_odds)


def boosted_trees(booster: HistGradientBoostingClassifier) -> tuple[Tree, ...]:
    """The booster's trees, which sum to its decision function less a constant."""
    # scikit-learn has no public way to these nodes; a test checks the sum against its own.
    return tuple(_boosted_tree(predictor.nodes) for (predictor,) in booster._predictors)


def _boosted_tree(nodes: np.ndarray) -> Tree:
    is_leaf, left, right, value = nodes["is_leaf"] > 0, nodes["left"], nodes["right"], nodes["value"].copy()
    count = nodes["count"]
    for node in np.flatnonzero(~is_leaf)[::-1]:
        sums = value[left[node]] * count[left[node]] + value[right[node]] * count[right[node]]
        value[node] = sums / count[node]
    thresholds = _thresholds(nodes["num_threshold"])
    return Tree.from_arrays(is_leaf, nodes["feature_idx"], thresholds, left, right, value.round(6))
