"""The tunable constants of comparing speakers with each other. Lengths are in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BackgroundConfig:
    """Which responses the background language model counts."""

    #: Fewer speakers than this say too little about what is common.
    min_speakers: int = 20
    max_responses: int = 20_000
    #: A match of this many bits may be a recitation.
    suspect_bits: float = 45.0
    #: A quotation that starts this near the start of both texts opens them.
    opening: int = 10
    #: An item's reciters are a crowd when they are this share of it, and this many.
    crowd_share: float = 0.12
    min_crowd: int = 4


@dataclass(frozen=True)
class ClusteringConfig:
    """How responses are linked, and clusters grown around a consensus text."""

    #: Bits that link two responses, and the fewer that add one to a text which others are known to share.
    link_bits: float = 24.0
    join_bits: float = 15.0
    min_agreeing: int = 10
    #: Answers to one item may share its prompt, so there this share of the bits must lie beyond a quotation.
    beyond_quotation: float = 0.4
    #: With few answers to an item, its usual phrases are unknown and look improbable. So a link needs more
    #: bits, and each word earns fewer. The caution halves with every so many words in the background.
    caution_bits: float = 12.0
    caution_bits_per_word: float = 6.0
    caution_half_life: int = 2000
    #: How many nearest responses are aligned with each one, and with a consensus text.
    neighbours: int = 3
    text_neighbours: int = 40
    growth_rounds: int = 3
    #: Partners are sought among the strongest members, so that a crowd costs no more each than a pair.
    max_partners: int = 30
    max_voters: int = 24
    voting_rounds: int = 4
    #: A canned answer is a few minutes of speech at most, and alignment costs the product of two lengths.
    max_text: int = 800
    #: Where speakers disagree for this long or less, one version stands in, to keep the text readable.
    max_doubt: int = 5
    #: Speakers join two parts of a text if they follow it this far on both sides of the cut.
    bridge: int = 8
    #: How much of what speakers say around the consensus is tried as more of it.
    max_overhang: int = 120


@dataclass(frozen=True)
class TaskTextConfig:
    """When a passage that much of an item's cohort says is taken for the prompt."""

    max_speakers: int = 200
    ngram: int = 4
    #: The share of the item's speakers who must say it, and their number.
    min_share: float = 0.1
    min_speakers: int = 4
    min_length: int = 7
    max_length: int = 30
    #: Less surprising than this under the English prior, a passage is a stock phrase.
    stock_phrase_bits: float = 55.0


BACKGROUND, CLUSTERING, TASK_TEXT = BackgroundConfig(), ClusteringConfig(), TaskTextConfig()
