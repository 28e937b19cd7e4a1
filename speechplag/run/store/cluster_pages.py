"""Clusters and their members, a page at a time, since either can run to thousands."""

from dataclasses import dataclass

from speechplag.records import Passage, Response
from speechplag.run.store import Store
from speechplag.run.store.rows import passages_from_json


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


def source_with_text(store: Store, text: str) -> str | None:
    return store.value("SELECT id FROM sources WHERE text = ?", text)
