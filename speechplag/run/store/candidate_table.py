"""The rows of candidates.csv."""

from collections.abc import Iterator

from speechplag.run.store import Store, candidates
from speechplag.run.store.facts import Fact
from speechplag.run.store.past_findings import PastFindings
from speechplag.run.store.repeat_partners import repeat_partners

COLUMNS = (
    "speaker", "responses", "flagged", "shared", "scripted", "decision", "decision_reason", "reopened",
    "confirmed", "cleared", "repeat_partners", "past_findings", "form", "group",
)  # fmt: skip
_SEPARATOR = "; "


def candidate_rows(store: Store, numbers: list[int] | None = None) -> Iterator[list[object]]:
    """`COLUMNS` and then the user's own, a row for each person or those with `numbers`, strongest first."""
    extras = ["form", "group", *store.list_fact(Fact.EXTRA_COLUMNS)]
    chosen = list(candidates.everyone(store)) if numbers is None else candidates.numbered(store, numbers)
    people = None if numbers is None else [each.person for each in chosen]
    partners, past, details = (
        repeat_partners(store, people),
        PastFindings(store),
        candidates.details(store, people),
    )
    for each in chosen:
        # Someone may have joined the run since the details were read.
        values = details.get(each.person, {})
        yield [
            each.speaker,
            each.responses,
            each.flagged,
            each.shared,
            each.scripted,
            each.decision,
            each.reason,
            int(each.reopened),
            each.confirmed,
            each.cleared,
            _SEPARATOR.join(partner.speaker for partner in partners.get(each.person, [])),
            _SEPARATOR.join(finding.run for finding in past.of(each)),
            *(_SEPARATOR.join(values.get(name, [])) for name in extras),
        ]
