"""`Evaluation`: all that `evaluate` found, in the shape of metrics.json."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from speechplag.classifier import load_model
from speechplag.classifier.metrics import Bootstrap, Forecast
from speechplag.evaluation import statistics
from speechplag.evaluation.experiments import Method, baseline_method, verdicts_of
from speechplag.evaluation.heldout import FoldResult, HeldOut
from speechplag.evaluation.scripted import Scripted
from speechplag.evaluation.sharing import SharingFigures
from speechplag.evaluation.statistics import Band, Quality, Share, Slice, Workload, quality_of, slices
from speechplag.training.columns import kind_of, true_source
from speechplag.training.folds import groups_of
from speechplag.training.labelled import Unreadable

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Setup:
    #: The signature of a fixed model; None when one was trained in each fold.
    model: str | None
    classifier: str
    operating_point: str
    #: What the scores and thresholds assume; None for that of each fold's training side.
    prevalence: float | None
    #: Whether the labels are decisions on a run's queue, which is no fair sample of a sitting.
    from_queue: bool
    #: None when a fixed model was tested on responses too few to divide.
    hold_out: str | None
    test_forms: tuple[str, ...]
    alone: bool
    families: tuple[str, ...]
    sources: int
    recognizers: tuple[str, ...]
    speechplag: str
    note: str


@dataclass(frozen=True, slots=True)
class FoldSummary:
    #: The forms or items tested; empty when speakers are held out.
    held_out: tuple[str, ...]
    trained_on: int
    tested: int
    threshold: float
    #: What tuning chose.
    settings: dict[str, float]
    f1: float | None


@dataclass(frozen=True)
class Outcome(Quality):
    """One experiment's quality."""

    topic: str
    name: str


@dataclass(frozen=True)
class Evaluation(Quality):
    """The model's quality on held-out responses, and its breakdowns."""

    #: The paper's method on the same folds; None when a fixed model's responses are too few to train it.
    baseline: Quality | None
    #: The shipped model on the same responses; None beside a fixed model.
    shipped: Quality | None
    setup: Setup
    responses: int
    plagiarized: int
    #: Tested but never flagged, so the plagiarized among them count as missed.
    unscorable: int
    #: Not tested.
    unreadable: list[Unreadable]
    right_source: Share
    forms: dict[str, Slice]
    items: dict[str, Slice]
    groups: dict[str, Slice]
    kinds: dict[str, Slice]
    #: "seen" and "unseen": whether the training side recites the same source. Empty for a fixed model.
    sources: dict[str, Slice]
    workloads: list[Workload]
    forecasts: list[Forecast]
    calibration: list[Band]
    folds: list[FoldSummary]
    experiments: list[Outcome]
    cohort: SharingFigures | None
    scripted: Scripted

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | asdict(self), indent=1, allow_nan=False) + "\n"


def summarize(
    held_out: HeldOut,
    setup: Setup,
    experiments: dict[str, dict[str, Method]],
    unreadable: list[Unreadable],
    sharing: SharingFigures | None,
    scripted: Scripted,
) -> Evaluation:
    view, scores, flags = held_out.view, held_out.verdicts.scores, held_out.verdicts.flags
    labels, bootstrap = view.labels, Bootstrap([response.person for response in view.responses])
    quality = quality_of(labels, held_out.verdicts, bootstrap)
    shipped = None if setup.model else verdicts_of(load_model().at(prevalence=setup.prevalence), view)
    rivals = {method: quality_of(labels, verdicts, bootstrap) for method, verdicts in held_out.rivals.items()}
    true_sources = np.array([true_source(response) for response in view.responses])
    novelty = np.concatenate([fold.novelty for fold in held_out.folds])
    return Evaluation(
        **vars(quality),
        baseline=rivals.get(baseline_method(setup.families)),
        shipped=quality_of(labels, shipped, bootstrap) if shipped else None,
        setup=setup,
        responses=len(labels),
        plagiarized=int(labels.sum()),
        unscorable=int((~view.scorable).sum()),
        unreadable=unreadable,
        right_source=Share.of((view.sources == true_sources)[flags & (true_sources != "")]),
        forms=slices(labels, flags, groups_of(view.responses, "form")),
        items=slices(labels, flags, groups_of(view.responses, "item")),
        groups=slices(labels, flags, np.array([response.group for response in view.responses])),
        kinds=slices(labels, flags, np.array([kind_of(response) for response in view.responses])),
        sources={} if setup.model else slices(labels, flags, novelty),
        workloads=statistics.workloads(labels, scores, held_out.folds[0].model.operating_point.budget),
        forecasts=[] if setup.from_queue else statistics.forecasts(quality, setup.prevalence),
        calibration=statistics.score_bands(labels, scores, setup.prevalence),
        folds=[] if setup.model else [_fold_summary(result) for result in held_out.folds],
        experiments=[
            Outcome(**vars(rivals[method]), topic=topic, name=name)
            for topic, named in experiments.items()
            for name, method in named.items()
        ],
        cohort=sharing,
        scripted=scripted,
    )


def _fold_summary(result: FoldResult) -> FoldSummary:
    fold, model, test = result.fold, result.model, result.test
    names = groups_of(test.responses, fold.hold_out).tolist() if fold.hold_out in ("form", "item") else []
    f1 = Slice.of(test.labels, result.verdicts.flags).f1
    sizes = len(fold.train), len(fold.test)
    return FoldSummary(tuple(sorted(set(names))), *sizes, model.threshold, model.wording.settings, f1)
