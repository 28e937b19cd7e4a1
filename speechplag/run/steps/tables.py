"""The tables that a run leaves for people: results, features, candidates and, when asked for, a workbook."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from speechplag.errors import RunError
from speechplag.io.private import is_scratch
from speechplag.io.writing import write_table
from speechplag.run.incremental_csv import Edition, csv_lines, rewrite
from speechplag.run.store import FILE_NAME, Store, candidate_table, candidates, changes, class_list, exports
from speechplag.run.store.facts import Fact
from speechplag.run.store.own_columns import own_columns
from speechplag.run.store.past_findings import PastFindings

_TABLES = RESULTS, FEATURES, WORKBOOK = "results.csv", "features.csv", "results.xlsx"
CANDIDATES = "candidates.csv"
#: Where a bank and items that were given as DataFrames are kept.
FRAME_SOURCES, FRAME_ITEMS = "dataframe_sources.csv", "dataframe_items.csv"
_LOCK = ".tables.lock"

#: A header, and the rows under it.
HeaderAndRows = tuple[list[str], Iterator[list[object]]]


def export(store: Store) -> None:
    """Write the run's tables from its store. Scoring and decisions can go on meanwhile.

    Raises `InputError` if a table cannot be written, and `RunError` if the run is read-only.
    """
    from filelock import FileLock

    if store.read_only:
        raise RunError(f"{store.folder} is read-only. Check that you may write to that folder.")
    # Exports take turns, so that one which began before an erasure cannot finish after it.
    with FileLock(store.folder / _LOCK):
        with store.snapshot():
            cursor, editions = changes.latest(store), _write_all(store)
        with store.transaction():
            store.set_fact(Fact.EXPORTED, cursor)
            for fact, edition in editions.items():
                store.set_fact(fact, edition.to_bytes() if edition else None)


def are_stale(store: Store) -> bool:
    """Whether a result or a decision has changed since the tables were written."""
    return not store.read_only and (store.fact(Fact.EXPORTED) or 0) != changes.latest(store)


def _write_all(store: Store) -> dict[Fact, Edition | None]:
    numbers = exports.strongest_first(store)
    editions = {
        Fact.RESULTS_EDITION: _write_results(store, numbers),
        Fact.FEATURES_EDITION: _write_features(store, sorted(numbers)),
        Fact.CANDIDATES_EDITION: _write_candidates(store),
    }
    # A workbook from an earlier call would otherwise go stale.
    if store.settings.xlsx or (store.folder / WORKBOOK).exists():
        write_table(store.folder / WORKBOOK, *result_table(store))
    return editions


def _last(store: Store, fact: Fact) -> tuple[Edition | None, list[int]]:
    """A table's last edition, and the responses that have changed since."""
    if (stored := store.fact(fact)) is None:
        return None, []
    last = Edition.from_bytes(stored)
    return last, list(changes.since(store, last.cursor))


def _write_results(store: Store, numbers: list[int]) -> Edition:
    own = own_columns(store, exports.COLUMNS)
    header, rows = [*exports.COLUMNS, *own.values()], partial(exports.result_rows, store, list(own))
    last, changed = _last(store, Fact.RESULTS_EDITION)
    return rewrite(store.folder / RESULTS, header, numbers, rows, last, changed, changes.latest(store))


def _write_features(store: Store, numbers: list[int]) -> Edition:
    names = store.list_fact(Fact.FEATURE_NAMES)
    header, rows = ["id", *names], partial(exports.feature_rows, store, names)
    last, changed = _last(store, Fact.FEATURES_EDITION)
    return rewrite(store.folder / FEATURES, header, numbers, rows, last, changed, changes.latest(store))


def _write_candidates(store: Store) -> Edition | None:
    path, (header, _) = store.folder / CANDIDATES, candidates_table(store)
    if is_users(path):
        return None
    # What is decided in a past run changes these rows too, and this run is not told.
    basis = PastFindings(store).digest()
    numbers, rows = candidates.numbers_of_everyone(store), partial(candidate_table.candidate_rows, store)
    last, changed = _last(store, Fact.CANDIDATES_EDITION)
    affected = candidates.affected_by(store, changed)
    return rewrite(path, header, numbers, rows, last, affected, changes.latest(store), basis)


def is_users(path: Path) -> bool:
    """Whether a run's candidates.csv is someone's own list. The first release left that name free."""
    if not path.is_file():
        return False
    ours = next(csv_lines(candidate_table.COLUMNS[:3], [])).rstrip()
    with path.open("rb") as file:
        return file.read(len(ours)) != ours


def result_table(store: Store) -> HeaderAndRows:
    """The header and the rows of results.csv."""
    own = own_columns(store, exports.COLUMNS)
    rows = exports.result_rows(store, list(own), exports.strongest_first(store))
    return [*exports.COLUMNS, *own.values()], rows


def candidates_table(store: Store) -> HeaderAndRows:
    """The header and the rows of candidates.csv."""
    own = own_columns(store, candidate_table.COLUMNS)
    return [*candidate_table.COLUMNS, *own.values()], candidate_table.candidate_rows(store)


def class_table(store: Store) -> HeaderAndRows:
    """The header and the rows of the class list."""
    own = own_columns(store, class_list.COLUMNS)
    return [*class_list.COLUMNS, *own.values()], class_list.rows(store, list(own))


def check_room(folder: Path) -> None:
    """A new run must not write its tables over files of the user's."""
    for name in _TABLES:
        if (folder / name).exists():
            raise RunError(
                f"{folder} is not a run, and a new one would overwrite its {name}. Choose another folder."
            )


def is_own(path: Path) -> bool:
    """Whether a file at the top of a run's folder is the run's own, and not something a user put there."""
    if path.name == CANDIDATES:
        return not is_users(path)
    names = (*_TABLES, FRAME_SOURCES, FRAME_ITEMS, "kept_audio", ".writing.lock", ".creating.lock", _LOCK)
    return path.name in names or path.name.startswith(FILE_NAME) or is_scratch(path.name)
