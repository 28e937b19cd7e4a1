"""When two texts share enough improbable wording to belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import Match, match_window, shortlists, upper_bounds
from speechplag.cohort.background import opens_both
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
    # Where most of a match is common wording, some more of it agrees by chance.
    doubt = CLUSTERING.common_penalty * max(0.0, match.common_bits - CLUSTERING.usual_common_bits)
    if match.bits < bits + extra + doubt or match.agrees.sum() < CLUSTERING.min_agreeing:
        return False
    if not same_item:
        return True
    like_a_prompt = opens_both(match, len(match.other)) or _is_on_topic(utterance, match)
    quoted = CLUSTERING.long_quotation if like_a_prompt else SEARCH.usual_quotation
    return match.bits_beyond_quotation(quoted) >= CLUSTERING.beyond_quotation * bits + extra


def _is_on_topic(utterance: Utterance, match: Match) -> bool:
    """Whether the item's other answers use the shared words too, as they do those of its prompt."""
    background, content = utterance.background, match.agrees & (utterance.prior < LM.content_word)
    if background is None or not content.any():
        return False
    often = CLUSTERING.topic_uses + CLUSTERING.topic_share * background.responses_for(utterance.item)
    uses = background.word_counts(utterance.codes, utterance.item)[content]
    return bool((uses >= often).mean() >= CLUSTERING.on_topic)


def is_same_answer(utterance: Utterance, match: Match) -> bool:
    """People have their own habits and a few facts about themselves, so a speaker's own text needs more."""
    shorter = min(len(utterance.codes), len(match.other))
    needed = max(CLUSTERING.own_min_agreeing, min(CLUSTERING.own_share * shorter, CLUSTERING.own_enough))
    return bool(match.agrees.sum() >= needed and match.bits >= CLUSTERING.own_bits)


def find_links(
    rows: Sequence[int], utterances: Sequence[Utterance], roster: Roster, index: InvertedIndex
) -> Iterator[tuple[int, int, float]]:
    """(row, other row, bits) for each of these responses' nearest others that it is linked with."""
    windows = shortlists(index, utterances, CLUSTERING.neighbours, roster.speakers.searching(rows))
    needed = CLUSTERING.link_bits + index.chance_bits
    for row, utterance, near in zip(rows, utterances, windows, strict=True):
        for window in near[upper_bounds(utterance, index, near) >= needed]:
            match = match_window(utterance, index, window)
            if roster.people[row] == roster.people[match.text] and not is_same_answer(utterance, match):
                continue
            if is_evidence(
                utterance, match, needed, same_item=same_item(utterance.item, roster.items[match.text])
            ):
                yield row, match.text, match.bits
