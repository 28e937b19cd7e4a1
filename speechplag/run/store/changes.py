"""Which responses have changed since a cursor. Triggers in version3/results.sql keep the list."""

import json
from typing import Any

from speechplag.run.store import Store
from speechplag.run.store.exports import CANDIDATE_DECISION


def latest(store: Store) -> int:
    """The cursor after every change so far."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0)


def since(store: Store, cursor: int, most: int = -1) -> dict[int, int]:
    """The responses' numbers, oldest change first, each with the cursor after its change."""
    query = "SELECT response, cursor FROM changes WHERE cursor > ? ORDER BY cursor LIMIT ?"
    return dict(store.execute(query, cursor, most).fetchall())


def states(store: Store, numbers: list[int]) -> list[dict[str, Any]]:
    """What a platform keeps of each of these responses, in their order."""
    query = f"""SELECT number, responses.id, speaker, form, item, "group", extra, status, score, scripted,
                      source, cluster, coalesce(results.reason, '') AS reason, review, duplicate_of,
                      iif(final, decision, NULL) AS decision, iif(final, NULL, decision) AS rating,
                      coalesce(outcomes.reason, '') AS decision_reason,
                      {CANDIDATE_DECISION} AS candidate_decision,
                      (SELECT json_group_object(partner_id, kind) FROM partners
                       WHERE partners.response = number) AS partners
               FROM json_each(?) AS wanted CROSS JOIN responses ON number = wanted.value
               JOIN texts USING (number) LEFT JOIN results USING (number)
               LEFT JOIN outcomes ON outcomes.response = number ORDER BY wanted.key"""
    rows = store.execute(query, numbers)
    return [dict(row) | {name: json.loads(row[name]) for name in ("extra", "partners")} for row in rows]
