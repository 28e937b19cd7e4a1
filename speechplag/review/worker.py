"""What the server's scoring process does: jobs, posted responses, and the run's tables."""

import json
import logging
import os
import shutil
import time
from functools import partial
from pathlib import Path
from threading import Event, Lock

from speechplag import run
from speechplag.errors import InputError, SpeechplagError
from speechplag.review import upload_intake, uploads
from speechplag.run import Store
from speechplag.run.store import jobs
from speechplag.run.store.facts import Fact
from speechplag.run.store.jobs import Job, JobKind
from speechplag.run.summary import counted
from speechplag.run.uploads import uploads_folder

_IDLE_SECONDS = 5
_RETRY_SECONDS = 30
_MOST_ATTEMPTS = 5

_woken, _running = Event(), Lock()
# By job. What an erasure did not reach names the person, so it is never written to the run.
_erasures: dict[int, run.Erasure] = {}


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

    def rest(self) -> None:
        if self.store.fact(Fact.LATEST_POSTED):
            with self.store.transaction():
                if not jobs.unscored(self.store):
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
            jobs.update(self.store, job, attempts=job.attempts + 1, total=0)
            if job.folder or job.subject:
                notes = [_without(folder, note) for note in self._prepare(job, folder)]
                jobs.prepared(self.store, job, notes)
                _discard(job, folder)
            # An erasure scores again whatever it has to.
            if job.kind not in (JobKind.ERASE, JobKind.REMOVE):
                jobs.update(self.store, job, stage="Loading")
                self.scorer.score(wait=True, progress=partial(self._report, job))
                self.store.set_fact(Fact.SCORING_TROUBLE, None)
        except Exception as error:
            causes = [_without(folder, line) for line in _explain(error).splitlines()]
            notes, state = [*causes, *notes], jobs.FAILED
            _discard(job, folder)
        jobs.end(self.store, job, state, notes)

    def _prepare(self, job: Job, folder: Path) -> list[str]:
        """Do what comes before scoring, and return what to tell the person."""
        if job.kind in (JobKind.ERASE, JobKind.REMOVE):
            jobs.update(self.store, job, stage="Erasing")
            return self._erase(job)
        jobs.update(self.store, job, stage="Reading the files")
        with self.store.sole_writer(wait=True):
            if job.kind == JobKind.REPLACE:
                upload_intake.take_replacement(self.store, folder, job.subject)
                return ["The recording was replaced."]
            receipt = upload_intake.take_in(self.store, folder)
        if not receipt.taken:
            raise InputError("\n".join(" ".join(remark.split()) for remark in receipt.remarks))
        return receipt.taken + receipt.remarks

    def _erase(self, job: Job) -> list[str]:
        if job.kind == JobKind.REMOVE:
            unfinished = run.remove(self.store.folder, job.subject, wait=True).unfinished
            return ["The response was removed.", *filter(None, [unfinished])]
        speaker, student_ids = json.loads(job.subject)
        done = _erasures[job.number] = run.forget(
            self.store.folder, speaker, student_ids=student_ids, wait=True
        )
        return [f"Erased {counted(done.responses, 'response')}."]

    def _report(self, job: Job, stage: str, done: int, total: int) -> None:
        # An attempt that gets somewhere is not one of a series of crashes.
        attempts = {"attempts": 1} if 0 < done < total else {}
        jobs.update(self.store, job, stage=stage, done=done, total=total, **attempts)


def _discard(job: Job, folder: Path) -> None:
    if job.folder:
        shutil.rmtree(folder, ignore_errors=True)


def _explain(error: Exception) -> str:
    if isinstance(error, SpeechplagError | OSError):
        return str(error)
    logging.error("Scoring failed", exc_info=error)
    return "Scoring failed unexpectedly. The server's output has the details."


def _without(folder: Path, message: str) -> str:
    """The sender knows files by their own names, not by where the server put them."""
    for part in (uploads.RESPONSES, uploads.SOURCES):
        message = message.replace(f"{folder / part}{os.sep}", "")
    return " ".join(message.splitlines())


def write_tables(folder: Path) -> None:
    with Store(folder) as store:
        run.export(store)


def erasure_of(job: int) -> run.Erasure | None:
    return _erasures.get(job)


def wake(folder: Path) -> None:
    """Say that there may be work. The first call stays to do it."""
    _woken.set()
    if not _running.acquire(blocking=False):
        return
    try:
        runner = JobRunner(Store(folder))
        while True:
            if not _woken.wait(_IDLE_SECONDS):
                runner.rest()
            _woken.clear()
            runner.work()
    except Exception:
        logging.exception("Scoring stopped, and starts again with the next upload or post")
    finally:
        _running.release()
