"""`speechplag code`: re-use and authorship in programming work."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.cli.options import Commands, count
from speechplag.errors import InputError

if TYPE_CHECKING:
    from speechplag.code import CodeFolder

_STARTER = "a file, folder or ZIP of code that everyone was given"
_CODE_ENDINGS = (".java", ".c", ".h", ".zip")


def register(commands: Commands) -> None:
    about = "check Java and C programs for re-use and authorship"
    parent = commands.add_parser("code", help=about, description=about.replace("c", "C", 1) + ".")
    actions = parent.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, about: str, folder: str, out: str, several: bool = False) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=about, description=about)
        if several:
            parser.add_argument(
                "paths", type=Path, nargs="+", metavar="PATH", help=f"{folder}, folders or ZIPs"
            )
        else:
            parser.add_argument("folder", type=Path, metavar="DIR", help=f"a folder or ZIP of {folder}")
        parser.add_argument("--out", type=Path, required=True, metavar=out)
        return parser

    compare = add(
        "compare", "rank all pairs of files by likely re-use", "Java and C files", "FILE.csv", several=True
    )
    compare.add_argument("--starter", type=Path, metavar="PATH", help=_STARTER)
    compare.add_argument(
        "--html",
        type=Path,
        metavar="FILE.html",
        help="the page of matching lines (default: beside the table)",
    )
    compare.add_argument(
        "--top", type=count, metavar="N", help="keep the N highest pairs (default: 1,000,000)"
    )
    which = compare.add_mutually_exclusive_group()
    which.add_argument(
        "--method",
        choices=["overlap", "monolingual", "crosslingual", "lexical"],
        help="the last three are the paper's runs (default: overlap)",
    )
    which.add_argument("--model", type=Path, metavar="FILE", help="a model from train-compare")
    compare.set_defaults(run=_compare)

    pairs = add("train-compare", "train a model for compare on known pairs", "Java and C files", "MODEL")
    pairs.add_argument(
        "--pairs", type=Path, required=True, metavar="FILE", help="a table (a, b) of all the re-used pairs"
    )
    pairs.add_argument("--starter", type=Path, metavar="PATH", help=_STARTER)
    pairs.add_argument(
        "--method",
        choices=["overlap", "monolingual", "crosslingual"],
        default="overlap",
        help="the last two are the paper's forests (default: overlap)",
    )
    pairs.set_defaults(run=_train_compare)

    train = add("train", "learn how each known author writes Java", "<author>/**/*.java", "MODEL")
    train.add_argument(
        "--method",
        choices=["ngrams", "psobp", "bp"],
        default="ngrams",
        help="psobp is the paper's network, bp the same without the swarm (default: ngrams)",
    )
    train.set_defaults(run=_train)

    attribute = add(
        "attribute", "name the likeliest author of each Java file", "Java files", "FILE.csv", several=True
    )
    attribute.add_argument("--model", type=Path, required=True, metavar="MODEL", help="a model from train")
    attribute.set_defaults(run=_attribute)


def _compare(args: argparse.Namespace) -> int:
    from speechplag.code import compare, write_report
    from speechplag.code.comparison import MOST_PAIRS
    from speechplag.code.files import read_together

    # A device such as /dev/stdout has no folder to put a page in.
    on_disk = args.out.parent != Path("/dev")
    page = args.html or (args.out.with_suffix(".html") if on_disk else None)
    if page and page.resolve() == args.out.resolve():
        raise InputError(f"the table and the page would both be {page}; end --out in .csv or .xlsx")
    _prepare([args.out, page], reads=[args.model])
    if page and not args.html and page.is_file() and b"<title>Source code compared<" not in page.read_bytes():
        raise InputError(f"{page} is not a page from this command, so it is kept; name another with --html")
    top = args.top or MOST_PAIRS
    folder = read_together(args.paths, starter=args.starter)
    comparison = compare(folder, starter=args.starter, model=args.model, method=args.method, top=top)
    comparison.write_table(args.out)
    kept = f"the {len(comparison):,} highest of " if len(comparison) < comparison.compared else ""
    pairs = "1 pair" if comparison.compared == 1 else f"{comparison.compared:,} pairs"
    _say(f"Wrote {kept}{pairs} of {len(folder.files):,} files to {args.out}.")
    _say(f"Marked as possible re-use: {comparison.reused:,}.")
    if page:
        write_report(page, comparison)
        _say(f"The matching lines are in {page}.")
    return _account_for(folder)


def _train_compare(args: argparse.Namespace) -> int:
    from speechplag.code import read_code, train_reuse

    _prepare([args.out], reads=[args.pairs])
    folder = read_code(args.folder, starter=args.starter)
    model = train_reuse(folder, args.pairs, method=args.method, starter=args.starter)
    model.save(args.out)
    _say(f"Wrote {args.out}. {model.note}")
    return _account_for(folder)


def _train(args: argparse.Namespace) -> int:
    from speechplag.code import read_code, train_authors

    _prepare([args.out], reads=[])
    folder = read_code(args.folder).java()
    model = train_authors(folder, method=args.method)
    model.save(args.out)
    _say(f"Wrote {args.out}, trained on {len(folder.files):,} files by {len(model.authors):,} authors.")
    return _account_for(folder)


def _attribute(args: argparse.Namespace) -> int:
    from speechplag.code import attribute, write_attributions
    from speechplag.code.files import read_together

    _prepare([args.out], reads=[args.model])
    folder = read_together(args.paths).java()
    found = attribute(folder, args.model)
    write_attributions(args.out, found)
    fitting = sum(one.fits for one in found)
    _say(f"Wrote {args.out}. Files that fit a known author: {fitting:,} of {len(found):,}.")
    return _account_for(folder)


def _prepare(writes: list[Path | None], *, reads: list[Path | None]) -> None:
    """Stop before any work if an output would replace an input."""
    inputs = {path.resolve() for path in reads if path}
    for path in filter(None, writes):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        if path.resolve() in inputs or path.suffix.lower() in _CODE_ENDINGS:
            raise InputError(f"writing {path} could replace an input; choose another name")


def _account_for(folder: CodeFolder) -> int:
    """Say which files played no part, and return the exit status."""
    if folder.skipped:
        _say(f"Other files passed over: {len(folder.skipped):,}, such as {folder.skipped[0]}.")
    for file in folder.unreadable:
        _say(f"Not read: {file.reason}")
    return int(bool(folder.unreadable))


def _say(line: str) -> None:
    print(line, file=sys.stderr)
