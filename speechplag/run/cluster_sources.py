"""Turns a cluster's rebuilt text into a source, and takes an erased speaker's part out of it again."""

import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.bank_editing import add_sources, remove_source
from speechplag.io.banks import read_bank
from speechplag.io.cache import cache_folder
from speechplag.records import Source
from speechplag.run.store import Store, clusters
from speechplag.run.store.facts import Fact

#: The bank that a run makes for itself when it has none.
OWN_BANK = "bank"


def add_cluster_to_bank(
    store: Store, cluster_id: str, bank: Path | None = None, *, id: str | None = None, overwrite: bool = False
) -> Source:
    """Add to `bank`, by default the run's. The source names its speakers, whom it alone can never flag.

    Raises `InputError` if the run has no such cluster, or if `id` is taken and `overwrite` is not set.
    """
    source = _as_source(store, cluster_id, id)
    if source is None:
        known = ", ".join(clusters.largest(store, 10)) or "none"
        raise InputError(f"the run {store.folder} has no cluster {cluster_id!r} (its largest: {known})")
    target = (bank or store.settings.sources or store.folder / OWN_BANK).resolve()
    store.remember_path(Fact.BANKS_ADDED_TO, target)
    clusters.record_banking(store, target, source, cluster_id)
    add_sources(target, [source], replace=overwrite)
    if bank is None and store.settings.sources is None:
        store.settings = replace(store.settings, sources=target)
    return source


def _as_source(store: Store, cluster_id: str, id: str | None) -> Source | None:
    cluster = store.cluster(cluster_id)
    if cluster is None:
        return None
    speakers = clusters.speakers_of(store, cluster)
    origin = f"run {store.folder.name} ({store.fact(Fact.ID)[:8]}), cluster {cluster.id}: "
    origin += f"rebuilt from {len(speakers)} speakers on {date.today()}"
    return Source(id or f"{store.folder.name}-{cluster.id}", cluster.text, origin, tuple(speakers))


def banks_of(store: Store) -> list[Path]:
    """The run's bank, and every other that one of its clusters was added to."""
    banks = [*store.remembered_paths(Fact.BANKS_ADDED_TO), store.settings.sources]
    return list(dict.fromkeys(filter(None, banks)))


def naming(bank: Path, people: list[str]) -> list[str]:
    """The ids of the sources whose `from_speakers` has one of these people."""
    sources = read_bank(bank).sources
    return [source.id for source in sources if set(people) & set(map(id_key, source.speakers))]


def rebuild_without(store: Store, bank: Path, people: list[str]) -> tuple[str, ...]:
    """Make again, or remove, each source that this run made from these people's words. Returns their ids."""
    records = clusters.bankings_of(store, bank, people)
    sources = read_bank(bank).sources if records else []
    theirs = {source.id: record for record in records for source in sources if record.describes(source)}
    if theirs:
        # The indexes hold the old text, and any of them can be built again.
        shutil.rmtree(cache_folder("banks"), ignore_errors=True)
    for id, record in theirs.items():
        rebuilt = _as_source(store, record.cluster, id)
        # After --rescore the id may belong to quite another cluster.
        if rebuilt and record.people & set(map(id_key, rebuilt.speakers)):
            clusters.record_banking(store, bank, rebuilt, record.cluster)
            add_sources(bank, [rebuilt], replace=True)
        else:
            remove_source(bank, id)
    if theirs and store.settings.sources == bank and not read_bank(bank).sources:
        store.settings = replace(store.settings, sources=None)
    clusters.drop_bankings(store, bank, people)
    return tuple(theirs)
