"""Supervisors' decisions about people. They are only ever added to, and the newest holds."""

from dataclasses import dataclass

from speechplag.run.store import Store
from speechplag.run.store.candidates import evidence_digest
from speechplag.run.store.decisions import DecisionReason, Verdict


@dataclass(frozen=True, slots=True)
class CandidateDecision:
    number: int
    account: str
    verdict: str
    reason: str
    note: str
    at: str
    #: The `evidence_digest` at the time.
    evidence: str


def decisions_about(store: Store, person: str) -> list[CandidateDecision]:
    """Oldest first."""
    query = """SELECT number, account, verdict, reason, note, at, evidence FROM candidate_decisions
               WHERE person = ? ORDER BY number"""
    return [CandidateDecision(*row) for row in store.execute(query, person)]


def decide_about(
    store: Store,
    person: str,
    account: str,
    verdict: Verdict,
    reason: DecisionReason = DecisionReason.NONE,
    note: str = "",
) -> None:
    """Add a decision, unless it only repeats the one that holds, as a form that is sent twice does."""
    with store.transaction():
        said = (account, verdict, reason, note, evidence_digest(store, person))
        latest = [
            (d.account, d.verdict, d.reason, d.note, d.evidence) for d in decisions_about(store, person)
        ]
        if latest[-1:] == [said] and not store.value(
            "SELECT reopened FROM candidates WHERE person = ?", person
        ):
            return
        query = """SELECT number FROM responses CROSS JOIN counted_answers ON response = number
                   WHERE responses.person = ? AND weight > 0"""
        store.execute(
            """INSERT INTO candidate_decisions (account, verdict, reason, note, evidence, person, seen)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            *said,
            person,
            store.column(query, person),
        )
