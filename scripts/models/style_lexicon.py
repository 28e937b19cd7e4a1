"""The style model's word classes: part of speech (WordNet), commonness (wordfreq) and bookishness."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from nltk.corpus.reader.wordnet import WordNetCorpusReader
from wordfreq import top_n_list, zipf_frequency

from speechplag.features.similarity.wordnet.reader import open_wordnet
from speechplag.features.style.model import LexiconEntry
from speechplag.text import tokenize

SIZE = 30_000
#: The least Zipf frequency of each band of commonness.
BANDS = (5.3, 4.8, 4.3, 3.7, 3.0, 0.0)
#: A word counts once in this many words of a text, so that one text's subject does not add up.
COUNTED_ONCE_IN = 300
#: Added to every rate, so that a word seen once or twice is neither bookish nor talk.
LEAST_RATE = 1e-6

NUMBERS = """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
billion percent"""
#: Grammar and the small change of talk. These stand for themselves in patterns.
FUNCTION_WORDS = """a an the this that these those some any each every all both either neither no not none
other others another such much many more most less few several one i me my myself you your yourself he him
his she her it its itself we us our they them their themselves who whom whose which what when where why how
whether whenever whatever someone somebody something anyone anybody anything everyone everybody everything
nobody nothing is am are was were be been being have has had having do does did doing done can could will
would shall should may might must and or but so because if although though while as than then since until
unless yet however therefore also too very really just only even still quite rather almost always never
often sometimes usually again now here there of in on at to for from with without by about into onto over
under through throughout during between among across along around against toward towards within beyond
despite behind near after before up down out off like well yes yeah okay oh actually basically maybe
probably kind sort lot thing things stuff get got go going went know think mean guess say said see want used
make makes making"""


def build_lexicon(written: Sequence[str], spoken: Sequence[Sequence[str]]) -> tuple[LexiconEntry, ...]:
    """The common content words of English, by part of speech, ending, commonness and bookishness.

    A word is bookish by how much commoner it is in the `written` texts than in the `spoken` corpus that uses
    it most. So a topic that either corpus talks about does not look bookish.
    """
    in_writing, in_speech = _rates(written), [_rates(corpus) for corpus in spoken]
    wordnet = open_wordnet()
    counts: Counter[tuple[str, str]] = Counter()
    with wordnet.open("cntlist.rev") as file:
        for line in file:
            key, _, count = line.split()
            lemma, _, kind = key.partition("%")
            counts[lemma, "nvara"[int(kind[0]) - 1]] += int(count)
    classes = defaultdict(list, {("NUMBER", 0, None): NUMBERS.split()})
    listed = {*NUMBERS.split(), *FUNCTION_WORDS.split()}
    for word in sorted(top_n_list("en", SIZE)):
        if word.isascii() and word not in listed and tokenize(word).words == [word]:
            band = next(n for n, least in enumerate(BANDS) if zipf_frequency(word, "en") >= least)
            part = _part_of_speech(word, wordnet, counts).upper()
            ratio = in_writing[word] / max(rates[word] for rates in in_speech)
            bookishness = None if part == "NAME" else min(max(math.floor(1.5 * math.log(ratio)), -4), 5)
            classes[part, band, bookishness].append(word)
    return tuple(
        LexiconEntry(part=part, band=band, bookishness=bookishness, words=" ".join(words))
        for (part, band, bookishness), words in sorted(classes.items())
    )


def _rates(texts: Sequence[str]) -> defaultdict[str, float]:
    counts: Counter[str] = Counter()
    total = 0
    for text in texts:
        words = tokenize(text).words
        total += len(words)
        for start in range(0, len(words), COUNTED_ONCE_IN):
            counts.update(set(words[start : start + COUNTED_ONCE_IN]))
    return defaultdict(
        lambda: LEAST_RATE, {word: count / total + LEAST_RATE for word, count in counts.items()}
    )


def _part_of_speech(word: str, wordnet: WordNetCorpusReader, counts: Counter[tuple[str, str]]) -> str:
    """The word's most frequent use. A word that WordNet lacks is most often a name."""
    uses = [
        (counts[lemma, part] + 0.1 * len(wordnet._lemma_pos_offset_map[lemma][part]), part, lemma)
        for part in "nvar"
        for lemma in wordnet._morphy(word, part)
    ]
    if not uses:
        return "name"
    _, part, lemma = max(uses)
    if part == "n":
        return "noun" if lemma == word else "noun-s"
    if part == "v" and lemma != word:
        return "verb-ing" if word.endswith("ing") else "verb-s" if word.endswith("s") else "verb-ed"
    return {"v": "verb", "a": "adjective", "r": "adverb"}[part]
