"""Word classes for the style model, from WordNet and wordfreq alone, so that no corpus shapes them."""

from collections import Counter, defaultdict

from nltk.corpus.reader.wordnet import WordNetCorpusReader
from wordfreq import top_n_list, zipf_frequency

from speechplag.features.similarity.wordnet.reader import open_wordnet
from speechplag.features.style.model import LexiconEntry
from speechplag.text import tokenize

SIZE = 30_000
#: The least Zipf frequency of each band of commonness.
BANDS = (5.3, 4.8, 4.3, 3.7, 3.0, 0.0)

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


def build_lexicon() -> tuple[LexiconEntry, ...]:
    """The common content words of English, by part of speech, ending and commonness."""
    wordnet = open_wordnet()
    counts: Counter[tuple[str, str]] = Counter()
    with wordnet.open("cntlist.rev") as file:
        for line in file:
            key, _, count = line.split()
            lemma, _, kind = key.partition("%")
            counts[lemma, "nvara"[int(kind[0]) - 1]] += int(count)
    classes = defaultdict(list, {("NUMBER", 0): NUMBERS.split()})
    listed = {*NUMBERS.split(), *FUNCTION_WORDS.split()}
    for word in sorted(top_n_list("en", SIZE)):
        if word.isascii() and word not in listed and tokenize(word).words == [word]:
            band = next(n for n, least in enumerate(BANDS) if zipf_frequency(word, "en") >= least)
            classes[_part_of_speech(word, wordnet, counts).upper(), band].append(word)
    return tuple(
        LexiconEntry(part=part, band=band, words=" ".join(words))
        for (part, band), words in sorted(classes.items())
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
