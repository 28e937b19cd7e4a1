"""The tunable constants of the language models."""

from typing import NamedTuple


# A named tuple, because compiled kernels take it as an argument.
class LanguageModelConfig(NamedTuple):
    #: For 1- to 3-grams: how many sightings of a context weigh as much as the lower order's estimate.
    all_items_smoothing: tuple[float, float, float] = (1000.0, 30.0, 10.0)
    same_item_smoothing: tuple[float, float, float] = (500.0, 5.0, 1.0)
    #: Unigram counts ignore the context that the prior knows, so the prior keeps this share.
    prior_share: float = 0.5
    #: How many sightings each phrase of a task's text, or of a taught formula, stands for.
    given_weight: int = 3
    #: A word that is less probable than this in general English is a content word. It names one of a task's
    #: facts if the task's text has it, or this share of the answers do where they converge.
    content_word: float = 1 / 300
    topic_share: float = 0.2
    #: With fewer answers than this, an item's may converge without its showing.
    few_answers: int = 20
    #: The most odds that such a word can have.
    topic_odds: float = 8.0
    #: The cache model: the probability added to a word, or a bigram, that the speaker has said already.
    repeated_word: float = 0.01
    repeated_bigram: float = 0.25
    #: No single word is allowed to prove much: a name or a topic word is rare for honest speakers too.
    max_odds: float = 2.0**13
    #: The prior's probability for a word that it lacks.
    unknown_word: float = 2.0**-22
    #: A shorter response is not assessed.
    min_words: int = 10
    #: Nor is one that repeats its task with fewer words of its own, or twice as many but below this share.
    min_own_share: float = 0.2
    #: Bits a word that mean another language. Learners' transcripts with 30% errors stay below this.
    foreign_bits: float = 16.0
    #: French and Spanish have many words that English knows, but few of its function words. From these
    #: bits a word, a response needs this share of function words.
    doubtful_bits: float = 13.0
    min_function_words: float = 0.08


LM = LanguageModelConfig()
