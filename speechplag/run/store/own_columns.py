"""The input's own columns, as they stand in an export."""

from collections.abc import Collection

from speechplag.run.store import Store
from speechplag.run.store.facts import Fact


def own_columns(store: Store, taken: Collection[str]) -> dict[str, str]:
    """The header of each of the user's own columns, beside ours. Their `score` becomes `input_score`."""
    extras = store.list_fact(Fact.EXTRA_COLUMNS)
    used, headers = {*taken, *(name.casefold() for name in extras)}, {}
    for name in extras:
        header = name
        if name.casefold() in taken:
            while header.casefold() in used:
                header = f"input_{header}"
            used.add(header.casefold())
        headers[name] = header
    return headers
