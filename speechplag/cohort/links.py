"""When two texts share enough improbable wording to belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from speechplag.alignment.index import InvertedIndex, Speakers
from speechplag.alignment.matching import Match, match_window, shortlists, upper_bounds
from speechplag.cohort.roster import Roster
from speechplag.identity import same_item
from speechplag.lm.background import LARGEST_ODDS, Background
from speechplag.lm.utterance import Utterance

#: Bits that link two responses, and the fewer that add one to a text which others are known to share.
LINK_BITS, JOIN_BITS = 24.0, 15.0
# Answers to one item may share its prompt, so there this share of the bits must lie beyond a quotation.
_BEYOND_QUOTATION = 0.4
_FEWEST_WORDS = 10
# With few answers to an item, its usual words and phrases are unknown and look improbable. So a link
# needs more bits and each word earns fewer. The caution halves with every so many words counted.
_CAUTION_BITS, _CAUTION_BITS_A_WORD, _WORDS_TO_HALVE_CAUTION = 12.0, 6.0, 2000
_NEIGHBOURS = 3


def _caution(utterance: Utterance) -> float:
    known = utterance.background.words_for(utterance.item) if utterance.background else 0
    return 0.5 ** (known / _WORDS_TO_HALVE_CAUTION)


def for_linking(utterance: Utterance, background: Background | None) -> Utterance:
    """The wording as it is compared with other responses."""
    # The other response may be in the background too, and must not vouch for the pair's wording.
    utterance = utterance.against(background, sightings_ignored=2)
    largest = LARGEST_ODDS / 2 ** (_CAUTION_BITS_A_WORD * _caution(utterance))
    return replace(utterance, odds=np.minimum(utterance.odds, largest))


def is_evidence(utterance: Utterance, match: Match, bits: float, *, same_item: bool) -> bool:
    extra = _CAUTION_BITS * _caution(utterance) if same_item or utterance.background is None else 0.0
    if match.bits < bits + extra or match.agrees.sum() < _FEWEST_WORDS:
        return False
    return not same_item or match.bits_beyond_quotation >= _BEYOND_QUOTATION * bits + extra


def find_links(
    rows: Sequence[int], utterances: Sequence[Utterance], roster: Roster, index: InvertedIndex
) -> Iterator[tuple[int, int, float]]:
    """(row, other row, bits) for each of these responses' nearest other speakers that it is linked with."""
    people = roster.person_numbers
    windows = shortlists(index, utterances, _NEIGHBOURS, Speakers(people[rows], people))
    needed = LINK_BITS + index.chance_bits
    for row, utterance, near in zip(rows, utterances, windows, strict=True):
        for window in near[upper_bounds(utterance, index, near) >= needed]:
            match = match_window(utterance, index, window)
            if is_evidence(
                utterance, match, needed, same_item=same_item(utterance.item, roster.items[match.text])
            ):
                yield row, match.text, match.bits
