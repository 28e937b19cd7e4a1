"""Finds recordings that were submitted twice: the same bytes, or the same sound in another format."""

from collections.abc import Iterator, Sequence

from speechplag.cohort.duplicates import sound_the_same
from speechplag.records import Response
from speechplag.run.store import Store, duplicates, stages
from speechplag.run.store.past_runs import earlier_id


def mark_duplicates(store: Store, ids: list[str], past: Sequence[Store]) -> None:
    """Point each of `ids` that the run, or a past one, already has at its first copy."""
    ids = duplicates.worth_checking(store, ids)
    unchecked = set(ids)
    for page in store.pages(ids):
        with store.transaction():
            for response in page:
                if original := next((r for r in _copies(store, response) if r.id not in unchecked), None):
                    same_words = response.transcript == original.transcript
                    stages.set_original(store, response.id, original.id, represented=same_words)
                else:
                    earlier = (earlier_id(run, copy.id) for run in past for copy in _copies(run, response))
                    stages.set_original(store, response.id, next(earlier, ""), represented=False)
                unchecked.remove(response.id)


def _copies(store: Store, response: Response) -> Iterator[Response]:
    heard = response.heard
    if heard is None and response.text:
        ids = duplicates.same_transcripts(store, response)
        yield from store.responses(id for id in ids if _is_same_file(id, response.id))
    if heard and not heard.error:
        for other in store.responses(duplicates.similar_recordings(store, heard)):
            if other.heard and not other.heard.error and sound_the_same(heard, other.heard):
                yield other


def _is_same_file(one: str, other: str) -> bool:
    """A file that is given again through its parent folder gets a longer id, and is no second speaker."""
    shorter, longer = sorted((f"/{id.removesuffix('.txt')}" for id in (one, other)), key=len)
    return longer.endswith(shorter)
