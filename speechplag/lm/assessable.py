"""Whether a response has enough English in it to be judged at all."""

import numpy as np

from speechplag.lm.config import LM
from speechplag.lm.utterance import Utterance

_FUNCTION_WORDS = frozenset({
    "the", "and", "to", "of", "i", "you", "is", "it", "that", "for", "they", "we", "have", "not", "my",
    "are", "this", "with", "but", "be", "because", "can", "she", "there", "at", "or", "yes", "like", "think",
    "very",
})  # fmt: skip


def why_unscorable(utterance: Utterance) -> str:
    """The reason, or an empty string for a response that can be assessed."""
    count = len(utterance.codes)
    if count < LM.min_words:
        return f"too few words to assess ({count} without repeats; {LM.min_words} are needed)"
    bits = -np.log2(utterance.prior).mean()
    function_words = sum(map(_FUNCTION_WORDS.__contains__, utterance.tokens.words)) / count
    if bits > LM.foreign_bits or (bits > LM.doubtful_bits and function_words < LM.min_function_words):
        return "the words do not appear to be English"
    own = np.count_nonzero(utterance.odds)
    if own < max(LM.min_words, min(LM.min_own_share * count, 2 * LM.min_words)):
        return f"the answer only repeats the task's prompt ({count - own} of its {count} words)"
    return ""
