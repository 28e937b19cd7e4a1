"""The paper's method and its experiments, each a way to judge a fold's test side from its training side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from speechplag.classifier import Model
from speechplag.features.similarity import ALIGNED_FEATURES
from speechplag.training.folds import HoldOut
from speechplag.training.measuring import PAPER_FAMILIES, View, features_of
from speechplag.training.recipe import Recipe

_FAMILY_NAMES = {"bleu": "BLEU", "lsa": "LSA", "wordnet": "WordNet", "passage": "passages"}


@dataclass(frozen=True, slots=True)
class Verdicts:
    """One entry a response. One that cannot be assessed scores 0 and is not flagged."""

    scores: np.ndarray
    flags: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([each.scores for each in parts]), np.concatenate([each.flags for each in parts])
        )


def verdicts_of(model: Model, view: View, *, needs_passage: bool = True) -> Verdicts:
    scores = np.where(view.scorable, model.score_table(view.columns(model.features)), 0)
    return Verdicts(scores, model.flags(scores, view.has_passage if needs_passage else view.scorable))


@dataclass(frozen=True, slots=True)
class PaperTree:
    """The paper's classifier: scikit-learn's tree as it comes, unpruned, flagging by majority."""

    features: tuple[str, ...]


Method = PaperTree | Recipe


def judge(method: Method, train: Sequence[View], test: View) -> Verdicts:
    """The test side's verdicts from a model of the training side's views."""
    if isinstance(method, Recipe):
        # Only the passage features differ between the views.
        model = method.fit(train if method.needs_passage else train[:1])
        return verdicts_of(model, test, needs_passage=method.needs_passage)
    seen = train[0].select(train[0].scorable)
    tree = DecisionTreeClassifier(random_state=0).fit(seen.columns(method.features), seen.labels)
    scores = np.where(test.scorable, tree.predict_proba(test.columns(method.features)) @ tree.classes_, 0)
    return Verdicts(scores, scores > 0.5)


def _without(families: Sequence[str], family: str) -> tuple[str, ...]:
    return tuple(other for other in families if other != family)


def baseline_method(families: Sequence[str]) -> PaperTree:
    return PaperTree(features_of(_without(families, "passage")))


def plan_experiments(hold_out: HoldOut, families: Sequence[str]) -> dict[str, dict[str, Method]]:
    """By topic and name. All aim for the best F1, since weak features may not reach the user's target."""

    def tuned(chosen: Sequence[str], *, quick: bool = True) -> Recipe:
        features, needs_passage = features_of(chosen), "passage" in chosen
        return Recipe(
            "tree", hold_out, features=features, needs_passage=needs_passage, matched_only=True, quick=quick
        )

    def with_aligned(chosen: Sequence[str]) -> Recipe:
        passages, wanted = tuned(["passage"]), {f"{name}_aligned" for name in features_of(chosen)}
        kept = (name for name in passages.features if name in wanted or name not in ALIGNED_FEATURES)
        return replace(passages, features=tuple(kept))

    names = {family: _FAMILY_NAMES.get(family, family) for family in families}
    bleu, full = features_of(["bleu"]), tuned(families, quick=False)
    added = {f"with {names[family]}": tuned(["bleu", family]) for family in _without(families, "bleu")}
    removed = {f"without {names[family]}": tuned(_without(families, family)) for family in families}
    return {
        "Classifier": {
            "the paper's features, the paper's tree": baseline_method(families),
            "the paper's features, tuned tree": tuned(_without(families, "passage"), quick=False),
            "all features, tuned tree": full,
            "all features, boosted trees": replace(full, classifier="boosted"),
        },
        "BLEU orders, with the paper's tree": {
            "standard BLEU": PaperTree(("bleu_4",)),
            "BLEU 1 to 4": PaperTree(bleu[:4]),
            "BLEU 1 to 11": PaperTree(bleu),
        },
        "A family added to BLEU, with a tuned tree": {"BLEU alone": tuned(["bleu"]), **added},
        "A family removed, with a tuned tree": {"all families": tuned(families), **removed},
        "A family measured against the matched passage, added to the alignment's features": {
            "alignment alone": with_aligned([]),
            **{f"with aligned {names[family]}": with_aligned([family]) for family in PAPER_FAMILIES},
            "with all three": with_aligned(PAPER_FAMILIES),
        },
    }
