"""Clusters and their members, a page at a time, since either can run to thousands."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.records import Passage, Response, Status
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import PENDING, passages_from_json


@dataclass(frozen=True, slots=True)
class ClusterRow:
    id: str
    text: str
    size: int
    speakers: int


@dataclass(frozen=True, slots=True)
class MemberRow:
    response: Response
    #: Both are None for a response from a past sitting.
    number: int | None
    status: str | None
    passages: tuple[Passage, ...]


def cluster_count(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM clusters"))


def largest_clusters(store: Store, limit: int, offset: int) -> list[ClusterRow]:
    """Each comes with only the opening of its text."""
    query = """SELECT id, substr(text, 1, 500), size, speakers FROM clusters
               ORDER BY size DESC, id LIMIT ? OFFSET ?"""
    return [ClusterRow(*row) for row in store.db.execute(query, (limit, offset))]


def cluster_row(store: Store, id: str) -> ClusterRow | None:
    row = store.execute("SELECT id, text, size, speakers FROM clusters WHERE id = ?", id).fetchone()
    return ClusterRow(*row) if row else None


def strongest_members(store: Store, cluster: str, limit: int, offset: int) -> list[MemberRow]:
    query = """SELECT response_id, number, status, common FROM members LEFT JOIN responses ON id = response_id
               WHERE members.cluster = ? ORDER BY bits DESC, response_id LIMIT ? OFFSET ?"""
    rows = store.db.execute(query, (cluster, limit, offset)).fetchall()
    responses = {response.id: response for response in store.responses(row["response_id"] for row in rows)}
    return [
        MemberRow(responses[id], number, status, passages_from_json(common))
        for id, number, status, common in rows
        if id in responses
    ]


def main_item(store: Store, cluster: str) -> str:
    """The item that most of a cluster's responses in this run answer."""
    query = """SELECT item FROM members JOIN responses ON id = response_id WHERE members.cluster = ?
               GROUP BY item ORDER BY count(*) DESC, item LIMIT 1"""
    return store.value(query, cluster) or ""


def responses_by_item(store: Store) -> dict[str, int]:
    return dict(store.execute("SELECT item, count(*) FROM responses GROUP BY item").fetchall())


def assessed_by_item(store: Store) -> Counter[str]:
    """By `id_key`. The few that were not assessed are quicker to count than the rest."""
    query = f"SELECT item, -count(*) FROM responses WHERE status IN {LISTED} GROUP BY +item"
    left_out = store.execute(query, [Status.UNSCORABLE, Status.ERROR, PENDING])
    counts = Counter[str]()
    for item, count in [*responses_by_item(store).items(), *left_out]:
        counts[id_key(item)] += count
    return counts


class Crowd(NamedTuple):
    """The responses to one item that are in one cluster, or else that follow one source."""

    item: str
    cluster: str
    responses: int
    #: The id of the strongest.
    first: str


def crowds(store: Store, fewest_speakers: int) -> list[Crowd]:
    """Clusters come first."""
    query = """SELECT item, {0}, count(*), id, max(strength) FROM responses WHERE {1} > ''
               GROUP BY id_key(item), +{1} HAVING count(DISTINCT person) >= ? ORDER BY 3 DESC"""
    queries = query.format("cluster", "cluster"), query.format("''", "source")
    return [Crowd(*row[:4]) for each in queries for row in store.execute(each, fewest_speakers)]
