"""Decision trees as plain arrays, giving the answers of the scikit-learn trees they were taken from."""

from collections.abc import Sequence
from math import isnan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from speechplag.io.modelfile import Part

LEAF = -1
#: Stands for an infinite threshold, which JSON cannot hold: no input is larger.
LARGEST = float(np.finfo(np.float32).max)


def as_inputs(table: ArrayLike) -> np.ndarray:
    """Round to float32, as scikit-learn does before it compares with a float64 threshold."""
    return np.clip(np.asarray(table, float), -LARGEST / 2, LARGEST / 2).astype(np.float32).astype(float)


class Tree(Part):
    """One entry a node in every field. Node 0 is the root, and children come after their parent."""

    #: The column that a node tests, or LEAF.
    feature: tuple[int, ...]
    #: Inputs up to and including this go left.
    threshold: tuple[float, ...]
    #: Whether NaN goes left.
    missing_left: tuple[bool, ...]
    left: tuple[int, ...]
    right: tuple[int, ...]
    value: tuple[float, ...]

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        size = len(self.feature)
        fields = (self.threshold, self.missing_left, self.left, self.right, self.value)
        if not size or any(len(field) != size for field in fields):
            raise ValueError("every field of a tree needs one entry a node")
        splits = [node for node in range(size) if self.feature[node] != LEAF]
        children = sorted(side[node] for node in splits for side in (self.left, self.right))
        in_order = all(node < min(self.left[node], self.right[node]) for node in splits)
        if min(self.feature) < LEAF or not in_order or children != list(range(1, size)):
            raise ValueError("the nodes do not form a tree")
        return self

    @classmethod
    def from_arrays(
        cls,
        is_leaf: np.ndarray,
        feature: np.ndarray,
        threshold: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        value: np.ndarray,
        missing_left: ArrayLike = True,
    ) -> Self:
        """Build from a library's arrays. What lies below a node marked as a leaf is dropped."""
        kept = np.zeros(len(is_leaf), bool)
        kept[0] = True
        for node in np.flatnonzero(~is_leaf):
            kept[left[node]] = kept[right[node]] = kept[node]
        place = np.cumsum(kept) - 1

        def of_splits(values: ArrayLike, for_leaves: Any) -> tuple[Any, ...]:
            return tuple(np.where(is_leaf, for_leaves, values)[kept].tolist())

        return cls(
            feature=of_splits(feature.astype(int), LEAF),
            threshold=of_splits(np.clip(threshold, -LARGEST, LARGEST), 0.0),
            missing_left=of_splits(np.asarray(missing_left, bool), False),
            left=of_splits(place[left], LEAF),
            right=of_splits(place[right], LEAF),
            value=tuple(value[kept].tolist()),
        )

    @classmethod
    def leaf(cls, value: float) -> Self:
        """A tree that asks nothing."""
        return cls(
            feature=(LEAF,),
            threshold=(0.0,),
            missing_left=(False,),
            left=(LEAF,),
            right=(LEAF,),
            value=(value,),
        )

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Self:
        """Take a fitted classifier's `tree_`, to answer with the positive class's share."""
        left, right, share = fitted.children_left, fitted.children_right, fitted.value[:, 0, 1]
        return cls.from_arrays(
            left < 0, fitted.feature, fitted.threshold, left, right, share, fitted.missing_go_to_left
        )

    @property
    def columns_needed(self) -> int:
        return max(self.feature) + 1

    def leaves(self, inputs: np.ndarray) -> np.ndarray:
        """The node in which each row of `as_inputs(...)` ends."""
        feature, threshold = np.array(self.feature), np.array(self.threshold)
        missing_left, left, right = np.array(self.missing_left), np.array(self.left), np.array(self.right)
        nodes = np.zeros(len(inputs), int)
        rows = np.arange(len(inputs))
        while len(rows := rows[feature[nodes[rows]] != LEAF]):
            at = nodes[rows]
            tested = inputs[rows, feature[at]]
            goes_left = np.where(np.isnan(tested), missing_left[at], tested <= threshold[at])
            nodes[rows] = np.where(goes_left, left[at], right[at])
        return nodes

    def path(self, row: Sequence[float]) -> list[int]:
        """The nodes that one row of `as_inputs(...)` visits, from the root to its leaf."""
        nodes = [0]
        while self.feature[node := nodes[-1]] != LEAF:
            tested = row[self.feature[node]]
            goes_left = self.missing_left[node] if isnan(tested) else tested <= self.threshold[node]
            nodes.append(self.left[node] if goes_left else self.right[node])
        return nodes


def leaf_values(trees: Sequence[Tree], table: ArrayLike) -> np.ndarray:
    """Each tree's answer for each row, shaped (rows, trees). NaN marks a missing input."""
    inputs = as_inputs(table)
    return np.column_stack([np.array(tree.value)[tree.leaves(inputs)] for tree in trees])
