"""The input's own columns, as they stand in an export."""

from collections.abc import Collection, Sequence


def told_apart(extras: Sequence[str], ours: Collection[str]) -> list[str]:
    """Beside our column `score`, the user's own becomes `input_score`."""
    taken, names = {*ours, *(name.casefold() for name in extras)}, []
    for name in extras:
        if name.casefold() in ours:
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        names.append(name)
    return names
