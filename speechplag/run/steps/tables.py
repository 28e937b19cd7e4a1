"""The tables that a run leaves for people: results.csv, features.csv and, when asked for, results.xlsx."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from speechplag.errors import RunError
from speechplag.run.store import FILE_NAME, Store
from speechplag.run.store.rows import PENDING

_TABLES = RESULTS, FEATURES, WORKBOOK = "results.csv", "features.csv", "results.xlsx"

_EVIDENCE = """CASE status
    WHEN 'flagged' THEN json_extract(passages, '$[0]')
    WHEN 'shared' THEN (
        SELECT coalesce(json_extract(shared, '$[0]'), json_extract(common, '$[0]')) FROM members
        WHERE members.cluster = responses.cluster AND response_id = iif(twin, duplicate_of, id))
    END"""
_COLUMNS = {
    "id": "id", "status": "status", "score": "round(score, 8)", "source": "source", "cluster": "cluster",
    "reason": "reason", "transcript": "text", "review": "review", "duplicate_of": "duplicate_of",
    "speaker": "speaker", "form": "form", "item": "item", "group": '"group"', "label": "label",
    "coverage": "iif(score IS NULL, NULL, round(coverage, 4))",
    "passage": f"json_extract({_EVIDENCE}, '$.text')",
    "matched_text": f"json_extract({_EVIDENCE}, '$.source_text')",
    "passage_start": f"round(json_extract({_EVIDENCE}, '$.start_time'), 2)",
    "passage_end": f"round(json_extract({_EVIDENCE}, '$.end_time'), 2)",
    "steps": "(SELECT group_concat(value, '; ') FROM json_each(results.path))",
    "audio": "audio",
    "signature": "signature",
}  # fmt: skip


def export(store: Store) -> None:
    from speechplag.io.writing import write_table

    for name in _TABLES:
        # What a killed export left behind holds transcripts too.
        for partial in store.folder.glob(f".{name}.*.partial"):
            partial.unlink()
    extras = json.loads(store.fact("extra_columns") or "[]")
    header = [*_COLUMNS, *_told_apart(extras)]
    write_table(store.folder / RESULTS, header, _results(store, extras))
    # A workbook from an earlier call would otherwise go stale.
    if store.settings.xlsx or (store.folder / WORKBOOK).exists():
        write_table(store.folder / WORKBOOK, header, _results(store, extras))
    features = json.loads(store.fact("feature_names") or "[]")
    write_table(store.folder / FEATURES, ["id", *features], _features(store, features))


def _told_apart(extras: Sequence[str]) -> list[str]:
    """The user's own `score` column becomes `input_score`."""
    taken, names = {*_COLUMNS, *(name.casefold() for name in extras)}, []
    for name in extras:
        if name.casefold() in _COLUMNS:
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        names.append(name)
    return names


def _results(store: Store, extras: Sequence[str]) -> Iterator[list[object]]:
    query = f"""SELECT {", ".join(_COLUMNS.values())}, extra
                FROM responses INDEXED BY responses_by_strength
                CROSS JOIN texts USING (number) CROSS JOIN results USING (number)
                WHERE status != '{PENDING}' ORDER BY strength DESC, number"""
    for *cells, extra in store.db.execute(query):
        yield [*cells, *map(json.loads(extra).get, extras)]


def _features(store: Store, names: Sequence[str]) -> Iterator[list[object]]:
    query = f"""SELECT id, features FROM responses JOIN results USING (number)
                WHERE status != '{PENDING}' ORDER BY number"""
    for id, features in store.db.execute(query):
        yield [id, *map(json.loads(features).get, names)]


def check_room(folder: Path) -> None:
    """A new run must not write its tables over files of the user's."""
    for name in _TABLES:
        if (folder / name).exists():
            raise RunError(
                f"{folder} is not a run, and a new one would overwrite its {name}. Choose another folder."
            )


def is_own(path: Path) -> bool:
    """Whether a file at the top of a run's folder is the run's own, and not something a user put there."""
    names = (*_TABLES, "kept_audio", ".writing.lock", ".creating.lock")
    return path.name in names or path.name.startswith(FILE_NAME)
