"""A model's tree as nested questions, with what each leaf means for a verdict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from speechplag.classifier import Model
from speechplag.classifier.explain import number
from speechplag.classifier.model import within_reach
from speechplag.classifier.scorer import EVIDENCE, CalibratedTrees
from speechplag.classifier.trees import LARGEST, LEAF

_FEATURES_LISTED = 8


@dataclass(frozen=True, slots=True)
class Box:
    text: str
    #: For a question, where "no" and "yes" lead.
    answers: tuple[Box, ...] = ()
    suspect: bool = False


def most_asked(model: Model) -> dict[str, float]:
    """The features that the trees on wording test most often, each with its share of all their questions."""
    asked = Counter(column for tree in model.wording.trees for column in tree.feature if column != LEAF)
    words = [model.features[name] for name in model.wording_features]
    return {words[column]: count / asked.total() for column, count in asked.most_common(_FEATURES_LISTED)}


def draw(model: Model, scorer: CalibratedTrees, features: Sequence[str]) -> Box:
    """The tree of one of the model's scorers, or the first of its boosted trees."""
    tree = scorer.trees[0]

    def box(node: int, least_bits: float, most_bits: float) -> Box:
        if tree.feature[node] == LEAF:
            return _leaf(model, scorer, tree.value[node], least_bits, most_bits)
        name, threshold = features[tree.feature[node]], tree.threshold[node]
        asked = "measured" if abs(threshold) >= LARGEST else f"above {number(threshold)}"
        no = box(tree.left[node], least_bits, threshold if name == EVIDENCE else most_bits)
        yes = box(tree.right[node], threshold if name == EVIDENCE else least_bits, most_bits)
        return Box(f"{model.features[name]}: {asked}?", (no, yes))

    return box(0, 0, inf)


def _leaf(model: Model, scorer: CalibratedTrees, value: float, least_bits: float, most_bits: float) -> Box:
    """Describe a leaf from its value, and the range of passage bits that can reach it."""
    if len(scorer.trees) > 1:
        return Box(f"Odds × {np.exp(scorer.tree_weight * value):.3g}", suspect=value > 0)
    if scorer is model.delivery:
        change = within_reach(np.array(scorer.intercept + scorer.tree_weight * value))
        return Box(f"Odds × {np.exp(change):.2g}", suspect=bool(change > 0))
    needed = scorer.bits_needed(value, model.cut)
    if needed <= least_bits:
        return Box("Flagged", suspect=True)
    if needed >= most_bits:
        return Box("Not flagged")
    verdict = "Flagged from" if value > 0 else "Not flagged below"
    return Box(f"{verdict} {number(needed)} bits of passage evidence", suspect=value > 0)
