"""The other runs that may hold something of a run's speakers, and that an erasure must therefore visit."""

from contextlib import suppress
from pathlib import Path

from speechplag.errors import RunError
from speechplag.run import classes
from speechplag.run.store import Store
from speechplag.run.store.facts import Fact


def dependents_of(store: Store) -> list[Path]:
    """Those that were scored against it, theirs in turn, and the classes that share its bank and prompts.

    Allowed text is handed on from each sitting to the next, so it can reach a run that never saw this one.
    """
    found = [store.folder, *(classes.listed() if _is_class(store.folder) else ())]
    for folder in found:  # It grows meanwhile.
        with suppress(RunError), Store(folder, migrate=False) as run:
            found += [later for later in run.remembered_paths(Fact.LATER_RUNS) if later not in found]
    others = dict.fromkeys(folder for folder in found if folder != store.folder)
    # A class that is gone was deleted, or is among the others under a new name.
    return [folder for folder in others if Store.exists(folder) or not _is_class(folder)]


def _is_class(folder: Path) -> bool:
    return folder.parent == classes.classes_folder()
