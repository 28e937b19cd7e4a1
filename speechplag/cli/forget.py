"""`speechplag forget`: erases a person from a run."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.cli import options
from speechplag.errors import InputError

if TYPE_CHECKING:
    from speechplag.run import Erasure, Submission


def register(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "forget",
        help="erase a person from a run",
        description="Erase a person's audio copies, transcripts, cache entries, results, decisions and "
        "quoted passages. This cannot be undone, and the run will not take their responses again.",
    )
    parser.add_argument("folder", type=Path, metavar="RUN")
    parser.add_argument(
        "--speaker", required=True, metavar="ID", help="or the id of a response that has none"
    )
    choice = parser.add_argument_group("when a name may be several people").add_mutually_exclusive_group()
    choice.add_argument(
        "--student-id",
        action="append",
        metavar="NUMBER",
        help="erase only the answers with this student id; give it once for each",
    )
    choice.add_argument("--all", action="store_true", help="erase every answer under the name")
    parser.set_defaults(run=_forget)


def _forget(args: argparse.Namespace) -> int:
    from speechplag.run import NamesakesError, forget

    try:
        forget(args.folder, args.speaker, student_ids=args.student_id, all_namesakes=args.all, report=_report)
    except NamesakesError as doubt:
        if not (sys.stdin and sys.stdin.isatty()):
            raise
        chosen = _ask(args.speaker, doubt.submissions)
        forget(args.folder, args.speaker, student_ids=chosen, all_namesakes=chosen is None, report=_report)
    return 0


def _ask(speaker: str, submissions: list[Submission]) -> list[str] | None:
    """The student ids that were chosen, or None for all."""
    print(f"{speaker} may be more than one person. These answers would go:")
    by_number = {str(number): submission for number, submission in enumerate(submissions, 1)}
    for number, submission in by_number.items():
        print(f"  {number}. {submission}")
    print("Which are theirs? Type numbers from this list, or 'all'. Enter alone erases nothing: ", end="")
    sys.stdout.flush()
    typed = sys.stdin.readline().replace(",", " ").casefold().split()
    if typed == ["all"]:
        return None
    if not typed or not by_number.keys() >= set(typed):
        raise InputError("no number from the list was chosen, so nothing was erased")
    return [by_number[number].student_id for number in typed]


def _report(erasure: Erasure) -> None:
    from speechplag.run.summary import counted

    print(
        f"Erased {counted(erasure.responses, 'response')}",
        f"and {counted(erasure.cache_entries, 'cached transcript')}.",
    )
    if erasure.sources:
        print(f"Sources made again without their words, or removed: {', '.join(erasure.sources)}.")
        print("A run that only shares their bank keeps its old copy of them until it is scored again.")
    if erasure.allowed_texts:
        print(f"Cut {counted(erasure.allowed_texts, 'allowed text')} down to the words that others said too.")
    print("Copies that were not reached, and are yours to delete:")
    for copy in (*erasure.not_reached, "any report, export or backup that was made earlier"):
        print(f"  {copy}")
    if erasure.unfinished:
        print(f"Some other responses wait to be scored again: {erasure.unfinished}")
    sys.stdout.flush()
