"""Runs that are kept in the user's data folder, where they share one bank and one table of prompts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from speechplag.errors import InputError, RunError
from speechplag.io.banks import read_bank
from speechplag.io.item_editing import item_rows
from speechplag.run.store import FILE_NAME, Store, allowances
from speechplag.run.store.facts import Fact

_NAME = re.compile(r"\w([\w .,&()+'-]{0,58}[\w)+])?")


def classes_folder() -> Path:
    return (platformdirs.user_data_path("speechplag") / "classes").resolve()


def listed() -> dict[Path, float]:
    """Each class's folder and the time of its last change, latest first."""
    changed = {path.parent: path.stat().st_mtime for path in classes_folder().glob(f"*/{FILE_NAME}")}
    return dict(sorted(changed.items(), key=lambda pair: -pair[1]))


def named(name: str) -> Path:
    for folder in listed():
        if folder.name == name:
            return folder
    raise InputError(f"there is no class named “{name}”")


def create(name: str, against: Sequence[str] = ()) -> Path:
    """Make an empty run that allows all that earlier classes do, and is compared with those in `against`.

    Raises `InputError` for a name that is taken or unusable, or for an unknown class.
    """
    name, earlier, compared = " ".join(name.split()), listed(), tuple(map(named, against))
    if not _NAME.fullmatch(name):
        raise InputError("a class's name has up to 60 letters, digits, spaces and . , & ( ) + ' - _")
    if name.casefold() in (path.name.casefold() for path in classes_folder().glob("*")):
        raise InputError(f"there is already a class named “{name}”: open it, or choose another name")
    with Store(classes_folder() / name, create=True) as store:
        store.settings = replace(store.settings, against=compared)
        for folder in earlier:
            # One damaged class must not stop a new one.
            with suppress(RunError), Store(folder, migrate=False) as past:
                allowances.inherit(store, [past])
                # An erasure there must find the allowed and banked words that are used here.
                past.remember_path(Fact.LATER_RUNS, store.folder)
        return store.folder


def use_shared_files(store: Store) -> None:
    """Since this class was open, others may have been deleted, or have changed the bank and the prompts."""
    store.settings = replace(store.settings, against=tuple(filter(Store.exists, store.settings.against)))
    if store.settings.sources in (None, bank := _home(store) / "bank"):
        use_bank(store, bank)
    if store.settings.items in (None, table := default_items(store)):
        use_items(store, table)


def bank_of(store: Store) -> Path:
    """The run's bank, or where it makes one."""
    return store.settings.sources or _home(store) / "bank"


def default_items(store: Store) -> Path:
    return _home(store) / "uploaded_items.csv"


def use_bank(store: Store, bank: Path) -> None:
    """Score with this bank from now on, or with none if it is empty."""
    is_filled = bank.exists() and read_bank(bank).sources
    store.settings = replace(store.settings, sources=bank if is_filled else None)


def use_items(store: Store, table: Path) -> None:
    store.settings = replace(store.settings, items=table if item_rows(table) else None)


def _home(store: Store) -> Path:
    return classes_folder().parent if store.folder.parent == classes_folder() else store.folder
