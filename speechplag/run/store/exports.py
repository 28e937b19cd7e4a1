"""The rows of results.csv and features.csv."""

import json
from collections.abc import Iterator, Sequence

from speechplag.run.store import Store

_EVIDENCE = """CASE status
    WHEN 'flagged' THEN json_extract(passages, '$[0]')
    WHEN 'shared' THEN (
        SELECT coalesce(json_extract(shared, '$[0]'), json_extract(common, '$[0]')) FROM members
        WHERE members.cluster = responses.cluster AND response_id = iif(twin, duplicate_of, responses.id))
    END"""
#: What a supervisor has decided about the speaker of a row of `responses`, while that stands.
CANDIDATE_DECISION = "(SELECT decision FROM candidates WHERE person = responses.person AND decided)"
#: The columns of results.csv, each with its SQL.
COLUMNS = {
    "id": "responses.id", "status": "status", "score": "round(score, 8)", "source": "source",
    "cluster": "cluster", "reason": "results.reason", "transcript": "text", "review": "review",
    "duplicate_of": "duplicate_of",
    "speaker": "speaker", "form": "form", "item": "item", "group": '"group"', "label": "label",
    "coverage": "iif(score IS NULL, NULL, round(coverage, 4))",
    "passage": f"json_extract({_EVIDENCE}, '$.text')",
    "matched_text": f"json_extract({_EVIDENCE}, '$.source_text')",
    "passage_start": f"round(json_extract({_EVIDENCE}, '$.start_time'), 2)",
    "passage_end": f"round(json_extract({_EVIDENCE}, '$.end_time'), 2)",
    "steps": "(SELECT group_concat(value, '; ') FROM json_each(results.path))",
    "audio": "audio",
    "signature": "signature",
    "scripted": "round(scripted, 6)",
    "partners": "(SELECT group_concat(partner_id, '; ') FROM partners WHERE partners.response = number)",
    "decision": "decision", "decision_reason": "outcomes.reason",
    "decided": "CASE final WHEN 1 THEN 'final' WHEN 0 THEN 'raters' END",
    "candidate_decision": CANDIDATE_DECISION,
}  # fmt: skip
_WANTED = "json_each(?) AS wanted CROSS JOIN responses ON number = wanted.value"


def strongest_first(store: Store) -> list[int]:
    """The numbers of the responses that have a status. No other has a strength below 0."""
    query = "SELECT number FROM responses WHERE strength >= 0 ORDER BY strength DESC, number"
    return json.loads(store.value(f"SELECT json_group_array(number) FROM ({query})"))  # type: ignore[no-any-return]


def result_rows(store: Store, extras: Sequence[str], numbers: list[int]) -> Iterator[list[object]]:
    """`COLUMNS` and then the user's own, in the order of `numbers`."""
    query = f"""SELECT {", ".join(COLUMNS.values())}, extra
                FROM {_WANTED} CROSS JOIN texts USING (number) LEFT JOIN results USING (number)
                LEFT JOIN outcomes ON outcomes.response = number"""
    for *cells, extra in store.execute(query, numbers):
        yield [*cells, *map(json.loads(extra).get, extras)]


def feature_rows(store: Store, names: Sequence[str], numbers: list[int]) -> Iterator[list[object]]:
    query = f"SELECT responses.id, features FROM {_WANTED} LEFT JOIN results USING (number)"
    for id, features in store.execute(query, numbers):
        yield [id, *map(json.loads(features or "{}").get, names)]
