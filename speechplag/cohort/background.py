"""Fits a background on the responses of a batch that look like the speakers' own words.

Counting recitations would make a popular canned answer look like common phrasing. Leaving out everyone who
follows another text would make a prompt, or a story that all retell, look like a canned answer. A prompt
differs from a canned answer in length. Retellers differ from reciters in that nearly all of an item's
speakers share scraps with someone, and few follow anyone closely.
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
from speechplag.text.encoding import Integers, Packed


def background_sample(ids: Iterable[str]) -> list[str]:
    """The responses to fit on: all, or a random choice that does not depend on their order."""
    shuffled = sorted(ids, key=lambda id: hashlib.sha256(id.encode(errors="replace")).digest())
    return shuffled[: BACKGROUND.max_responses]


def fit_background(
    ids: Sequence[str], people: Sequence[str], utterances: Sequence[Utterance], bank: InvertedIndex | None
) -> Background | None:
    if len(set(people)) < BACKGROUND.min_speakers:
        return None
    batch = InvertedIndex.of(Packed.of(utterance.codes for utterance in utterances))
    nearest = _best_matches(utterances, batch, Speakers.of(people), BACKGROUND.scrap_bits)
    names, item = np.unique([utterance.item for utterance in utterances], return_inverse=True)
    sizes = np.bincount(item)
    sharing = np.bincount(item, [match is not None for match in nearest])
    convergent = (sharing >= BACKGROUND.convergent_share * sizes) & (sizes >= BACKGROUND.min_speakers)
    counted = np.flatnonzero(~_looks_recited(utterances, nearest, bank, item, convergent[item])).tolist()
    if len({people[row] for row in counted}) < BACKGROUND.min_counted:
        return None
    return Background.of(
        [ids[row] for row in counted],
        [utterances[row].codes for row in counted],
        [utterances[row].item for row in counted],
        names[convergent].tolist(),
    )


def _looks_recited(
    utterances: Sequence[Utterance],
    nearest: Sequence[Match | None],
    bank: InvertedIndex | None,
    item: Integers,
    convergent: np.ndarray,
) -> np.ndarray:
    """`nearest` is each response's best match in the batch, `item` numbers the items."""
    reach, peak = np.zeros(len(item)), np.zeros(len(item))
    across_items = np.zeros(len(item), bool)
    in_bank = _best_matches(utterances, bank, None, BACKGROUND.suspect_bits) if bank else [None] * len(item)
    for row, (other, source) in enumerate(zip(nearest, in_bank, strict=True)):
        if other and other.bits > BACKGROUND.suspect_bits:
            reach[row], peak[row] = other.reach, _peak_bits(other)
            across_items[row] = not same_item(utterances[row].item, utterances[other.text].item)
        if bank and source:
            reads_out_the_prompt = opens_both(source, bank.bounds[source.text + 1] - bank.bounds[source.text])
            reach[row] = 0 if reads_out_the_prompt else max(reach[row], source.reach)
            peak[row] = max(peak[row], _peak_bits(source))
    following = np.bincount(item, reach > SEARCH.usual_quotation)
    crowded = (following >= np.maximum(BACKGROUND.crowd_share * np.bincount(item), BACKGROUND.min_crowd))[
        item
    ]
    too_long = reach > np.where(crowded, SEARCH.usual_quotation, SEARCH.longest_prompt)
    recited = across_items | (too_long & (~convergent | (peak > BACKGROUND.close_bits)))
    # In a crowd of reciters, those who remember the text badly must not vouch for it either.
    least_bits = np.where(convergent, BACKGROUND.suspect_bits, 0)
    followed = np.arange(len(item))
    for row, other in enumerate(nearest):
        if other and crowded[row] and other.bits > least_bits[row] and other.reach > SEARCH.usual_quotation:
            followed[row] = other.text
    return recited | recited[followed] | (recited[followed[followed]] & ~convergent)


def _peak_bits(match: Match) -> float:
    return float(np.convolve(match.earned, np.ones(BACKGROUND.close_words)).max())


def _best_matches(
    utterances: Sequence[Utterance], index: InvertedIndex, speakers: Speakers | None, bits: float
) -> list[Match | None]:
    pairs = zip(utterances, shortlists(index, utterances, 1, speakers), strict=True)
    return [next(all_matches(utterance, index, windows, first=bits), None) for utterance, windows in pairs]


def opens_both(match: Match, text_length: int) -> bool:
    """Whether response and text open alike for a prompt's length, and then both go their own way."""
    # Stray agreements may trail a quotation, so it ends where the bits earned are at their highest.
    end = int(np.argmax(np.cumsum(match.earned)))
    if not match.agrees[: BACKGROUND.opening].any() or match.stretch.start >= BACKGROUND.opening:
        return False
    text_end = match.place[: end + 1].max()
    left_over = min(len(match.place) - end, text_length - int(text_end))
    return bool(
        text_end <= SEARCH.usual_quotation + BACKGROUND.opening and left_over >= SEARCH.usual_quotation
    )
