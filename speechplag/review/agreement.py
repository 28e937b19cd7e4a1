"""Figures about a run's review: how far it has come, and how well people agree."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, groupby
from operator import attrgetter

from speechplag.review.decisions import DECISION_COLUMNS, Decision, Verdict, ratings
from speechplag.run import Store


@dataclass(frozen=True, slots=True)
class Progress:
    """Of the responses picked for review."""

    total: int
    decided: int
    final: int


@dataclass(frozen=True, slots=True)
class Agreement:
    pairs: int
    agreeing: int
    #: Scott's pi, which is Fleiss's kappa for two: who is "first" differs from pair to pair.
    #: None when everybody always said the same.
    kappa: float | None

    @classmethod
    def of(cls, pairs: list[tuple[str, str]]) -> "Agreement":
        agreeing = sum(first == second for first, second in pairs)
        said = Counter(verdict for pair in pairs for verdict in pair)
        if len(said) < 2:
            return cls(len(pairs), agreeing, None)
        chance = sum((count / said.total()) ** 2 for count in said.values())
        return cls(len(pairs), agreeing, (agreeing / len(pairs) - chance) / (1 - chance))


@dataclass(frozen=True, slots=True)
class Confirmed:
    calls: int
    plagiarized: int


@dataclass(frozen=True, slots=True)
class Outcomes:
    between_raters: Agreement
    with_supervisor: Agreement
    #: Final calls, by the status that the supervisor saw.
    confirmed: dict[str, Confirmed]


def progress(store: Store) -> Progress:
    decided, final = store.db.execute(
        "SELECT count(*), total(final) FROM standings CROSS JOIN responses ON number = response WHERE review"
    ).fetchone()
    return Progress(store.value("SELECT count(*) FROM responses WHERE review = 1"), decided, int(final))


def outcomes(store: Store) -> Outcomes:
    rows = store.db.execute(
        f"""SELECT {DECISION_COLUMNS} FROM decisions JOIN standings USING (response, subject)
            ORDER BY response, number"""
    )
    settled = set(store.column("SELECT response FROM standings WHERE final"))
    among_raters: list[tuple[str, str]] = []
    with_calls: list[tuple[str, str]] = []
    calls: Counter[str] = Counter()
    upheld: Counter[str] = Counter()
    for number, group in groupby((Decision(*row) for row in rows), attrgetter("response")):
        decisions = list(group)
        finals = [decision for decision in decisions if decision.final]
        supervisors = {call.account for call in finals}
        verdicts = [verdict for name, verdict in ratings(decisions).items() if name not in supervisors]
        among_raters += combinations(verdicts, 2)
        if number in settled and finals:
            call = finals[-1]
            with_calls += [(verdict, call.verdict) for verdict in verdicts]
            calls[call.status] += 1
            upheld[call.status] += call.verdict == Verdict.PLAGIARIZED
    confirmed = {status: Confirmed(count, upheld[status]) for status, count in calls.items()}
    return Outcomes(Agreement.of(among_raters), Agreement.of(with_calls), confirmed)
