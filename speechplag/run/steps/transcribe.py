"""The step that listens to a run's recordings and stores what was heard."""

import time
from collections.abc import Iterable

from speechplag.records import Response
from speechplag.run.progress import LISTENING, Progress
from speechplag.run.store import Store, intake

# What a kill loses in between is still in the transcript cache.
_SECONDS_BETWEEN_COMMITS = 1.0


def store_heard(store: Store, heard: Iterable[Response], key: str, total: int, progress: Progress) -> None:
    finished: list[Response] = []
    last_commit = time.monotonic()
    progress(LISTENING, 0, total)
    for done, response in enumerate(heard, 1):
        finished.append(response)
        if done == total or time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS:
            with store.transaction():
                for each in finished:
                    intake.save_heard(store, each, key)
            finished, last_commit = [], time.monotonic()
            progress(LISTENING, done, total)
