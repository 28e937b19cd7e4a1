"""`speechplag accounts`: who may sign in to a run's server."""

import argparse
from getpass import getpass
from pathlib import Path

from speechplag.cli.options import Commands
from speechplag.errors import InputError

_ACTIONS = {
    "add": "make an account, and print its password or API key",
    "reset": "give an account a new password or key, and sign it out",
    "remove": "end an account's access; its decisions stay",
    "list": "show the accounts",
}


def register(commands: Commands) -> None:
    parser = commands.add_parser("accounts", help="let raters, supervisors and platforms into a run's server")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for action, purpose in _ACTIONS.items():
        each = actions.add_parser(action, help=purpose, description=purpose)
        each.add_argument("folder", type=Path, metavar="RUN")
        if action != "list":
            each.add_argument("name", metavar="NAME")
        if action == "add":
            each.add_argument(
                "--role",
                choices=["rater", "supervisor", "platform"],
                default="rater",
                help="a platform gets an API key in place of a password (default: rater)",
            )
        if action in ("add", "reset"):
            each.add_argument(
                "--ask", action="store_true", help="type a password, in place of a generated one"
            )
        each.set_defaults(run=_manage, action=action)


def _manage(args: argparse.Namespace) -> int:
    from speechplag.run.store import Store, accounts

    with Store(args.folder) as store:
        if args.action == "list":
            for account in accounts.listed(store):
                print(f"{account.role if account.active else 'removed':<11} {account.name}")
        elif args.action == "remove":
            accounts.remove(store, args.name)
            print(f"{args.name} can no longer sign in.")
        else:
            typed = _typed_password() if args.ask else None
            if args.action == "add":
                secret = accounts.add(store, args.name, accounts.Role(args.role), typed)
            else:
                secret = accounts.reset(store, args.name, typed)
            shown = f"{args.name} signs in with this, shown only now:\n{secret}"
            print("The password is set." if typed else shown)
    return 0


def _typed_password() -> str:
    password = getpass("Password: ")
    if getpass("Again: ") != password:
        raise InputError("the two passwords differ")
    return password
