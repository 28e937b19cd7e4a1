"""A run's clusters, and which source of which bank came from which of them."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.records import Cluster, Source
from speechplag.run.settings import stored_path
from speechplag.run.store import LISTED, Store, stages
from speechplag.run.store.rows import TYPED_NAME, digest, passages_to_json, path_cell, source_digest

#: A reason counts other speakers up to here, so that one more in a crowd does not change everyone's.
MOST_COUNTED = 100
_BANKED_FROM = f"bank = ? AND EXISTS (SELECT 1 FROM json_each(people) WHERE value IN {LISTED})"


class BankedCluster(NamedTuple):
    source: str
    cluster: str
    people: set[str]
    #: Of the source's text.
    digest: str

    def describes(self, source: Source) -> bool:
        """Anyone can edit a bank, so two of the id, the speakers and the text are enough to know it by."""
        same_id, same_people = source.id == self.source, set(map(id_key, source.speakers)) == self.people
        if same_id == same_people:
            return same_id
        return source_digest(source) == self.digest


def save(store: Store, grown: Sequence[Cluster], current: Collection[str]) -> None:
    """Write those that were grown again, if they have changed, and drop those that are not `current`."""
    stored = dict(store.execute("SELECT id, digest FROM clusters").fetchall())
    digests = {cluster.id: _cluster_digest(cluster) for cluster in grown}
    for id in stored:
        if id not in current or stored[id] != digests.get(id, stored[id]):
            stages.cluster_changed(store, id)
            store.execute("DELETE FROM clusters WHERE id = ?", id)
    for cluster in grown:
        if stored.get(cluster.id) != digests[cluster.id]:
            store.execute("INSERT INTO clusters VALUES (?, ?, 0, 0, '')", cluster.id, cluster.text)
            _add_members(store, cluster, digests[cluster.id])
            stages.cluster_changed(store, cluster.id)


def join(store: Store, newcomers: Cluster) -> None:
    """Add members to a stored cluster. Where it is too large to be counted out, the others do not change."""
    speakers = store.value("SELECT speakers FROM clusters WHERE id = ?", newcomers.id)
    _add_members(store, newcomers, "")
    only = [member.id for member in newcomers.members] if speakers - 1 > MOST_COUNTED else None
    stages.cluster_changed(store, newcomers.id, only)


def _cluster_digest(cluster: Cluster) -> str:
    evidence = (
        str([member.id, member.bits, *((p.source, p.start, p.bits, p.end_time) for p in member.shared)])
        for member in cluster.members
    )
    return digest(cluster.text, *evidence)


def _add_members(store: Store, cluster: Cluster, cluster_digest: str) -> None:
    for member in cluster.members:
        passages = map(passages_to_json, (member.shared, member.common))
        row_start = (cluster.id, member.id, float(member.bits))
        store.execute("INSERT INTO members VALUES (?, ?, ?, ?, ?)", *row_start, *passages)
    query = """UPDATE clusters SET digest = ?2, (size, speakers) = (
                   SELECT count(*), count(DISTINCT coalesce(responses.person, earlier.person)) FROM members
                   LEFT JOIN responses ON responses.id = members.response_id
                   LEFT JOIN earlier ON earlier.id = members.response_id WHERE members.cluster = ?1)
               WHERE id = ?1"""
    store.execute(query, cluster.id, cluster_digest)


def speakers_of(store: Store, cluster: Cluster) -> list[str]:
    """The different people in a cluster, past sittings' included, each under one name as it was typed."""
    ids = [member.id for member in cluster.members]
    query = f"""SELECT min(name) FROM (
                    SELECT person, {TYPED_NAME} AS name FROM responses WHERE id IN {LISTED}
                    UNION ALL SELECT person, speaker FROM earlier WHERE id IN {LISTED})
                GROUP BY person ORDER BY 1"""
    return store.column(query, ids, ids)


def largest(store: Store, count: int) -> list[str]:
    return store.column("SELECT id FROM clusters ORDER BY size DESC LIMIT ?", count)


def record_banking(store: Store, bank: Path, source: Source, cluster: str) -> None:
    """Call it before the bank is written, so that no kill leaves a source that erasure does not know of."""
    row = (_bank_cell(store, bank), source.id.strip(), cluster, list(map(id_key, source.speakers)))
    query = "INSERT INTO banked_clusters (bank, source, cluster, people, digest) VALUES (?, ?, ?, ?, ?)"
    with store.transaction():
        store.execute(query, *row, source_digest(source))


def bankings_of(store: Store, bank: Path, people: list[str]) -> list[BankedCluster]:
    """What was added to a bank from clusters that had one of these people, oldest first."""
    query = f"SELECT source, cluster, people, digest FROM banked_clusters WHERE {_BANKED_FROM} ORDER BY rowid"
    rows = store.execute(query, _bank_cell(store, bank), people)
    return [BankedCluster(id, cluster, set(json.loads(keys)), text) for id, cluster, keys, text in rows]


def drop_bankings(store: Store, bank: Path, people: list[str]) -> None:
    store.execute(f"DELETE FROM banked_clusters WHERE {_BANKED_FROM}", _bank_cell(store, bank), people)


def _bank_cell(store: Store, bank: Path) -> str | bytes:
    return path_cell(stored_path(bank, store.folder))
