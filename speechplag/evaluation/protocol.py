"""`evaluate`: what a model will do on forms, prompts and speakers that it has not seen."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from speechplag.asr import AsrSettings
from speechplag.classifier import Model, OperatingPoint, load_model
from speechplag.classifier.model import Classifier
from speechplag.detector import Detector
from speechplag.errors import InputError
from speechplag.evaluation import statistics
from speechplag.evaluation.experiments import Experiment, baseline_method, plan_experiments
from speechplag.evaluation.heldout import HeldOut, check_model, run_folds
from speechplag.evaluation.report import make_folder, write_report
from speechplag.evaluation.sharing import Sharing, find_clusters, sharing_of
from speechplag.evaluation.summary import Evaluation, FoldSummary, Outcome, Setup
from speechplag.records import Response
from speechplag.training.labelled import (
    FEWEST_TO_TRAIN,
    Labelled,
    Unreadable,
    check_classes,
    hear_all,
    labels_of,
    note_on,
    read_labelled,
)
from speechplag.training.measuring import Measurer, features_of
from speechplag.training.recipe import Items, Recipe, Sources
from speechplag.training.splitting import Fold, HoldOut, named_forms, on_test_forms, split, units_of
from speechplag.version import __version__


@dataclass(frozen=True, slots=True)
class _Division:
    folds: list[Fold]
    #: None when there is one fold, with nothing to train on.
    hold_out: HoldOut | None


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
        test_forms: Test these forms only, and train on the rest. By default, each is tested in turn.
        folds: The most folds to deal the forms (or items, or speakers) into.
        experiments: Also compare BLEU orders, feature families and classifiers.
        cohort: Also measure what comparing speakers with each other finds with no bank.
    """
    recipe = Recipe(classifier, hold_out, operating_point, prevalence)
    if test_forms and hold_out != "form":
        raise InputError(f"name test forms or hold out by {hold_out}, not both")
    fixed = None if model is None else _fixed_model(model, recipe)
    divide = _divide if fixed is None else _divide_for_fixed_model
    given = read_labelled(labelled)
    test_forms = named_forms(given, test_forms)
    # Hours of listening must not end in a message that the table alone could have given.
    divide(given, hold_out, folds, test_forms)
    detector = Detector(sources, items=items, thesaurus=thesaurus)
    if out is not None:
        make_folder(Path(out))

    responses, unreadable = hear_all(given, asr, progress=progress)
    division = divide(responses, hold_out, folds, test_forms)
    measurer = Measurer(detector, responses, alone=alone, progress=progress)
    recipe = replace(recipe, hold_out=division.hold_out or hold_out, features=features_of(measurer.families))
    baseline = [baseline_method(measurer.families)] if division.hold_out else []
    planned = plan_experiments(recipe, measurer.families) if experiments and division.hold_out else []
    rivals = [*baseline, *(experiment.method for experiment in planned)]
    held_out = run_folds(measurer, division.folds, fixed or recipe, rivals, progress=progress)

    tested, first = held_out.responses, held_out.models[0]
    assessable = [each.response for each in held_out.judged if each.scorable]
    sharing = sharing_of(tested, find_clusters(assessable, detector.items)) if cohort and not alone else None
    setup = Setup(
        model=fixed.signature if fixed else None,
        classifier=first.classifier,
        operating_point=str(first.operating_point),
        prevalence=fixed.prevalence if fixed else prevalence,
        hold_out=division.hold_out,
        test_forms=test_forms,
        alone=alone,
        families=measurer.families,
        sources=len(detector.sources),
        recognizers=tuple(sorted({each.heard.recognizer for each in tested if each.heard} - {""})),
        speechplag=__version__,
        note=note_on(tested, note),
    )
    evaluation = _summarize(held_out, setup, division, planned, unreadable, sharing)
    if out is not None:
        write_report(Path(out), evaluation, held_out, detector.sources)
    return evaluation


def _fixed_model(given: str | Path | Model, recipe: Recipe) -> Model:
    model = load_model(given)
    check_model(model)
    if recipe.operating_point is None and recipe.prevalence is None:
        return model
    return model.at(recipe.operating_point, recipe.prevalence)


def _divide(
    responses: Sequence[Response], hold_out: HoldOut, folds: int, test_forms: Collection[str]
) -> _Division:
    labels = labels_of(responses)
    check_classes(labels, FEWEST_TO_TRAIN)
    division = _Division(split(responses, hold_out, folds, test_forms), hold_out)
    if test_forms:
        check_classes(labels[on_test_forms(responses, test_forms)], 1, "on the test forms")
    return division


def _divide_for_fixed_model(
    responses: Sequence[Response], hold_out: HoldOut, folds: int, test_forms: Collection[str]
) -> _Division:
    """Only the baseline and the experiments need folds here, so any that can be had will do."""
    tested = on_test_forms(responses, test_forms) if test_forms else np.ones(len(responses), bool)
    check_classes(labels_of(responses)[tested], 1, "to be tested")
    for unit in (hold_out, "speaker"):
        with suppress(InputError):
            return _divide(responses, unit, folds, test_forms)
    return _Division([Fold(np.empty(0, int), np.flatnonzero(tested))], None)


def _summarize(
    held_out: HeldOut,
    setup: Setup,
    division: _Division,
    planned: Sequence[Experiment],
    unreadable: list[Unreadable],
    sharing: Sharing | None,
) -> Evaluation:
    judged, responses, verdicts = held_out.judged, held_out.responses, held_out.verdicts
    labels, quality = labels_of(responses), statistics.quality_of(responses, verdicts)
    rivals = {method: statistics.quality_of(responses, found) for method, found in held_out.rivals.items()}
    return Evaluation(
        **vars(quality),
        baseline=rivals.get(baseline_method(setup.families)),
        setup=setup,
        responses=len(judged),
        plagiarized=int(labels.sum()),
        unscorable=sum(not each.scorable for each in judged),
        unreadable=unreadable,
        right_source=statistics.right_source(judged),
        forms=statistics.slices(judged, lambda each: each.response.form),
        items=statistics.slices(judged, lambda each: each.response.item),
        groups=statistics.slices(judged, lambda each: each.response.group),
        kinds=statistics.slices(judged, lambda each: statistics.kind_of(each.response)),
        sources={} if setup.model else statistics.slices(judged, statistics.novelty_of),
        workloads=statistics.workloads(labels, verdicts.scores, held_out.models[0].operating_point.budget),
        forecasts=statistics.forecasts(quality, setup.prevalence),
        calibration=statistics.score_bands(labels, verdicts.scores, setup.prevalence),
        folds=[] if setup.model else _fold_summaries(held_out, division),
        experiments=[
            Outcome(**vars(rivals[each.method]), topic=each.topic, name=each.name) for each in planned
        ],
        cohort=sharing,
    )


def _fold_summaries(held_out: HeldOut, division: _Division) -> list[FoldSummary]:
    summaries = []
    for number, (fold, model) in enumerate(zip(division.folds, held_out.models, strict=True), 1):
        own = [each for each in held_out.judged if each.fold == number]
        units = []
        if division.hold_out in ("form", "item"):
            units = np.unique(units_of([each.response for each in own], division.hold_out)).tolist()
        sizes = len(fold.train), len(fold.test)
        f1 = statistics.Slice.of(own).f1
        summaries.append(FoldSummary(tuple(units), *sizes, model.threshold, model.wording.settings, f1))
    return summaries
