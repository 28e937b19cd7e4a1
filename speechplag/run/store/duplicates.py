"""Looks up responses that may be copies of each other."""

from speechplag.cohort.duplicates import FEWEST_SHARED_LANDMARKS, landmarks
from speechplag.records import Heard, Response
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import response_digest

_MOST_CANDIDATES = 20


def worth_checking(store: Store, ids: list[str]) -> list[str]:
    """The recordings, and the transcripts with no speaker whose words occur twice."""
    query = f"""SELECT id FROM responses AS own WHERE id IN {LISTED}
                AND (audio_hash != '' OR speaker = '' AND EXISTS (
                    SELECT 1 FROM responses WHERE speaker = '' AND digest = own.digest
                    AND number != own.number)) ORDER BY number"""
    return store.column(query, ids)


def similar_recordings(store: Store, heard: Heard) -> list[str]:
    """Those with the same bytes, and then those with the most landmarks in common."""
    query = "SELECT id FROM responses WHERE audio_hash != '' AND audio_hash = ? AND NOT twin ORDER BY number"
    same_bytes = store.column(query, heard.audio_hash)[:_MOST_CANDIDATES]
    query = f"""SELECT id FROM responses JOIN (
                    SELECT number, count(*) AS shared FROM landmarks WHERE landmark IN {LISTED}
                    GROUP BY number HAVING shared >= {FEWEST_SHARED_LANDMARKS}) USING (number)
                WHERE NOT twin ORDER BY shared DESC, number LIMIT {_MOST_CANDIDATES}"""
    return same_bytes + store.column(query, landmarks(heard))


def same_transcripts(store: Store, response: Response) -> list[str]:
    query = "SELECT id FROM responses WHERE speaker = '' AND digest = ? AND NOT twin ORDER BY number LIMIT ?"
    return store.column(query, response_digest(response), _MOST_CANDIDATES)


def represented(store: Store) -> set[str]:
    """The copies that count only through their original."""
    return set(store.column("SELECT id FROM responses WHERE duplicate_of != '' AND twin"))


def other_copies(store: Store, ids: list[str]) -> list[str]:
    query = f"""WITH theirs AS (SELECT id, duplicate_of FROM responses WHERE id IN {LISTED})
                SELECT id FROM responses WHERE id NOT IN (SELECT id FROM theirs) AND (
                    id IN (SELECT duplicate_of FROM theirs) OR duplicate_of IN (SELECT id FROM theirs)
                    OR duplicate_of IN (SELECT duplicate_of FROM theirs WHERE duplicate_of != ''))"""
    return store.column(query, ids)
