"""`speechplag evaluate`: measure detection on held-out labelled responses."""

import argparse
from pathlib import Path

from speechplag.cli.options import Commands, count
from speechplag.cli.train import add_training_options, training_options


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="measure detection on held-out forms",
        description="Train and test on separate forms and speakers, beside the paper's method.",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder for metrics.json and report.html"
    )
    add_training_options(parser, needs_bank=True)
    parser.add_argument(
        "--model", metavar="FILE", help="test this model as it is; also default, tree or paper"
    )
    parser.add_argument(
        "--test-forms", nargs="+", default=[], metavar="FORM", help="test these and train on the rest"
    )
    parser.add_argument("--folds", type=count, default=5, metavar="N", help="the most folds (default: 5)")
    parser.add_argument("--no-experiments", action="store_true", help="skip all comparisons but the baseline")
    parser.add_argument("--no-cohort", action="store_true", help="skip comparing responses with each other")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from speechplag.evaluation.protocol import evaluate

    evaluation = evaluate(
        args.labelled,
        args.sources,
        model=args.model,
        test_forms=args.test_forms,
        folds=args.folds,
        experiments=not args.no_experiments,
        cohort=not args.no_cohort,
        **training_options(args),
    )
    counts, setup = evaluation.counts, evaluation.setup
    print(f"{'':<20}{'Precision':>10}{'Recall':>8}{'F1':>7}{'Average precision':>19}")
    rows = {
        "speechplag": evaluation,
        "The shipped model": evaluation.shipped,
        "The paper's method": evaluation.baseline,
    }
    for name, row in rows.items():
        if row:
            print(
                f"{name:<20}{row.precision:10.3f}{row.recall:8.3f}{row.f1:7.3f}{row.average_precision:19.3f}"
            )
    print(
        f"Caught {counts.caught:,} of {evaluation.plagiarized:,} cases, and flagged {counts.false_flags:,} "
        f"of {counts.false_flags + counts.cleared:,} honest responses ({evaluation.false_flag_rate:.2%})."
    )
    prevalence = "the assumed" if setup.prevalence else "the labels'"
    print(f"The threshold aims for {setup.operating_point} at {prevalence} prevalence.")
    for forecast in evaluation.forecasts:
        if forecast.prevalence == setup.prevalence:
            print(forecast)
    if setup.from_queue:
        print("The labels come from a run's queue, so these are not the rates of a whole sitting.")
    if (called := evaluation.scripted.honest).total:
        print(f"Called scripted: {called.count:,} of {called.total:,} honest responses ({called.rate:.2%}).")
    if setup.note:
        print(setup.note)
    print(f"Open {args.out / 'report.html'}. The figures are also in {args.out / 'metrics.json'}.")
    return 1 if evaluation.unreadable else 0
