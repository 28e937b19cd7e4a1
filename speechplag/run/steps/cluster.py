"""The step that compares speakers with each other, and keeps the clusters in the store."""

import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.records import Response
from speechplag.run.progress import COMPARING, Progress
from speechplag.run.steps.calibrate import stored_background, words_only
from speechplag.run.store import Store, clusters, cohort_index, past_runs, stages
from speechplag.run.store.facts import Fact

if TYPE_CHECKING:
    from speechplag.cohort.cohort import Cohort, Revision


class StoredCohort:
    """Keeps the cohort in memory from one call to the next, for as long as no one else changes it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cohort: Cohort | None = None
        self._edition: object = None
        #: The index that is being read, under the edition that it belongs to.
        self._reading: dict[str, Future[cohort_index.Arrays]] = {}

    def start_reading(self) -> None:
        """A large cohort's index is hundreds of megabytes, which another core can read during scoring."""
        store = self._store
        if self._cohort is None and store.settings.cohort and cohort_index.is_stored(store):
            reader = ThreadPoolExecutor(1)
            self._reading = {store.fact(Fact.COHORT_EDITION): reader.submit(_read_index, store.folder)}
            reader.shutdown(wait=False)

    def compare(self, earlier: Mapping[str, past_runs.EarlierRow], progress: Progress) -> None:
        """Bring the cohort up to date with the run's responses, and with `earlier` ones."""
        store = self._store
        waiting, known = stages.to_compare(store), past_runs.known(store)
        gone = [id for id, row in known.items() if earlier.get(id) != row]
        arrived = [row for id, row in earlier.items() if known.get(id) != row]
        if not (waiting or gone or arrived):
            return
        progress(COMPARING, 0, len(waiting))
        added = [row["id"] for row in waiting if row["eligible"]]
        removed = [row["id"] for row in waiting if row["in_cohort"] and not row["eligible"]]
        # An empty digest marks a row that can be fetched, but that the stored cohort does not have yet.
        past_runs.save(store, [row._replace(digest="") for row in arrived])
        updated = self._updated(added, removed + gone, [row.id for row in arrived])
        with store.transaction():
            past_runs.drop(store, gone)
            past_runs.save(store, arrived)
            stages.compared(store, waiting)
            self._save(*updated)
        progress(COMPARING, len(waiting), len(waiting))

    def drop_changed(self) -> None:
        """Without comparing anyone anew, part others from responses that no longer say what they did."""
        with self._store.transaction():
            if changed := stages.drop_unclustered_changes(self._store):
                gone = past_runs.drop_outdated(self._store)
                self._save(*self._updated([], [*changed, *gone], []))

    def remove(self, ids: Sequence[str]) -> None:
        """Take responses out of the cohort, and rebuild the texts that they had a part in."""
        store = self._store
        if store.fact(Fact.COHORT_EDITION):
            # A response that has changed or gone since can no longer be fetched as the cohort knows it.
            stale = [*stages.drop_unclustered_changes(store), *past_runs.drop_outdated(store)]
            self._save(*self._updated([], [*ids, *stale], []))

    def _updated(
        self, added: Sequence[str], removed: Sequence[str], earlier: Sequence[str]
    ) -> tuple[Cohort, Revision]:
        store, cohort = self._store, self._cohort
        if cohort is None or self._edition != self._stored_edition():
            cohort = self._loaded()
        # An update that fails halfway must not be built upon.
        self._cohort = self._edition = None
        revision = cohort.update(
            self._texts(added), removed=removed, fetch=store.responses, earlier=self._texts(earlier)
        )
        return cohort, revision

    def _loaded(self) -> Cohort:
        from speechplag.cohort.cohort import Cohort

        store = self._store
        reading, self._reading = self._reading.get(store.fact(Fact.COHORT_EDITION)), {}
        state, index = store.fact(Fact.COHORT), reading.result() if reading else cohort_index.load(store)
        return Cohort(items=store.items, background=stored_background(store), state=state, index=index)

    def _texts(self, ids: Sequence[str]) -> list[Response]:
        return [words_only(response) for page in self._store.pages(ids) for response in page]

    def _stored_edition(self) -> object:
        names = (Fact.COHORT_EDITION, Fact.ITEMS, Fact.BACKGROUND_SIGNATURE)
        return [self._store.fact(name) for name in names]

    def _save(self, cohort: Cohort, revision: Revision) -> None:
        store = self._store
        if ((store.fact(Fact.COHORT_SPEAKERS) or 0) >= 2) != (cohort.speakers >= 2):
            stages.company_changed(store)
        store.set_fact(Fact.COHORT, cohort.to_bytes())
        if revision.reindexed:
            cohort_index.save(store, cohort.index_to_arrays())
        store.set_fact(Fact.COHORT_EDITION, secrets.token_hex(8))
        store.set_fact(Fact.COHORT_SPEAKERS, cohort.speakers)
        store.set_fact(Fact.TASK_TEXTS, [astuple(task) for task in cohort.task_texts])
        clusters.save(store, revision.grown, {cluster.id for cluster in cohort.clusters})
        for newcomers in revision.joined:
            clusters.join(store, newcomers)
        self._cohort, self._edition = cohort, self._stored_edition()


def _read_index(folder: Path) -> cohort_index.Arrays:
    with Store(folder) as store, store.snapshot():
        return cohort_index.load(store)
