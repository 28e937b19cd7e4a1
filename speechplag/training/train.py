"""`train`: a model from a user's labelled responses, and whether it beats the shipped one."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from speechplag.asr import AsrSettings
from speechplag.classifier import Model, OperatingPoint, load_model
from speechplag.classifier.model import Classifier
from speechplag.detector import Detector
from speechplag.errors import InputError
from speechplag.io.frames import Frame
from speechplag.records import Item, Response, Source
from speechplag.training.columns import are_decisions, come_from_queue
from speechplag.training.comparison import compare
from speechplag.training.correction import Correction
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
from speechplag.training.measuring import Measurer, View, features_of
from speechplag.training.recipe import Recipe
from speechplag.training.style import fit_style

Sources = str | Path | Frame | Iterable[Source] | Mapping[str, str]
Items = str | Path | Frame | Mapping[str, str | Item] | None

_log = logging.getLogger(__name__)


def train(
    labelled: Labelled,
    sources: Sources | None = None,
    *,
    out: str | Path | None = None,
    items: Items = None,
    classifier: Classifier = "boosted",
    operating_point: OperatingPoint | None = None,
    prevalence: float | None = None,
    hold_out: HoldOut = "form",
    scripted: bool = False,
    alone: bool = False,
    asr: AsrSettings | None = None,
    thesaurus: bool = False,
    note: str = "",
    progress: bool = False,
) -> Model:
    """Fit a model on wording, and on delivery too where the responses have recordings.

    Decisions that were exported from a run's queue correct the shipped model, and do not replace it.

    Args:
        labelled: A table or DataFrame with a `label` column, or responses with their `label` set.
        sources: The bank: a table, folder or DataFrame, a mapping of id to text, or `Source` records.
        out: Where to save the model. A file there is replaced only if it is a model.
        items: The prompts, whose text counts for nothing: a table, DataFrame, or mapping of item to text.
        classifier: "boosted" for many trees, or "tree" for one.
        operating_point: What the threshold aims for; by default, the best F1.
        prevalence: The share of recited responses where the model will be used; by default, as in `labelled`.
        hold_out: What the cross-validation that tunes the model keeps apart; speakers if there are no forms.
        scripted: Also fit the style model. This needs no bank.
        alone: Train for responses that will be scored one at a time, with no batch around them.
        asr: The recognizer for responses with recordings.
        thesaurus: Use Lin's thesaurus from the user's nltk data.
        note: Kept in the model, to say what it was trained on.
        progress: Show progress bars.

    Returns:
        The model. Its `training` counts the responses that were used and those that were left out, and
        `training.recommended` says whether it beat the shipped model.

    Raises:
        InputError: The set cannot be read or learnt from, or no threshold meets `operating_point`.
        ModelError: `out` cannot be written, or holds something that is not a model.
    """
    recipe = Recipe(classifier, hold_out, operating_point, prevalence)
    if out is not None:
        Model.check_destination(out)
    detector = Detector(sources, items=items, thesaurus=thesaurus)
    if not detector.sources and not scripted:
        raise InputError(
            "training needs a bank of sources, unless --scripted is to fit the style model alone"
        )
    given = read_labelled(labelled, detector.sources)
    check_classes(labels_of(given), FEWEST_TO_TRAIN)
    if detector.sources:
        recipe = replace(recipe, hold_out=_tuning_hold_out(given, hold_out))

    responses, unreadable = hear_all(given, asr, progress=progress)
    model, flagged = _shipped_for(recipe), np.zeros(len(responses), bool)
    facts: dict[str, object] = {"unreadable": len(unreadable), "note": note_on(responses, note)}
    if detector.sources:
        measurer = Measurer(detector, responses, alone=alone, progress=progress)
        views = measurer.views(measurer.background_of(range(len(responses))))
        view, flagged = views[0], views[0].flags_of(load_model())
        check_classes(view.labels[view.scorable], FEWEST_TO_TRAIN, "that can be assessed")
        facts["unscorable"] = int((~view.scorable).sum())
        facts["unmatched"] = int((view.labels & view.scorable & ~view.has_passage).sum())
        # Labels that are all about style leave the trees nothing to learn.
        if not scripted or (flagged & view.labels).sum() >= FEWEST_TO_TRAIN:
            model = _fit_trees(learner_for(recipe, responses, measurer.families), views)
    style = None
    if scripted:
        style, facts["style_comparison"] = fit_style(responses, flagged, detector.items)
    model = model.changed(style=style, training=model.training.model_copy(update=facts))
    if out is not None:
        model.save(out)
    return model


def learner_for(
    recipe: Recipe, responses: Sequence[Response], families: Iterable[str]
) -> Recipe | Correction:
    """How `train` learns from these labels, which `evaluate` then does in each fold."""
    if come_from_queue(responses):
        return Correction(_shipped_for(recipe), recipe.hold_out)
    if recipe.prevalence is None and are_decisions(responses):
        # Raters decide flags first, so even among many clear responses their labels overstate it.
        recipe = replace(recipe, prevalence=load_model().prevalence)
    return replace(recipe, features=features_of(families), matched_only=True)


def _shipped_for(recipe: Recipe) -> Model:
    model = load_model("tree" if recipe.classifier == "tree" else None)
    model = model.changed(training=model.training.model_copy(update={"trees": "shipped"}))
    return model.at(recipe.operating_point, recipe.prevalence)


def _tuning_hold_out(responses: Sequence[Response], hold_out: HoldOut) -> HoldOut:
    if hold_out == "form" and not any(response.form for response in responses):
        _log.warning("No response has a form, so tuning holds out speakers instead.")
        hold_out = "speaker"
    elif come_from_queue(responses) and not can_cross_validate(
        labels_of(responses), groups_of(responses, hold_out)
    ):
        _log.warning("The decisions cover too few %ss, so tuning holds out speakers instead.", hold_out)
        hold_out = "speaker"
    check_groups(responses, hold_out)
    return hold_out


def _fit_trees(learner: Recipe | Correction, views: Sequence[View]) -> Model:
    fit = learner.cross_validate(views)
    if isinstance(learner, Correction):
        comparison = compare(fit.view.responses, fit.flags, fit.view.flags_of(learner.shipped))
    else:
        shipped = fit.view.flags_of(load_model().at(prevalence=learner.prevalence))
        comparison = compare(fit.view.responses, fit.flags, shipped, learner.prevalence)
    return fit.model.changed(training=fit.model.training.model_copy(update={"comparison": comparison}))
