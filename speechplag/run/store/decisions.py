"""Raters' judgements and supervisors' final calls. They are only ever added to.

The rule by which they add up to a standing is in version3/decisions.sql.
"""

import json
from dataclasses import dataclass, fields
from enum import StrEnum

from speechplag.run.store import Store
from speechplag.run.store.accounts import Account, release_claim
from speechplag.run.store.evidence import Quotation, ResponseEvidence

LONGEST_NOTE = 5000


class Verdict(StrEnum):
    PLAGIARIZED = "plagiarized"
    NOT_PLAGIARIZED = "not_plagiarized"
    UNSURE = "unsure"


class DecisionReason(StrEnum):
    NONE = ""
    RECITED = "recited"
    TEMPLATE = "template"
    SCRIPT = "read from a script"
    TAUGHT_PHRASE = "taught phrase"
    TASK_WORDS = "the task's words"
    ANOTHER_VOICE = "another voice"


class DecisionPart(StrEnum):
    """The part that a decision plays now. Only the first two count."""

    CALL = "call"
    RATING = "rating"
    REPLACED = "replaced"
    OVERRULED = "overruled"
    WITHDRAWN = "withdrawn"
    AFTER_THE_CALL = "after the call"
    #: A supervisor's "unsure".
    REMARK = "remark"


@dataclass(frozen=True, slots=True)
class Decision:
    number: int
    response: int
    account: str
    role: str
    part: str
    verdict: str
    reason: str
    note: str
    at: str
    status: str
    signature: str
    subject: str
    evidence: str
    quotations: str

    @property
    def quoted(self) -> list[Quotation]:
        return [Quotation(*each) for each in json.loads(self.quotations)]


@dataclass(frozen=True, slots=True)
class Standing:
    #: How many raters have judged it without seeing a final call.
    raters: int
    final: bool
    #: The final call's, else the raters' own, which is "disputed" when they differ.
    verdict: str
    #: Whether it has a final call, or one clear verdict from all the raters that the rules ask for.
    decided: bool
    reason: str = ""


_COLUMNS = ", ".join(field.name for field in fields(Decision))


def decisions_on(store: Store, number: int) -> list[Decision]:
    query = f"SELECT {_COLUMNS} FROM weighed_decisions WHERE response = ? ORDER BY number"
    return [Decision(*row) for row in store.execute(query, number)]


def standing_of(store: Store, number: int) -> Standing | None:
    query = "SELECT raters, final, verdict, decided, reason FROM standings WHERE response = ?"
    row = store.execute(query, number).fetchone()
    return Standing(*row) if row else None


def decide(
    store: Store,
    account: Account,
    evidence: ResponseEvidence,
    verdict: Verdict,
    note: str,
    reason: DecisionReason = DecisionReason.NONE,
) -> None:
    """Add a decision, unless it only repeats the person's latest, as a form that is sent twice does."""
    final = account.supervises and verdict is not Verdict.UNSURE
    signature = evidence.result.signature if evidence.result else ""
    said = (verdict, reason, note, evidence.digest)
    seen = (
        evidence.status,
        signature,
        evidence.subject,
        json.dumps(evidence.quotations),
        evidence.entry.review,
    )
    with store.transaction() as db:
        own = [d for d in decisions_on(store, evidence.number) if d.account == account.name]
        # A call that another supervisor has overruled can be made again.
        latest = [
            (d.verdict, d.reason, d.note, d.evidence) for d in own[-1:] if d.part != DecisionPart.OVERRULED
        ]
        if latest != [said]:
            db.execute(
                """INSERT INTO decisions (response, account, role, final, verdict, reason, note, evidence,
                                          status, signature, subject, quotations, queued)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (evidence.number, account.name, account.role, final, *said, *seen),
            )
        _tally(store, evidence.number, evidence.subject)
        release_claim(store, account)


def tally_again(store: Store) -> None:
    """Bring the standings in line with changed rules."""
    changed = """SELECT response, subject FROM tallies JOIN standings USING (response, subject)
                 WHERE tallies.decided != standings.decided"""
    with store.transaction():
        for number, subject in store.execute(changed).fetchall():
            _tally(store, number, subject)


def _tally(store: Store, number: int, subject: str) -> None:
    # REPLACE would keep the triggers on deletion from firing.
    store.execute("DELETE FROM standings WHERE response = ?", number)
    query = "INSERT INTO standings SELECT * FROM tallies WHERE response = ? AND subject = ?"
    store.execute(query, number, subject)
