"""Where each response stands: the bank's verdict and the cohort's joined into a status, and a rank."""

import math
import sqlite3

from speechplag.records import Status
from speechplag.run.store import Store, results, stages
from speechplag.run.store.facts import Fact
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


def update(store: Store, numbers: list[int]) -> None:
    awaits_cohort = store.settings.cohort
    has_company = (store.fact(Fact.COHORT_SPEAKERS) or 0) >= 2
    for row in results.findings(store, numbers):
        status, reason = _status_and_reason(row, awaits_cohort, has_company)
        within = row["score"] or 0
        if status == Status.SHARED:
            within = row["bits"] / (row["bits"] + _HALF_STRENGTH_BITS)
        cluster = row["cluster"] if status in (Status.FLAGGED, Status.SHARED) else None
        stages.set_status(store, row["number"], status, cluster or "", _BANDS[status] + within)
        if reason != row["reason"]:
            results.set_reason(store, row["number"], reason)


def _status_and_reason(row: sqlite3.Row, awaits_cohort: bool, has_company: bool) -> tuple[str, str]:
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
        return (Status.CLEAR, "no wording is shared with other speakers; there was no bank to compare with")
    return Status.UNSCORABLE, reason


def update_stale(store: Store) -> None:
    numbers = stages.stale_statuses(store)
    for start in range(0, len(numbers), _ROWS_A_TRANSACTION):
        with store.transaction():
            update(store, numbers[start : start + _ROWS_A_TRANSACTION])


def mark_for_review(store: Store) -> None:
    """Mark the strongest that the budget allows or, without one, all that are flagged or shared."""
    budget = store.settings.review_budget
    if budget is None:
        results.mark_strongest(store, _BANDS[Status.SHARED], -1)
        return
    if not isinstance(budget, int):
        # 7% of 100 must not come to 6 by rounding.
        budget = max(1, math.floor(budget * sum(store.counts().values()) + 1e-9))
    results.mark_strongest(store, _BANDS[Status.CLEAR], budget)
