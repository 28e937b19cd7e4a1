"""`speechplag score`: recordings or transcripts in, a ranked run out."""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechplag.cli import options
from speechplag.cli.progress import ProgressBars
from speechplag.errors import InputError

if TYPE_CHECKING:
    from speechplag.run import RunSettings

#: Given for an option that the run remembers, this goes back to the default.
_NONE = "none"


def register(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "score",
        help="compare responses with a bank of sources and with each other",
        description="Compare responses with a bank of sources and with each other. Running again on the same "
        "RUN scores only what is new, changed or unfinished.",
        epilog="A run remembers its bank, items, model, recognizer, earlier runs, budget, prevalence and "
        "--no-scripted: "
        f"leave an option out to keep it, or give `{_NONE}` to drop it. Exit status: 0 when every input "
        "was read, 1 when some could not be, 2 when the call cannot start or go on.",
    )
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="recordings, .txt files, folders, ZIPs or tables",
    )
    add("--out", required=True, type=Path, metavar="RUN", help="the run's folder, new or existing")
    add("--sources", metavar="BANK", help="a table (id, text) or a folder of documents")
    add("--items", metavar="FILE", help="a table (item, text) of prompts, whose words count for nothing")
    add("--model", metavar="FILE", help="a model from `speechplag train`, or default, tree or paper")
    add("--no-cohort", action="store_true", help="do not compare responses with each other")
    add(
        "--scripted",
        action=argparse.BooleanOptionalAction,
        help="queue answers that read like written text, though they match nothing (the default)",
    )
    add("--against", nargs="+", action="extend", metavar="EARLIER_RUN", help="compare with past sittings too")
    add(
        "--review-budget",
        "--budget",
        type=_budget,
        metavar="N",
        help="how many raters can listen to: 2%% or 50",
    )
    add("--prevalence", type=_prevalence, metavar="SHARE", help="how many you expect to be recited: 0.3%%")
    add("--thesaurus", action=argparse.BooleanOptionalAction, help="use nltk's lin_thesaurus for wn_lin")
    add("--rescore", action="store_true", help="fit the background again, and score everything again")
    add("--replace", action="store_true", help="let a response take the place of another's with the same id")
    add("--xlsx", action="store_true", help="also write results.xlsx")
    options.add_listening_options(parser)
    options.add_worker_options(parser)
    parser.set_defaults(run=_score)


def _budget(text: str) -> int | float | str:
    if text == _NONE:
        return text
    return options.count(text) if text.isdecimal() else options.share(text)


def _prevalence(text: str) -> float | str:
    return text if text == _NONE else options.share(text)


def _score(args: argparse.Namespace) -> int:
    options.start_worker_early(args)
    from speechplag import run

    remembered = run.RunSettings()
    if run.Store.exists(args.out):
        with run.Store(args.out) as store:
            remembered = store.settings
    elif not args.inputs:
        raise InputError("name the recordings, folders, ZIPs or tables to score")
    settings = _settings(args, remembered)
    if settings.against and args.against and args.no_cohort:
        raise InputError("--against compares responses with each other, which --no-cohort turns off")
    with options.workers(args) as (executor, workers), closing(ProgressBars()) as progress:
        summary = run.score(
            args.out,
            args.inputs,
            settings=settings,
            rescore=args.rescore,
            replace=args.replace,
            executor=executor,
            workers=workers,
            progress=progress,
        )
    print(*summary.lines(), sep="\n")
    return 1 if summary.errors else 0


def _settings(args: argparse.Namespace, remembered: RunSettings) -> RunSettings:
    changes: dict[str, Any] = {}
    for name in ("sources", "items", "model", "review_budget", "prevalence", "thesaurus", "scripted"):
        if (value := getattr(args, name)) == "":
            # An unset shell variable must not make the current folder the bank.
            raise InputError(f"--{name} is empty")
        if value is not None:
            changes[name] = None if value == _NONE else Path(value) if isinstance(value, str) else value
    if args.against:
        changes["against"] = tuple(Path(folder) for folder in args.against if folder != _NONE)
    asr = options.listening_settings(args, remembered.asr)
    return replace(remembered, **changes, asr=asr, cohort=not args.no_cohort, xlsx=args.xlsx)
