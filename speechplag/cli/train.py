"""`speechplag train`: fit a model to labelled responses."""

import argparse
from pathlib import Path
from typing import Any

from speechplag.cli.options import Commands, add_listening_options, listening_settings, share


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="fit a model to your own labelled responses",
        description="Fit a model to labelled responses. Use it with: speechplag score --model MODEL.json",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.json", help="the file to write")
    add_training_options(parser)
    parser.set_defaults(run=run)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labelled",
        type=Path,
        metavar="LABELLED",
        help="a table with id, audio or transcript, label (1 is plagiarized), form and speaker",
    )
    parser.add_argument("--sources", type=Path, required=True, metavar="BANK", help="a table or a folder")
    parser.add_argument("--items", type=Path, metavar="FILE", help="a table (item, text) of prompts")
    parser.add_argument(
        "--classifier", choices=["boosted", "tree"], default="boosted", help="many trees (the default) or one"
    )
    parser.add_argument(
        "--hold-out",
        choices=["form", "item", "speaker"],
        default="form",
        help="what cross-validation keeps apart (default: form)",
    )
    parser.add_argument(
        "--alone", action="store_true", help="judge each response by itself, learning nothing from the batch"
    )
    parser.add_argument("--thesaurus", action="store_true", help="use Lin's thesaurus from your nltk data")
    parser.add_argument("--note", default="", metavar="TEXT", help="a remark on the data, kept in the output")
    point = parser.add_argument_group("operating point", "The default is the best F1. A share is 2% or 0.02.")
    aims = point.add_mutually_exclusive_group()
    aims.add_argument("--target-precision", type=share, metavar="SHARE", help="of flags that must be right")
    aims.add_argument("--target-recall", type=share, metavar="SHARE", help="of cases that must be caught")
    aims.add_argument(
        "--review-budget", type=share, metavar="SHARE", help="of responses that raters can hear"
    )
    point.add_argument(
        "--prevalence", type=share, metavar="SHARE", help="of real responses recited (default: as labelled)"
    )
    add_listening_options(parser)


def training_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that `train` and `evaluate` share."""
    from speechplag.classifier import OperatingPoint

    point = OperatingPoint(
        precision=args.target_precision, recall=args.target_recall, budget=args.review_budget
    )
    names = ("out", "items", "classifier", "prevalence", "hold_out", "alone", "thesaurus", "note")
    return {name: getattr(args, name) for name in names} | {
        "operating_point": None if point == OperatingPoint() else point,
        "asr": listening_settings(args),
        "progress": True,
    }


def run(args: argparse.Namespace) -> int:
    from speechplag.classifier.metrics import Forecast
    from speechplag.training.recipe import train

    model = train(args.labelled, args.sources, **training_options(args))
    training, prevalence = model.training, model.prevalence
    recall, false_flag_rate = model.held_out.rates_at(model.cut)
    print(
        f"Trained {'a tree' if model.classifier == 'tree' else 'boosted trees'} on the "
        f"{'wording and delivery' if model.delivery else 'wording'} of {training.plagiarized:,} plagiarized "
        f"and {training.honest:,} honest responses."
    )
    aim = f"{model.operating_point} at a prevalence of {100 * prevalence:.3g}%"
    print(f"Threshold {model.threshold:.3g}, for {aim}.")
    print(f"In tuning it caught {recall:.1%} of cases and flagged {false_flag_rate:.2%} of honest responses.")
    print(Forecast.of(prevalence, recall, false_flag_rate, negatives=training.honest))
    print("Tuning flatters these figures a little: `speechplag evaluate` tests on unseen forms.")
    if training.unreadable or training.unscorable:
        print(f"Left out: {training.unreadable:,} unreadable, {training.unscorable:,} unscorable.")
    if training.note:
        print(training.note)
    print(
        f"Wrote {args.out}. Use it with: speechplag score INPUT --sources BANK --model {args.out} --out RUN"
    )
    return 1 if training.unreadable else 0
