"""`speechplag sources`: lists a bank, and adds to it or removes from it."""

import argparse
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from textwrap import shorten

from speechplag.cli import options
from speechplag.errors import InputError


def register(commands: options.Commands) -> None:
    about = "list a bank's sources, add to them or remove one"
    parser = commands.add_parser("sources", help=about, description=f"{about.capitalize()}.")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, about: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=about, description=f"{about.capitalize()}.")
        parser.add_argument("bank", type=Path, metavar="BANK", help="a table (id, text) or a folder")
        return parser

    action("list", "show each source's id, length, origin and first words").set_defaults(run=_list)
    add = action("add", "add documents, or a cluster's rebuilt text; a bank that is not there is made")
    add.add_argument("documents", nargs="*", type=Path, metavar="DOCUMENT", help="txt, md, html, docx or pdf")
    add.add_argument("--run", dest="folder", type=Path, metavar="RUN", help="the run that found the cluster")
    add.add_argument("--cluster", metavar="ID", help="as in the column `cluster` of the run's results")
    add.add_argument("--id", help="the new source's id (default: from the document's or the cluster's name)")
    add.add_argument("--origin", metavar="TEXT", help="where a document came from (default: its path)")
    add.add_argument("--replace", action="store_true", help="take the place of a source with the same id")
    add.set_defaults(run=_add)
    remove = action("remove", "remove sources; a document is moved to the folder .removed in the bank")
    remove.add_argument("ids", nargs="+", metavar="ID")
    remove.set_defaults(run=_remove)


def _list(args: argparse.Namespace) -> int:
    from speechplag.io.banks import read_bank

    bank = read_bank(args.bank)
    print("id\twords\torigin\ttext")
    for source in bank.sources:
        words = source.text.split()
        print(
            source.id,
            len(words),
            source.origin,
            shorten(" ".join(words[:40]), 70, placeholder=" ..."),
            sep="\t",
        )
    for file in bank.skipped:
        print(f"Skipped {file}", file=sys.stderr)
    return 0


def _add(args: argparse.Namespace) -> int:
    if bool(args.documents) == bool(args.cluster) or bool(args.cluster) != bool(args.folder):
        raise InputError("name either documents, or a cluster with --run RUN --cluster ID")
    ids = _add_cluster(args) if args.cluster else _add_documents(args)
    print(f"Added to {args.bank}: {', '.join(ids)}. Scoring again with this bank transcribes nothing again.")
    return 0


def _add_cluster(args: argparse.Namespace) -> list[str]:
    from speechplag.run import Store, add_cluster_to_bank

    with Store(args.folder) as store:
        return [add_cluster_to_bank(store, args.cluster, args.bank, id=args.id, overwrite=args.replace).id]


def _add_documents(args: argparse.Namespace) -> list[str]:
    from speechplag.io.bank_editing import add_sources
    from speechplag.io.banks import read_sources

    sources = [
        replace(
            source,
            id=args.id or source.id,
            origin=args.origin or f"{path.resolve()}, added on {date.today()}",
        )
        for path in args.documents
        for source in read_sources(path)
    ]
    add_sources(args.bank, sources, replace=args.replace)
    return [source.id for source in sources]


def _remove(args: argparse.Namespace) -> int:
    from speechplag.io.bank_editing import remove_source

    for id in args.ids:
        remove_source(args.bank, id)
        print(f"Removed {id} from {args.bank}.")
    return 0
