"""Finds a table's header, and names its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from speechplag.errors import InputError

#: How many filled rows of titles and notes may stand above a header.
_TITLE_ROWS = 50


class HeaderError(InputError):
    """A file lacks the columns that its use calls for."""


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
        plain = re.sub(r"[\s\u200b\ufeff]", "", heading).casefold()
        return plain if self.knows(plain) else heading.strip()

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
