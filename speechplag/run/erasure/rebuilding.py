"""Makes again whatever was made from erased responses: clusters, sources, results and tables."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from speechplag.errors import SpeechplagError
from speechplag.identity import id_key
from speechplag.io.banks import read_bank
from speechplag.io.cache import remove_bank_indexes
from speechplag.io.private import clear_scratch
from speechplag.run import cluster_sources
from speechplag.run.erasure.dependents import dependents_of
from speechplag.run.erasure.outcome import Erasure
from speechplag.run.scoring import Scorer
from speechplag.run.steps import cluster, status, tables
from speechplag.run.steps.calibrate import keep_background, stored_background
from speechplag.run.steps.intake import discard_unused_audio
from speechplag.run.store import (
    Store,
    clusters,
    erasure,
    past_runs,
    results,
    stages,
)
from speechplag.run.store.facts import Fact
from speechplag.run.summary import typed
from speechplag.run.uploads import discard_abandoned_uploads

_RUN = "the run {}, which may quote them"
_BANK = "the bank {}, which may hold text rebuilt from their words"


def erase_rows(store: Store, ids: list[str]) -> None:
    if not ids:
        return
    erasure.delete_responses(store, ids)
    cluster.StoredCohort(store).remove(ids)
    past_runs.drop(store, ids)
    background = stored_background(store)
    members = set(background.members if background else store.list_fact(Fact.BACKGROUND_MEMBERS))
    if not members.isdisjoint(ids):
        keep_background(store, None, refit_on=sorted(members - set(ids)))


def finish_everywhere(store: Store, speaker: str, done: Erasure) -> None:
    """Rebuild what was made from the erased rows, here and in every run that depends on this one."""
    # A later run knows a response that has no speaker by its longer id.
    people = [id_key(speaker), id_key(past_runs.earlier_id(store, speaker))]
    with ExitStack() as stack:
        _rebuild_sources(store, people, done)
        others = []
        for folder in dependents_of(store):
            if not Store.exists(folder):
                done.not_reached += (f"the later run {folder}, if it was moved and not deleted",)
                continue
            with done.listing_if_it_fails(_RUN.format(folder)):
                run = stack.enter_context(Store(folder))
                stack.enter_context(run.sole_writer())
                with run.explaining_faults():
                    _erase_quotations(run, store, speaker, people, done)
                others.append(run)
        # Runs share banks, so none is scored until all sources have been made again.
        _leave_no_trace(store, people, done)
        for run in reversed(others):
            with done.listing_if_it_fails(_RUN.format(run.folder)), run.explaining_faults():
                _leave_no_trace(run, people, done)
    done.sources = tuple(dict.fromkeys(done.sources))


def _erase_quotations(run: Store, store: Store, speaker: str, people: list[str], done: Erasure) -> None:
    """A run that was scored against `store` quotes its speakers in clusters, and may have banked those."""
    # What that run has from this speaker itself is its own affair.
    has_own = bool(erasure.responses_by(run, speaker))
    with run.transaction():
        if quoted := erasure.quoted_and_gone(run, store):
            erasure.blank_notes_about(run, quoted)
            erase_rows(run, quoted)
        if has_own:
            done.not_reached += (f"the run {run.folder}, which has a speaker of this id too",)
        elif speaker in erasure.Tombstones(store):
            erasure.blank_notes_naming(run, speaker)
    if has_own and not quoted and store.folder not in run.settings.against:
        results.withdraw_sources(run, people)
    else:
        _rebuild_sources(run, people, done)


def _rebuild_sources(store: Store, people: list[str], done: Erasure) -> None:
    results.withdraw_sources(store, people)
    banks = cluster_sources.banks_of(store)
    for bank in banks:
        if not bank.exists() and clusters.bankings_of(store, bank, people):
            _give_up_bank(store, bank, people, done)
    for bank in filter(Path.exists, banks):
        with done.listing_if_it_fails(_BANK.format(bank)):
            _erase_from_bank(store, bank, people, done)


def _give_up_bank(store: Store, bank: Path, people: list[str], done: Erasure) -> None:
    """It may be the run's bank under a new name. Either way, the record of what went into it names them."""
    done.not_reached += (f"any other copy of the bank {bank}, which is no longer there",)
    if (current := store.settings.sources) and current.exists():
        erasure.move_bankings(store, people, bank, current)
    else:
        remove_bank_indexes()
        clusters.drop_bankings(store, bank, people)


def _erase_from_bank(store: Store, bank: Path, people: list[str], done: Erasure) -> None:
    # A killed `sources add` leaves its copy of the bank beside it, or in it.
    for folder in (bank.parent, bank):
        clear_scratch(folder)
    records = clusters.bankings_of(store, bank, people)
    sources = read_bank(bank).sources if records else []
    if not all(any(map(record.describes, sources)) for record in records):
        remove_bank_indexes()  # A source was taken out, so there is no text left to know its indexes by.
    cluster_of = {record.source: record.cluster for record in records}
    rebuilt = cluster_sources.rebuild_without(store, bank, people)
    done.sources += rebuilt
    if rebuilt and any(erasure.responses_by(store, person) for person in people):
        # Someone of the same name stays, and a later erasure must find their words too.
        for source in read_bank(bank).sources:
            if source.id in rebuilt and source.id in cluster_of:
                clusters.record_banking(store, bank, source, cluster_of[source.id])


def _check_banks(store: Store, people: list[str], done: Erasure) -> None:
    gone = [person for person in people if not erasure.responses_by(store, person)]
    for bank in filter(Path.exists, cluster_sources.banks_of(store)):
        with done.listing_if_it_fails(_BANK.format(bank)):
            sources = read_bank(bank).sources
            if not sources and bank == store.settings.sources:
                store.settings = replace(store.settings, sources=None)
            done.not_reached += tuple(
                f"the source {source.id} in the bank {bank}, which another run rebuilt from a speaker of "
                "this id: erase them there or remove the source, and then forget them here again"
                for source in sources
                if any(id_key(name) in gone for name in source.speakers)
            )


def _leave_no_trace(store: Store, people: list[str], done: Erasure) -> None:
    """Score again what involved them, and rewrite every file of the run."""
    shutil.rmtree(store.unpacking_folder, ignore_errors=True)
    clear_scratch(store.folder)
    discard_abandoned_uploads(store)
    discard_unused_audio(store)
    _check_banks(store, people, done)
    try:
        if stages.any_unfinished(store):
            Scorer(store).score(export=False)
    except SpeechplagError as error:
        done.unfinished = f"{error}. Then run: speechplag score --out {typed(store.folder)}"
    status.update_stale(store)
    status.mark_for_review(store)
    erasure.compact(store)
    tables.export(store)
