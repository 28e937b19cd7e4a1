"""The tables that a run leaves for people: results.csv, features.csv and, when asked for, results.xlsx."""

from collections.abc import Sequence
from pathlib import Path

from speechplag.errors import RunError
from speechplag.io.writing import write_table
from speechplag.run.store import FILE_NAME, Store, results
from speechplag.run.store.facts import Fact

_TABLES = RESULTS, FEATURES, WORKBOOK = "results.csv", "features.csv", "results.xlsx"


def export(store: Store) -> None:
    """Write the run's tables from its store. Raises `InputError` if one cannot be written."""
    for name in _TABLES:
        # What a killed export left behind holds transcripts too.
        for partial in store.folder.glob(f".{name}.*.partial"):
            partial.unlink()
    extras = store.list_fact(Fact.EXTRA_COLUMNS)
    header = [*results.COLUMNS, *_told_apart(extras)]
    write_table(store.folder / RESULTS, header, results.rows(store, extras))
    # A workbook from an earlier call would otherwise go stale.
    if store.settings.xlsx or (store.folder / WORKBOOK).exists():
        write_table(store.folder / WORKBOOK, header, results.rows(store, extras))
    features = store.list_fact(Fact.FEATURE_NAMES)
    write_table(store.folder / FEATURES, ["id", *features], results.feature_rows(store, features))


def _told_apart(extras: Sequence[str]) -> list[str]:
    """The user's own `score` column becomes `input_score`."""
    taken, names = {*results.COLUMNS, *(name.casefold() for name in extras)}, []
    for name in extras:
        if name.casefold() in results.COLUMNS:
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        names.append(name)
    return names


def check_room(folder: Path) -> None:
    """A new run must not write its tables over files of the user's."""
    for name in _TABLES:
        if (folder / name).exists():
            raise RunError(
                f"{folder} is not a run, and a new one would overwrite its {name}. Choose another folder."
            )


def is_own(path: Path) -> bool:
    """Whether a file at the top of a run's folder is the run's own, and not something a user put there."""
    names = (*_TABLES, "kept_audio", ".writing.lock", ".creating.lock")
    return path.name in names or path.name.startswith(FILE_NAME)
