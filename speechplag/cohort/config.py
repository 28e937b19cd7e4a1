"""The tunable constants of comparing speakers with each other. Lengths are in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BackgroundConfig:
    """Which responses the background language model counts."""

    #: Fewer speakers than this say too little about what is common.
    min_speakers: int = 6
    min_counted: int = 3
    #: A background of fewer speakers than this serves its own batch, but is too thin to freeze with a run.
    lasting_speakers: int = 20
    max_responses: int = 20_000
    #: A match of this many bits may be a recitation.
    suspect_bits: float = 45.0
    #: An item's answers converge if this share of them have a scrap of so many bits in common with another.
    convergent_share: float = 0.7
    scrap_bits: float = 18.0
    #: A response follows a text closely if so many words in a row earn this many bits.
    close_words: int = 40
    close_bits: float = 140.0
    #: A quotation that starts this near the start of both texts opens them.
    opening: int = 10
    #: An item's reciters are a crowd when they are this share of it, and this many.
    crowd_share: float = 0.12
    min_crowd: int = 4


@dataclass(frozen=True)
class ClusteringConfig:
    """How responses are linked, and clusters grown around a consensus text."""

    #: Bits that link two responses, and the fewer that add one to a text which others are known to share.
    link_bits: float = 21.0
    join_bits: float = 13.0
    min_agreeing: int = 10
    #: A match needs this much more for each bit of common wording in it, beyond those that any match has.
    common_penalty: float = 0.2
    usual_common_bits: float = 30.0
    #: Two answers of one speaker are the same with these bits and agreeing words, if those words are also
    #: this share of the shorter answer, or enough by themselves.
    own_bits: float = 60.0
    own_min_agreeing: int = 20
    own_share: float = 0.35
    own_enough: int = 50
    #: Answers to one item may share its prompt, so there this share of the bits must lie beyond a quotation.
    beyond_quotation: float = 0.2
    #: The quotation may be this long if this share of its content words are the item's topic. Such a word is
    #: used so many times, and once more for each in this share of the item's answers.
    long_quotation: int = 40
    on_topic: float = 2 / 3
    topic_uses: int = 3
    topic_share: float = 0.03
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
    #: From this size, a few more members tell nothing new of a cluster's text, and so only join it.
    settled_size: int = 200
    voting_rounds: int = 4
    #: A canned answer is a few minutes of speech at most, and alignment costs the product of two lengths.
    max_text: int = 800
    #: Where speakers disagree for this long or less, a draft keeps one version.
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
