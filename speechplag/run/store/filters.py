"""What the queue can be narrowed by, and the SQL that does it."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.facts import Fact

_MOST_CHOICES = 200
_FEW_HITS = 10_000
_NUMBER = re.compile(r"(response)? ?(#)? ?([0-9]{1,18})", re.IGNORECASE)
_STANDING = {
    "rated": "SELECT response FROM standings WHERE raters AND NOT final",
    "final": "SELECT response FROM outcomes WHERE final",
}
_JUDGED_BY = "SELECT response FROM decisions JOIN standings USING (response, subject) WHERE account = ?"
#: "review" is the responses picked for review, whatever their status.
Tab = Literal["review", "all", "flagged", "shared", "scripted", "clear", "unscorable", "error", "pending"]


class Filters(BaseModel, frozen=True):
    status: Tab = "review"
    form: str = ""
    item: str = ""
    source: str = ""
    cluster: str = ""
    #: One of the input's own columns, and what it must hold. Without a column, any may hold it.
    column: str = ""
    value: str = ""
    #: The number of one of a person's responses, to keep to that person.
    candidate: int = Field(default=0, ge=0, lt=2**63)
    #: "waiting" is what still needs the viewer, and "own" is what they have judged.
    decided: Literal["", "waiting", "own", "no", "yes", "rated", "final"] = ""
    search: str = Field(default="", max_length=300)
    page: int = Field(default=1, ge=1, le=10**6)

    def query(self, **changes: object) -> str:
        """The query string that keeps these filters, but for `changes`, and starts at the first page."""
        wanted, defaults = self.model_dump() | {"page": 1} | changes, Filters().model_dump()
        chosen = {name: value for name, value in wanted.items() if value != defaults.get(name)}
        return "?" + urlencode(chosen) if chosen else ""

    @property
    def phrase(self) -> str:
        return " ".join(self.search.replace("\0", " ").split())

    @property
    def number(self) -> int | None:
        """The response that the search may mean, as in "4", "#4" and "Response 4"."""
        found = _NUMBER.fullmatch(self.phrase)
        return int(found[3]) if found else None


@dataclass(frozen=True, slots=True)
class Condition:
    """An SQL condition on `responses`."""

    sql: str
    parameters: tuple[object, ...] = ()

    def __and__(self, other: Condition) -> Condition:
        return Condition(f"{self.sql} AND {other.sql}", self.parameters + other.parameters)


ANY = Condition("1")


@dataclass(frozen=True, slots=True)
class Viewer:
    """Who is looking at the queue."""

    account: str
    #: The responses that still need them.
    needed: Condition
    #: Selects the responses that they are shown as decided, and ends in a WHERE clause.
    decided: str = "SELECT response FROM outcomes WHERE 1"


def judged_by(account: str) -> Condition:
    """The responses on whose present answer someone has decided."""
    return _probing(_JUDGED_BY, account)


def in_tab(store: Store, filters: Filters) -> Condition:
    """The tab, with the other filters that have an index in the queue's order."""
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
    condition, plus = ANY, ""
    for column, value in narrowest_first:
        if value:
            values = _spellings(store, filters.item) if column == "item" else (value,)
            condition &= Condition(f"{plus}{column} IN ({', '.join('?' * len(values))})", values)
            plus = "+"
    return condition


def narrowing(store: Store, filters: Filters, by_name: bool, viewer: Viewer) -> Condition:
    """The filters that `in_tab` leaves. Only `by_name` are ids, speakers and the input's columns read."""
    condition = ANY
    if filters.decided == "waiting":
        condition &= viewer.needed
    elif filters.decided == "own":
        condition &= _among(store, _JUDGED_BY, viewer.account)
    elif filters.decided == "no":
        condition &= Condition(f"NOT {_probing(viewer.decided).sql}")
    elif filters.decided:
        condition &= _among(store, _STANDING.get(filters.decided, viewer.decided))
    if by_name and filters.candidate:
        theirs = "SELECT number FROM responses WHERE person = (SELECT person FROM responses WHERE number = ?)"
        condition &= Condition(f"number IN {LISTED}", (store.column(theirs, filters.candidate),))
    if by_name and (value := filters.value.strip()):
        columns = [filters.column] if filters.column else store.list_fact(Fact.EXTRA_COLUMNS)
        holding = f"SELECT response FROM cells WHERE name IN ({', '.join('?' * len(columns))}) AND value = ?"
        condition &= _among(store, holding, *columns, value)
    if filters.phrase:
        condition &= _searching(store, filters, by_name)
    return condition


def _searching(store: Store, filters: Filters, by_name: bool) -> Condition:
    search = filters.phrase
    if filters.number and not search.isdecimal():
        return Condition("number = ?", (filters.number,))
    hits = "SELECT rowid FROM search WHERE search MATCH ?"
    parameters = ['"' + search.replace('"', '""') + '"']
    if by_name:
        for select, part in (
            ("number FROM responses WHERE id", search),
            ("number FROM responses WHERE person", id_key(search)),
            ("response FROM cells WHERE value", search),
        ):
            hits += f" UNION ALL SELECT {select} LIKE ? ESCAPE '!'"
            parameters.append("%" + re.sub("[!%_]", r"!\g<0>", part) + "%")
    return _if_few(store, hits, tuple(parameters)) or Condition(f"+number IN ({hits})", tuple(parameters))


def _among(store: Store, hits: str, *parameters: object) -> Condition:
    """`hits` selects a column named `response`, and ends in a WHERE clause."""
    return _if_few(store, hits, parameters) or _probing(hits, *parameters)


def _probing(hits: str, *parameters: object) -> Condition:
    return Condition(f"EXISTS ({hits} AND response = responses.number)", parameters)


def _if_few(store: Store, hits: str, parameters: tuple[object, ...]) -> Condition | None:
    """Sorting many hits would take longer than walking the queue until the page is full."""
    few = store.column(f"{hits} LIMIT {_FEW_HITS}", *parameters)
    return Condition(f"number IN {LISTED}", (few,)) if len(few) < _FEW_HITS else None


def choices(store: Store) -> dict[str, list[str] | None]:
    """The values that each filter can take, or None where they are too many for a menu."""
    columns = ("form", "item", "source", "cluster")
    found = {column: _distinct(store, "responses", column, ANY, _MOST_CHOICES + 1) for column in columns}
    return {name: values if len(values) <= _MOST_CHOICES else None for name, values in found.items()}


def column_choices(store: Store) -> dict[str, list[str]]:
    """The input's own columns, each with its values unless they are too many to suggest."""
    found = {
        name: _distinct(store, "cells", "value", Condition("name = ?", (name,)), _MOST_CHOICES + 1)
        for name in store.list_fact(Fact.EXTRA_COLUMNS)
    }
    return {name: values if len(values) <= _MOST_CHOICES else [] for name, values in found.items() if values}


def _spellings(store: Store, item: str) -> tuple[str, ...]:
    return tuple(each for each in _distinct(store, "responses", "item", ANY) if id_key(each) == id_key(item))


def _distinct(store: Store, table: str, column: str, among: Condition, limit: int = -1) -> list[str]:
    # Each step leaps through the column's index to its next value.
    query = f"""WITH RECURSIVE leaps(reached) AS (
                    SELECT '' UNION ALL
                    SELECT (SELECT min({column}) FROM {table} WHERE {among.sql} AND {column} > reached)
                    FROM leaps WHERE reached IS NOT NULL)
                SELECT reached FROM leaps WHERE reached > '' LIMIT ?"""
    return store.column(query, *among.parameters, limit)
