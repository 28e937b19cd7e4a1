"""Compares centres, or the values of any other column, and follows sources and clusters over sittings."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from speechplag.errors import InputError
from speechplag.io.columns import heading_key
from speechplag.review.centres.rates import Rates, rates
from speechplag.review.centres.sittings import read_sittings
from speechplag.review.centres.trends import Trends, trends
from speechplag.run.store import Store
from speechplag.run.store.sittings import columns

_USUAL_COLUMNS = ("centre", "center", "testcentre", "testcenter", "site")


@dataclass(frozen=True, slots=True)
class Breakdown:
    #: As the runs spell it. Empty for none, and then there are no rates.
    column: str
    rates: Rates | None
    trends: Trends


def breakdown(runs: Sequence[Store], column: str, history: Sequence[Store] = ()) -> Breakdown:
    """Rates by a column over the sittings of `runs`, and what is new or rising in the last of them.

    Args:
        runs: Runs of any version, oldest first.
        column: The user's own, or form, item or group, in any letter case. Empty for trends alone.
        history: Earlier runs, which count only for what is new or rising.

    Raises:
        InputError: None of `runs` has the column.
    """
    column = column and spelled(runs, column)
    sittings = read_sittings(runs, column)
    by_value = rates(sittings) if column else None
    return Breakdown(column, by_value, trends([*read_sittings(history, ""), *sittings]))


def spelled(runs: Sequence[Store], column: str) -> str:
    """A column's name as the runs have it. Raises `InputError` if none of them does."""
    known = {heading_key(name): name for run in runs for name in columns(run)}
    wanted = heading_key(column)
    if wanted in known:
        return known[wanted]
    guess = "".join(f" Did you mean {known[key]!r}?" for key in get_close_matches(wanted, known, 1))
    choices = (
        f"The columns are: {', '.join(known.values())}." if known else "Add it to the table of responses."
    )
    raise InputError(f"no response has a value in the column {column!r}.{guess} {choices}")


def usual_column(names: Sequence[str]) -> str:
    """The one of a run's columns that names test centres, or ''."""
    return next((name for name in names if heading_key(name) in _USUAL_COLUMNS), "")
