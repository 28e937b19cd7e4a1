"""A model's tree as nested questions, with what each leaf means for a verdict."""

from collections import Counter
from collections.abc import Callable, Sequence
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
    answers: tuple["Box", ...] = ()
    suspect: bool = False


#: Describes a leaf from its value, and the range of passage bits that can reach it.
_Leaf = Callable[[float, float, float], Box]


def draw_wording(model: Model) -> Box:
    def leaf(value: float, least_bits: float, most_bits: float) -> Box:
        needed = model.wording.bits_needed(value, model.cut)
        if needed <= least_bits:
            return Box("Flagged", suspect=True)
        if needed >= most_bits:
            return Box("Not flagged")
        verdict = "Flagged from" if value > 0 else "Not flagged below"
        return Box(f"{verdict} {number(needed)} bits of passage evidence", suspect=value > 0)

    return _draw(model, model.wording, model.wording_features, leaf)


def draw_delivery(model: Model) -> Box | None:
    if (scorer := model.delivery) is None:
        return None

    def leaf(value: float, least_bits: float, most_bits: float) -> Box:
        change = within_reach(np.array(scorer.intercept + scorer.tree_weight * value))
        return Box(f"Odds × {np.exp(change):.2g}", suspect=bool(change > 0))

    return _draw(model, scorer, model.delivery_features, leaf)


def most_asked(model: Model) -> dict[str, float]:
    """The features that the trees on wording test most often, each with its share of all their questions."""
    asked = Counter(column for tree in model.wording.trees for column in tree.feature if column != LEAF)
    words = [model.features[name] for name in model.wording_features]
    return {words[column]: count / asked.total() for column, count in asked.most_common(_FEATURES_LISTED)}


def _draw(model: Model, scorer: CalibratedTrees, names: Sequence[str], leaf: _Leaf) -> Box:
    """The scorer's tree, or the first of its boosted trees."""
    tree = scorer.trees[0]

    def box(node: int, least_bits: float, most_bits: float) -> Box:
        value, threshold = tree.value[node], tree.threshold[node]
        if tree.feature[node] == LEAF and len(scorer.trees) > 1:
            return Box(f"Odds × {np.exp(scorer.tree_weight * value):.3g}", suspect=value > 0)
        if tree.feature[node] == LEAF:
            return leaf(value, least_bits, most_bits)
        name = names[tree.feature[node]]
        asked = "measured" if abs(threshold) >= LARGEST else f"above {number(threshold)}"
        no = box(tree.left[node], least_bits, threshold if name == EVIDENCE else most_bits)
        yes = box(tree.right[node], threshold if name == EVIDENCE else least_bits, most_bits)
        return Box(f"{model.features[name]}: {asked}?", (no, yes))

    return box(0, 0, inf)
