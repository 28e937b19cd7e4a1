"""The passage features: numbers that describe a match, never the response's vocabulary or style."""

from collections.abc import Sequence

import numpy as np

from speechplag.alignment.config import FRAMED, LOOSE, SEARCH, USUAL
from speechplag.alignment.hmm import alignment_bits
from speechplag.alignment.matching import Match
from speechplag.lm.config import LM
from speechplag.lm.utterance import Utterance
from speechplag.text.encoding import Codes, Floats

FEATURES = {
    "passage_bits": "strength of the match (bits)",
    "total_bits": "strength of the matches with all sources together (bits)",
    "general_bits": "strength of the match, whatever other candidates say (bits)",
    "order_bits": "strength of the match in word order, rare words aside (bits)",
    "loose_bits": "strength of the match, allowing for misremembering (bits)",
    "framed_bits": "strength of the match, allowing for own words in between (bits)",
    "beyond_quote_bits": f"strength of the match without its best {SEARCH.usual_quotation} words (bits)",
    "body_bits": "strength of the match where the source is not quoting a prompt (bits)",
    "matched_words": "words that agree with the source",
    "source_reach": "length of source followed (words)",
    "source_share": "share of the source followed",
    "source_offset": "distance from the source's opening, where prompts are quoted (words)",
    "response_offset": "distance from the response's opening, where people read out the prompt (words)",
    "response_share": "length of the passages, own words in them too, as a share of the response",
    "longest_run": "longest run of agreeing words",
    "passage_density": "share of the passages' words that agree",
    "topic_echo": "sign that the shared words are just the topic (0 to 1)",
    "unshared_share": "how unlike other candidates' phrasing the match is (about 0 to 1)",
    "common_share": "share of the match that is the task's words, taught phrases or common phrasing",
    "cohort_words": "words by other candidates on this item",
}
_TOPIC_ODDS = 64.0
_RARE_ODDS = 500.0
# Added to both sides of a ratio of bits, so that it stays steady when both are small.
_STEADYING_BITS = 10.0


def passage_features(
    utterance: Utterance, matches: Sequence[Match], answer: range, chance_bits: float, *, task_known: bool
) -> dict[str, float]:
    """`answer` is the part of the best match's text that makes up one answer, in words."""
    features = dict.fromkeys(FEATURES, 0.0)
    if utterance.background is not None:
        features["cohort_words"] = float(utterance.background.words_for(utterance.item))
    if not matches:
        return features
    best, codes = matches[0], utterance.codes
    source, caps = best.other, np.full(len(best.other), LM.max_odds)
    general_odds = utterance.general_odds * (utterance.odds > 0)
    # With the prompt given and set aside already, the source's opening is as telling as the rest.
    opening_end = answer.start + (0 if task_known else SEARCH.longest_prompt)
    bits = {
        "passage_bits": best.bits,
        "total_bits": sum(match.bits for match in matches),
        "general_bits": alignment_bits(codes, general_odds, source, caps, USUAL),
        "order_bits": alignment_bits(codes, np.minimum(utterance.odds, _TOPIC_ODDS), source, caps, USUAL),
        "loose_bits": alignment_bits(codes, utterance.odds, source, caps, LOOSE),
        "framed_bits": alignment_bits(codes, utterance.odds, source, caps, FRAMED),
        "beyond_quote_bits": best.bits_beyond_quotation(),
        "body_bits": float(best.bits_along_text()[opening_end:].sum()),
    }
    reach, matched = best.reach, int(best.agrees.sum())
    shape = {
        "matched_words": float(matched),
        "source_reach": float(reach),
        "source_share": min(1.0, reach / min(len(answer), SEARCH.window)),
        "source_offset": float(SEARCH.longest_prompt - max(0, opening_end - best.stretch.start)),
        "response_offset": float(min(int(best.agrees.argmax()), SEARCH.usual_quotation)),
        "response_share": float((best.passage >= 0).mean()),
        "longest_run": float(_longest_run(best)),
        "passage_density": matched / int((best.passage >= 0).sum()),
        "topic_echo": _topic_echo(codes, best.agrees, general_odds),
        "common_share": best.common_bits / (best.common_bits + best.bits + _STEADYING_BITS),
        "unshared_share": (best.bits + _STEADYING_BITS) / (bits["general_bits"] + _STEADYING_BITS),
    }
    return features | {name: max(0.0, value - chance_bits) for name, value in bits.items()} | shape


def _topic_echo(codes: Codes, agrees: np.ndarray, odds: Floats) -> float:
    """The share of the rare agreeing words that the speaker also uses outside the match.

    Someone who quotes a prompt goes on to talk about it. That can excuse only as many words as a prompt
    has, so the measure fades out as the match grows from a usual quotation to the longest.
    """
    rare, free = codes[agrees & (odds > _RARE_ODDS)].tolist(), set(codes[~agrees].tolist())
    excusable = (SEARCH.longest_prompt - int(agrees.sum())) / (SEARCH.longest_prompt - SEARCH.usual_quotation)
    return sum(code in free for code in rare) / max(1, len(rare)) * min(1.0, max(0.0, excusable))


def _longest_run(match: Match) -> int:
    agreeing = np.flatnonzero(match.agrees)
    breaks = np.flatnonzero((np.diff(agreeing) != 1) | (np.diff(match.place[agreeing]) != 1))
    return int(np.diff(np.concatenate(([-1], breaks, [len(agreeing) - 1]))).max())
