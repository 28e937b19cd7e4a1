"""Grows the trees that tuning chooses among.

One fit serves many candidates: a shallower or pruned tree is a part of the deep one, and fewer rounds
of boosting are a prefix of more.
"""

from collections.abc import Iterator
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

#: scikit-learn's monotonic trees take no NaN, so a missing value is grown as one below all others.
_MISSING = -1e30
#: No leaf is surer than this, however pure it was in training.
_LEAST_DOUBT = 0.005


@dataclass(frozen=True, slots=True)
class Growth:
    """The settings that need a fit of their own."""

    boosted: bool
    balance: float
    leaf_size: int
    depth: int


@dataclass(frozen=True, slots=True)
class Candidate:
    settings: dict[str, float]
    trees: tuple[Tree, ...]


def growths(*, boosted: bool, quick: bool) -> list[Growth]:
    if boosted:
        # Boosting attends to the rare class by itself, and weights make scikit-learn's binning very slow.
        every = [Growth(True, 0.0, size, depth) for depth, size in product(BOOSTED_DEPTHS, LEAF_SIZES)]
    else:
        every = [Growth(False, balance, size, max(DEPTHS)) for balance, size in product(BALANCES, LEAF_SIZES)]
    return every[:1] if quick else every


def grow(growth: Growth, table: np.ndarray, labels: np.ndarray, rising: np.ndarray) -> list[Candidate]:
    """The candidates of one fit, always in the same order. Suspicion never falls along a `rising` column."""
    class_weight = float((~labels).sum() / labels.sum()) ** growth.balance
    # In a small set, the plagiarized responses must still be able to fill a leaf of their own.
    leaf_size = max(1, min(growth.leaf_size, int(labels.sum()) // 2))
    settings = {"class_weight": round(class_weight, 2), "leaf_size": leaf_size}
    # A missing piece of evidence is the least evidence.
    filled = np.where(np.isnan(table), _MISSING, table)
    if growth.boosted:
        booster = HistGradientBoostingClassifier(
            learning_rate=0.1,
            max_iter=max(BOOSTED_ROUNDS),
            max_depth=growth.depth,
            min_samples_leaf=leaf_size,
            l2_regularization=1.0,
            monotonic_cst=rising.astype(int),
            early_stopping=False,
            random_state=0,
        ).fit(filled, labels)
        trees = boosted_trees(booster)
        settings["depth"] = growth.depth
        return [Candidate(settings | {"rounds": rounds}, trees[:rounds]) for rounds in BOOSTED_ROUNDS]
    estimator = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=growth.depth,
        min_samples_leaf=leaf_size,
        monotonic_cst=rising.astype(int),
        random_state=0,
    ).fit(filled, labels, sample_weight=np.where(labels, class_weight, 1.0))
    return list(_prunings(estimator.tree_, settings))


def _thresholds(grown: np.ndarray) -> np.ndarray:
    """A split between the missing values and the rest only asks whether there is a value."""
    return np.where(grown < _MISSING / 4, -np.inf, grown)


def _prunings(fitted: Any, settings: dict[str, float]) -> Iterator[Candidate]:
    share = fitted.value[:, 0, 1]
    log_odds = logit(_LEAST_DOUBT + (1 - 2 * _LEAST_DOUBT) * share).round(6)
    for depth, pruning in product(DEPTHS, PRUNINGS):
        tree = Tree.from_arrays(
            is_leaf=pruned_leaves(fitted, depth, pruning),
            feature=fitted.feature,
            threshold=_thresholds(fitted.threshold),
            missing_left=np.ones(fitted.node_count, bool),
            left=fitted.children_left,
            right=fitted.children_right,
            value=log_odds,
        )
        yield Candidate(settings | {"depth": depth, "pruning": pruning}, (tree,))


def pruned_leaves(fitted: Any, depth: int, pruning: float) -> np.ndarray:
    """Which nodes are leaves after cutting at `depth`, then minimal cost-complexity pruning."""
    left, right = fitted.children_left, fitted.children_right
    is_leaf = (left < 0) | (fitted.compute_node_depths() > depth)
    cost = fitted.impurity * fitted.weighted_n_node_samples
    cost = cost + pruning * cost[0]
    for node in np.flatnonzero(~is_leaf)[::-1]:
        if_split = cost[left[node]] + cost[right[node]]
        is_leaf[node] = cost[node] <= if_split
        cost[node] = min(cost[node], if_split)
    return is_leaf


def boosted_trees(booster: HistGradientBoostingClassifier) -> tuple[Tree, ...]:
    """The booster's trees, which sum to its decision function less a constant."""
    # scikit-learn has no public way to these nodes; a test checks the sum against its own.
    return tuple(_boosted_tree(predictor.nodes) for (predictor,) in booster._predictors)


def _boosted_tree(nodes: np.ndarray) -> Tree:
    is_leaf, value = nodes["is_leaf"].astype(bool), nodes["value"].copy()
    for node in np.flatnonzero(~is_leaf)[::-1]:
        children = [nodes["left"][node], nodes["right"][node]]
        value[node] = np.average(value[children], weights=nodes["count"][children])
    return Tree.from_arrays(
        is_leaf=is_leaf,
        feature=nodes["feature_idx"],
        threshold=_thresholds(nodes["num_threshold"]),
        missing_left=np.ones(len(nodes), bool),
        left=nodes["left"],
        right=nodes["right"],
        value=value.round(6),
    )
