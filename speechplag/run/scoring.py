"""Scores a run. Each step does only what the store says is left, so any call finishes an interrupted one."""

import dataclasses
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechplag.asr import AsrSettings
from speechplag.errors import InputError, ModelError
from speechplag.listening import listen, listening_key, prepare_to_listen
from speechplag.run.past_runs import earlier_rows, past_runs
from speechplag.run.progress import SCORING, Progress, unreported
from speechplag.run.settings import RunSettings
from speechplag.run.steps import cluster, configure, detect, status, tables, transcribe
from speechplag.run.steps.duplicates import mark_duplicates
from speechplag.run.steps.intake import add, discard_unused_audio
from speechplag.run.store import Store
from speechplag.run.summary import Summary, summarize

if TYPE_CHECKING:
    from speechplag.io.responses import ResponseBatch

Inputs = Path | str | Iterable[Path | str]


def score(folder: Path | str, inputs: Inputs = (), **options: Any) -> Summary:
    """Open or make the run in `folder`, and call `Scorer.score` once."""
    paths = _paths(inputs)
    is_new = not os.path.lexists(folder)
    if not Store.exists(folder):
        tables.check_room(Path(folder))
    with Store(folder, create=bool(paths)) as store:
        try:
            return Scorer(store).score(paths, **options)
        except (InputError, ModelError):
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
        self._loaded: configure.Loaded | None = None
        self._linker = cluster.Linker(store)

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

        `settings` default to those that the run remembers. `rescore` fits the background again and scores
        everything. `wait` queues behind another writer, where the default is to raise `RunBusy`.
        """
        store, paths = self.store, _paths(inputs)
        with store.sole_writer(wait=wait), ExitStack() as stack:
            settings = settings or store.settings
            configure.check_present(paths, settings)
            key = listening_key(settings.asr)
            past = stack.enter_context(past_runs(store, settings.against))
            with _reading(store, paths, settings) as batch:
                if executor is None and workers is None:
                    prepare_to_listen(transcribe.never_heard(store, batch.responses), settings.asr)
                loaded = self._loaded = configure.load(settings, self._loaded)
                intake = add(store, batch.responses, replace=replace, origin=_origin(paths))
            if intake.changed:
                discard_unused_audio(store)
            with _settings_on_trial(store):
                configure.adopt(store, settings, loaded.detector, rescore=rescore)
                unheard = transcribe.unheard_ids(store, key)
                if unheard:
                    waiting = transcribe.to_be_heard(store, unheard)
                    with closing(listen(waiting, settings.asr, executor=executor, workers=workers)) as heard:
                        loaded.warm_up()
                        transcribe.store_heard(store, heard, key, len(unheard), progress)
                scored = _judge(store, loaded, past, progress)
            if settings.cohort:
                self._linker.compare(earlier_rows(store, past), progress)
            status.settle_the_rest(store)
            status.mark_for_review(store)
            if export:
                tables.export(store)
            skipped = [str(file) for file in batch.skipped]
            return summarize(store, intake, skipped, listened=len(unheard), scored=scored)


@contextmanager
def _reading(store: Store, paths: list[Path], settings: RunSettings) -> Iterator["ResponseBatch"]:
    """The inputs, which are let go after the block: from then on the store is read a page at a time."""
    from speechplag.io.responses import ResponseBatch, read_responses

    exclude = [store.folder, *settings.files.values(), *settings.against]
    exclude += filter(tables.is_own, store.folder.iterdir())
    try:
        batch = (
            read_responses(paths, unpack_to=store.unpacking_folder, exclude=exclude)
            if paths
            else ResponseBatch([], [])
        )
        yield batch
        batch.responses.clear()
    finally:
        shutil.rmtree(store.unpacking_folder, ignore_errors=True)


@contextmanager
def _settings_on_trial(store: Store) -> Iterator[None]:
    """A recognizer or a bank that turns out to be unusable is not remembered."""
    before = store.fact("settings")
    try:
        yield
    except (InputError, ModelError):
        if before:
            store.set_fact("settings", before)
        else:
            store.settings = dataclasses.replace(store.settings, asr=AsrSettings())
        raise


def _judge(store: Store, loaded: configure.Loaded, past: Sequence[Store], progress: Progress) -> int:
    detector, ids = loaded.detector, detect.unscored_ids(store, loaded.key)
    if ids:
        progress(SCORING, 0, len(ids))
        mark_duplicates(store, ids, past)
        detect.judge(store, detector, ids, loaded.key, progress)
    return len(ids)


def _paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]


def _origin(paths: Sequence[Path]) -> str:
    """One path that holds all the inputs."""
    try:
        return os.path.commonpath([path.absolute() for path in paths])
    except ValueError:  # They are on different drives.
        return ""
