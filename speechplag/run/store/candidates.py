"""The people of a run, each with their totals and their answers. version3/candidates.sql keeps the totals."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import TYPED_NAME, digest

#: Of one column, for one person.
_MOST_VALUES = 50


class CandidateList(StrEnum):
    #: Those with an alert, as candidates.sql defines it, and no decision that covers it.
    TO_DECIDE = "open"
    DECIDED = "decided"
    ALL = "all"


@dataclass(frozen=True, slots=True)
class Candidate:
    person: str
    #: Of their first response, which stands for them in addresses.
    number: int
    #: As it was typed, or the response's id where no speaker was given.
    speaker: str
    responses: int
    #: How many of their answers have each status, and how many were ruled plagiarized and honest.
    flagged: int
    shared: int
    scripted: int
    confirmed: int
    cleared: int
    #: Of the newest decision about the person, or ''.
    decision: str
    reason: str
    #: Whether another answer has had an alert since that decision.
    reopened: bool
    #: Without a name, a person cannot be looked for in other sittings.
    is_named: bool


@dataclass(frozen=True, slots=True)
class CandidateAnswer:
    number: int
    id: str
    form: str
    item: str
    status: str
    reason: str
    #: Whether the source that it matches was rebuilt from candidates' responses.
    source_is_rebuilt: bool | None
    cluster: str
    text: str
    #: What people have said of it so far, or ''.
    verdict: str
    verdict_reason: str
    final: bool
    decided: bool


# Each has a partial index, which SQLite does not always choose by itself.
_LIST = {
    CandidateList.TO_DECIDE: "candidates INDEXED BY candidates_to_decide WHERE weight > 0 AND NOT decided",
    CandidateList.DECIDED: "candidates INDEXED BY candidates_decided WHERE became IS NULL AND decided",
    CandidateList.ALL: "candidates INDEXED BY candidates_by_strength WHERE became IS NULL",
}
_STRONGEST_FIRST = "ORDER BY matches DESC, weight DESC, candidates.person"
_FIRST_RESPONSE = "(SELECT min(number) FROM responses WHERE responses.person = candidates.person)"
_CANDIDATES = f"""SELECT candidates.person, number, {TYPED_NAME}, candidates.responses, flagged, shared,
                         scripted, confirmed, cleared, decision, reason, reopened, speaker != ''
                  FROM candidates CROSS JOIN responses ON number = {_FIRST_RESPONSE}"""


def candidate_of(store: Store, number: int) -> Candidate | None:
    """The person who gave a response."""
    return candidate_keyed(store, store.value("SELECT person FROM responses WHERE number = ?", number))


def candidate_named(store: Store, speaker: str) -> Candidate | None:
    return candidate_keyed(store, id_key(speaker))


def candidate_keyed(store: Store, person: str | None) -> Candidate | None:
    row = store.execute(f"{_CANDIDATES} WHERE candidates.person = ?", person).fetchone()
    return Candidate(*row) if row else None


def list_sizes(store: Store, search: str = "") -> dict[CandidateList, int]:
    found, parameters = _searched(store, search)
    return {
        name: store.value(f"SELECT count(*) FROM {listed} AND {found}", *parameters)
        for name, listed in _LIST.items()
    }


def strongest(store: Store, among: CandidateList, search: str, count: int, skipped: int) -> list[Candidate]:
    """A page of a list. `search` is a part of a speaker's id, or a response's whole id or cell."""
    found, parameters = _searched(store, search)
    page = f"""SELECT person FROM {_LIST[among]} AND {found}
               {_STRONGEST_FIRST} LIMIT ? OFFSET ?"""
    query = f"{_CANDIDATES} WHERE candidates.person IN ({page}) {_STRONGEST_FIRST}"
    return [Candidate(*row) for row in store.execute(query, *parameters, count, skipped)]


def everyone(store: Store) -> Iterator[Candidate]:
    """Strongest first."""
    query = f"{_CANDIDATES} WHERE became IS NULL {_STRONGEST_FIRST}"
    return (Candidate(*row) for row in store.execute(query))


def numbers_of_everyone(store: Store) -> list[int]:
    """Each `Candidate.number`, in the order of `everyone`."""
    query = f"SELECT {_FIRST_RESPONSE} FROM {_LIST[CandidateList.ALL]} {_STRONGEST_FIRST}"
    return store.column(query)


def numbered(store: Store, numbers: list[int]) -> list[Candidate]:
    """Those who gave these responses, strongest first."""
    people = f"SELECT person FROM responses WHERE number IN {LISTED}"
    query = f"{_CANDIDATES} WHERE candidates.person IN ({people}) {_STRONGEST_FIRST}"
    return [Candidate(*row) for row in store.execute(query, numbers)]


def affected_by(store: Store, changed: list[int]) -> list[int]:
    """The numbers of those who gave these responses or unscored ones, or who may have a repeat partner."""
    query = f"""SELECT {_FIRST_RESPONSE} FROM candidates WHERE became IS NULL AND person IN (
                    SELECT person FROM responses WHERE number IN {LISTED} OR status = 'pending'
                    UNION SELECT person FROM candidates WHERE became IS NULL AND matches > 1)"""
    return store.column(query, changed)


def _searched(store: Store, search: str) -> tuple[str, list[object]]:
    if not search.strip():
        return "1", []
    condition = f"""(instr(person, ?) OR person IN (
                        SELECT person FROM responses WHERE id = ? UNION ALL
                        SELECT person FROM cells CROSS JOIN responses ON number = response
                        WHERE name IN {LISTED} AND value = ?))"""
    return condition, [id_key(search), search.strip(), store.list_fact(Fact.EXTRA_COLUMNS), search.strip()]


def answers_of(store: Store, person: str, count: int = -1, skipped: int = 0) -> list[CandidateAnswer]:
    """Strongest first."""
    query = """SELECT number, own.id, form, item, status, coalesce(results.reason, ''),
                      speakers != '[]', cluster, texts.text,
                      coalesce(standings.verdict, ''), coalesce(standings.reason, ''),
                      final IS 1, decided IS 1
               FROM (SELECT * FROM responses INDEXED BY responses_by_person WHERE person = ?
                     ORDER BY strength DESC, number LIMIT ? OFFSET ?) AS own
               JOIN texts USING (number) LEFT JOIN results USING (number)
               LEFT JOIN sources ON sources.scored_with = own.scored_with AND sources.id = source
               LEFT JOIN standings ON response = number ORDER BY strength DESC, number"""
    return [CandidateAnswer(*row) for row in store.execute(query, person, count, skipped)]


def noted_answers(store: Store, person: str) -> list[int]:
    query = """SELECT DISTINCT response FROM responses CROSS JOIN decisions ON response = responses.number
               WHERE person = ? AND note != ''"""
    return store.column(query, person)


def evidence_digest(store: Store, person: str) -> str:
    """Changes when the person has other answers, or an answer has another status."""
    query = "SELECT number || digest || status FROM responses WHERE person = ? ORDER BY number"
    return digest(*store.column(query, person))


def details(store: Store, people: Sequence[str] | None = None) -> dict[str, dict[str, list[str]]]:
    """The different values that each person's responses have in form, group and the user's own columns.

    With None for `people`, everyone's.
    """
    chosen, parameters = ("1", []) if people is None else (f"person IN {LISTED}", [list(people)])
    query = f"""SELECT DISTINCT person, form, "group", extra FROM responses CROSS JOIN texts USING (number)
                WHERE {chosen} ORDER BY number"""
    found: dict[str, dict[str, list[str]]] = {}
    for person, form, group, extra in store.execute(query, *parameters):
        values = found.setdefault(person, {})
        for name, cell in (*json.loads(extra).items(), ("form", form), ("group", group)):
            if not cell:
                continue
            known = values.setdefault(name, [])
            if len(known) < _MOST_VALUES and id_key(cell) not in map(id_key, known):
                known.append(cell)
    return found
