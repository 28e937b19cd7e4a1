"""The step that compares responses with the bank, against a background that stays frozen."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from speechplag.alignment.voices import own_text
from speechplag.records import Response
from speechplag.run.progress import SCORING, Progress
from speechplag.run.steps import status
from speechplag.run.store import Store, duplicates, results
from speechplag.run.store.facts import Fact

if TYPE_CHECKING:
    from speechplag.detector import Detector
    from speechplag.lm.background import Background

#: A background is tens of megabytes, so the detector and the cohort share one copy, from call to call.
_in_memory: "WeakValueDictionary[tuple[Path, str], Background]" = WeakValueDictionary()


def stored_background(store: Store) -> "Background | None":
    from speechplag.lm.background import Background

    signature = store.fact(Fact.BACKGROUND_SIGNATURE)
    if signature is None:
        return None
    key = (store.folder, signature)
    background = _in_memory.get(key) or Background.from_bytes(store.fact(Fact.BACKGROUND))
    return _in_memory.setdefault(key, background)


def fit_background(store: Store, detector: "Detector", batch: Sequence[str]) -> "Background | None":
    """Fit on a batch if it is large enough, and freeze the result with the run."""
    from speechplag.cohort.background import background_sample

    # After an erasure the old background is made again, from the same responses but the erased.
    ids = store.list_fact(Fact.BACKGROUND_MEMBERS) or batch
    sample = background_sample(set(ids) - duplicates.represented(store))
    background = detector.fit_background([words_only(r) for page in store.pages(sample) for r in page])
    keep_background(store, background)
    return background


def keep_background(store: Store, background: "Background | None", *, refit_on: Sequence[str] = ()) -> None:
    if background:
        _in_memory[store.folder, background.signature] = background
    with store.transaction():
        store.set_fact(Fact.BACKGROUND, background.to_bytes() if background else None)
        store.set_fact(Fact.BACKGROUND_SIGNATURE, background.signature if background else None)
        store.set_fact(Fact.BACKGROUND_MEMBERS, list(refit_on) or None)


def words_only(response: Response) -> Response:
    """The response without its word times, which take twenty times the memory of its text."""
    return Response(response.id, transcript=own_text(response), speaker=response.speaker, item=response.item)


def check_all(store: Store, detector: "Detector", ids: Sequence[str], key: str, progress: Progress) -> None:
    sources = {source.id: source for source in detector.sources or ()}
    background = stored_background(store) or fit_background(store, detector, ids)
    done = 0
    for page in store.pages(ids):
        checked = detector.check_many(page, refine=False, background=background)
        with store.transaction():
            status.update(store, results.save(store, checked, sources, key))
        done += len(page)
        progress(SCORING, done, len(ids))
    results.drop_unused_sources(store)
