"""`speechplag serve`: the review app and the scoring API."""

import argparse
from contextlib import suppress
from pathlib import Path

from speechplag.cli.options import Commands
from speechplag.errors import InputError


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "serve",
        help="review a run in the browser, and score through an HTTP API",
        description="Review a run in the browser, and score through an HTTP API. "
        "The link that is printed signs you in as a supervisor; its page Accounts lets others in.",
    )
    add = parser.add_argument
    add(
        "folder",
        type=Path,
        nargs="?",
        metavar="RUN",
        help="a run's folder; a new one starts an empty run (default: choose a class in the browser)",
    )
    add("--port", type=_port, metavar="N", help="default: 8000 or, if that is taken, a free one")
    add("--no-link", action="store_true", help="print no secret link, so that only accounts can sign in")
    add("--no-browser", action="store_true", help="without RUN: do not open the browser")
    add = parser.add_argument_group("serving a network").add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    add("--certificate", type=Path, metavar="PEM", help="serve HTTPS with this certificate")
    add("--private-key", type=Path, metavar="PEM", help="the certificate's key, if it is in another file")
    add("--allow-http", action="store_true", help="serve a network unencrypted, behind a proxy that encrypts")
    parser.set_defaults(run=_serve)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _serve(args: argparse.Namespace) -> int:
    from speechplag.review.server import Address, serve, serve_classes
    from speechplag.run import Store
    from speechplag.run.classes import classes_folder

    if args.folder is None and args.no_link:
        raise InputError("accounts belong to a run, so name one with --no-link")
    if args.folder is None:
        opening = f"Your classes are kept in {classes_folder()}."
    elif Store.exists(args.folder):
        opening = f"Serving {args.folder}."
    else:
        opening = f"Started a new run in {args.folder}."
    advice = "Sign in at:" if args.no_link else "Open this link, and keep it to yourself:"

    def announce(link: str) -> None:
        print(f"{opening} {advice}\n\n  {link}\n\nCtrl-C stops the server.", flush=True)

    address = Address(args.host, args.port, args.certificate, args.private_key, args.allow_http)
    with suppress(KeyboardInterrupt):
        if args.folder is None:
            serve_classes(address, browser=not args.no_browser, announce=announce)
        else:
            serve(args.folder, address, link=not args.no_link, announce=announce)
    return 0
