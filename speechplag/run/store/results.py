"""What the detector said of each response, and the sources that it quoted."""

import json
import math
import sqlite3
from collections.abc import Mapping, Sequence

from speechplag.records import Result, Source, Status
from speechplag.run.store import LISTED, Store, stages
from speechplag.run.store.rows import NO_BANK, passages_to_json, style_to_json, to_json


def save(store: Store, results: Sequence[Result], sources: Mapping[str, Source], key: str) -> list[int]:
    """Store results with the sources that they quote, and return the responses' numbers."""
    for source in {sources[passage.source] for result in results for passage in result.passages}:
        query = "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?)"
        store.execute(query, key, source.id, source.text, source.origin, list(source.speakers))
    return [_save_result(store, result, key) for result in results]


def _save_result(store: Store, result: Result, key: str) -> int:
    number = stages.scored(store, result, key)
    features = {name: float(value) for name, value in result.features.items() if not math.isnan(value)}
    store.execute(
        "REPLACE INTO results VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
        number,
        NO_BANK if result.assessable and result.status == Status.UNSCORABLE else result.status.value,
        result.reason,
        result.coverage,
        result.signature,
        list(result.path),
        json.dumps(features, separators=(",", ":")),
        passages_to_json(result.passages),
        result.scripted,
        style_to_json(result.style),
        to_json(result.task_words),
        to_json(result.other_voices),
    )
    return number


def assessed(store: Store, most: int) -> list[str]:
    query = "SELECT id FROM responses WHERE assessable AND scored_with != '' ORDER BY number LIMIT ?"
    return store.column(query, most)


def with_style(store: Store, exempt_items: list[str], most: int) -> dict[str, float]:
    """Style scores by id, but for answers to the items whose `id_key` is given."""
    query = f"""SELECT id, scripted FROM results JOIN responses USING (number)
                WHERE scripted IS NOT NULL AND id_key(item) NOT IN {LISTED} LIMIT ?"""
    return dict(store.execute(query, exempt_items, most).fetchall())


def count_people(store: Store, ids: list[str]) -> int:
    return int(store.value(f"SELECT count(DISTINCT person) FROM responses WHERE id IN {LISTED}", ids))


def items_answered(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT item FROM responses ORDER BY item")


def drop_unused_sources(store: Store) -> None:
    is_used = "EXISTS (SELECT 1 FROM responses WHERE scored_with = sources.scored_with)"
    store.execute(f"DELETE FROM sources WHERE NOT {is_used}")


def withdraw_sources(store: Store, people: list[str]) -> None:
    """Drop the stored sources rebuilt from these people's words, with the results that quote them."""
    theirs = f"""DELETE FROM sources
                 WHERE id IN (SELECT source FROM banked_clusters, json_each(people) WHERE value IN {LISTED})
                 OR EXISTS (SELECT 1 FROM json_each(speakers) WHERE id_key(value) IN {LISTED}) RETURNING id"""
    quoting = f"""SELECT DISTINCT responses.id FROM responses JOIN results USING (number), json_each(passages)
                  WHERE json_extract(value, '$.source') IN {LISTED}"""
    with store.transaction():
        if ids := store.column(theirs, people, people):
            stages.withdraw_results(store, store.column(quoting, ids))


def findings(store: Store, numbers: list[int]) -> list[sqlite3.Row]:
    """Each response's verdict, and its strongest cluster. A represented copy has its original's."""
    query = f"""SELECT own.number, own.score, verdict, verdict_reason, reason, scripted,
                       other_voices != '[]' AS has_other_voice, original.compared, original.in_cohort,
                       members.cluster, members.bits, clusters.speakers
                FROM responses AS own JOIN results USING (number)
                JOIN responses AS original ON original.id = iif(own.twin, own.duplicate_of, own.id)
                LEFT JOIN members ON members.rowid = (
                    SELECT rowid FROM members WHERE response_id = original.id ORDER BY bits DESC LIMIT 1)
                LEFT JOIN clusters ON clusters.id = members.cluster
                WHERE own.number IN {LISTED}"""
    return store.execute(query, numbers).fetchall()


def set_reason(store: Store, number: int, reason: str) -> None:
    store.execute("UPDATE results SET reason = ? WHERE number = ?", reason, number)


def mark_strongest(store: Store, floor: float, most: int | None = None) -> None:
    """Mark for review those down to the strength `floor`, and no others; at `most` so many."""
    first_left_out = """SELECT strength, number FROM responses WHERE strength >= ?
                        ORDER BY strength DESC, number LIMIT 1 OFFSET ?"""
    change = "UPDATE responses INDEXED BY responses_by_review SET review = NOT review WHERE"
    with store.transaction():
        cut = store.execute(first_left_out, floor, most).fetchone() if most is not None else None
        strength, number = cut or (floor, math.inf)
        for marked_wrongly in (
            "review = 1 AND strength <= ?1 AND (strength < ?1 OR number >= ?2)",
            "review = 0 AND strength >= ?1 AND (strength > ?1 OR number < ?2)",
        ):
            store.execute(f"{change} {marked_wrongly}", strength, number)


def errors(store: Store) -> list[sqlite3.Row]:
    query = "SELECT id, reason FROM responses JOIN results USING (number) WHERE status = ?"
    return store.execute(query, Status.ERROR).fetchall()


def totals(store: Store) -> dict[str, int]:
    return {
        "to_review": store.value("SELECT count(*) FROM responses WHERE review = 1"),
        "clusters": store.value("SELECT count(*) FROM clusters"),
        "duplicates": store.value("SELECT count(*) FROM responses WHERE duplicate_of != ''"),
    }
