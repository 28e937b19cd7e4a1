"""`speechplag report`: a run's summary, an appeal file, or the decisions as a table."""

import argparse
from pathlib import Path

from speechplag.cli.options import Commands
from speechplag.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "report",
        help="write a run's summary, an appeal file or the decisions",
        description="Write one self-contained HTML file: a run's summary or, with --id, an appeal file. "
        "--labels and --history write the raters' decisions as a table.",
    )
    parser.add_argument("folder", type=Path, metavar="RUN")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--id", help="the response to write an appeal file for")
    add("--labels", action="store_true", help="the decided responses, as `speechplag train` takes them")
    add("--history", action="store_true", help="every decision, with who made it and when")
    parser.set_defaults(run=_report)


def _report(args: argparse.Namespace) -> int:
    from speechplag.pages import write_page
    from speechplag.review import reports, summary
    from speechplag.run.store import Store, decision_tables
    from speechplag.run.store.evidence import evidence_of, number_of

    suffixes = _TABLE_SUFFIXES if args.labels or args.history else (".html", ".htm")
    if args.out.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}")
    with Store(args.folder) as store:
        if args.labels:
            decision_tables.write_labels(store, args.out)
        elif args.history:
            decision_tables.write_history(store, args.out)
        elif args.id is None:
            write_page(args.out, summary.run_report(store))
        elif evidence := evidence_of(store, number_of(store, args.id) or 0):
            write_page(args.out, reports.appeal_file(store, evidence))
        else:
            raise InputError(f"the run {args.folder} has no response with the id {args.id!r}")
    print(f"Wrote {args.out}")
    return 0
