"""Scores a run. Each step does only what the store says is left, so any call finishes an interrupted one."""

import dataclasses
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from speechplag.asr import AsrSettings
from speechplag.errors import InputError, ModelError
from speechplag.io.frames import Frame
from speechplag.io.responses import ResponseBatch, read_responses
from speechplag.listening import listen, listening_key, prepare_to_listen
from speechplag.run.frames import frame_origin, kept_as_tables
from speechplag.run.progress import SCORING, Progress, unreported
from speechplag.run.settings import RunSettings
from speechplag.run.steps import calibrate, cluster, configure, detect, status, tables, transcribe
from speechplag.run.steps.duplicates import mark_duplicates
from speechplag.run.steps.intake import add, discard_unused_audio, note_skipped
from speechplag.run.store import Store, allowances, erasure, past_runs, stages
from speechplag.run.store.facts import Fact
from speechplag.run.students import as_known
from speechplag.run.summary import Summary, summarize

Inputs = Path | str | Iterable[Path | str] | Frame


def score(folder: Path | str, inputs: Inputs = (), **options: Any) -> Summary:
    """Open or make the run in `folder`, and call `Scorer.score` once with `inputs` and `options`.

    The result and the errors are that method's.
    """
    given = inputs if isinstance(inputs, Frame) else _paths(inputs)
    is_new = not os.path.lexists(folder)
    if not Store.exists(folder):
        tables.check_room(Path(folder))
    with Store(folder, create=isinstance(given, Frame) or bool(given)) as store:
        try:
            return Scorer(store).score(given, **options)
        except InputError, ModelError:
            # A call that could not start leaves nothing behind.
            if is_new and not store.counts():
                store.close()
                with suppress(OSError):
                    for path in filter(tables.is_own, list(store.folder.iterdir())):
                        path.unlink()
                    store.folder.rmdir()
            raise


class Scorer:
    """Scores one run any number of times, keeping the bank and the cohort loaded in between."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: configure.LoadedDetector | None = None
        self._cohort = cluster.StoredCohort(store)
        self._background: object = None

    def score(
        self,
        inputs: Inputs = (),
        *,
        settings: RunSettings | None = None,
        rescore: bool = False,
        replace: bool = False,
        export: bool = True,
        wait: bool = False,
        executor: Executor | None = None,
        workers: int | None = None,
        progress: Progress = unreported,
    ) -> Summary:
        """Add `inputs` to the run, and score all that is new, changed or unfinished.

        Args:
            inputs: Recordings, transcripts, folders, ZIPs or tables; or one DataFrame.
            settings: By default, those that the run remembers. Its bank and items may be DataFrames.
            rescore: Fit the background and the threshold for `scripted` again, and score everything.
            replace: Let a response take the place of someone else's with the same id.
            export: Write results.csv and the other tables.
            wait: Queue behind another writer.
            executor: Where to transcribe, in place of `workers` local processes.
            progress: Called with the stage, how much of it is done, and its total.

        Returns:
            What this call did and where the run stands. An unreadable recording is one of its `errors`.

        Raises:
            InputError, ModelError: An input, the bank, the model or the recognizer cannot be used.
            RunError: The store cannot be written; `RunBusy` if another process is writing to it.
        """
        store, paths = self.store, _paths(inputs)
        frame = inputs if isinstance(inputs, Frame) else None
        with store.sole_writer(wait=wait), ExitStack() as stack:
            # The app may change the run's settings meanwhile, so only those that were given are written.
            given = kept_as_tables(settings, store.folder) if settings else None
            settings = given or store.settings
            configure.check_present(paths, settings)
            key = listening_key(settings.asr)
            past = stack.enter_context(past_runs.opened(store, settings.against))
            allowances.inherit(store, past)
            with _reading(store, paths if frame is None else frame, settings) as batch:
                if executor is None and workers is None:
                    new = (r for r in batch.responses if r.audio and not stages.is_transcribed(store, r.id))
                    prepare_to_listen(new, settings.asr)
                loaded = self._loaded = configure.load(settings, allowances.in_force(store), self._loaded)
                intake = add(
                    store,
                    as_known(store, batch.responses, past),
                    replace=replace,
                    origin=_origin(paths) if frame is None else frame_origin(),
                )
                erasure.note_inputs(store, batch.inputs)
                note_skipped(store, batch)
                past_runs.make_known(store, past)
            if intake.changed:
                discard_unused_audio(store)
            with _settings_on_trial(store) if given else nullcontext():
                configure.adopt(store, given, loaded.detector, rescore=rescore)
                unheard = stages.to_transcribe(store, key)
                if unheard:
                    waiting = (dataclasses.replace(r, heard=None) for p in store.pages(unheard) for r in p)
                    with closing(listen(waiting, settings.asr, executor=executor, workers=workers)) as heard:
                        loaded.warm_up()
                        transcribe.store_heard(store, heard, key, len(unheard), progress)
                unscored = stages.to_score(store, loaded.key)
                rescored = 0
                if unscored:
                    progress(SCORING, 0, len(unscored))
                    self._cohort.start_reading()
                    # It stays loaded only while someone holds it.
                    self._background = calibrate.stored_background(store)
                    mark_duplicates(store, unscored, past)
                    rescored = detect.check_all(store, loaded.detector, unscored, loaded.key, progress)
            if settings.cohort:
                self._cohort.compare(past_runs.to_compare(store, past), progress)
            else:
                self._cohort.drop_changed()
            status.update_stale(store)
            status.mark_for_review(store)
            if export:
                tables.export(store)
            skipped = [str(file) for file in batch.skipped]
            return summarize(
                store, intake, skipped, listened=len(unheard), scored=len(unscored), rescored=rescored
            )


@contextmanager
def _reading(store: Store, paths: list[Path] | Frame, settings: RunSettings) -> Iterator[ResponseBatch]:
    """The inputs, which are let go after the block: from then on the store is read a page at a time."""
    exclude = [store.folder, *settings.files.values(), *settings.against]
    exclude += filter(tables.is_own, store.folder.iterdir())
    batch = ResponseBatch([], [])
    try:
        if isinstance(paths, Frame) or paths:
            batch = read_responses(paths, unpack_to=store.unpacking_folder, exclude=exclude)
        yield batch
        batch.responses.clear()
    finally:
        shutil.rmtree(store.unpacking_folder, ignore_errors=True)


@contextmanager
def _settings_on_trial(store: Store) -> Iterator[None]:
    """A recognizer or a bank that turns out to be unusable is not remembered."""
    before = store.fact(Fact.SETTINGS)
    try:
        yield
    except InputError, ModelError:
        if before:
            store.set_fact(Fact.SETTINGS, before)
        else:
            store.settings = dataclasses.replace(store.settings, asr=AsrSettings())
        raise


def _paths(inputs: Inputs) -> list[Path]:
    if isinstance(inputs, Frame):
        return []
    return [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]


def _origin(paths: Sequence[Path]) -> str:
    """One path that holds all the inputs."""
    try:
        return os.path.commonpath([path.absolute() for path in paths])
    except ValueError:  # They are on different drives.
        return ""
