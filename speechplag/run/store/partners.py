"""With whom each response has its wording or its recording in common.

The table `partners` is worked out from the clusters and the duplicates, whenever a status is.
"""

import json
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from speechplag.identity import same_item
from speechplag.run.store import LISTED, Store

#: In a larger cluster, a response's partners are only those whom its passages follow.
MOST_PARTNERS = 20


class Sharing(StrEnum):
    #: Another speaker handed in the same recording.
    RECORDING = "recording"
    #: Another speaker says the same words.
    WORDING = "wording"
    #: The speaker says the same words in answer to another item.
    OWN_ANSWER = "own answer"


class Partner(NamedTuple):
    #: Of a response in this run, or in a past sitting.
    id: str
    kind: Sharing


class _Answer(NamedTuple):
    id: str
    person: str
    item: str
    is_named: bool


_OURS = "SELECT id, person, item, speaker != '' FROM responses"
_EARLIER = "SELECT id, person, item, speaker != id FROM earlier"


def partners_of(store: Store, number: int) -> list[Partner]:
    """A response's partners, by id."""
    query = "SELECT partner_id, kind FROM partners WHERE response = ? ORDER BY partner_id"
    return [Partner(id, Sharing(kind)) for id, kind in store.execute(query, number)]


def refresh(store: Store, numbers: list[int]) -> dict[int, list[Partner]]:
    """Work out and store the partners of these responses. Those that have none may be left out."""
    query = f"""SELECT number, duplicate_of, twin, compared, id, person, item, speaker != ''
                FROM responses AS own WHERE number IN {LISTED} AND (
                    duplicate_of != '' OR EXISTS (SELECT 1 FROM partners WHERE response = number)
                    OR EXISTS (SELECT 1 FROM members WHERE response_id = id)
                    OR EXISTS (SELECT 1 FROM responses WHERE duplicate_of != '' AND duplicate_of = own.id))"""
    found = {}
    for number, original, is_twin, is_compared, *cells in store.execute(query, numbers).fetchall():
        own = _Answer(*cells)
        kinds = dict(_by_wording(store, own, _answers(store, [original])[0] if is_twin else own))
        if is_compared or any(kind == Sharing.RECORDING for _, kind in partners_of(store, number)):
            kinds |= dict.fromkeys(islice(_by_recording(store, own), MOST_PARTNERS), Sharing.RECORDING)
        found[number] = sorted(map(Partner._make, kinds.items()))
        if found[number] != partners_of(store, number):
            store.execute("DELETE FROM partners WHERE response = ?", number)
            rows = [(number, *partner) for partner in found[number]]
            store.db.executemany("INSERT INTO partners VALUES (?, ?, ?)", rows)
    return found


def refresh_all(store: Store) -> None:
    refresh(store, store.column("SELECT number FROM responses"))


def _answers(store: Store, ids: list[str]) -> list[_Answer]:
    query = f"{_OURS} WHERE id IN {LISTED} UNION ALL {_EARLIER} WHERE id IN {LISTED}"
    return [_Answer(*row) for row in store.execute(query, ids, ids)]


def _by_wording(store: Store, own: _Answer, member: _Answer) -> Iterator[tuple[str, Sharing]]:
    """`member` stands for `own` in the cohort: it is the response itself, or the original of a copy."""
    query = """SELECT cluster, size, shared FROM members JOIN clusters ON clusters.id = cluster
               WHERE response_id = ?"""
    ids = set()
    for cluster, size, shared in store.execute(query, member.id).fetchall():
        if size <= MOST_PARTNERS:
            ids.update(store.column("SELECT response_id FROM members WHERE cluster = ?", cluster))
        else:
            ids.update(passage["source"] for passage in json.loads(shared))
    person = own.person if own.is_named else member.person
    for other in _answers(store, sorted(ids - {member.id})) if ids else ():
        if other.person != person:
            yield other.id, Sharing.WORDING
        elif not same_item(other.item, own.item):
            yield other.id, Sharing.OWN_ANSWER


def _by_recording(store: Store, own: _Answer) -> Iterator[str]:
    """Without a name on both, two copies may be one person's file that was given twice."""
    if not own.is_named:
        return
    # Up to the first copy, which may be in a past sitting, and down from there to all the others.
    query = f"""WITH RECURSIVE
                    originals(id) AS (
                        SELECT ?1 UNION SELECT duplicate_of FROM responses JOIN originals USING (id)
                        WHERE duplicate_of != ''),
                    copies(id) AS (
                        SELECT id FROM originals UNION SELECT responses.id FROM copies JOIN responses
                        ON duplicate_of != '' AND duplicate_of = copies.id LIMIT {50 * MOST_PARTNERS})
                {_EARLIER} WHERE id IN copies
                UNION ALL {_OURS} WHERE id IN copies AND audio_hash != '' AND assessable"""
    others = map(_Answer._make, store.execute(query, own.id).fetchall())
    yield from (other.id for other in others if other.is_named and other.person != own.person)
