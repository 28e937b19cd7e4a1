"""Raters' judgements and supervisors' final calls. They are only ever added to."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from enum import StrEnum

from speechplag.run.store import Store
from speechplag.run.store.accounts import Account, release_claim
from speechplag.run.store.evidence import Quotation, ResponseEvidence

LONGEST_NOTE = 5000
#: The standing of a response whose raters differ.
DISPUTED = "disputed"


class Verdict(StrEnum):
    PLAGIARIZED = "plagiarized"
    NOT_PLAGIARIZED = "not_plagiarized"
    UNSURE = "unsure"


@dataclass(frozen=True, slots=True)
class Decision:
    response: int
    account: str
    #: Whether it settles the response. A supervisor's does, unless it is "unsure".
    final: bool
    verdict: str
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
    #: How many people have judged without settling it.
    raters: int
    final: bool
    verdict: str


DECISION_COLUMNS = ", ".join(f"decisions.{field.name}" for field in fields(Decision))


def decisions_on(store: Store, number: int) -> list[Decision]:
    query = f"SELECT {DECISION_COLUMNS} FROM decisions WHERE response = ? ORDER BY number"
    return [Decision(*row) for row in store.execute(query, number)]


def standing_of(store: Store, number: int) -> Standing | None:
    query = "SELECT raters, final, verdict FROM standings WHERE response = ?"
    row = store.execute(query, number).fetchone()
    return Standing(*row) if row else None


def ratings(decisions: Iterable[Decision]) -> dict[str, str]:
    """Each rater's latest verdict."""
    return {decision.account: decision.verdict for decision in decisions if not decision.final}


def decide(store: Store, account: Account, evidence: ResponseEvidence, verdict: Verdict, note: str) -> None:
    """Add a decision, unless it only repeats the latest, as a form that is sent twice does."""
    final = account.supervises and verdict is not Verdict.UNSURE
    signature = evidence.result.signature if evidence.result else ""
    seen = (evidence.status, signature, evidence.subject, evidence.digest, json.dumps(evidence.quotations))
    with store.transaction() as db:
        # A call that another supervisor has overruled can be made again.
        earlier = [d for d in decisions_on(store, evidence.number) if d.account == account.name or d.final]
        latest = [(d.account, d.verdict, d.note, d.evidence) for d in earlier[-1:]]
        if latest != [(account.name, verdict, note, evidence.digest)]:
            db.execute(
                """INSERT INTO decisions
                   (response, account, final, verdict, note, status, signature, subject, evidence, quotations)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (evidence.number, account.name, final, verdict, note, *seen),
            )
        current = [d for d in decisions_on(store, evidence.number) if d.subject == evidence.subject]
        row = (evidence.number, *astuple(_standing(current)), evidence.subject)
        db.execute("REPLACE INTO standings VALUES (?, ?, ?, ?, ?)", row)
        release_claim(store, account)


def _standing(decisions: list[Decision]) -> Standing:
    verdicts = ratings(decisions)
    supervisors = {decision.account for decision in decisions if decision.final}
    # A supervisor who has become unsure withdraws the call.
    theirs = [decision for decision in decisions if decision.account in supervisors]
    if theirs and theirs[-1].final:
        return Standing(len(verdicts), True, theirs[-1].verdict)
    distinct = set(verdicts.values())
    return Standing(len(verdicts), False, distinct.pop() if len(distinct) == 1 else DISPUTED)
