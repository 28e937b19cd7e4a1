"""`speechplag train`: fit a model to labelled responses."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechplag.cli.options import Commands, add_listening_options, listening_settings, share

if TYPE_CHECKING:
    from speechplag.classifier import Model
    from speechplag.classifier.record import Comparison


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="fit a model to your own labelled responses",
        description="Fit a model to labelled responses. Use it with: speechplag score --model MODEL.json",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.json", help="the file to write")
    add_training_options(parser, needs_bank=False)
    parser.add_argument(
        "--scripted", action="store_true", help="also fit the style model to these labels; this needs no bank"
    )
    parser.set_defaults(run=run)


def add_training_options(parser: argparse.ArgumentParser, *, needs_bank: bool) -> None:
    parser.add_argument(
        "labelled",
        type=Path,
        metavar="LABELLED",
        help="a table with id, audio or transcript, label (1 is plagiarized), form and speaker",
    )
    parser.add_argument(
        "--sources", type=Path, required=needs_bank, metavar="BANK", help="a table or a folder"
    )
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
    from speechplag.training.train import train

    model = train(args.labelled, args.sources, scripted=args.scripted, **training_options(args))
    training = model.training
    _describe_trees(model)
    if training.unmatched:
        hint = "" if args.scripted else " With enough of them, --scripted can learn their style."
        print(
            f"Cases that match no source teach the trees nothing, and there are {training.unmatched:,}.{hint}"
        )
    if training.unreadable or training.unscorable:
        print(f"Left out: {training.unreadable:,} unreadable, {training.unscorable:,} unscorable.")
    if training.comparison:
        _compare("Flagged", training.comparison)
    if training.style_comparison:
        _compare("Called scripted", training.style_comparison)
    if training.note:
        print(training.note)
    if training.recommended:
        bank = " --sources BANK" if args.sources else ""
        print(f"Wrote {args.out}. Use it with: speechplag score INPUT{bank} --model {args.out} --out RUN")
    else:
        print(f"Wrote {args.out}, but it does not beat the shipped model. Keep using the shipped one.")
    return 1 if training.unreadable else 0


def _describe_trees(model: Model) -> None:
    from speechplag.classifier.metrics import Forecast

    training, prevalence = model.training, model.prevalence
    if training.trees == "shipped":
        print("Fitted the style model. The trees that judge a match with a source are the shipped ones.")
    elif training.trees == "corrected":
        print("The labels come from a run's queue, so they can only lower the shipped model's scores.")
    else:
        print(
            f"Trained {'a tree' if model.classifier == 'tree' else 'boosted trees'} on the "
            f"{'wording and delivery' if model.delivery else 'wording'} of {training.plagiarized:,} "
            f"plagiarized and {training.honest:,} honest responses."
        )
    aim = f"{model.operating_point} at a prevalence of {100 * prevalence:.3g}%"
    print(f"Threshold {model.threshold:.3g}, for {aim}.")
    if training.trees == "new":
        recall, false_flag_rate = model.held_out.rates_at(model.cut)
        caught = f"In tuning it caught {recall:.1%} of cases"
        print(f"{caught} and flagged {false_flag_rate:.2%} of honest responses.")
        print(Forecast.of(prevalence, recall, false_flag_rate, negatives=training.honest))
        print("Tuning flatters these figures a little: `speechplag evaluate` tests on unseen forms.")


def _compare(verdict: str, comparison: Comparison) -> None:
    outcome = {"better": "better", "level": "no better beyond chance", "worse": "worse"}[comparison.outcome]
    print(f"{verdict}, of {comparison.cases:,} cases and {comparison.honest:,} honest, all held out:")
    print(f"  shipped model: {comparison.shipped_caught:,} cases, {comparison.shipped_false_flags:,} honest")
    print(
        f"  this model:    {comparison.caught:,} cases, {comparison.false_flags:,} honest, which is {outcome}"
    )
