"""Divides a list of known length into pages."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query

PageNumber = Annotated[int, Query(ge=1, le=10**6)]


class Page:
    """A page past the end is the last one, since a list can shrink while it is being read."""

    def __init__(self, wanted: int, total: int, size: int = 50) -> None:
        last = max(1, -(-total // size))
        self.number, self.size = min(wanted, last), size
        self.skipped, self.more = (self.number - 1) * size, wanted < last

    def of[Row](self, rows: Sequence[Row]) -> Sequence[Row]:
        return rows[self.skipped : self.skipped + self.size]
