"""`Recipe`, by which every model is made, and `train`, which follows it for a user's labelled responses."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from speechplag.asr import AsrSettings
from speechplag.classifier import Model, OperatingPoint
from speechplag.classifier.metrics import Ranking
from speechplag.classifier.model import Classifier
from speechplag.classifier.operating import check_prevalence
from speechplag.classifier.scorer import EVIDENCE
from speechplag.detector import FEATURE_FAMILIES, Detector
from speechplag.errors import InputError
from speechplag.records import Source
from speechplag.training.fitting import check_classifier, fit_model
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
from speechplag.training.splitting import HoldOut, check_units, tuning_groups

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
        check_classifier(self.classifier)
        if self.prevalence is not None:
            check_prevalence(self.prevalence)

    def fit(self, views: Sequence[View], note: str = "") -> Model:
        """One model of all the views. A response that several of them hold is counted once."""
        seen = View.joined([view.select(view.scorable) for view in views])
        _check_direction(seen.labels, seen.columns([EVIDENCE])[:, 0])
        first_row: dict[tuple[object, ...], int] = {}
        return fit_model(
            seen.columns(self.features),
            seen.labels,
            tuning_groups(seen.responses, self.hold_out),
            features={name: MEANINGS[name] for name in self.features},
            classifier=self.classifier,
            delivery=FEATURE_FAMILIES["delivery"],
            flaggable=seen.has_passage if self.needs_passage else None,
            first_rows=[
                first_row.setdefault((each.id, each.text, each.label), row)
                for row, each in enumerate(seen.responses)
            ],
            quick=self.quick,
            note=note,
        ).at(self.operating_point, self.prevalence)


def _check_direction(labels: np.ndarray, bits: np.ndarray) -> None:
    """Refuse labels in which 1 means honest, as they would give a model that flags at random."""
    if labels.any() and not labels.all() and Ranking(labels, np.nan_to_num(bits)).roc_auc() < _REVERSED_AUC:
        raise InputError(
            "responses with label 0 follow the sources more closely than those with label 1: "
            "are the labels reversed? Give 1 for plagiarized and 0 for honest"
        )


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
        out: Where to save the model. A file there is replaced only if it is a model.
        operating_point: What the threshold aims for; by default, the best F1.
        prevalence: The share of recited responses where the model will be used; by default, as in `labelled`.
        hold_out: What the cross-validation that tunes the model keeps apart; speakers if there are no forms.
        alone: Train for responses that will be scored one at a time, with no batch around them.
        note: Kept in the model, to say what it was trained on.
    """
    recipe = Recipe(classifier, hold_out, operating_point, prevalence)
    if out is not None:
        Model.check_destination(out)
    given = read_labelled(labelled)
    check_classes(labels_of(given), FEWEST_TO_TRAIN)
    if hold_out == "form" and not any(response.form for response in given):
        _log.warning("No response has a form, so tuning holds out speakers instead.")
        recipe = replace(recipe, hold_out="speaker")
    check_units(given, recipe.hold_out)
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
