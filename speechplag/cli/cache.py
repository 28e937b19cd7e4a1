"""`speechplag cache`: shows what the cache holds, and empties it."""

import argparse

from speechplag.cli import options


def register(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "cache",
        help="show or clear the cached transcripts and indexes",
        description="Show where the cache is and what it holds, or clear it. Runs keep their own "
        "transcripts, so clearing it changes no result.",
    )
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument(
        "--models", action="store_true", help="with clear: also the converted recognizers and WordNet"
    )
    parser.set_defaults(run=_cache)


def _cache(args: argparse.Namespace) -> int:
    from speechplag.io import retention
    from speechplag.io.cache import cache_root
    from speechplag.io.limits import MB

    if args.action == "clear":
        retention.clear_cache(models=args.models)
        print(
            "Removed all cached transcripts and bank indexes" + (", and the models." if args.models else ".")
        )
    print(f"The cache is in {cache_root()}:")
    for part, contents in retention.PARTS.items():
        print(f"  {retention.bytes_in(part) / MB:9,.1f} MB  {contents}")
    print(
        f"Transcripts expire after {retention.days_kept():g} days. `speechplag cache clear` removes them now."
    )
    return 0
