"""What the server's scoring process does: uploads, posted responses, and the run's tables."""

import logging
import os
import shutil
import time
from functools import partial
from pathlib import Path
from threading import Event, Lock

from speechplag import run
from speechplag.errors import SpeechplagError
from speechplag.review import uploads
from speechplag.review.jobs import uploads_folder
from speechplag.run import RunBusy, Store
from speechplag.run.store import jobs
from speechplag.run.store.facts import Fact
from speechplag.run.store.jobs import Job

#: The tables are rewritten once posts have paused this long, since in a large run that takes a while.
_QUIET_SECONDS = 5
_RETRY_SECONDS = 30
_MOST_ATTEMPTS = 5

_woken, _running = Event(), Lock()


class JobRunner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.scorer = run.Scorer(store)
        self._retry_at = 0.0

    def work(self) -> None:
        while waiting := jobs.waiting(self.store):
            self._do(waiting[0])
        # What an interrupted `speechplag score` left is for that command to finish, with its own options.
        posted = self.store.fact(Fact.LATEST_POSTED)
        if posted and jobs.unscored(self.store) and time.monotonic() > self._retry_at:
            self._score_posted()

    def export_if_due(self) -> None:
        posted = self.store.fact(Fact.LATEST_POSTED)
        if not posted or jobs.unscored(self.store):
            return
        try:
            with self.store.sole_writer(wait=True):
                run.export(self.store)
        except SpeechplagError as error:
            logging.warning("%s", error)
        with self.store.transaction():
            if self.store.fact(Fact.LATEST_POSTED) == posted:
                self.store.set_fact(Fact.LATEST_POSTED, None)

    def _score_posted(self) -> None:
        try:
            self.scorer.score(export=False, wait=True)
            self.store.set_fact(Fact.SCORING_TROUBLE, None)
        except Exception as error:
            self.store.set_fact(Fact.SCORING_TROUBLE, _explain(error))
            self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _do(self, job: Job) -> None:
        folder = uploads_folder(self.store) / job.folder
        notes, state = job.message.splitlines(), jobs.DONE
        try:
            if job.attempts >= _MOST_ATTEMPTS:
                raise SpeechplagError(f"Scoring was cut short {job.attempts} times, and has been given up.")
            jobs.update(self.store, job, attempts=job.attempts + 1, stage="Reading the files", total=0)
            if job.folder:
                notes = [_without(folder, note) for note in self._take_in(folder)]
                jobs.update(self.store, job, folder="", message="\n".join(notes))
                shutil.rmtree(folder)
            jobs.update(self.store, job, stage="Loading")
            self.scorer.score(wait=True, progress=partial(self._report, job))
            self.store.set_fact(Fact.SCORING_TROUBLE, None)
        except Exception as error:
            notes, state = [_without(folder, _explain(error)), *notes], jobs.FAILED
            if job.folder:
                shutil.rmtree(folder, ignore_errors=True)
        jobs.update(self.store, job, state=state, folder="", message="\n".join(notes))

    def _take_in(self, folder: Path) -> list[str]:
        while True:
            try:
                return uploads.take_in(self.store, folder)
            except RunBusy:
                with self.store.sole_writer(wait=True):
                    pass

    def _report(self, job: Job, stage: str, done: int, total: int) -> None:
        # An attempt that gets somewhere is not one of a series of crashes.
        attempts = {"attempts": 1} if 0 < done < total else {}
        jobs.update(self.store, job, stage=stage, done=done, total=total, **attempts)


def _explain(error: Exception) -> str:
    if isinstance(error, SpeechplagError | OSError):
        return str(error)
    logging.error("Scoring failed", exc_info=error)
    return "Scoring failed unexpectedly. The server's output has the details."


def _without(folder: Path, message: str) -> str:
    """The sender knows files by their own names, not by where the server put them."""
    for part in ("responses", "sources"):
        message = message.replace(f"{folder / part}{os.sep}", "")
    return " ".join(message.splitlines())


def wake(folder: Path) -> None:
    """Say that there may be work. The first call stays to do it."""
    _woken.set()
    if not _running.acquire(blocking=False):
        return
    try:
        runner = JobRunner(Store(folder))
        while True:
            if not _woken.wait(_QUIET_SECONDS):
                runner.export_if_due()
            _woken.clear()
            runner.work()
    except Exception:
        logging.exception("Scoring stopped, and starts again with the next upload or post")
    finally:
        _running.release()
