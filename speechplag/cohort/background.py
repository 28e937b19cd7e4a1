"""Fits a background on the responses of a batch that look like the speakers' own words.

Counting recitations would make a popular canned answer look like common phrasing, while leaving out
everyone who quotes the prompt would make the prompt look like a canned answer. They differ in length:
a response is left out when it follows another text for longer than a prompt runs, or, where much of
an item's cohort does so, for longer than a prompt is usually quoted. Utterance shared with an
answer to another item is no prompt at any length, and a short opening shared with a longer source is one.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex, Speakers
from speechplag.alignment.matching import Match, all_matches, shortlists
from speechplag.cohort.config import BACKGROUND
from speechplag.identity import same_item
from speechplag.lm.background import Background
from speechplag.lm.utterance import Utterance
from speechplag.text.encoding import Packed


def background_sample(ids: Iterable[str]) -> list[str]:
    """The responses to fit on: all, or a random choice that does not depend on their order."""
    return sorted(ids, key=lambda id: hashlib.sha256(id.encode(errors="replace")).digest())[
        : BACKGROUND.max_responses
    ]


def fit_background(
    ids: Sequence[str], people: Sequence[str], utterances: Sequence[Utterance], bank: InvertedIndex | None
) -> Background | None:
    if len(set(people)) < BACKGROUND.min_speakers:
        return None
    batch = InvertedIndex.of(Packed.of(utterance.codes for utterance in utterances))
    person = np.unique(people, return_inverse=True)[1]
    nearest = _best_matches(utterances, batch, Speakers(person, person))
    reach = np.array([match.reach if match else 0 for match in nearest])
    if bank is not None:
        for i, match in enumerate(_best_matches(utterances, bank, None)):
            if match:
                reach[i] = 0 if _reads_out_a_prompt(match, bank) else max(reach[i], match.reach)
    across_items = np.array(
        [
            m is not None and not same_item(w.item, utterances[m.text].item)
            for w, m in zip(utterances, nearest, strict=True)
        ]
    )
    item = np.unique([utterance.item for utterance in utterances], return_inverse=True)[1]
    following = np.bincount(item, weights=reach > SEARCH.usual_quotation)
    crowded = following >= np.maximum(BACKGROUND.crowd_share * np.bincount(item), BACKGROUND.min_crowd)
    longest = np.where(crowded[item], SEARCH.usual_quotation, SEARCH.longest_prompt)
    counted = np.flatnonzero(~across_items & (reach <= longest)).tolist()
    if len({people[i] for i in counted}) < BACKGROUND.min_speakers // 2:
        return None
    kept = [utterances[i] for i in counted]
    return Background.of([ids[i] for i in counted], [w.codes for w in kept], [w.item for w in kept])


def _best_matches(
    utterances: Sequence[Utterance], index: InvertedIndex, speakers: Speakers | None
) -> list[Match | None]:
    pairs = zip(utterances, shortlists(index, utterances, 1, speakers), strict=True)
    return [
        next(all_matches(utterance, index, windows, first=BACKGROUND.suspect_bits), None)
        for utterance, windows in pairs
    ]


def _reads_out_a_prompt(match: Match, bank: InvertedIndex) -> bool:
    """Whether response and source open alike for a prompt's length, and then both go their own way."""
    # Stray agreements may trail a quotation, so it ends where the bits earned are at their highest.
    end = int(np.argmax(np.cumsum(match.earned)))
    if not match.agrees[: BACKGROUND.opening].any() or match.stretch.start >= BACKGROUND.opening:
        return False
    source_end, source_length = (
        match.place[: end + 1].max(),
        bank.bounds[match.text + 1] - bank.bounds[match.text],
    )
    left_over = min(len(match.place) - end, source_length - source_end)
    return bool(
        source_end <= SEARCH.usual_quotation + BACKGROUND.opening and left_over >= SEARCH.usual_quotation
    )
