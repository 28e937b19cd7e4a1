"""Where each response stands: the bank's verdict and the cohort's joined into a status, and a rank."""

import math
import sqlite3

from speechplag.reasons import with_other_voice
from speechplag.records import Status
from speechplag.run.store import Store, partners, results, stages
from speechplag.run.store.clusters import MOST_COUNTED
from speechplag.run.store.facts import Fact
from speechplag.run.store.partners import Sharing
from speechplag.run.store.rows import NO_BANK, PENDING

# Each status has a band of its own, and a score from 0 to 1 orders it within. Stored runs hold these
# numbers, so `scripted` has half the width, between two bands that they use.
_BANDS = {
    Status.FLAGGED: 8,
    Status.SHARED: 6,
    Status.SCRIPTED: 5.25,
    Status.CLEAR: 4,
    Status.UNSCORABLE: 2,
    Status.ERROR: 0,
    PENDING: -1,
}
_HALF_STRENGTH_BITS = 100
_ROWS_A_TRANSACTION = 2000
_NOTHING_SHARED = "no wording is shared with other speakers; there was no bank to compare with"


def update(store: Store, numbers: list[int]) -> None:
    awaits_cohort = store.settings.cohort
    has_company = (store.fact(Fact.COHORT_SPEAKERS) or 0) >= 2
    found = partners.refresh(store, numbers)
    for row in results.findings(store, numbers):
        kinds = {partner.kind for partner in found.get(row["number"], ())}
        if (row["speakers"] or 0) > 1:
            kinds.add(Sharing.WORDING)
        status, reason = _status_and_reason(row, kinds, awaits_cohort, has_company)
        cluster = row["cluster"] if status in (Status.FLAGGED, Status.SHARED) else None
        strength = _BANDS[status] + _place_in_band(status, row, kinds)
        stages.set_status(store, row["number"], status, cluster or "", strength)
        if reason != row["reason"]:
            results.set_reason(store, row["number"], reason)
    # A platform may read a status as soon as it is stored, and must get the mark that goes with it.
    mark_for_review(store)


def _status_and_reason(
    row: sqlite3.Row, kinds: set[Sharing], awaits_cohort: bool, has_company: bool
) -> tuple[str, str]:
    verdict, reason = row["verdict"], row["verdict_reason"]
    if verdict not in (Status.CLEAR, Status.SCRIPTED, NO_BANK):
        return verdict, reason
    if kinds:
        return Status.SHARED, with_other_voice(_sharing(kinds, row["speakers"] or 0), row["has_other_voice"])
    if not row["compared"] and awaits_cohort:
        return PENDING, reason
    if verdict != NO_BANK:
        return verdict, reason
    if row["compared"] and row["in_cohort"] and has_company:
        return Status.CLEAR, with_other_voice(_NOTHING_SHARED, row["has_other_voice"])
    return Status.UNSCORABLE, reason


def _sharing(kinds: set[Sharing], speakers: int) -> str:
    """It names no one, because raters and the candidate read it."""
    others = max(1, speakers - 1)
    count = f"more than {MOST_COUNTED}" if others > MOST_COUNTED else others
    clauses = {
        Sharing.RECORDING: "the same recording was handed in under another speaker's name",
        Sharing.WORDING: f"shares wording with {count} other speaker{'s' * (others > 1)}",
        Sharing.OWN_ANSWER: "has the same wording as the speaker's own answer to another item",
    }
    return "; ".join(clause for kind, clause in clauses.items() if kind in kinds)


def _place_in_band(status: str, row: sqlite3.Row, kinds: set[Sharing]) -> float:
    if status == Status.SHARED:
        return 1.0 if Sharing.RECORDING in kinds else float(row["bits"] / (row["bits"] + _HALF_STRENGTH_BITS))
    if status == Status.SCRIPTED:
        return float(row["scripted"]) / 2
    return float(row["score"] or 0)


def update_stale(store: Store) -> None:
    numbers = stages.stale_statuses(store)
    for start in range(0, len(numbers), _ROWS_A_TRANSACTION):
        with store.transaction():
            update(store, numbers[start : start + _ROWS_A_TRANSACTION])


def mark_for_review(store: Store) -> None:
    """Mark the strongest that the budget allows or, without one, all that are flagged, shared or scripted."""
    budget = store.settings.review_budget
    if budget is None:
        results.mark_strongest(store, _BANDS[Status.SCRIPTED])
        return
    if not isinstance(budget, int):
        # 7% of 100 must not come to 6 by rounding.
        budget = max(1, math.floor(budget * sum(store.counts().values()) + 1e-9))
    results.mark_strongest(store, _BANDS[Status.CLEAR], budget)
