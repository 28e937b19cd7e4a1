"""Turns a cluster's rebuilt text into a source, and takes an erased speaker's part out of it again."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.bank_editing import add_sources, remove_source
from speechplag.io.banks import read_bank
from speechplag.io.naming import numbered
from speechplag.io.table_editing import locked
from speechplag.records import Source
from speechplag.run.classes import bank_of
from speechplag.run.store import Store, cluster_pages, clusters
from speechplag.run.store.facts import Fact
from speechplag.run.summary import counted
from speechplag.run.written_text import as_written

_VOTERS = 24


def add_cluster_to_bank(
    store: Store,
    cluster_id: str,
    bank: Path | None = None,
    *,
    id: str | None = None,
    overwrite: bool = False,
    text: str = "",
) -> Source:
    """Add a cluster's text to a bank. The source names its speakers, whom it alone can never flag.

    Args:
        store: The run that found the cluster.
        cluster_id: As in the column `cluster`.
        bank: By default the run's, which is made if there is none.
        id: The source's id. By default it is made of the run's name and the cluster's.
        overwrite: Take the place of a source with that id.
        text: A corrected text. By default the rebuilt one, with its speakers' capitals and punctuation.

    Returns:
        The source that was added.

    Raises:
        InputError: The run has no such cluster, or `id` is taken and `overwrite` is not set.
    """
    source = _as_source(store, cluster_id, id)
    if source is None:
        known = ", ".join(clusters.largest(store, 10)) or "none"
        raise InputError(f"the run {store.folder} has no cluster {cluster_id!r} (its largest: {known})")
    source = replace(source, text=text or source.text)
    target = (bank or bank_of(store)).resolve()
    store.remember_path(Fact.BANKS_ADDED_TO, target)
    clusters.record_banking(store, target, source, cluster_id)
    add_sources(target, [source], replace=overwrite)
    if bank is None and store.settings.sources is None:
        store.settings = replace(store.settings, sources=target)
    return source


def bank_once(store: Store, cluster_id: str, text: str = "") -> Source:
    """As `add_cluster_to_bank`, but a cluster that is in the run's bank has its source corrected."""
    bank = bank_of(store)
    with locked(bank):
        if own := banked_source(store, cluster_id):
            if not text or text.split() == own.text.split():
                return own
            return add_cluster_to_bank(store, cluster_id, id=own.id, overwrite=True, text=text)
        known = {source.id: source for source in read_bank(bank).sources} if bank.exists() else {}
        wanted = (text or written_text(store, cluster_id)).split()
        if same := next((source for source in known.values() if source.text.split() == wanted), None):
            return same
        id = next(name for name in numbered(f"{store.folder.name}-{cluster_id}") if name not in known)
        return add_cluster_to_bank(store, cluster_id, id=id, text=text)


def banked_source(store: Store, cluster_id: str) -> Source | None:
    """The source in the run's bank that was made from this cluster, however either has changed since."""
    bank, cluster = store.settings.sources, store.cluster(cluster_id)
    if bank is None or cluster is None:
        return None
    # After --rescore the id may belong to quite another cluster, so its people must agree too.
    people = list(map(id_key, clusters.speakers_of(store, cluster)))
    records = [record for record in clusters.bankings_of(store, bank, people) if record.cluster == cluster_id]
    sources = read_bank(bank).sources if records else []
    return next(
        (source for record in reversed(records) for source in sources if record.describes(source)), None
    )


def written_text(store: Store, cluster_id: str) -> str:
    """A cluster's rebuilt text with its members' capitals and punctuation, or empty if there is none."""
    cluster = cluster_pages.cluster_row(store, cluster_id)
    members = cluster_pages.strongest_members(store, cluster_id, _VOTERS, 0)
    return as_written(cluster.text, ((m.response.text, m.passages) for m in members)) if cluster else ""


def _as_source(store: Store, cluster_id: str, id: str | None) -> Source | None:
    cluster = store.cluster(cluster_id)
    if cluster is None:
        return None
    speakers = clusters.speakers_of(store, cluster)
    origin = f"run {store.folder.name} ({store.fact(Fact.ID)[:8]}), cluster {cluster.id}: "
    origin += f"rebuilt from {counted(len(speakers), 'speaker')} on {date.today()}"
    text = written_text(store, cluster_id)
    return Source(id or f"{store.folder.name}-{cluster.id}", text, origin, tuple(speakers))


def banks_of(store: Store) -> list[Path]:
    """The run's bank, and every other that one of its clusters was added to."""
    banks = [*store.remembered_paths(Fact.BANKS_ADDED_TO), store.settings.sources]
    return list(dict.fromkeys(filter(None, banks)))


def rebuild_without(store: Store, bank: Path, people: list[str]) -> tuple[str, ...]:
    """Make again, or remove, each source that this run made from these people's words. Returns their ids."""
    records = clusters.bankings_of(store, bank, people)
    sources = read_bank(bank).sources if records else []
    theirs = {source.id: record for record in records for source in sources if record.describes(source)}
    if theirs:
        from speechplag.run.cached_indexes import remove_indexes_of

        remove_indexes_of(sources, [source for source in sources if source.id in theirs])
    for id, record in theirs.items():
        rebuilt = _as_source(store, record.cluster, id)
        # After --rescore the id may belong to quite another cluster.
        if rebuilt and record.people & set(map(id_key, rebuilt.speakers)):
            clusters.record_banking(store, bank, rebuilt, record.cluster)
            add_sources(bank, [rebuilt], replace=True)
        else:
            remove_source(bank, id)
    clusters.drop_bankings(store, bank, people)
    return tuple(theirs)
