"""Deals whole groups of responses into folds, spreading the plagiarized ones evenly."""

from collections.abc import Sequence

import numpy as np


def groups_with_both(labels: np.ndarray, groups: Sequence[str] | np.ndarray) -> int:
    """How many groups hold the class that fewer groups hold. Cross-validation needs two."""
    groups = np.asarray(groups)
    return min(len(np.unique(groups[labels])), len(np.unique(groups[~labels])))


def deal(labels: np.ndarray, groups: Sequence[str] | np.ndarray, most_folds: int) -> np.ndarray:
    """Each row's fold. If `groups_with_both` is at least 2, leaving out any fold leaves both classes."""
    _, group_of = np.unique(groups, return_inverse=True)
    positives, negatives = (np.bincount(group_of, side) for side in (labels, ~labels))
    count = min(most_folds, len(positives))
    fold_positives, fold_negatives = np.zeros(count), np.zeros(count)
    fold_of = np.zeros(len(positives), int)
    for group in np.lexsort((-negatives, -positives, (positives == 0) | (negatives == 0))):
        keys = (fold_negatives, fold_positives) if positives[group] else (fold_positives, fold_negatives)
        fold_of[group] = fold = np.lexsort(keys)[0]
        fold_positives[fold] += positives[group]
        fold_negatives[fold] += negatives[group]
    return fold_of[group_of]
