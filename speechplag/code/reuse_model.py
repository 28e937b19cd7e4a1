"""The model that turns a pair's features into a score."""

import os
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from speechplag.classifier import Tree, leaf_values
from speechplag.classifier.model import probability
from speechplag.code.pairs import FEATURES, PairTable
from speechplag.errors import ModelError
from speechplag.io.modelfile import ModelFile, Part
from speechplag.io.shipped import shipped

#: The default, then the paper's three runs.
METHODS = ("overlap", "monolingual", "crosslingual", "lexical")
#: A shared licence header is not re-use: where `logic` is measured, a pair also needs this much of it.
LEAST_LOGIC = 0.1
#: Even a literal translation keeps only about this share of the overlap that a plain copy has.
KEPT_IN_TRANSLATION = 0.7
# A large set holds many tasks, and a file is only ever confused with the answers to its own.
_MOST_RIVALS = 10
_FOREST_ROWS = 20_000


def as_one_language(pairs: PairTable) -> np.ndarray:
    """The features, with those of Java and C pairs raised to make up for translation."""
    return pairs.features / np.where(pairs.across, KEPT_IN_TRANSLATION, 1)[:, None]


class Logistic(Part):
    kind: Literal["logistic"] = "logistic"
    weights: tuple[float, ...]
    intercept: float
    #: How many files it was trained on.
    files: PositiveInt

    def takes(self, columns: int) -> bool:
        return len(self.weights) == columns

    def score(self, pairs: PairTable, files: int) -> np.ndarray:
        # Copies grow with the number of files, and pairs with its square. So in a larger set than the
        # training set, any one pair is that much less likely to be a copy.
        rivals = np.clip(files / self.files, 1, _MOST_RIVALS)
        log_odds = as_one_language(pairs) @ np.array(self.weights) + self.intercept - np.log(rivals)
        return probability(log_odds)


class Forest(Part):
    kind: Literal["forest"] = "forest"
    trees: tuple[Tree, ...] = Field(min_length=1)

    def takes(self, columns: int) -> bool:
        return all(tree.columns_needed <= columns for tree in self.trees)

    def score(self, pairs: PairTable, files: int) -> np.ndarray:
        parts = np.array_split(pairs.features, len(pairs) // _FOREST_ROWS + 1)
        return np.concatenate([leaf_values(self.trees, part).mean(axis=1) for part in parts])


class OneFeature(Part):
    kind: Literal["feature"] = "feature"

    def takes(self, columns: int) -> bool:
        return columns == 1

    def score(self, pairs: PairTable, files: int) -> np.ndarray:
        return pairs.features[:, 0].astype(float)


class ReuseModel(ModelFile):
    FORMAT: ClassVar[str] = "speechplag code reuse"

    #: What it was trained on, for people to read.
    note: str = ""
    features: tuple[str, ...] = Field(min_length=1)
    threshold: float = Field(ge=0, le=1)
    scorer: Annotated[Logistic | Forest | OneFeature, Field(discriminator="kind")]

    @model_validator(mode="after")
    def _fits_its_features(self) -> Self:
        if not set(self.features) <= FEATURES.keys():
            raise ValueError(f"the features must be among {', '.join(FEATURES)}")
        if not self.scorer.takes(len(self.features)):
            raise ValueError("the scorer does not fit the list of features")
        return self

    def judge(self, pairs: PairTable, files: int) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's score from 0 to 1, and whether it is marked as re-used, in a set of so many `files`."""
        scores = self.scorer.score(pairs, files)
        reused = scores >= self.threshold
        if "logic" in self.features:
            reused &= pairs.features[:, self.features.index("logic")] >= LEAST_LOGIC
        return scores, reused


def load_reuse_model(model: ReuseModel | str | os.PathLike[str] | None, method: str | None) -> ReuseModel:
    """The model given, or else the one that comes with the package for `method`."""
    if model is not None:
        if method is not None:
            raise ModelError("give a model or a method, not both")
        return model if isinstance(model, ReuseModel) else ReuseModel.load(os.fspath(model))
    if method == "lexical":
        note = "The paper's third run: the lexical feature alone."
        return ReuseModel(note=note, features=("lexical",), threshold=0.3, scorer=OneFeature())
    if method not in (None, *METHODS):
        raise ModelError(f"there is no method {method!r}; choose among {', '.join(METHODS)}")
    return ReuseModel.load(shipped(f"code_{method or METHODS[0]}.json"))
