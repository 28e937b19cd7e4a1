"""The step that compares responses with the bank, and judges their style."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from speechplag.run.progress import SCORING, Progress
from speechplag.run.steps import calibrate, status
from speechplag.run.store import Store, results, stages

if TYPE_CHECKING:
    from speechplag.detector import Detector


def check_all(store: Store, detector: Detector, batch: Sequence[str], key: str, progress: Progress) -> int:
    """Score the batch, and return how many earlier responses were scored again with it."""
    sources = {source.id: source for source in detector.sources or ()}
    background = calibrate.background_for(store, detector, batch)
    threshold = calibrate.threshold_for(store, detector, batch)
    ids, done = list(dict.fromkeys([*batch, *stages.to_score_again(store)])), 0
    for page in store.pages(ids):
        checked = detector.check_many(page, refine=False, background=background, scripted_threshold=threshold)
        with store.transaction():
            status.update(store, results.save(store, checked, sources, key))
        done += len(page)
        progress(SCORING, done, len(ids))
    results.drop_unused_sources(store)
    return len(ids) - len(batch)
