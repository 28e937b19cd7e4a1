"""`speechplag report`: a run's summary, a report on centres, an appeal file, or the decisions as a table."""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.cli.options import Commands
from speechplag.errors import InputError

if TYPE_CHECKING:
    from speechplag.run.store import Store

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "report",
        help="write a run's summary, a report on centres, an appeal file or the decisions",
        description="Write one self-contained HTML file: a run's summary, an appeal file (--id, --speaker), "
        "or rates and trends over one or more runs (--by). --labels and --history write the raters' "
        "decisions as a table.",
    )
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="RUN", help="with --by, several, oldest first"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--id", help="the response to write an appeal file for")
    add("--speaker", metavar="ID", help="the candidate to write one appeal file for, with all their answers")
    add("--by", metavar="COLUMN", help="compare rates by form, item, group or a column of your own")
    add("--labels", action="store_true", help="the decided responses, as `speechplag train` takes them")
    add("--history", action="store_true", help="every decision, with who made it and when")
    parser.add_argument(
        "--notes",
        action="store_true",
        help="put people's notes in an appeal file; read them first, since a note can name another candidate",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="with --speaker: answers with different student ids are one person's",
    )
    parser.set_defaults(run=_report)


def _report(args: argparse.Namespace) -> int:
    from speechplag.pages import write_page
    from speechplag.run.store import Store, decision_tables

    suffixes = _TABLE_SUFFIXES if args.labels or args.history else (".html", ".htm")
    if args.out.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}")
    if args.notes and args.id is None and args.speaker is None:
        raise InputError("--notes is for an appeal file, so it needs --id or --speaker")
    if args.by is not None:
        write_page(args.out, _centre_report(args.folders, args.by))
    elif len(args.folders) > 1:
        raise InputError("several runs need --by COLUMN, such as --by centre. Other reports are of one run.")
    else:
        with Store(args.folders[0]) as store:
            if args.labels:
                decision_tables.write_labels(store, args.out)
            elif args.history:
                decision_tables.write_history(store, args.out)
            else:
                write_page(args.out, _page(store, args))
    print(f"Wrote {args.out}")
    return 0


def _centre_report(folders: list[Path], column: str) -> str:
    from speechplag.review.summary import centre_report
    from speechplag.run.store import Store

    with ExitStack() as stack:
        return centre_report(
            [stack.enter_context(Store(folder, migrate=False)) for folder in folders], column
        )


def _page(store: Store, args: argparse.Namespace) -> str:
    from speechplag.review.summary import run_report

    if args.id is not None:
        return _response_appeal(store, args.id, args.notes)
    if args.speaker is not None:
        return _candidate_appeal(store, args.speaker, args.notes, args.all)
    return run_report(store)


def _response_appeal(store: Store, id: str, with_notes: bool) -> str:
    from speechplag.review.reports import appeal_file, notes_on
    from speechplag.run.store.evidence import evidence_of, number_of

    evidence = evidence_of(store, number_of(store, id) or 0)
    if evidence is None:
        raise InputError(f"the run {store.folder} has no response with the id {id!r}")
    notes = notes_on(store, evidence.number) if with_notes else []
    return appeal_file(store, evidence, {decision.number for decision in notes})


def _candidate_appeal(store: Store, speaker: str, with_notes: bool, is_one_person: bool) -> str:
    from speechplag.review.candidate_appeal import candidate_appeal_file, notes_on_answers
    from speechplag.run.store.candidate_decisions import decisions_about
    from speechplag.run.store.candidates import candidate_named
    from speechplag.run.store.erasure import names_like

    candidate = candidate_named(store, speaker)
    if candidate is None:
        near = " or ".join(map(repr, names_like(store, speaker)))
        hint = f" Did you mean {near}?" if near else ""
        raise InputError(f"the run {store.folder} has no speaker {speaker!r}.{hint}")
    if not with_notes:
        return candidate_appeal_file(store, candidate, is_one_person=is_one_person)
    notes = {decision.number for decision in notes_on_answers(store, candidate.person)}
    about_person = {decision.number for decision in decisions_about(store, candidate.person)}
    return candidate_appeal_file(store, candidate, notes, about_person, is_one_person=is_one_person)
