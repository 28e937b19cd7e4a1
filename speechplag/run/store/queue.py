"""The queue: responses strongest first, narrowed by filters."""

import json
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store

PAGE_SIZE = 50
#: Counting stops this far past the page, so that no filter costs a pass over a whole large run.
MOST_COUNTED = 1000
_MOST_CHOICES = 200
_FEW_HITS = 5000

STRONGEST_FIRST = "ORDER BY strength DESC, number"
_DECIDED = {
    "no": "+number NOT IN (SELECT response FROM standings)",
    "yes": "+number IN (SELECT response FROM standings)",
    "rated": "number IN (SELECT response FROM standings WHERE NOT final)",
    "final": "+number IN (SELECT response FROM standings WHERE final)",
}


class Filters(BaseModel, frozen=True):
    #: "review" is the responses picked for review, whatever their status.
    status: Literal[
        "review", "all", "flagged", "shared", "scripted", "clear", "unscorable", "error", "pending"
    ] = "review"
    form: str = ""
    item: str = ""
    source: str = ""
    cluster: str = ""
    decided: Literal["", "no", "yes", "rated", "final"] = ""
    search: str = Field(default="", max_length=300)
    page: int = Field(default=1, ge=1, le=10**6)

    def query(self, **changes: object) -> str:
        """The query string that keeps these filters, but for `changes`, and starts at the first page."""
        wanted, defaults = self.model_dump() | {"page": 1} | changes, Filters().model_dump()
        chosen = {name: value for name, value in wanted.items() if value != defaults.get(name)}
        return "?" + urlencode(chosen) if chosen else ""


@dataclass(frozen=True, slots=True)
class Condition:
    """An SQL condition on `responses`."""

    sql: str
    parameters: tuple[object, ...] = ()

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"{self.sql} AND {other.sql}", self.parameters + other.parameters)


@dataclass(frozen=True, slots=True)
class QueueRow:
    number: int
    id: str
    speaker: str
    status: str
    score: float | None
    coverage: float | None
    source: str
    cluster: str
    form: str
    item: str
    #: The first passage, why there can be none, or else the transcript's opening.
    excerpt: str
    raters: int | None
    final: bool | None
    verdict: str | None


@dataclass(frozen=True, slots=True)
class QueuePage:
    rows: list[QueueRow]
    #: How many responses come before this page.
    before: int
    #: How many match in all, or at least.
    total: int
    counted_all: bool


def matching(store: Store, filters: Filters, *, by_name: bool) -> Condition:
    """With `by_name`, the search also looks at ids and speakers."""
    # The narrowest filter is first. A plus sign keeps SQLite from using the index of a wider one.
    narrowest_first = [
        ("cluster", filters.cluster),
        ("source", filters.source),
        ("review", filters.status == "review"),
        ("status", filters.status not in ("review", "all", "clear") and filters.status),
        ("item", filters.item),
        ("form", filters.form),
        ("status", filters.status == "clear" and "clear"),
    ]
    condition, plus = Condition("1"), ""
    for column, value in narrowest_first:
        if value:
            values = _spellings(store, filters.item) if column == "item" else (value,)
            condition &= Condition(f"{plus}{column} IN ({', '.join('?' * len(values))})", values)
            plus = "+"
    if filters.decided:
        condition &= Condition(_DECIDED[filters.decided])
    if search := " ".join(filters.search.replace("\0", " ").split()):
        condition &= _searching(store, search, by_name)
    return condition


def _searching(store: Store, search: str, by_name: bool) -> Condition:
    if search.startswith("#") and search[1:].isdecimal():
        return Condition("number = ?", (search[1:],))
    phrase = '"' + search.replace('"', '""') + '"'
    hits, parameters = "SELECT rowid FROM search WHERE search MATCH ?", [phrase]
    if by_name:
        for column, part in (("id", search), ("person", id_key(search))):
            hits += f" UNION ALL SELECT number FROM responses WHERE {column} LIKE ? ESCAPE '!'"
            parameters.append("%" + re.sub("[!%_]", r"!\g<0>", part) + "%")
    few = store.column(f"{hits} LIMIT {_FEW_HITS}", *parameters)
    if len(few) < _FEW_HITS:
        return Condition(f"number IN {LISTED}", (few,))
    # Sorting this many would take longer than walking the queue until the page is full.
    return Condition(f"+number IN ({hits})", tuple(parameters))


def page_of(store: Store, filters: Filters, *, by_name: bool, size: int = PAGE_SIZE) -> QueuePage:
    condition, before = matching(store, filters, by_name=by_name), (filters.page - 1) * size
    query = f"""SELECT json_group_array(number) FROM (
                    SELECT number FROM responses WHERE {condition.sql} {STRONGEST_FIRST} LIMIT ? OFFSET ?)"""
    numbers = json.loads(store.value(query, *condition.parameters, MOST_COUNTED + 1, before))
    rows = store.execute(
        f"""SELECT number, id, speaker, status, score, coverage, source, responses.cluster, form, item,
                   substr(coalesce(
                       CASE WHEN status = 'flagged' THEN json_extract(passages, '$[0].text')
                            WHEN status IN ('unscorable', 'error') THEN results.reason END,
                       json_extract(common, '$[0].text'), text), 1, 200),
                   raters, final, standings.verdict
            FROM responses JOIN texts USING (number) LEFT JOIN results USING (number)
            LEFT JOIN members ON members.cluster = responses.cluster AND response_id = id
            LEFT JOIN standings ON response = number
            WHERE number IN {LISTED} {STRONGEST_FIRST}""",
        numbers[:size],
    )
    counted = min(len(numbers), MOST_COUNTED)
    return QueuePage([QueueRow(*row) for row in rows], before, before + counted, len(numbers) == counted)


def choices(store: Store) -> dict[str, list[str] | None]:
    """The values that each filter can take, or None where they are too many for a menu."""
    columns = ("form", "item", "source", "cluster")
    found = {column: _distinct(store, column, _MOST_CHOICES + 1) for column in columns}
    return {name: values if len(values) <= _MOST_CHOICES else None for name, values in found.items()}


def _spellings(store: Store, item: str) -> tuple[str, ...]:
    return tuple(each for each in _distinct(store, "item") if id_key(each) == id_key(item))


def _distinct(store: Store, column: str, limit: int = -1) -> list[str]:
    # Each step leaps through the column's index to its next value.
    query = f"""WITH RECURSIVE leaps(value) AS (
                    SELECT '' UNION ALL
                    SELECT (SELECT min({column}) FROM responses WHERE {column} > value)
                    FROM leaps WHERE value IS NOT NULL)
                SELECT value FROM leaps WHERE value > '' LIMIT ?"""
    return store.column(query, limit)
