"""`Recipe`, by which every model's trees are grown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from speechplag.classifier import Model, OperatingPoint
from speechplag.classifier.model import Classifier, any_measured, within_reach
from speechplag.classifier.operating import check_prevalence
from speechplag.classifier.record import Training
from speechplag.classifier.scorer import EVIDENCE
from speechplag.errors import InputError
from speechplag.features.extraction import FEATURE_FAMILIES
from speechplag.training.fitting import TUNING_FOLDS, Fit, fit_scorer, roc_of
from speechplag.training.folds import HoldOut, can_cross_validate, tuning_groups
from speechplag.training.measuring import MEANINGS, View, features_of
from speechplag.training.tuning import grid_of

_REVERSED_AUC = 0.3
_QUICK_FOLDS = 3


@dataclass(frozen=True, slots=True)
class Recipe:
    """How a model is made, for `train`, for each fold of `evaluate`, and for the shipped models."""

    classifier: Classifier = "boosted"
    hold_out: HoldOut = "form"
    operating_point: OperatingPoint | None = None
    prevalence: float | None = None
    features: tuple[str, ...] = features_of(["passage"])
    #: Whether the threshold is chosen knowing that a response with no passage stays clear.
    needs_passage: bool = True
    #: Of the responses with no passage, learn only from a sample of the honest ones. A case among them shows
    #: nothing that a model could learn, and stays a miss.
    matched_only: bool = False
    #: Tune depth and pruning only, and in fewer folds.
    quick: bool = False

    def __post_init__(self) -> None:
        if self.classifier not in get_args(Classifier):
            raise InputError(f"unknown classifier {self.classifier!r}: choose tree or boosted")
        if self.prevalence is not None:
            check_prevalence(self.prevalence)

    def fit(self, views: Sequence[View], note: str = "") -> Model:
        """One model of all the views. A response that several of them hold is counted once."""
        return self.cross_validate(views, note).model

    def cross_validate(self, views: Sequence[View], note: str = "") -> Fit:
        """As `fit`, with the first view's held-out flags at the threshold of the best F1."""
        seen = View.joined([view.select(view.scorable) for view in views])
        labels, flaggable = seen.labels, seen.has_passage if self.needs_passage else seen.scorable
        _check_learnable(seen, flaggable)
        learnt = seen.scorable
        if self.matched_only and self.needs_passage:
            learnt = seen.telling() & (flaggable | ~labels)
        groups = np.zeros(len(labels), int)
        names = tuning_groups(seen.select(learnt).responses, self.hold_out)
        groups[learnt] = np.unique(names, return_inverse=True)[1]
        if not can_cross_validate(labels[learnt], groups[learnt]):
            raise InputError(
                "tuning needs two speakers whose plagiarized responses match a source, and two honest ones"
            )
        grid = grid_of(boosted=self.classifier == "boosted")
        tuning = (grid[:1], _QUICK_FOLDS) if self.quick else (grid, TUNING_FOLDS)
        spoken = tuple(name for name in self.features if name in FEATURE_FAMILIES["delivery"])
        worded = tuple(name for name in self.features if name not in spoken)

        first_row = seen.first_rows()
        first = first_row == np.arange(len(labels))
        honest, plagiarized = np.bincount(labels[first]).tolist()
        training = Training(plagiarized=plagiarized, honest=honest, note=note)
        # The log-odds are to hold at the prevalence among the responses, however often a class is repeated.
        repetition = np.full(learnt.sum(), logit(labels.mean()) - logit(training.prevalence))
        log_odds = np.zeros(len(labels))
        wording, log_odds[learnt] = fit_scorer(
            seen.select(learnt), worded, groups[learnt], repetition, *tuning
        )

        # Delivery is the same in every view, and repeats would pass for evidence.
        heard = first & learnt & any_measured(seen.columns(spoken))
        delivery, change = None, np.zeros(len(labels))
        if can_cross_validate(labels[heard], groups[heard]):
            # Recordings may hold another share of recitations than the rest, which is no fact about delivery.
            offset = log_odds[heard] + logit(labels[heard].mean()) - logit(labels[first & learnt].mean())
            delivery, change[heard] = fit_scorer(seen.select(heard), spoken, groups[heard], offset, *tuning)
        log_odds += within_reach(change)[first_row]
        model = Model(
            classifier=self.classifier,
            training=training,
            prevalence=training.prevalence,
            operating_point=OperatingPoint(),
            threshold=0.5,
            features={name: MEANINGS[name] for name in self.features},
            delivery_features=spoken,
            wording=wording,
            delivery=delivery,
            held_out=roc_of(labels, log_odds, flaggable),
        ).at(self.operating_point, self.prevalence)
        tested, flags = (
            views[0].select(views[0].scorable),
            flaggable & (log_odds >= model.at(OperatingPoint()).cut),
        )
        return Fit(model, tested, flags[: len(tested.responses)])


def _check_learnable(view: View, flaggable: np.ndarray) -> None:
    if view.labels.all() or not view.labels.any():
        raise InputError("tuning needs plagiarized responses that can be assessed, and honest ones too")
    if roc_auc_score(view.labels, np.nan_to_num(view.columns([EVIDENCE])[:, 0])) < _REVERSED_AUC:
        raise InputError(
            "responses with label 0 follow the sources more closely than those with label 1: "
            "are the labels reversed? Give 1 for plagiarized and 0 for honest"
        )
    if not flaggable[view.labels].any():
        raise InputError("no plagiarized response shares a passage with a source: is this the right bank?")
