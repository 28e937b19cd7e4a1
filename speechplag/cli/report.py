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
    add("--by", metavar="COLUMN", help="compare rates by form, item, group or a column of your own")
    add("--labels", action="store_true", help="the decided responses, as `speechplag train` takes them")
    add("--history", action="store_true", help="every decision, with who made it and when")
    parser.set_defaults(run=_report)


def _report(args: argparse.Namespace) -> int:
    from speechplag.pages import write_page
    from speechplag.run.store import Store, decision_tables

    suffixes = _TABLE_SUFFIXES if args.labels or args.history else (".html", ".htm")
    if args.out.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}")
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


def _page(store: "Store", args: argparse.Namespace) -> str:
    from speechplag.review import reports, summary
    from speechplag.run.store.evidence import evidence_of, number_of

    if args.id is not None:
        if evidence := evidence_of(store, number_of(store, args.id) or 0):
            return reports.appeal_file(store, evidence)
        raise InputError(f"the run {args.folders[0]} has no response with the id {args.id!r}")
    return summary.run_report(store)
