"""`Evaluation`: all that `evaluate` found, in the shape of metrics.json."""

import json
from dataclasses import asdict, dataclass

from speechplag.classifier.metrics import Forecast
from speechplag.evaluation.sharing import Sharing
from speechplag.evaluation.statistics import Band, Quality, Share, Slice, Workload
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
    cohort: Sharing | None

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | asdict(self), indent=1, allow_nan=False) + "\n"
