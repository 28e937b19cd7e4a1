"""Turns a cluster's rebuilt text into a source, and takes an erased speaker's part out of it again."""

import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io.cache import cache_folder
from speechplag.records import Source
from speechplag.run.steps.cluster import speakers_of
from speechplag.run.store import Store

#: The bank that a run makes for itself when it has none.
OWN_BANK = "bank"


def add_cluster_to_bank(
    store: Store, cluster_id: str, bank: Path | None = None, *, id: str | None = None, overwrite: bool = False
) -> Source:
    """Add to `bank`, by default the run's. The source names its speakers, whom it alone can never flag."""
    from speechplag.io.bank_editing import add_source

    source = _as_source(store, cluster_id, id)
    if source is None:
        known = ", ".join(store.column("SELECT id FROM clusters ORDER BY size DESC LIMIT 10")) or "none"
        raise InputError(f"the run {store.folder} has no cluster {cluster_id!r} (its largest: {known})")
    target = (bank or store.settings.sources or store.folder / OWN_BANK).resolve()
    store.remember_path("banks_added_to", target)
    add_source(target, source, replace=overwrite)
    if bank is None and store.settings.sources is None:
        store.settings = replace(store.settings, sources=target)
    return source


def _as_source(store: Store, cluster_id: str, id: str | None) -> Source | None:
    cluster = store.cluster(cluster_id)
    if cluster is None:
        return None
    speakers = speakers_of(store, [member.id for member in cluster.members])
    origin = f"{_mark(store)}{cluster.id}: rebuilt from {len(speakers)} speakers on {date.today()}"
    return Source(id or f"{store.folder.name}-{cluster.id}", cluster.text, origin, tuple(speakers))


def _mark(store: Store) -> str:
    return f"run {store.folder.name} ({store.fact('id')[:8]}), cluster "


def is_from(store: Store, source: Source) -> bool:
    return f"({store.fact('id')[:8]}), cluster " in source.origin


def rebuild_without(store: Store, bank: Path, people: set[str]) -> list[str]:
    """Make again, or remove, each source that this run made from these people's words. Returns their ids."""
    from speechplag.io.bank_editing import add_source, remove_source
    from speechplag.io.banks import read_bank

    sources = read_bank(bank).sources
    theirs = [source for source in sources if is_from(store, source) and people & set(source.speakers)]
    left = len(sources)
    if theirs:
        # The indexes hold the old text, and any of them can be built again.
        shutil.rmtree(cache_folder("banks"), ignore_errors=True)
    for source in theirs:
        cluster_id = source.origin.rpartition(", cluster ")[2].partition(":")[0]
        rebuilt = _as_source(store, cluster_id, source.id)
        # After --rescore the id may belong to quite another cluster.
        if rebuilt and set(rebuilt.speakers) & set(source.speakers):
            add_source(bank, rebuilt, replace=True)
        else:
            remove_source(bank, source.id)
            left -= 1
    if theirs and not left and store.settings.sources == bank:
        store.settings = replace(store.settings, sources=None)
    return [source.id for source in theirs]
