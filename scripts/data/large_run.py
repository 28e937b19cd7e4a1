"""Builds large simulated runs for the benchmarks: a part is really scored, and its rows are then copied."""

import os
import random
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any
from unittest.mock import patch

from wordfreq import top_n_list

from speechplag import Response, run
from speechplag.asr import AsrSettings
from speechplag.cohort.cohort import Cohort
from speechplag.io.bank_editing import add_sources
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.records import Source
from speechplag.run.steps import configure
from speechplag.run.steps.status import mark_for_review
from speechplag.run.steps.tables import export
from speechplag.run.store import allowances, candidates
from speechplag.run.store.accounts import OWNER
from speechplag.run.store.candidate_decisions import decide_about
from speechplag.run.store.decisions import Verdict, decide
from speechplag.run.store.evidence import evidence_of

SAMPLES = Path(__file__).parents[2] / "sample_audio"
ITEMS = ("opinion", "place", "skill", "study", "summary")
CANDIDATES_SCORED = 400
CENTRES = 40
PAST_RUNS = 11
#: One response in this many is a recording. Those that are flagged head the queue, so raters get audio.
RECORDING_EVERY = 40


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    words = [word for word in top_n_list("en", 5000) if word.isalpha()]
    return words, list(accumulate(1 / (rank + 3) for rank in range(len(words))))


def _text(*seed: object) -> str:
    """A hundred English words, as frequent as in speech, in an order that only this seed gives."""
    words, weights = _vocabulary()
    return " ".join(random.Random(str(seed)).choices(words, cum_weights=weights, k=100))


def _sitting() -> Iterator[Response]:
    """Of 400 candidates, 20 recite sources, 18 share a school's texts, and 20 copy in pairs."""
    for person in range(CANDIDATES_SCORED):
        for place, item in enumerate(ITEMS):
            if person < 20 and place <= person % 3:
                text = _text("source", item, person % 4)
            elif 20 <= person < 38 and place < 3:
                text = _text("school", item)
            elif 38 <= person < 58 and place < 2:
                text = _text("pair", item, person // 2)
            else:
                text = _text(person, item)
            speaker, extra = f"c{person:03}", {"centre": f"centre {person % CENTRES}"}
            form = "ABCD"[person % 4]
            yield Response(
                f"{speaker}-{item}", transcript=text, speaker=speaker, form=form, item=item, extra=extra
            )


def build_run(folder: Path, size: int) -> None:
    """Make a run of `size` responses in `folder`, and inside it the past runs that it is compared with."""
    bank = folder / "bank.csv"
    with run.Store(folder, create=True) as store:
        made_up = [Source(f"{item}-{n}", _text("source", item, n)) for item in ITEMS for n in range(4)]
        add_sources(bank, made_up + read_sources(SAMPLES / "sources.csv"))
        run.add(store, [*read_responses(SAMPLES / "responses.csv").responses, *_sitting()])
        # Words in random order have no style to judge.
        settings = run.RunSettings(sources=bank, asr=AsrSettings("tiny.en"), scripted=False)
        run.Scorer(store).score(settings=settings, export=False)
        store.settings = replace(store.settings, against=_past_runs(store))
        _multiply(store, size)
        mark_for_review(store)
        export(store)
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _past_runs(store: run.Store) -> tuple[Path, ...]:
    """Copies of the scored sitting, with every finding confirmed."""
    first, *others = (store.folder / "past" / f"month {month}" for month in range(1, PAST_RUNS + 1))
    with run.Store(first, create=True) as past:
        store.db.backup(past.db)
        for number in past.column("SELECT number FROM responses WHERE review"):
            evidence = evidence_of(past, number)
            assert evidence is not None
            decide(past, OWNER, evidence, Verdict.PLAGIARIZED, "")
        for candidate in candidates.strongest(past, candidates.CandidateList.TO_DECIDE, "", -1, 0):
            decide_about(past, candidate.person, OWNER.name, Verdict.PLAGIARIZED)
    for folder in others:
        shutil.copytree(first, folder)
    return (first, *others)


def _copies(store: run.Store, size: int) -> Iterator[tuple[int, int, str]]:
    """Each copy's number, its original's, and what is added to its ids: the same for a whole sitting."""
    heard = store.column("SELECT number FROM responses WHERE audio IS NOT NULL")
    typed = store.column("SELECT number FROM responses WHERE audio IS NULL")
    made = 0
    for copy in range(len(heard) + len(typed) + 1, size + 1):
        if copy % RECORDING_EVERY:
            sitting, place = divmod(made, len(typed))
            made += 1
            yield copy, typed[place], f"-{sitting}"
        else:
            yield copy, heard[copy // RECORDING_EVERY % len(heard)], f"-{copy}"


def _multiply(store: run.Store, size: int) -> None:
    changed = {"number": "copy"} | {name: f"{name} || suffix" for name in ("id", "person", "speaker")}
    with store.transaction() as db:
        db.execute("CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY, number INTEGER, suffix TEXT)")
        db.executemany("INSERT INTO copies VALUES (?, ?, ?)", list(_copies(store, size)))
        for table in ("responses", "texts", "results"):
            names = store.column("SELECT name FROM pragma_table_info(?)", table)
            cells = ", ".join(changed.get(name, f'"{name}"') for name in names)
            db.execute(f"INSERT INTO {table} SELECT {cells} FROM copies CROSS JOIN {table} USING (number)")
        db.execute(
            """INSERT INTO members SELECT members.cluster, id || suffix, bits, shared, common
               FROM copies JOIN responses USING (number) JOIN members ON response_id = id"""
        )
        db.execute(
            """INSERT INTO partners SELECT copy, id, kind FROM copies
               JOIN partners ON response = copies.number JOIN responses ON id = partner_id || suffix"""
        )
        db.execute("UPDATE clusters SET size = (SELECT count(*) FROM members WHERE cluster = id)")
        db.execute("UPDATE responses SET strength = strength + 1 WHERE audio != '' AND status = 'flagged'")
        # Each gets a path of its own, so that the server decodes it anew.
        for number, audio in db.execute("SELECT number, audio FROM responses WHERE audio != ''").fetchall():
            original = store.folder / Path(audio).name
            if not original.exists():
                shutil.copy(audio, original)
            os.link(original, store.folder / f"{number}.mp3")
        db.execute("UPDATE responses SET audio = number || '.mp3' WHERE audio != ''")


def keep_results(folder: Path) -> None:
    """Pass a run's results off as the current detector's, so that a new model does not score it all again."""
    with run.Store(folder) as store, store.transaction():
        key = configure.load(store.settings, allowances.in_force(store), None).key
        store.execute("UPDATE responses SET scored_with = ?1 WHERE scored_with NOT IN ('', ?1)", key)
        store.execute("UPDATE OR IGNORE sources SET scored_with = ?", key)


def pad(folder: Path, plain: Iterable[Response], recited: Sequence[Response]) -> None:
    """Grow a scored run in a fraction of the time that scoring takes.

    All are stored, indexed and exported as usual, and the `recited` are scored and compared. The `plain` ones
    get copies of clear responses' results, and no partners are sought for them.
    """
    with run.Store(folder) as store:
        clear = store.column("SELECT number FROM responses WHERE status = 'clear'")
        run.add(store, plain)
        with store.transaction() as db:
            new = store.column("SELECT number FROM responses WHERE scored_with = ''")
            db.execute("CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY, original INTEGER)")
            db.executemany("INSERT INTO copies VALUES (?, ?)", zip(new, cycle(clear)))
            names = store.column("SELECT name FROM pragma_table_info('results') WHERE name != 'number'")
            db.execute(
                f"""INSERT INTO results SELECT copy, {", ".join(names)}
                    FROM copies CROSS JOIN results ON number = original"""
            )
            db.execute(
                """UPDATE responses SET score = old.score, scored_with = old.scored_with, assessable = 1
                   FROM copies CROSS JOIN responses AS old ON old.number = original
                   WHERE responses.number = copy"""
            )
        run.add(store, recited)
        link = Cohort._link

        def link_recited(cohort: Cohort, rows: list[int], *others: Any) -> set[int]:
            return link(cohort, rows[len(new) :], *others)

        with patch.object(Cohort, "_link", link_recited):
            run.Scorer(store).score()
