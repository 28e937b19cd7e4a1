"""Options that several commands share."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from speechplag.asr import AsrSettings

#: How many files are looked at to guess whether there are recordings.
_GLANCED_AT = 20

#: What `register` is given in each command's module.
type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def add_listening_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("speech recognition")
    group.add_argument(
        "--asr-model", metavar="NAME", help="a Whisper size or a local folder (default: base.en)"
    )
    group.add_argument(
        "--engine", choices=["fast", "whisper"], help="whisper is stock openai-whisper (default: fast)"
    )
    group.add_argument("--device", help="cpu or cuda (default: auto, which takes a GPU if there is one)")


def listening_settings(args: argparse.Namespace, remembered: AsrSettings | None = None) -> AsrSettings:
    """The recognizer that the options ask for. Those left out come from `remembered`, or are defaults."""
    from speechplag.asr import AsrSettings

    given = {"model": args.asr_model, "engine": args.engine, "device": args.device}
    return replace(remembered or AsrSettings(), **{name: value for name, value in given.items() if value})


def share(text: str) -> float:
    """An argparse type: "2%" or "0.02", above 0 and at most 1."""
    number = text.strip().replace(",", ".")
    try:
        value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        value = 0.0
    if not 0 < value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 2% or 0.02")
    return value


def count(text: str) -> int:
    """An argparse type: a whole number from 1."""
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where recordings are transcribed").add_mutually_exclusive_group()
    group.add_argument(
        "--workers",
        type=count,
        metavar="N",
        help="processes on this machine (default: one for every 8 cores)",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://10.0.0.5:8786")


def start_worker_early(args: argparse.Namespace) -> None:
    """If the inputs look like recordings, have a worker start up while this process does."""
    if args.scheduler or args.workers or not any(map(_looks_like_sound, args.inputs[:_GLANCED_AT])):
        return
    from speechplag.listening.pool import preload

    preload(None)


def _looks_like_sound(path: Path) -> bool:
    from mimetypes import guess_file_type

    files = islice(path.glob("*"), _GLANCED_AT) if path.is_dir() else [path]
    return any((guess_file_type(file)[0] or "").startswith(("audio/", "video/")) for file in files)


def workers(args: argparse.Namespace) -> AbstractContextManager[tuple[Executor | None, int | None]]:
    """The `executor` and `workers` that the options ask for, as `listen` takes them."""
    from speechplag.listening.pool import last_use
    from speechplag.listening.remote import dask_cluster

    if args.owns_process:
        last_use.set()
    return dask_cluster(args.scheduler) if args.scheduler else nullcontext((None, args.workers))
