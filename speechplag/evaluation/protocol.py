"""`evaluate`: what a model will do on forms, prompts and speakers that it has not seen."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from speechplag.asr import AsrSettings
from speechplag.classifier import Model, OperatingPoint, load_model
from speechplag.classifier.model import Classifier
from speechplag.detector import Detector
from speechplag.errors import InputError, ModelError
from speechplag.evaluation.experiments import baseline_method, plan_experiments
from speechplag.evaluation.heldout import HeldOut, start_folds
from speechplag.evaluation.report import write_report
from speechplag.evaluation.scripted import scripted_of
from speechplag.evaluation.sharing import find_clusters, sharing_of
from speechplag.evaluation.summary import Evaluation, Setup, summarize
from speechplag.io.private import make_private_folder
from speechplag.records import Response
from speechplag.training.columns import are_decisions, come_from_queue
from speechplag.training.folds import Fold, HoldOut, named_forms, on_forms, split
from speechplag.training.labelled import Labelled, check_classes, hear_all, labels_of, note_on, read_labelled
from speechplag.training.measuring import MEANINGS, Measurer
from speechplag.training.recipe import Recipe
from speechplag.training.style import styled
from speechplag.training.train import Items, Sources, learner_for
from speechplag.training.workers import workers_for
from speechplag.version import __version__


def evaluate(
    labelled: Labelled,
    sources: Sources,
    *,
    out: str | Path | None = None,
    items: Items = None,
    model: str | Path | Model | None = None,
    classifier: Classifier = "boosted",
    operating_point: OperatingPoint | None = None,
    prevalence: float | None = None,
    hold_out: HoldOut = "form",
    test_forms: Collection[str] = (),
    folds: int = 5,
    alone: bool = False,
    experiments: bool = True,
    cohort: bool = True,
    asr: AsrSettings | None = None,
    thesaurus: bool = False,
    note: str = "",
    progress: bool = False,
) -> Evaluation:
    """Test what `train` would make, or a fixed `model`, beside the paper's method.

    The arguments that `train` also takes mean the same here.

    Args:
        out: A folder for metrics.json, report.html and verdicts.csv.
        model: Test this model as it is: a file, a shipped model's name, or a `Model`.
        test_forms: Test these forms only, and train on the rest. By default, each is tested in turn.
        folds: The most folds to divide the forms (or items, or speakers) into.
        experiments: Also compare BLEU orders, feature families and classifiers.
        cohort: Also measure what comparing speakers with each other finds with no bank.

    Returns:
        The figures, with the keys of metrics.json as attributes.

    Raises:
        InputError: The set cannot be read, divided or learnt from, or `out` cannot be made.
        ModelError: `model` cannot be read, or needs a feature that this version does not measure.
    """
    recipe = Recipe(classifier, hold_out, operating_point, prevalence)
    if test_forms and hold_out != "form":
        raise InputError(f"name test forms or hold out by {hold_out}, not both")
    fixed = None if model is None else _fixed_model(model, recipe)
    divide = split if fixed is None else _split_for_fixed_model
    detector = Detector(sources, items=items, thesaurus=thesaurus)
    given = read_labelled(labelled, detector.sources)
    test_forms = named_forms(given, test_forms)
    # Hours of listening must not end in a message that the table alone could have given.
    divide(given, hold_out, folds, test_forms)
    if out is not None:
        try:
            make_private_folder(Path(out))
        except OSError as error:
            raise InputError(f"cannot make the folder {out}: {error.strerror}") from error

    responses, unreadable = hear_all(given, asr, progress=progress)
    sides = divide(responses, hold_out, folds, test_forms)
    kept_apart, from_queue = sides[0].hold_out, come_from_queue(responses)
    with workers_for(len(responses)) as workers:
        measurer = Measurer(detector, responses, alone=alone, progress=progress, workers=workers)
        is_planned = experiments and not from_queue
        planned = plan_experiments(kept_apart, measurer.families) if is_planned and kept_apart else {}
        rivals = {method for named in planned.values() for method in named.values()}
        if kept_apart:
            rivals.add(baseline_method(measurer.families))
        main = fixed or learner_for(recipe, responses, measurer.families)
        results = start_folds(workers, measurer, sides, main, rivals)

        view = measurer.without_background.select(np.concatenate([side.test for side in sides]))
        tested, assessable = view.responses, view.select(view.scorable).responses
        answers = workers.submit(styled, Detector(None, fixed, detector.items), assessable)
        clusters = workers.submit(find_clusters, assessable, detector.items) if cohort and not alone else None
        held_out = HeldOut(list(tqdm(results, "Folds", len(sides), disable=None if progress else True)))
        first = held_out.folds[0].model
        flagged = {response.id for response in view.select(held_out.verdicts.flags).responses}
        scripted = scripted_of(answers.result(), flagged, first.style)
        sharing = sharing_of(tested, clusters.result()) if clusters else None

    setup = Setup(
        model=fixed.signature if fixed else None,
        classifier=first.classifier,
        operating_point=str(first.operating_point),
        prevalence=first.prevalence if fixed or are_decisions(responses) else prevalence,
        from_queue=from_queue,
        hold_out=kept_apart,
        test_forms=test_forms,
        alone=alone,
        families=measurer.families,
        sources=len(detector.sources),
        recognizers=tuple(sorted({each.heard.recognizer for each in tested if each.heard} - {""})),
        speechplag=__version__,
        note=note_on(tested, note),
    )
    evaluation = summarize(held_out, setup, planned, unreadable, sharing, scripted)
    if out is not None:
        write_report(Path(out), evaluation, held_out, detector)
    return evaluation


def _fixed_model(given: str | Path | Model, recipe: Recipe) -> Model:
    model = load_model(given)
    if unknown := [name for name in model.features if name not in MEANINGS]:
        raise ModelError(f"the model needs a feature that this version does not measure: {unknown[0]}")
    if recipe.operating_point is None and recipe.prevalence is None:
        return model
    return model.at(recipe.operating_point, recipe.prevalence)


def _split_for_fixed_model(
    responses: Sequence[Response], hold_out: HoldOut, most_folds: int, test_forms: Collection[str] = ()
) -> list[Fold]:
    """Only the baseline and the experiments need folds here, so any that can be had will do."""
    tested = on_forms(responses, test_forms) if test_forms else np.ones(len(responses), bool)
    check_classes(labels_of(responses)[tested], 1, "to be tested")
    for kept_apart in (hold_out, "speaker"):
        with suppress(InputError):
            return split(responses, kept_apart, most_folds, test_forms)
    return [Fold(np.empty(0, int), np.flatnonzero(tested), None)]
