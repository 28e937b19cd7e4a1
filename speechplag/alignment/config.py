"""The tunable constants of alignment. They are named tuples, because compiled kernels take them."""

from typing import NamedTuple


class HmmParams(NamedTuple):
    """The emission and transition probabilities of one way of reciting."""

    #: At a word of the text, that very word is heard.
    same: float
    #: After a word of the text, the speaker adds a word, drops one, or goes off in their own words.
    add: float
    drop: float
    digress: float
    #: A misheard word often keeps its stem, or its first sounds.
    same_stem: float = 0.02
    same_onset: float = 0.05
    #: The most that agreeing first sounds can be worth.
    onset_odds: float = 30.0
    #: Each state's self-loop. After a digression, the speaker skips some of the text.
    add_more: float = 0.2
    drop_more: float = 0.35
    digress_more: float = 0.82
    skip_more: float = 0.82
    #: Taking up the text at one given pair of places, which is also the price of changing the order.
    enter: float = 2.0**-14
    leave: float = 0.02


#: Serves for all recitation, and locates the passages.
USUAL = HmmParams(same=0.72, add=0.05, drop=0.08, digress=0.06)
#: A text half remembered, and a frame of short runs filled with the speaker's own words.
LOOSE = HmmParams(same=0.48, add=0.06, drop=0.14, digress=0.02)
FRAMED = HmmParams(same=0.78, add=0.03, drop=0.04, digress=0.22)


class SearchConfig(NamedTuple):
    """How texts are retrieved from the inverted index, and which alignments count."""

    #: Longer texts are searched in half-overlapping windows, so a page of fifty answers acts as fifty files.
    window: int = 256
    max_ngram: int = 3
    #: Reading only this many of an n-gram's postings keeps the cost of a search flat as the texts grow.
    max_postings: int = 96
    #: An n-gram is looked up if it has this many bits. It then weighs its bits less `ngram_cost`, at most.
    min_ngram_bits: float = 8.0
    ngram_cost: float = 6.0
    unigram_weight: float = 0.4
    #: Windows that are aligned with each response. A long one gets another for every so many words.
    shortlist: int = 4
    words_per_window: int = 150
    #: Matches in more text than this lose bits. It is the paper's bank: 211 sources of about 120 words.
    usual_index_words: int = 25_000
    #: The bits of a first match, and those that a second text must add to be named as well.
    min_match_bits: float = 4.0
    further_match_bits: float = 35.0
    #: Agreeing words that make a passage.
    min_passage_words: int = 3
    #: Traceback keeps a table of both lengths' product, so only this much of a response is traced.
    max_traced_words: int = 800
    #: Lengths in words of task text: as people usually quote it, and at most.
    usual_quotation: int = 25
    longest_prompt: int = 55
    #: A quotation of the task's text has this many words in trigrams of it.
    min_quotation: int = 5
    #: This many of the speaker's words inside a quotation are slips, and count as a part of it.
    max_slip: int = 2


SEARCH = SearchConfig()
