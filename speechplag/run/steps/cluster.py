"""The step that compares speakers with each other, and keeps the clusters in the store."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

from speechplag.records import Cluster, Response
from speechplag.run.past_runs import EarlierRow, drop_outdated
from speechplag.run.progress import COMPARING, Progress
from speechplag.run.steps.detect import stored_background, words_only
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import NO_BANK, digest, passages_to_json

if TYPE_CHECKING:
    from speechplag.cohort.cohort import Cohort


class Linker:
    """Keeps the cohort in memory from one call to the next, for as long as no one else changes it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cohort: Cohort | None = None
        self._edition: object = None

    def compare(self, earlier: Mapping[str, EarlierRow], progress: Progress) -> None:
        """Bring the cohort up to date with the run's responses, and with `earlier` ones."""
        store = self._store
        waiting = store.db.execute(
            """SELECT id, assessable AND NOT twin AS eligible, in_cohort
               FROM responses WHERE NOT compared AND scored_with != '' ORDER BY number"""
        ).fetchall()
        known = {row[0]: EarlierRow(*row) for row in store.db.execute("SELECT * FROM earlier")}
        gone = [id for id, row in known.items() if earlier.get(id) != row]
        arrived = [row for id, row in earlier.items() if known.get(id) != row]
        if not (waiting or gone or arrived):
            return
        progress(COMPARING, 0, len(waiting))
        added = [row["id"] for row in waiting if row["eligible"]]
        removed = [row["id"] for row in waiting if row["in_cohort"] and not row["eligible"]]
        with store.transaction() as db:
            # An empty digest marks a row that can be fetched, but that the stored cohort does not have yet.
            db.executemany("REPLACE INTO earlier VALUES (?, ?, ?, ?, '')", [row[:-1] for row in arrived])
        cohort = self._updated(added, removed + gone, [row.id for row in arrived])
        with store.transaction() as db:
            db.execute(f"DELETE FROM earlier WHERE id IN {LISTED}", (json.dumps(gone),))
            db.executemany("REPLACE INTO earlier VALUES (?, ?, ?, ?, ?)", arrived)
            db.executemany(
                "UPDATE responses SET compared = 1, settled = 0, in_cohort = ? WHERE id = ?",
                [(row["eligible"], row["id"]) for row in waiting],
            )
            self._save(cohort)
        progress(COMPARING, len(waiting), len(waiting))

    def remove(self, ids: Sequence[str]) -> None:
        """Take responses out of the cohort, and rebuild the texts that they had a part in."""
        store = self._store
        if store.fact("cohort_edition"):
            # A response that has changed or gone since can no longer be fetched as the cohort knows it.
            query = "UPDATE responses SET in_cohort = 0 WHERE in_cohort AND NOT compared RETURNING id"
            stale = [*store.column(query), *drop_outdated(store)]
            self._save(self._updated([], [*ids, *stale], []))

    def _updated(self, added: Sequence[str], removed: Sequence[str], earlier: Sequence[str]) -> "Cohort":
        from speechplag.cohort.cohort import Cohort

        store, cohort = self._store, self._cohort
        if cohort is None or self._edition != self._stored_edition():
            cohort = Cohort(
                items=store.items, background=stored_background(store), state=store.fact("cohort")
            )
        # An update that fails halfway must not be built upon.
        self._cohort = self._edition = None
        cohort.update(
            self._light(added), removed=removed, fetch=store.responses, earlier=self._light(earlier)
        )
        return cohort

    def _light(self, ids: Sequence[str]) -> list[Response]:
        return [words_only(response) for page in self._store.pages(ids) for response in page]

    def _stored_edition(self) -> object:
        return [self._store.fact(name) for name in ("cohort_edition", "items", "background_signature")]

    def _save(self, cohort: "Cohort") -> None:
        store = self._store
        if ((store.fact("cohort_speakers") or 0) >= 2) != (cohort.speakers >= 2):
            store.db.execute(
                """UPDATE responses SET settled = 0
                   WHERE number IN (SELECT number FROM results WHERE verdict = ?)""",
                (NO_BANK,),
            )
        store.set_fact("cohort", cohort.to_bytes())
        store.set_fact("cohort_edition", secrets.token_hex(8))
        store.set_fact("cohort_speakers", cohort.speakers)
        store.set_fact("task_texts", json.dumps([astuple(task) for task in cohort.task_texts]))
        _save_clusters(store, cohort.clusters)
        self._cohort, self._edition = cohort, self._stored_edition()


def start_over(store: Store) -> None:
    """Have the next comparison take every response in again. Clusters that are found again keep their ids."""
    store.db.execute("UPDATE earlier SET digest = ''")
    store.db.execute("UPDATE responses SET compared = 0 WHERE compared")


def _save_clusters(store: Store, clusters: Sequence[Cluster]) -> None:
    """Write only those that have changed."""
    stored = dict(store.db.execute("SELECT id, digest FROM clusters").fetchall())
    current = {cluster.id: _cluster_digest(cluster) for cluster in clusters}
    for id in stored:
        if stored[id] != current.get(id):
            _unsettle_members(store, id)
            store.db.execute("DELETE FROM clusters WHERE id = ?", (id,))
    for cluster in clusters:
        if stored.get(cluster.id) != current[cluster.id]:
            _insert_cluster(store, cluster, current[cluster.id])
            _unsettle_members(store, cluster.id)


def _cluster_digest(cluster: Cluster) -> str:
    evidence = (
        str([member.id, member.bits, *((p.source, p.start, p.bits, p.end_time) for p in member.shared)])
        for member in cluster.members
    )
    return digest(cluster.text, *evidence)


def _insert_cluster(store: Store, cluster: Cluster, cluster_digest: str) -> None:
    ids = [member.id for member in cluster.members]
    row = (cluster.id, cluster.text, len(ids), len(speakers_of(store, ids)), cluster_digest)
    store.db.execute("INSERT INTO clusters VALUES (?, ?, ?, ?, ?)", row)
    store.db.executemany(
        "INSERT INTO members VALUES (?, ?, ?, ?, ?)",
        [
            (cluster.id, m.id, float(m.bits), passages_to_json(m.shared), passages_to_json(m.common))
            for m in cluster.members
        ],
    )


def speakers_of(store: Store, ids: Sequence[str]) -> list[str]:
    """The different people behind these responses, past sittings' included."""
    query = f"""SELECT person FROM responses WHERE id IN {LISTED}
                UNION SELECT person FROM earlier WHERE id IN {LISTED}"""
    return store.column(query, json.dumps(ids), json.dumps(ids))


def _unsettle_members(store: Store, cluster: str) -> None:
    store.db.execute(
        """WITH ids AS (SELECT response_id FROM members WHERE cluster = ?)
           UPDATE responses SET settled = 0
           WHERE id IN ids OR (duplicate_of != '' AND duplicate_of IN ids)""",
        (cluster,),
    )
