"""Finds a table's header, and names its columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from speechplag.errors import InputError

#: How many filled rows of titles and notes may stand above a header.
_TITLE_ROWS = 50
# Excel writes TRUE and FALSE in its own language.
_YES = "yes y true t wahr vrai verdadero vero verdadeiro waar"
_NO = "no n false f falsch faux falso onwaar"
_ANSWERS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)


class HeaderError(InputError):
    """A file lacks the columns that its use calls for."""


@lru_cache(maxsize=1024)
def heading_key(heading: str) -> str:
    """A heading in the form that is compared: "True Source", "true-source" and "true_source" are one."""
    return re.sub(r"[\s\u200b\ufeff]|(?<=[^\W_])[_-](?=[^\W_])", "", heading).casefold()


def cell_under(cells: Mapping[str, str], name: str) -> str:
    """The cell of a column that keeps its heading as it was typed, such as one in `Response.extra`."""
    wanted = heading_key(name)
    return next((cell.strip() for heading, cell in cells.items() if heading_key(heading) == wanted), "")


@lru_cache(maxsize=64)
def yes_or_no(cell: str) -> int | None:
    """1 for the likes of "1", "1,0", "Yes" and "TRUE", 0 for their opposites, and None for anything else."""
    try:
        return {0.0: 0, 1.0: 1}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _ANSWERS.get(cell.strip().casefold())


def top_rows(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows among which the header must be."""
    return list(islice((row for row in rows if "".join(row).strip()), _TITLE_ROWS + 1))


@dataclass(frozen=True, slots=True)
class Columns:
    """The columns that one kind of table is read for."""

    #: One column of each group must be there.
    required: tuple[tuple[str, ...], ...]
    optional: tuple[str, ...] = ()

    def name(self, heading: str) -> str:
        """A known column's own name however it was typed, or any other heading as it stands."""
        known = {heading_key(name): name for name in chain(self.optional, *self.required)}
        return known.get(heading_key(heading), heading.strip())

    def knows(self, name: str) -> bool:
        return name in self.optional or any(name in group for group in self.required)

    def missing(self, headings: Iterable[str]) -> list[tuple[str, ...]]:
        names = set(map(self.name, headings))
        return [group for group in self.required if names.isdisjoint(group)]

    def names(self, headings: Sequence[str], table: object) -> list[str]:
        """A distinct name for each column."""
        names: dict[str, None] = {}
        for position, heading in enumerate(headings, 1):
            name = self.name(heading) or f"column {position}"
            if name in names and self.knows(name):
                raise InputError(f"{table} has two columns named '{name}'; rename one")
            while name in names:
                name += f" ({position})"
            names[name] = None
        return list(names)

    def not_found(self, candidates: Iterable[Sequence[str]], table: object) -> HeaderError:
        """The error for a table in which none of these rows is a header."""
        nearest = min(candidates, key=lambda row: (len(self.missing(row)), len(row) < 2), default=None)
        if nearest is None:
            return HeaderError(f"{table} is empty")
        lacking = " and no ".join(" or ".join(map(repr, group)) for group in self.missing(nearest))
        found = ", ".join(repr(heading.strip()[:30]) for heading in nearest[:12])
        return HeaderError(f"{table} has no {lacking} column; its columns are {found}")
