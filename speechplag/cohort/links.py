"""When two texts share enough improbable wording to belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from speechplag.alignment.index import InvertedIndex, Speakers
from speechplag.alignment.matching import Match, match_window, shortlists, upper_bounds
from speechplag.cohort.config import CLUSTERING
from speechplag.cohort.roster import Roster
from speechplag.identity import same_item
from speechplag.lm.background import Background
from speechplag.lm.config import LM
from speechplag.lm.utterance import Utterance


def _caution(utterance: Utterance) -> float:
    known = utterance.background.words_for(utterance.item) if utterance.background else 0
    return 0.5 ** (known / CLUSTERING.caution_half_life)


def for_linking(utterance: Utterance, background: Background | None) -> Utterance:
    """The wording as it is compared with other responses."""
    # The other response may be in the background too, and must not vouch for the pair's wording.
    utterance = utterance.against(background, sightings_ignored=2)
    largest = LM.max_odds / 2 ** (CLUSTERING.caution_bits_per_word * _caution(utterance))
    return replace(utterance, odds=np.minimum(utterance.odds, largest))


def is_evidence(utterance: Utterance, match: Match, bits: float, *, same_item: bool) -> bool:
    extra = (
        CLUSTERING.caution_bits * _caution(utterance) if same_item or utterance.background is None else 0.0
    )
    if match.bits < bits + extra or match.agrees.sum() < CLUSTERING.min_agreeing:
        return False
    return not same_item or match.bits_beyond_quotation >= CLUSTERING.beyond_quotation * bits + extra


def find_links(
    rows: Sequence[int], utterances: Sequence[Utterance], roster: Roster, index: InvertedIndex
) -> Iterator[tuple[int, int, float]]:
    """(row, other row, bits) for each of these responses' nearest other speakers that it is linked with."""
    people = roster.person_numbers
    windows = shortlists(index, utterances, CLUSTERING.neighbours, Speakers(people[rows], people))
    needed = CLUSTERING.link_bits + index.chance_bits
    for row, utterance, near in zip(rows, utterances, windows, strict=True):
        for window in near[upper_bounds(utterance, index, near) >= needed]:
            match = match_window(utterance, index, window)
            if is_evidence(
                utterance, match, needed, same_item=same_item(utterance.item, roster.items[match.text])
            ):
                yield row, match.text, match.bits
