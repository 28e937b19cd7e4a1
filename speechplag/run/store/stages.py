"""What is left to do for each response, and what each change makes stale.

A response is transcribed, scored, compared with other speakers and given a status. No other module writes the
flags in `responses` that say how far it has come:

- `heard_with`, `scored_with`: the recognizer's key and the detector's. Any but the current one is stale.
- `assessable`: its words could be scored. `twin`: it is a copy, and `duplicate_of` represents it.
- `compared`: the cohort has seen it as it now is. `in_cohort`: the cohort holds it.
- `settled`: its status reflects all of the above.
"""

import sqlite3

from speechplag.records import Result
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import NO_BANK, PENDING


def to_transcribe(store: Store, key: str) -> list[str]:
    query = "SELECT id FROM responses WHERE audio IS NOT NULL AND heard_with != ? ORDER BY number"
    return store.column(query, key)


def is_transcribed(store: Store, id: str) -> bool:
    return bool(store.value("SELECT heard_with FROM responses WHERE id = ?", id))


def set_transcribed(store: Store, id: str, key: str) -> None:
    """An empty key has the recording transcribed again."""
    store.execute("UPDATE responses SET heard_with = ? WHERE id = ?", key, id)


def to_score(store: Store, key: str) -> list[str]:
    query = """SELECT id FROM responses WHERE (scored_with < ?1 OR scored_with > ?1)
               AND (audio IS NULL OR heard_with != '') ORDER BY +number"""
    return store.column(query, key)


def to_score_again(store: Store) -> list[str]:
    """Those that have a result which has been marked as stale. One that was posted meanwhile has none."""
    return store.column("SELECT id FROM responses JOIN results USING (number) WHERE scored_with = ''")


def any_unfinished(store: Store) -> bool:
    """Whether words wait to be scored, or scoring was cut short among its responses or before comparing."""
    query = """SELECT min(scored_with) = '' OR min(scored_with) != max(scored_with)
                   OR (? AND NOT min(compared))
               FROM responses WHERE heard_with != '' OR audio IS NULL"""
    return bool(store.value(query, store.settings.cohort))


def scored(store: Store, result: Result, key: str) -> int:
    """Its status is stale, and so is the cohort if it is now assessable or no longer. Returns its number."""
    query = """UPDATE responses SET score = ?1, source = ?2, scored_with = ?3, settled = 0,
                   compared = compared AND assessable = ?4, assessable = ?4 WHERE id = ?5 RETURNING number"""
    return int(store.column(query, result.score, result.source, key, result.assessable, result.id)[0])


def to_compare(store: Store) -> list[sqlite3.Row]:
    query = """SELECT id, assessable AND NOT twin AS eligible, in_cohort
               FROM responses WHERE NOT compared AND scored_with != '' ORDER BY number"""
    return store.execute(query).fetchall()


def compared(store: Store, rows: list[sqlite3.Row]) -> None:
    """The cohort has taken in these rows of `to_compare`, so their statuses are stale."""
    query = "UPDATE responses SET compared = 1, settled = 0, in_cohort = ? WHERE id = ?"
    store.db.executemany(query, [(row["eligible"], row["id"]) for row in rows])


def stale_statuses(store: Store) -> list[int]:
    """All copies of a recording are each other's partners, so they are stale together."""
    query = """WITH stale AS (SELECT id, duplicate_of FROM responses WHERE NOT settled)
               UPDATE responses SET settled = 0 WHERE settled AND (id IN (SELECT duplicate_of FROM stale)
                   OR duplicate_of != '' AND duplicate_of IN (SELECT id FROM stale))"""
    with store.transaction():
        while store.execute(f"{query} RETURNING 1").fetchall():
            pass
    return store.column("SELECT number FROM responses WHERE NOT settled")


def set_status(store: Store, number: int, status: str, cluster: str, strength: float) -> None:
    query = "UPDATE responses SET status = ?, cluster = ?, strength = ?, settled = ? WHERE number = ?"
    store.execute(query, status, cluster, strength, status != PENDING, number)


def words_changed(store: Store, id: str) -> None:
    """All that was concluded from the old words is stale: its result, its cluster, and which are copies."""
    store.execute("UPDATE responses SET compared = 0, duplicate_of = '', twin = 0 WHERE id = ?", id)
    query = "UPDATE clusters SET digest = '' WHERE id IN (SELECT cluster FROM members WHERE response_id = ?)"
    store.execute(query, id)
    store.execute("DELETE FROM members WHERE response_id = ?", id)
    withdraw_results(store, [id, *originals_gone(store, [id])])


def withdraw_results(store: Store, ids: list[str]) -> None:
    """They are pending, and show no evidence, until they are scored again."""
    query = f"""UPDATE responses SET status = '{PENDING}', score = NULL, source = '', cluster = '',
                    review = 0, strength = -1, scored_with = '', settled = 0
                WHERE id IN {LISTED} RETURNING number"""
    numbers = store.column(query, ids)
    store.execute(f"DELETE FROM results WHERE number IN {LISTED}", numbers)
    store.execute(f"DELETE FROM partners WHERE response IN {LISTED}", numbers)


def set_original(store: Store, id: str, original: str, *, represented: bool) -> None:
    """Its status is stale, and so is its place in the cohort."""
    query = """UPDATE responses SET duplicate_of = ?2, twin = ?3, compared = 0, settled = 0
               WHERE id = ?1 AND (duplicate_of != ?2 OR twin != ?3)"""
    store.execute(query, id, original, represented)


def originals_gone(store: Store, originals: list[str]) -> list[str]:
    """Their copies are scored and compared again, each for itself. Returns the copies' ids."""
    partners_gone(store, originals)
    query = f"""UPDATE responses SET duplicate_of = '', twin = 0, compared = 0, scored_with = ''
                WHERE duplicate_of != '' AND duplicate_of IN {LISTED} RETURNING id"""
    return store.column(query, originals)


def partners_gone(store: Store, ids: list[str]) -> None:
    """No one has these as partners any more, so the statuses of those who did are stale."""
    numbers = store.column(f"DELETE FROM partners WHERE partner_id IN {LISTED} RETURNING response", ids)
    store.execute(f"UPDATE responses SET settled = 0 WHERE number IN {LISTED}", numbers)


def cluster_changed(store: Store, cluster: str, only: list[str] | None = None) -> None:
    """The statuses of its members, or of `only` these, and of their copies, are stale."""
    ids = "(SELECT response_id FROM members WHERE cluster = ?)" if only is None else LISTED
    query = f"""WITH ids AS {ids}
               UPDATE responses SET settled = 0
               WHERE id IN ids OR (duplicate_of != '' AND duplicate_of IN ids)"""
    store.execute(query, cluster if only is None else only)


def company_changed(store: Store) -> None:
    """The cohort has gained or lost its second speaker. Without a bank, that decides if anyone is clear."""
    query = "UPDATE responses SET settled = 0 WHERE number IN (SELECT number FROM results WHERE verdict = ?)"
    store.execute(query, NO_BANK)


def drop_unclustered_changes(store: Store) -> list[str]:
    """A response leaves its cluster when its words change, so one that is still a member has not changed."""
    query = """UPDATE responses SET in_cohort = 0 WHERE in_cohort AND NOT compared
               AND NOT EXISTS (SELECT 1 FROM members WHERE response_id = id) RETURNING id"""
    return store.column(query)


def past_runs_changed(store: Store) -> None:
    """Recordings are scored again, which is when their copies are sought."""
    store.execute("UPDATE responses SET scored_with = '' WHERE audio_hash != ''")


def score_again(store: Store, ids: list[str]) -> None:
    store.execute(f"UPDATE responses SET scored_with = '' WHERE id IN {LISTED}", ids)


def compare_again(store: Store, ids: list[str]) -> None:
    store.execute(f"UPDATE responses SET compared = 0 WHERE id IN {LISTED}", ids)


def score_all_again(store: Store) -> None:
    store.execute("UPDATE responses SET scored_with = ''")


def compare_all_again(store: Store) -> None:
    """Past sittings' responses too. Clusters that are found again keep their ids."""
    store.execute("UPDATE earlier SET digest = ''")
    store.execute("UPDATE responses SET compared = 0 WHERE compared")
