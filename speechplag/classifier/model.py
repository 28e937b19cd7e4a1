"""The stored detector model: calibrated scores, a threshold, and the reasons for a score."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from speechplag.classifier.explain import explain_trees, reading
from speechplag.classifier.operating import Curve, OperatingPoint, check_prevalence
from speechplag.classifier.record import Training
from speechplag.classifier.scorer import EVIDENCE, CalibratedTrees, feature_table
from speechplag.features.style.model import StyleModel
from speechplag.io.modelfile import ModelFile
from speechplag.io.shipped import shipped

#: Delivery may multiply or divide the odds that the wording gives by this much and no more. It can then
#: tip a doubtful passage, but neither flag a fluent speaker nor excuse a hesitant reciter.
DELIVERY_REACH = 4

SHIPPED_MODELS = ("default", "tree", "paper")

Classifier = Literal["tree", "boosted"]


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def within_reach(change: np.ndarray) -> np.ndarray:
    """As much of a change to the log-odds as delivery is allowed to make."""
    return np.clip(change, -log(DELIVERY_REACH), log(DELIVERY_REACH))


def any_measured(table: np.ndarray) -> np.ndarray:
    return ~np.isnan(table).all(axis=1)


class Model(ModelFile):
    FORMAT = "speechplag detector"
    #: 2 added `style`, and the comparisons in `training`.
    VERSION = 2
    ALSO_READS = (1,)

    classifier: Classifier
    training: Training
    #: The share of recited responses that the scores and the threshold assume.
    prevalence: Annotated[float, Field(gt=0, lt=1)]
    operating_point: OperatingPoint
    #: The least score that is flagged.
    threshold: Annotated[float, Field(ge=0, le=1)]
    #: Each feature's name and its meaning in plain words.
    features: dict[str, str]
    #: Those of `features` that describe how a response was spoken.
    delivery_features: tuple[str, ...] = ()
    #: Its trees' columns are the `wording_features`.
    wording: CalibratedTrees
    #: Gives a change to the wording's log-odds, from the `delivery_features`. Only audio can train one.
    delivery: CalibratedTrees | None = None
    held_out: Curve
    #: The style model, if it was fitted to the exam too. None stands for the shipped one.
    style: StyleModel | None = None

    @model_validator(mode="after")
    def _names_its_columns(self) -> Self:
        for scorer, names in ((self.wording, self.wording_features), (self.delivery, self.delivery_features)):
            if scorer and any(tree.columns_needed > len(names) for tree in scorer.trees):
                raise ValueError("a tree tests a feature that the model does not name")
        if not set(self.delivery_features) <= set(self.features):
            raise ValueError("a delivery feature is not among the features")
        return self

    @property
    def wording_features(self) -> tuple[str, ...]:
        return tuple(name for name in self.features if name not in self.delivery_features)

    @cached_property
    def signature(self) -> str:
        return f"{self.classifier}-{self.digest}"

    def score(self, rows: Sequence[Mapping[str, float]]) -> np.ndarray:
        """Each row's probability of recitation, at the model's prevalence."""
        return self.score_table(feature_table(rows, list(self.features)))

    def score_table(self, table: np.ndarray) -> np.ndarray:
        """As `score`, for a table with the columns of `features`."""
        log_odds = self.wording.log_odds(self._columns(table, self.wording_features), self.wording_features)
        change = self._delivery_change(self._columns(table, self.delivery_features))
        return probability(log_odds + change + self._shift(self.prevalence))

    def flags(self, scores: ArrayLike, has_passage: ArrayLike) -> np.ndarray:
        """Which scores are flags: those that reach the threshold, and have a passage to show."""
        return (np.asarray(scores) >= self.threshold) & np.asarray(has_passage, bool)

    def explain(self, row: Mapping[str, float]) -> tuple[str, ...]:
        """The steps that led to a row's score, in plain words."""
        steps = self._steps(self.wording, self.wording_features, row)
        if EVIDENCE in self.features and not any(step.startswith(self.features[EVIDENCE]) for step in steps):
            steps.append(reading(self.features[EVIDENCE], row.get(EVIDENCE, np.nan)))
        if self.delivery and (
            change := self._delivery_change(feature_table([row], self.delivery_features))[0]
        ):
            steps += self._steps(self.delivery, self.delivery_features, row)
            steps.append(f"delivery multiplies the odds by {np.exp(change):.2g}")
        return tuple(steps)

    def at(self, point: OperatingPoint | None = None, prevalence: float | None = None) -> Self:
        """The same trees with another aim or prevalence, and the threshold that serves them."""
        point = point or self.operating_point
        prevalence = self.prevalence if prevalence is None else prevalence
        check_prevalence(prevalence)
        threshold = probability(np.array(self.held_out.choose(point, prevalence) + self._shift(prevalence)))
        return self.changed(operating_point=point, prevalence=prevalence, threshold=float(threshold))

    def changed(self, **fields: object) -> Self:
        """A validated copy with other values in some fields. `model_copy` would keep the old signature."""
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | fields)

    @property
    def cut(self) -> float:
        """The threshold on the scale of the scorers' log-odds."""
        return _logit(float(np.clip(self.threshold, 1e-15, 1 - 1e-15))) - self._shift(self.prevalence)

    def _shift(self, prevalence: float) -> float:
        return _logit(prevalence) - _logit(self.training.prevalence)

    def _columns(self, table: np.ndarray, names: Sequence[str]) -> np.ndarray:
        return table[:, [list(self.features).index(name) for name in names]]

    def _delivery_change(self, table: np.ndarray) -> np.ndarray:
        if self.delivery is None:
            return np.zeros(len(table))
        return any_measured(table) * within_reach(self.delivery.log_odds(table, self.delivery_features))

    def _steps(self, scorer: CalibratedTrees, names: Sequence[str], row: Mapping[str, float]) -> list[str]:
        values = feature_table([row], names)[0].tolist()
        return explain_trees(scorer.trees, values, [self.features[name] for name in names])


def _logit(share: float) -> float:
    return log(share / (1 - share))


def names_shipped_model(model: str | Path) -> bool:
    """Whether this is one of the `SHIPPED_MODELS`, and no file in the current folder has that name."""
    return str(model) in SHIPPED_MODELS and not Path(model).is_file()


def load_model(model: str | Path | Model | None = None) -> Model:
    """Read a detector's model.

    Args:
        model: A model file or, if no file has that name, one of the `SHIPPED_MODELS`. None is "default".

    Returns:
        The validated model. A `Model` is returned as it is.

    Raises:
        ModelError: The file is missing, damaged, of another kind, or made by a newer speechplag.
    """
    if isinstance(model, Model):
        return model
    if model is None or names_shipped_model(model):
        model = shipped(f"{model or 'default'}.json")
    return Model.load(model)
