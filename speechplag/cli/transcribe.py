"""`speechplag transcribe`: recordings in, a table of transcripts out."""

import argparse
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from speechplag.cli import options
from speechplag.cli.progress import ProgressBars
from speechplag.errors import InputError


def register(commands: options.Commands) -> None:
    about = "write the words of recordings to a table"
    parser = commands.add_parser("transcribe", help=about, description=f"{about.capitalize()}.")
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="recordings, folders, ZIPs or tables"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE.csv", help="columns id, transcript, note"
    )
    options.add_listening_options(parser)
    options.add_worker_options(parser)
    parser.set_defaults(run=_transcribe)


def _transcribe(args: argparse.Namespace) -> int:
    options.start_worker_early(args)
    from speechplag.io.responses import read_responses
    from speechplag.io.writing import write_table
    from speechplag.listening import listen

    out: Path = args.out
    if out.is_dir():
        raise InputError(f"{out} is a folder; --out takes the name of a table, such as transcripts.csv")
    if out.exists() and any(path.exists() and path.samefile(out) for path in args.inputs):
        raise InputError(f"{out} is one of the inputs; write the transcripts to another file")
    batch = read_responses(args.inputs, exclude=[out])
    # A ready transcript gives the words, so its recording need not be heard.
    responses = [r if r.transcript is None else replace(r, audio=None) for r in batch.responses]
    rows = {response.id: ("", "") for response in responses}
    errors = []
    with (
        options.workers(args) as (executor, workers),
        closing(ProgressBars()) as progress,
        closing(
            listen(responses, options.listening_settings(args), executor=executor, workers=workers)
        ) as heard,
    ):
        progress("Listening", 0, len(rows))
        for done, response in enumerate(heard, 1):
            error = response.error or (response.heard.error if response.heard else "")
            rows[response.id] = (
                response.text,
                error or (response.heard.unscorable if response.heard else ""),
            )
            errors += [f"Could not read {response.id}: {error}"] if error else []
            progress("Listening", done, len(rows))
    # Scored without these, the table would link a speaker with their own retakes.
    context = [
        name for name in ("speaker", "form", "item", "group") if any(getattr(r, name) for r in responses)
    ]
    cells = ([r.id, *rows[r.id], *(getattr(r, name) for name in context)] for r in responses)
    write_table(out, ["id", "transcript", "note", *context], cells)
    for line in (*(f"Skipped {file}" for file in batch.skipped), *errors):
        print(line, file=sys.stderr)
    print(f"Transcribed {len(rows) - len(errors):,} of {len(rows):,}: {out}")
    return 1 if errors else 0
