"""`Recipe`, by which every model is made, and `train`, which follows it for a user's labelled responses."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from speechplag.asr import AsrSettings
from speechplag.classifier import Model, OperatingPoint
from speechplag.classifier.model import Classifier, Training, any_measured, within_reach
from speechplag.classifier.operating import check_prevalence
from speechplag.classifier.scorer import EVIDENCE
from speechplag.detector import Detector
from speechplag.errors import InputError
from speechplag.features.extraction import FEATURE_FAMILIES
from speechplag.records import Source
from speechplag.training.fitting import fit_scorer, roc_of
from speechplag.training.folds import HoldOut, can_cross_validate, check_groups, groups_of
from speechplag.training.labelled import (
    FEWEST_TO_TRAIN,
    Labelled,
    check_classes,
    hear_all,
    labels_of,
    note_on,
    read_labelled,
)
from speechplag.training.measuring import MEANINGS, Measurer, View, features_of
from speechplag.training.tuning import grid_of

Sources = str | Path | Iterable[Source] | Mapping[str, str]
Items = str | Path | Mapping[str, str] | None

_REVERSED_AUC = 0.3

_log = logging.getLogger(__name__)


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
    #: Tune depth and pruning only, in a quarter of the time.
    quick: bool = False

    def __post_init__(self) -> None:
        if self.classifier not in get_args(Classifier):
            raise InputError(f"unknown classifier {self.classifier!r}: choose tree or boosted")
        if self.prevalence is not None:
            check_prevalence(self.prevalence)

    def fit(self, views: Sequence[View], note: str = "") -> Model:
        """One model of all the views. A response that several of them hold is counted once."""
        seen = View.joined([view.select(view.scorable) for view in views])
        labels, groups = seen.labels, groups_of(seen.responses, self.hold_out)
        if not can_cross_validate(labels, groups):
            # A fold's training side may have just one form.
            groups = groups_of(seen.responses, "speaker")
        flaggable = seen.has_passage if self.needs_passage else seen.scorable
        _check_learnable(seen, groups, flaggable)
        grid = grid_of(boosted=self.classifier == "boosted")[: 1 if self.quick else None]
        spoken = tuple(name for name in self.features if name in FEATURE_FAMILIES["delivery"])
        worded = tuple(name for name in self.features if name not in spoken)

        first_row = seen.first_rows()
        first = first_row == np.arange(len(labels))
        honest, plagiarized = np.bincount(labels[first]).tolist()
        training = Training(plagiarized=plagiarized, honest=honest, note=note)
        # The log-odds are to hold at the prevalence among the responses, however often a class is repeated.
        repetition = np.full(len(labels), logit(labels.mean()) - logit(training.prevalence))
        wording, log_odds = fit_scorer(seen, worded, groups, repetition, grid)

        # Delivery is the same in every view, and repeats would pass for evidence.
        heard = first & any_measured(seen.columns(spoken))
        delivery, change = None, np.zeros(len(labels))
        if can_cross_validate(labels[heard], groups[heard]):
            # Recordings may hold another share of recitations than the rest, which is no fact about delivery.
            offset = log_odds[heard] + logit(labels[heard].mean()) - logit(training.prevalence)
            delivery, change[heard] = fit_scorer(seen.select(heard), spoken, groups[heard], offset, grid)
        return Model(
            classifier=self.classifier,
            training=training,
            prevalence=training.prevalence,
            operating_point=OperatingPoint(),
            threshold=0.5,
            features={name: MEANINGS[name] for name in self.features},
            delivery_features=spoken,
            wording=wording,
            delivery=delivery,
            held_out=roc_of(labels, log_odds + within_reach(change)[first_row], flaggable),
        ).at(self.operating_point, self.prevalence)


def _check_learnable(view: View, groups: np.ndarray, flaggable: np.ndarray) -> None:
    if not can_cross_validate(view.labels, groups):
        raise InputError("tuning needs plagiarized responses in at least two groups, and honest ones too")
    if roc_auc_score(view.labels, np.nan_to_num(view.columns([EVIDENCE])[:, 0])) < _REVERSED_AUC:
        raise InputError(
            "responses with label 0 follow the sources more closely than those with label 1: "
            "are the labels reversed? Give 1 for plagiarized and 0 for honest"
        )
    if not flaggable[view.labels].any():
        raise InputError("no plagiarized response shares a passage with a source: is this the right bank?")


def train(
    labelled: Labelled,
    sources: Sources,
    *,
    out: str | Path | None = None,
    items: Items = None,
    classifier: Classifier = "boosted",
    operating_point: OperatingPoint | None = None,
    prevalence: float | None = None,
    hold_out: HoldOut = "form",
    alone: bool = False,
    asr: AsrSettings | None = None,
    thesaurus: bool = False,
    note: str = "",
    progress: bool = False,
) -> Model:
    """Fit a model on wording, and on delivery too where the responses have recordings.

    Args:
        labelled: A table with a `label` column, or responses with their `label` set.
        sources: The bank: a table or folder, a mapping of id to text, or `Source` records.
        out: Where to save the model. A file there is replaced only if it is a model.
        items: The prompts, whose text counts for nothing: a table, or a mapping of item to text.
        classifier: "boosted" for many trees, or "tree" for one.
        operating_point: What the threshold aims for; by default, the best F1.
        prevalence: The share of recited responses where the model will be used; by default, as in `labelled`.
        hold_out: What the cross-validation that tunes the model keeps apart; speakers if there are no forms.
        alone: Train for responses that will be scored one at a time, with no batch around them.
        asr: The recognizer for responses with recordings.
        thesaurus: Use Lin's thesaurus from the user's nltk data.
        note: Kept in the model, to say what it was trained on.
        progress: Show progress bars.

    Returns:
        The model. Its `training` counts the responses that were used and those that were left out.

    Raises:
        InputError: The set cannot be read or learnt from, or no threshold meets `operating_point`.
        ModelError: `out` cannot be written, or holds something that is not a model.
    """
    recipe = Recipe(classifier, hold_out, operating_point, prevalence)
    if out is not None:
        Model.check_destination(out)
    given = read_labelled(labelled)
    check_classes(labels_of(given), FEWEST_TO_TRAIN)
    if hold_out == "form" and not any(response.form for response in given):
        _log.warning("No response has a form, so tuning holds out speakers instead.")
        recipe = replace(recipe, hold_out="speaker")
    check_groups(given, recipe.hold_out)
    detector = Detector(sources, items=items, thesaurus=thesaurus)

    responses, unreadable = hear_all(given, asr, progress=progress)
    measurer = Measurer(detector, responses, alone=alone, progress=progress)
    views = measurer.views(measurer.background_of(range(len(responses))))
    scorable = views[0].scorable
    check_classes(labels_of(responses)[scorable], FEWEST_TO_TRAIN, "that can be assessed")
    model = replace(recipe, features=features_of(measurer.families)).fit(views, note_on(responses, note))

    facts = {"unreadable": len(unreadable), "unscorable": int((~scorable).sum())}
    model = model.model_copy(update={"training": model.training.model_copy(update=facts)})
    if out is not None:
        model.save(out)
    return model
