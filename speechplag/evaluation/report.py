"""Writes an evaluation's folder: metrics.json, report.html and verdicts.csv."""

from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_curve

from speechplag.classifier.metrics import Confusion
from speechplag.classifier.model import DELIVERY_REACH
from speechplag.detector import Detector
from speechplag.evaluation.experiments import Verdicts, baseline_method
from speechplag.evaluation.heldout import HeldOut
from speechplag.evaluation.sharing import FEWEST_RECITERS
from speechplag.evaluation.statistics import gain_curve
from speechplag.evaluation.summary import Evaluation
from speechplag.evaluation.tree_diagram import draw, most_asked
from speechplag.io.writing import write_table
from speechplag.pages import environment, write_page
from speechplag.pages.plots import Axis, Line, LinePlot
from speechplag.training.columns import true_source


def write_report(folder: Path, evaluation: Evaluation, held_out: HeldOut, detector: Detector) -> None:
    write_page(folder / "metrics.json", evaluation.to_json())
    write_page(folder / "report.html", _page(evaluation, held_out, detector))
    view, verdicts = held_out.view, held_out.verdicts
    columns = {
        "id": [response.id for response in view.responses],
        "fold": (held_out.fold_of + 1).tolist(),
        "label": [response.label for response in view.responses],
        "flagged": verdicts.flags.tolist(),
        "score": verdicts.scores.tolist(),
        "source": view.sources.tolist(),
    }
    rows, order = list(zip(*columns.values(), strict=True)), np.argsort(-verdicts.scores, kind="stable")
    write_table(folder / "verdicts.csv", list(columns), [rows[row] for row in order])


def _page(evaluation: Evaluation, held_out: HeldOut, detector: Detector) -> str:
    labels, model = held_out.view.labels, held_out.folds[0].model
    highest_rates = [
        each.false_flags.interval[1] for each in evaluation.groups.values() if each.false_flags.total
    ]
    called = [evaluation.scripted, *evaluation.scripted.groups.values()]
    highest_called = [each.honest.interval[1] for each in called if each.honest.total]
    methods = {"speechplag": held_out.verdicts}
    if baseline := held_out.rivals.get(baseline_method(evaluation.setup.families)):
        methods["The paper's method"] = baseline
    template = environment("speechplag.evaluation").get_template("evaluation.html")
    return template.render(
        result=evaluation,
        setup=evaluation.setup,
        precision_recall=_precision_recall(labels, methods),
        workload=_workload(labels, methods),
        group_axis=Axis.reaching("", max(highest_rates, default=1.0)),
        scripted_axis=Axis.reaching("", max(highest_called, default=1.0)),
        model=model,
        wording_tree=draw(model, model.wording, model.wording_features),
        delivery_tree=model.delivery and draw(model, model.delivery, model.delivery_features),
        most_asked=most_asked(model),
        delivery_reach=DELIVERY_REACH,
        misses=held_out.mistakes(label=True),
        false_flags=held_out.mistakes(label=False),
        source_texts={source.id: source.text for source in detector.sources},
        true_source=true_source,
        fewest_reciters=FEWEST_RECITERS,
    )


def _precision_recall(labels: np.ndarray, methods: dict[str, Verdicts]) -> LinePlot:
    lines = []
    for name, verdicts in methods.items():
        precision, recall, _ = precision_recall_curve(labels, verdicts.scores)
        # Steps, because a straight line between two cuts shows precision that no threshold gives.
        x, y = np.repeat(recall[::-1], 2)[1:-1], np.repeat(precision[-2::-1], 2)
        counts = Confusion.of(labels, verdicts.flags)
        lines.append(Line(name, x, y, (counts.recall, counts.precision)))
    return LinePlot("Precision against recall at every threshold", Axis("Recall"), Axis("Precision"), lines)


def _workload(labels: np.ndarray, methods: dict[str, Verdicts]) -> LinePlot:
    lines = []
    for name, verdicts in methods.items():
        heard, recall = gain_curve(labels, verdicts.scores)
        mark = float(verdicts.flags.mean()), Confusion.of(labels, verdicts.flags).recall
        lines.append(Line(name, heard, recall, mark))
    lines.append(Line("Listening at random", [0, 1], [0, 1]))
    across = Axis.reaching("Responses listened to, highest scores first", 3 * labels.mean())
    return LinePlot("Cases caught against the share of responses heard", across, Axis("Cases caught"), lines)
