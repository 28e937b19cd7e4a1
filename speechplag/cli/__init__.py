"""The command line: a thin layer over the library, one module a command."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from speechplag.errors import SpeechplagError
from speechplag.io import retention
from speechplag.own_process import tune_process
from speechplag.version import __version__

_COMMANDS = (
    "score", "transcribe", "serve", "report", "sources", "forget", "train", "evaluate", "accounts", "code",
    "cache",
)  # fmt: skip

CANNOT_START = 2
#: What shells report for a program that Ctrl-C, or a closed pipe, ended.
INTERRUPTED, BROKEN_PIPE = 130, 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="speechplag",
        description="Find memorized answers in speaking exams, and show the evidence to a person.",
        epilog="Start with: speechplag score RECORDINGS --sources BANK --out RUN",
    )
    parser.add_argument("--version", action="version", version=f"speechplag {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f"speechplag.cli.{name}").register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Errors become one line on stderr."""
    if arguments is None:  # The process is this command's own.
        tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the console cannot show must not end a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(arguments)
        args.owns_process = arguments is None
        retention.expire()
        return int(args.run(args) or 0)
    except SpeechplagError as error:
        return _fail(str(error), CANNOT_START)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", CANNOT_START)
    except KeyboardInterrupt:
        return _fail("interrupted. Run the same command again to finish.", INTERRUPTED)
    except Exception as error:
        # Python's own status is 1, which here means that all but a few responses were scored.
        if os.environ.get("SPEECHPLAG_TRACEBACK"):
            traceback.print_exc()
        return _fail(
            f"stopped by an unexpected {type(error).__name__}: {error}. "
            "To see where, run the command again with SPEECHPLAG_TRACEBACK=1.",
            CANNOT_START,
        )


def _fail(message: str, status: int) -> int:
    print("speechplag:", " ".join(message.splitlines()), file=sys.stderr)
    return status
