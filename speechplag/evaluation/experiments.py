"""The paper's method and its experiments, each a way to judge a fold's test side from its training side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from speechplag.classifier import Model
from speechplag.records import Response
from speechplag.training.labelled import labels_of
from speechplag.training.measuring import Measured, features_of
from speechplag.training.recipe import Recipe
from speechplag.training.splitting import Fold

_FAMILY_NAMES = {"bleu": "BLEU", "lsa": "LSA", "wordnet": "WordNet", "passage": "passages"}


@dataclass(frozen=True, slots=True)
class Verdicts:
    """One entry a response. One that cannot be assessed scores 0 and is not flagged."""

    scores: np.ndarray
    flags: np.ndarray


def verdicts_of(model: Model, measured: Measured, rows: np.ndarray, *, need_passage: bool = True) -> Verdicts:
    scores = np.where(measured.scorable[rows], model.score_table(measured.select(rows, model.features)), 0)
    allowed = measured.flaggable if need_passage else measured.scorable
    return Verdicts(scores, model.flags(scores, allowed[rows]))


@dataclass(frozen=True, slots=True)
class PaperTree:
    """The paper's classifier: scikit-learn's tree as it comes, unpruned, flagging by majority."""

    features: tuple[str, ...]

    def judge(self, responses: Sequence[Response], measured: Measured, fold: Fold) -> Verdicts:
        train = fold.train[measured.scorable[fold.train]]
        tree = DecisionTreeClassifier(random_state=0)
        tree.fit(measured.select(train, self.features), labels_of(responses)[train])
        scores = tree.predict_proba(measured.select(fold.test, self.features)) @ tree.classes_
        scores[~measured.scorable[fold.test]] = 0
        return Verdicts(scores, scores > 0.5)


@dataclass(frozen=True, slots=True)
class Tuned:
    """What `train` does, given only some families. Without the passage family, a flag needs no passage."""

    recipe: Recipe
    families: tuple[str, ...]

    def judge(self, responses: Sequence[Response], measured: Measured, fold: Fold) -> Verdicts:
        model = self.recipe.fit(responses, measured, fold.train, self.families)
        return verdicts_of(model, measured, fold.test, need_passage="passage" in self.families)


Method = PaperTree | Tuned


@dataclass(frozen=True, slots=True)
class Experiment:
    topic: str
    name: str
    method: Method


def _without(families: Sequence[str], family: str) -> tuple[str, ...]:
    return tuple(other for other in families if other != family)


def baseline_method(families: Sequence[str]) -> PaperTree:
    return PaperTree(tuple(features_of(_without(families, "passage"))))


def plan_experiments(recipe: Recipe, families: Sequence[str]) -> list[Experiment]:
    """All aim for the best F1, since a weak feature set may not reach the user's target at all."""
    full = Recipe("tree", recipe.hold_out)
    quick, every = replace(full, quick=True), tuple(families)
    names = {family: _FAMILY_NAMES.get(family, family) for family in families}
    bleu = tuple(features_of(["bleu"]))
    added = {f"with {names[family]}": Tuned(quick, ("bleu", family)) for family in _without(every, "bleu")}
    removed = {f"without {names[family]}": Tuned(quick, _without(every, family)) for family in every}
    methods: dict[str, dict[str, Method]] = {
        "Classifier": {
            "the paper's features, the paper's tree": baseline_method(every),
            "the paper's features, tuned tree": Tuned(full, _without(every, "passage")),
            "all features, tuned tree": Tuned(full, every),
            "all features, boosted trees": Tuned(replace(full, classifier="boosted"), every),
        },
        "BLEU orders, with the paper's tree": {
            "standard BLEU": PaperTree(("bleu_4",)),
            "BLEU 1 to 4": PaperTree(bleu[:4]),
            "BLEU 1 to 11": PaperTree(bleu),
        },
        "A family added to BLEU, with a tuned tree": {"BLEU alone": Tuned(quick, ("bleu",)), **added},
        "A family removed, with a tuned tree": {"all families": Tuned(quick, every), **removed},
    }
    return [Experiment(topic, *entry) for topic, named in methods.items() for entry in named.items()]
