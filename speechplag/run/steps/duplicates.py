"""Finds recordings that were submitted twice: the same bytes, or the same sound in another format."""

import json
from collections.abc import Iterator, Sequence

from speechplag.cohort.duplicates import FEWEST_SHARED_LANDMARKS, landmarks, sound_the_same
from speechplag.records import Response
from speechplag.run.past_runs import earlier_id
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import response_digest

_MOST_CANDIDATES = 20


def mark_duplicates(store: Store, ids: Sequence[str], past: Sequence[Store]) -> None:
    """Point each of `ids` that the run, or a past one, already has at its first copy."""
    ids = store.column(
        f"""SELECT id FROM responses AS own WHERE id IN {LISTED}
            AND (audio_hash != '' OR speaker = '' AND EXISTS (
                SELECT 1 FROM responses WHERE speaker = '' AND digest = own.digest AND number != own.number))
            ORDER BY number""",
        json.dumps(ids),
    )
    unchecked = set(ids)
    for page in store.pages(ids):
        with store.transaction():
            for response in page:
                _mark(store, response, unchecked, past)
                unchecked.remove(response.id)


def _mark(store: Store, response: Response, unchecked: set[str], past: Sequence[Store]) -> None:
    duplicate_of, twin = "", False
    if original := next((r for r in _copies(store, response) if r.id not in unchecked), None):
        duplicate_of = original.id
        twin = response.transcript == original.transcript
    else:
        copies = (earlier_id(run, copy.id) for run in past for copy in _copies(run, response))
        duplicate_of = next(copies, "")
    store.db.execute(
        """UPDATE responses SET duplicate_of = :of, twin = :twin, compared = compared AND twin = :twin,
               settled = 0 WHERE id = :id AND (duplicate_of != :of OR twin != :twin)""",
        {"of": duplicate_of, "twin": twin, "id": response.id},
    )


def _copies(store: Store, response: Response) -> Iterator[Response]:
    heard = response.heard
    if heard is None and response.text:
        yield from _same_transcript_file(store, response)
    if heard is None or heard.error:
        return
    query = "SELECT id FROM responses WHERE audio_hash != '' AND audio_hash = ? AND NOT twin ORDER BY number"
    candidates = store.column(query, heard.audio_hash)[:_MOST_CANDIDATES]
    candidates += store.column(
        f"""SELECT id FROM responses JOIN (
                SELECT number, count(*) AS shared FROM landmarks WHERE landmark IN {LISTED}
                GROUP BY number HAVING shared >= {FEWEST_SHARED_LANDMARKS}) USING (number)
            WHERE NOT twin ORDER BY shared DESC, number LIMIT {_MOST_CANDIDATES}""",
        json.dumps(landmarks(heard)),
    )
    for other in store.responses(candidates):
        if other.heard and not other.heard.error and sound_the_same(heard, other.heard):
            yield other


def _same_transcript_file(store: Store, response: Response) -> list[Response]:
    """A file that is given again through its parent folder gets a longer id, and is no second speaker."""
    query = f"""SELECT id FROM responses WHERE speaker = '' AND digest = ? AND NOT twin
                ORDER BY number LIMIT {_MOST_CANDIDATES}"""

    def is_same(id: str) -> bool:
        shorter, longer = sorted((f"/{name.removesuffix('.txt')}" for name in (id, response.id)), key=len)
        return longer.endswith(shorter)

    return store.responses(filter(is_same, store.column(query, response_digest(response))))
