"""Writes an evaluation's folder: metrics.json, report.html and verdicts.csv."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from speechplag.classifier.metrics import Confusion, Ranking
from speechplag.classifier.model import DELIVERY_REACH
from speechplag.errors import InputError
from speechplag.evaluation.experiments import Verdicts, baseline_method
from speechplag.evaluation.heldout import HeldOut, true_source
from speechplag.evaluation.sharing import FEWEST_RECITERS
from speechplag.evaluation.summary import Evaluation
from speechplag.evaluation.tree_diagram import draw_delivery, draw_wording, most_asked
from speechplag.io.writing import write_table
from speechplag.pages import environment, write_page
from speechplag.pages.plots import Axis, Line, LinePlot
from speechplag.records import Source
from speechplag.training.labelled import labels_of

_VERDICT_COLUMNS = ("id", "fold", "label", "flagged", "score", "source")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error


def write_report(folder: Path, evaluation: Evaluation, held_out: HeldOut, sources: Iterable[Source]) -> None:
    write_page(folder / "metrics.json", evaluation.to_json())
    write_page(folder / "report.html", _page(evaluation, held_out, sources))
    rows = (
        (each.response.id, each.fold, each.response.label, each.flagged, each.score, each.source)
        for each in sorted(held_out.judged, key=lambda each: -each.score)
    )
    write_table(folder / "verdicts.csv", _VERDICT_COLUMNS, rows)


def _page(evaluation: Evaluation, held_out: HeldOut, sources: Iterable[Source]) -> str:
    labels, model = labels_of(held_out.responses), held_out.models[0]
    methods = {"speechplag": held_out.verdicts}
    if baseline := held_out.rivals.get(baseline_method(evaluation.setup.families)):
        methods["The paper's method"] = baseline
    template = environment("speechplag.evaluation").get_template("evaluation.html")
    return template.render(
        result=evaluation,
        setup=evaluation.setup,
        precision_recall=_precision_recall(labels, methods),
        workload=_workload(labels, methods),
        group_axis=Axis.reaching("", _widest_false_flag_rate(evaluation)),
        model=model,
        wording_tree=draw_wording(model),
        delivery_tree=draw_delivery(model),
        most_asked=most_asked(model),
        delivery_reach=DELIVERY_REACH,
        misses=held_out.worst(1),
        false_flags=held_out.worst(0),
        source_texts={source.id: source.text for source in sources},
        true_source=true_source,
        fewest_reciters=FEWEST_RECITERS,
    )


def _widest_false_flag_rate(evaluation: Evaluation) -> float:
    shares = [group.false_flags for group in evaluation.groups.values()]
    return max((share.interval[1] for share in shares if share.total), default=1.0)


def _precision_recall(labels: np.ndarray, methods: dict[str, Verdicts]) -> LinePlot:
    lines = []
    for name, verdicts in methods.items():
        caught, false_flags = Ranking(labels, verdicts.scores).counts()
        recall, precision = caught / caught[-1], caught / (caught + false_flags)
        # Steps, because a straight line between two cuts shows precision that no threshold gives.
        x, y = np.repeat(np.append(0, recall), 2)[1:-1], np.repeat(precision, 2)
        counts = Confusion.of(labels, verdicts.flags)
        lines.append(Line(name, x, y, (counts.recall, counts.precision)))
    return LinePlot("Precision against recall at every threshold", Axis("Recall"), Axis("Precision"), lines)


def _workload(labels: np.ndarray, methods: dict[str, Verdicts]) -> LinePlot:
    lines = []
    for name, verdicts in methods.items():
        caught, false_flags = (np.append(0, count) for count in Ranking(labels, verdicts.scores).counts())
        mark = float(verdicts.flags.mean()), Confusion.of(labels, verdicts.flags).recall
        lines.append(Line(name, (caught + false_flags) / len(labels), caught / caught[-1], mark))
    lines.append(Line("Listening at random", [0, 1], [0, 1]))
    across = Axis.reaching("Responses listened to, highest scores first", 3 * labels.mean())
    return LinePlot("Cases caught against the share of responses heard", across, Axis("Cases caught"), lines)
