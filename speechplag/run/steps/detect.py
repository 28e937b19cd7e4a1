"""The step that compares responses with the bank, against a background that stays frozen."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from speechplag.records import Response, Result, Source, Status
from speechplag.run.progress import SCORING, Progress
from speechplag.run.steps.status import settle
from speechplag.run.store import Store
from speechplag.run.store.rows import NO_BANK, passages_to_json

if TYPE_CHECKING:
    from speechplag.detector import Detector
    from speechplag.lm.background import Background

#: A background is tens of megabytes, so the detector and the cohort share one copy, from call to call.
_in_memory: "WeakValueDictionary[tuple[Path, str], Background]" = WeakValueDictionary()


def unscored_ids(store: Store, key: str) -> list[str]:
    return store.column(
        """SELECT id FROM responses WHERE (scored_with < ?1 OR scored_with > ?1)
           AND (audio IS NULL OR heard_with != '') ORDER BY +number""",
        key,
    )


def stored_background(store: Store) -> "Background | None":
    from speechplag.lm.background import Background

    signature = store.fact("background_signature")
    if signature is None:
        return None
    background = _in_memory.get((store.folder, signature)) or Background.from_bytes(store.fact("background"))
    return _in_memory.setdefault((store.folder, signature), background)


def fit_background(store: Store, detector: "Detector", batch: Sequence[str]) -> "Background | None":
    """Fit on a batch if it is large enough, and freeze the result with the run."""
    from speechplag.cohort.background import background_sample

    # After an erasure the old background is made again, from the same responses but the erased.
    ids = json.loads(store.fact("background_members") or "[]") or batch
    twins = set(store.column("SELECT id FROM responses WHERE duplicate_of != '' AND twin"))
    sample = background_sample(id for id in ids if id not in twins)
    background = detector.fit_background([words_only(r) for page in store.pages(sample) for r in page])
    keep_background(store, background)
    return background


def keep_background(store: Store, background: "Background | None", *, refit_on: Sequence[str] = ()) -> None:
    if background:
        _in_memory[store.folder, background.signature] = background
    with store.transaction():
        store.set_fact("background", background.to_bytes() if background else None)
        store.set_fact("background_signature", background.signature if background else None)
        store.set_fact("background_members", json.dumps(refit_on) if refit_on else None)


def words_only(response: Response) -> Response:
    """The response without its word times, which take twenty times the memory of its text."""
    return Response(response.id, transcript=response.text, speaker=response.speaker, item=response.item)


def judge(store: Store, detector: "Detector", ids: Sequence[str], key: str, progress: Progress) -> None:
    sources = {source.id: source for source in detector.sources or ()}
    background = stored_background(store) or fit_background(store, detector, ids)
    done = 0
    for page in store.pages(ids):
        results = detector.check_many(page, refine=False, background=background)
        with store.transaction():
            numbers = [_save(store, result, key) for result in results]
            for id in {passage.source for result in results for passage in result.passages}:
                _keep_source(store, sources[id], key)
            settle(store, numbers)
        done += len(page)
        progress(SCORING, done, len(ids))
    with store.transaction() as db:
        db.execute(
            """DELETE FROM sources
               WHERE NOT EXISTS (SELECT 1 FROM responses WHERE scored_with = sources.scored_with)"""
        )


def _save(store: Store, result: Result, key: str) -> int:
    verdict = NO_BANK if result.assessable and result.status == Status.UNSCORABLE else result.status.value
    (number,) = store.column(
        """UPDATE responses SET score = ?1, source = ?2, scored_with = ?3, settled = 0,
               compared = compared AND assessable = ?4, assessable = ?4
           WHERE id = ?5 RETURNING number""",
        result.score,
        result.source,
        key,
        result.assessable,
        result.id,
    )
    features = {name: float(value) for name, value in result.features.items() if not math.isnan(value)}
    store.db.execute(
        "REPLACE INTO results VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8)",
        (
            number,
            verdict,
            result.reason,
            result.coverage,
            result.signature,
            json.dumps(result.path),
            json.dumps(features, separators=(",", ":")),
            passages_to_json(result.passages),
        ),
    )
    return int(number)


def _keep_source(store: Store, source: Source, key: str) -> None:
    store.db.execute(
        "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?)",
        (key, source.id, source.text, source.origin, json.dumps(source.speakers)),
    )
