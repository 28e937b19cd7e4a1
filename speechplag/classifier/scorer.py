"""Trees and their calibration: from a table of features to the log-odds of recitation."""

from collections.abc import Mapping, Sequence
from math import inf, sinh
from typing import Annotated

import numpy as np
from pydantic import Field

from speechplag.classifier.trees import Tree, as_inputs, leaf_values
from speechplag.io.modelfile import Part

#: The feature that orders responses within a leaf.
EVIDENCE = "passage_bits"
_BITS_SCALE = 8
#: Thousands of bits: more than a whole recited answer gives.
_STRONGEST = 7


def feature_table(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> np.ndarray:
    """One column a name, NaN where a row lacks it."""
    cells = (row.get(name, np.nan) for row in rows for name in names)
    return as_inputs(np.fromiter(cells, float).reshape(len(rows), len(names)))


def evidence_strength(table: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The passage's bits, compressed so that long recitations do not all round to a score of 1."""
    if EVIDENCE not in names:
        return np.zeros(len(table))
    return np.arcsinh(np.nan_to_num(table[:, names.index(EVIDENCE)]) / _BITS_SCALE)


class CalibratedTrees(Part):
    """log-odds = intercept + tree_weight * (sum of the trees) + evidence_weight * evidence_strength"""

    trees: Annotated[tuple[Tree, ...], Field(min_length=1)]
    intercept: float
    tree_weight: Annotated[float, Field(ge=0)]
    evidence_weight: Annotated[float, Field(ge=0)]
    #: The settings that tuning chose, for people to read.
    settings: dict[str, float]

    def log_odds(self, table: np.ndarray, names: Sequence[str]) -> np.ndarray:
        from_trees = self.tree_weight * leaf_values(self.trees, table).sum(axis=1)
        return self.intercept + from_trees + self.evidence_weight * evidence_strength(table, names)

    def bits_needed(self, from_trees: float, cut: float) -> float:
        """The least passage evidence with which this answer of the trees reaches the log-odds `cut`."""
        lacking = cut - self.intercept - self.tree_weight * from_trees
        if lacking <= 0:
            return 0.0
        reachable = lacking <= _STRONGEST * self.evidence_weight
        return _BITS_SCALE * sinh(lacking / self.evidence_weight) if reachable else inf
