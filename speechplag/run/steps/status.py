"""Where each response stands: the bank's verdict and the cohort's joined into a status, and a rank."""

import json
import math
import sqlite3
from collections.abc import Sequence

from speechplag.records import Status
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import NO_BANK, PENDING

# Each status has a band of its own, and a score from 0 to 1 orders it within.
_BANDS = {
    Status.FLAGGED: 8,
    Status.SHARED: 6,
    Status.CLEAR: 4,
    Status.UNSCORABLE: 2,
    Status.ERROR: 0,
    PENDING: -1,
}
_HALF_STRENGTH_BITS = 100
_ROWS_A_TRANSACTION = 2000

_EVIDENCE = f"""
    SELECT own.number, own.score, verdict, verdict_reason, reason, stand_in.compared, stand_in.in_cohort,
           members.cluster, members.bits, clusters.speakers
    FROM responses AS own JOIN results USING (number)
    JOIN responses AS stand_in ON stand_in.id = iif(own.twin, own.duplicate_of, own.id)
    LEFT JOIN members ON members.rowid = (
        SELECT rowid FROM members WHERE response_id = stand_in.id ORDER BY bits DESC LIMIT 1)
    LEFT JOIN clusters ON clusters.id = members.cluster
    WHERE own.number IN {LISTED}"""


def settle(store: Store, numbers: Sequence[int]) -> None:
    awaits_cohort = store.settings.cohort
    has_company = (store.fact("cohort_speakers") or 0) >= 2
    for row in store.db.execute(_EVIDENCE, (json.dumps(numbers),)).fetchall():
        status, reason = _standing(row, awaits_cohort, has_company)
        within = (
            row["bits"] / (row["bits"] + _HALF_STRENGTH_BITS) if status == Status.SHARED else row["score"]
        )
        cluster = row["cluster"] if status in (Status.FLAGGED, Status.SHARED) else None
        store.db.execute(
            "UPDATE responses SET status = ?, cluster = ?, strength = ?, settled = ? WHERE number = ?",
            (status, cluster or "", _BANDS[status] + (within or 0), status != PENDING, row["number"]),
        )
        if reason != row["reason"]:
            store.db.execute("UPDATE results SET reason = ? WHERE number = ?", (reason, row["number"]))


def _standing(row: sqlite3.Row, awaits_cohort: bool, has_company: bool) -> tuple[str, str]:
    verdict, reason = row["verdict"], row["verdict_reason"]
    if verdict not in (Status.CLEAR, NO_BANK):
        return verdict, reason
    if row["cluster"]:
        others = max(1, row["speakers"] - 1)
        return Status.SHARED, f"shares wording with {others:,} other speaker{'s' * (others > 1)}"
    if not row["compared"] and awaits_cohort:
        return PENDING, reason
    if verdict == Status.CLEAR:
        return verdict, reason
    if row["compared"] and row["in_cohort"] and has_company:
        return (
            Status.CLEAR,
            "no wording is shared with other speakers; there was no bank to compare with",
        )
    return Status.UNSCORABLE, reason


def settle_the_rest(store: Store) -> None:
    numbers = store.column("SELECT number FROM responses WHERE NOT settled")
    for start in range(0, len(numbers), _ROWS_A_TRANSACTION):
        with store.transaction():
            settle(store, numbers[start : start + _ROWS_A_TRANSACTION])


def mark_for_review(store: Store) -> None:
    """Mark the strongest that the budget allows or, without one, all that are flagged or shared."""
    budget = store.settings.review_budget
    weakest, limit = _BANDS[Status.SHARED], -1
    with store.transaction() as db:
        if budget is not None:
            total = store.value("SELECT count(*) FROM responses")
            weakest = _BANDS[Status.CLEAR]
            # 7% of 100 must not come to 6 by rounding.
            limit = budget if isinstance(budget, int) else max(1, math.floor(budget * total + 1e-9))
        chosen = "(SELECT number FROM responses WHERE strength >= ? ORDER BY strength DESC, number LIMIT ?)"
        db.execute(
            f"UPDATE responses SET review = 0 WHERE review = 1 AND number NOT IN {chosen}", (weakest, limit)
        )
        db.execute(
            f"UPDATE responses SET review = 1 WHERE +review = 0 AND number IN {chosen}", (weakest, limit)
        )
