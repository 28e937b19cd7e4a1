"""The class list: a row for every student, also for one who handed in nothing that could be scored."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from speechplag.records import Response
from speechplag.run.store import Store
from speechplag.run.store.rows import TYPED_NAME

COLUMNS = ("speaker", "status", "reason", "responses", "decision", "decision_reason", "skipped_files")
#: The status of a student whose files were all skipped.
SKIPPED = "skipped"


def note_skipped(store: Store, files: Sequence[Response]) -> None:
    """Each file is given as a response: its name is the id, and why it was skipped is the error."""
    rows = [
        (file.person, file.id, file.speaker, file.error, json.dumps(dict(file.extra), ensure_ascii=False))
        for file in files
    ]
    store.db.executemany("REPLACE INTO skipped_files VALUES (?, ?, ?, ?, ?)", rows)


def rows(store: Store, extras: Sequence[str]) -> Iterator[list[object]]:
    """`COLUMNS` and then the user's own, by name. The status is that of the strongest answer."""
    query = f"""SELECT responses.person, {TYPED_NAME} AS name, status, results.reason, strength, extra,
                       NULL AS file, coalesce(candidates.decision, outcomes.decision) AS decision,
                       coalesce(candidates.reason, outcomes.reason) AS decision_reason
                FROM responses JOIN texts USING (number) LEFT JOIN results USING (number)
                LEFT JOIN outcomes ON response = number
                LEFT JOIN candidates ON candidates.person = responses.person AND decided
                UNION ALL
                SELECT person, speaker, '{SKIPPED}', reason, -2, extra, name, NULL, NULL FROM skipped_files
                ORDER BY 1, strength DESC"""
    for _, group in groupby(store.execute(query), key=lambda row: row["person"]):
        theirs = list(group)
        files = [row["file"] for row in theirs if row["file"]]
        # Short of a decision on the student, one confirmed answer counts, or else the strongest.
        decided = next((row for row in theirs if row["decision"] == "plagiarized"), theirs[0])
        own: dict[str, dict[str, None]] = defaultdict(dict)
        for row in theirs:
            for name, cell in json.loads(row["extra"]).items():
                own[name][cell] = None
        yield [
            *(theirs[0][name] for name in ("name", "status", "reason")),
            len(theirs) - len(files),
            decided["decision"],
            decided["decision_reason"],
            "; ".join(files),
            *("; ".join(filter(None, own[name])) for name in extras),
        ]
