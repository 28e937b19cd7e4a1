"""What a run learns from its first batch and then freezes: the background, and the threshold for `scripted`.

What was learnt from only a few responses is not frozen. The next batch is pooled with them, and they are
scored again.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from speechplag.alignment.voices import own_text
from speechplag.cohort.config import BACKGROUND
from speechplag.identity import id_key
from speechplag.records import ItemKind, Response
from speechplag.run.store import Store, duplicates, results, stages
from speechplag.run.store.facts import Fact

if TYPE_CHECKING:
    from speechplag.detector import Detector
    from speechplag.features.style import ScriptedThreshold
    from speechplag.lm.background import Background

#: More responses than this are never scored again just because a batch was added.
_FEW = 500
#: Whole responses are large, and the share of scripted answers is known well from so many.
_MOST_FOR_THRESHOLD = 4000

#: A background is tens of megabytes, so the detector and the cohort share one copy, from call to call.
_in_memory: WeakValueDictionary[tuple[Path, str], Background] = WeakValueDictionary()


def stored_background(store: Store) -> Background | None:
    from speechplag.lm.background import Background

    signature = store.fact(Fact.BACKGROUND_SIGNATURE)
    if signature is None:
        return None
    key = (store.folder, signature)
    background = _in_memory.get(key) or Background.from_bytes(store.fact(Fact.BACKGROUND))
    return _in_memory.setdefault(key, background)


def keep_background(store: Store, background: Background | None, *, refit_on: Sequence[str] = ()) -> None:
    if background:
        _in_memory[store.folder, background.signature] = background
    with store.transaction():
        store.set_fact(Fact.BACKGROUND, background.to_bytes() if background else None)
        store.set_fact(Fact.BACKGROUND_SIGNATURE, background.signature if background else None)
        store.set_fact(Fact.BACKGROUND_MEMBERS, list(refit_on) or None)


def background_for(store: Store, detector: Detector, batch: Sequence[str]) -> Background | None:
    """The run's frozen background, or else one that is fitted now, if there are speakers enough."""
    from speechplag.cohort.background import background_sample

    old = stored_background(store)
    members = old.members if old else store.list_fact(Fact.BACKGROUND_MEMBERS)
    is_lasting = results.count_people(store, list(members[:_FEW])) >= BACKGROUND.lasting_speakers
    earlier = results.assessed(store, _FEW + 1) if members and not is_lasting else []
    if old and (is_lasting or len(earlier) > _FEW):
        return old
    earlier = earlier if len(earlier) <= _FEW else []
    # After an erasure a lasting background is made again, from the same responses but the erased.
    ids = members if is_lasting else [*earlier, *batch]
    sample = background_sample(set(ids) - duplicates.represented(store))
    background = detector.fit_background([words_only(r) for page in store.pages(sample) for r in page])
    with store.transaction():
        if (background and background.signature) != (old and old.signature):
            stages.score_again(store, earlier)
            stages.compare_again(store, earlier)
        keep_background(store, background)
    return background


def threshold_for(store: Store, detector: Detector, batch: Sequence[str]) -> ScriptedThreshold | None:
    """The run's frozen threshold, or else the one that suits its answers so far."""
    from speechplag.cohort.background import background_sample
    from speechplag.features.style import ScriptedThreshold, load_style_model

    if not detector.scripted:
        return None
    model = load_style_model().digest
    if stored := store.list_fact(Fact.SCRIPTED_THRESHOLD):
        old = ScriptedThreshold(*stored)
        if old.share is not None and store.fact(Fact.STYLE_MODEL) == model:
            return old
    exempt = [id_key(name) for name, item in detector.items.items() if item.kind != ItemKind.OPEN]
    earlier = results.with_style(store, exempt, _FEW)
    sample = background_sample({*earlier, *batch} - duplicates.represented(store))[:_MOST_FOR_THRESHOLD]
    threshold = detector.fit_scripted_threshold([r for page in store.pages(sample) for r in page])
    with store.transaction():
        if stored:
            low, high = sorted([stored[0], threshold.threshold])
            stages.score_again(store, [id for id, score in earlier.items() if low <= score < high])
        store.set_fact(Fact.SCRIPTED_THRESHOLD, [threshold.threshold, threshold.share])
        store.set_fact(Fact.STYLE_MODEL, model)
    return threshold


def thaw(store: Store) -> None:
    """Both are learnt again from the next batch."""
    keep_background(store, None)
    store.set_fact(Fact.SCRIPTED_THRESHOLD, None)


def words_only(response: Response) -> Response:
    """The response without its word times, which take twenty times the memory of its text."""
    return Response(response.id, transcript=own_text(response), speaker=response.speaker, item=response.item)
