"""Whether a response has enough English in it to be judged at all."""

import numpy as np

from speechplag.lm.utterance import Utterance

FEWEST_WORDS = 10
# Bits a word under the English prior. Learners' transcripts with 30% errors stay below this.
_FOREIGN_BITS = 16.0
# French and Spanish have many words that English knows, but not its small ones.
_DOUBTFUL_BITS, _FEWEST_SMALL_WORDS = 13.0, 0.08
_SMALL_WORDS = frozenset({
    "the", "and", "to", "of", "i", "you", "is", "it", "that", "for", "they", "we", "have", "not", "my",
    "are", "this", "with", "but", "be", "because", "can", "she", "there", "at", "or", "yes", "like", "think",
    "very",
})  # fmt: skip


def why_unscorable(utterance: Utterance) -> str:
    """The reason, or an empty string for a response that can be assessed."""
    count = len(utterance.codes)
    if count < FEWEST_WORDS:
        return f"too few words to assess ({count} without repeats; {FEWEST_WORDS} are needed)"
    bits = -np.log2(utterance.prior).mean()
    small_words = sum(map(_SMALL_WORDS.__contains__, utterance.tokens.words)) / count
    if bits > _FOREIGN_BITS or (bits > _DOUBTFUL_BITS and small_words < _FEWEST_SMALL_WORDS):
        return "the words do not appear to be English"
    return ""
