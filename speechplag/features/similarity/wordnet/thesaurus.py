"""Lin's distributional thesaurus, for users who have nltk's copy. It may not be redistributed.

Two words score the highest of nltk's `lin_thesaurus.similarity` over its three files. Words are
looked up as spoken, and the mean is over all the response's words but stop words.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numba import njit

from speechplag.features.similarity.vocabulary import find, word_keys
from speechplag.features.similarity.wordnet.stopwords import STOP_WORDS
from speechplag.io.arrays import load_array, save_arrays
from speechplag.text.encoding import Packed, bounds_of


def installed_thesaurus() -> Path | None:
    import nltk

    try:
        return Path(nltk.data.find("corpora/lin_thesaurus").path)
    except LookupError:
        return None


def build_thesaurus(installed: Path, words: Sequence[str], folder: Path) -> None:
    """Keep each headword's neighbours among `words`, the bank's vocabulary in the order of its keys."""
    from nltk.corpus.reader.lin import LinThesaurusCorpusReader

    reader = LinThesaurusCorpusReader(str(installed))
    numbers = {word: number for number, word in enumerate(words) if word not in STOP_WORDS}
    neighbours = {word: {number: 1.0} for word, number in numbers.items()}
    # The reader has no public way to list its headwords.
    for part_of_speech in reader._thesaurus.values():
        for headword, scores in part_of_speech.items():
            for word in scores.keys() & numbers.keys():
                known = neighbours.setdefault(headword, {})
                known[numbers[word]] = max(scores[word], known.get(numbers[word], 0.0))
    keys, lists = word_keys(neighbours), list(neighbours.values())
    order = np.argsort(keys)
    lists = [lists[i] for i in order]
    save_arrays(
        folder,
        thesaurus_keys=keys[order],
        thesaurus_starts=bounds_of(lists),
        thesaurus_words=np.array([word for known in lists for word in known], np.int32),
        thesaurus_scores=np.array([score for known in lists for score in known.values()], np.float32),
    )


class ThesaurusSimilarity:
    def __init__(self, folder: Path, vocabulary_size: int, sources: Packed) -> None:
        self._keys, self._scores = (
            load_array(folder, "thesaurus_keys"),
            load_array(folder, "thesaurus_scores"),
        )
        self._neighbours = Packed(
            load_array(folder, "thesaurus_words"), load_array(folder, "thesaurus_starts")
        )
        self._vocabulary_size, self._sources = vocabulary_size, sources

    def best(self, words: Sequence[str], responses: Packed, shortlists: np.ndarray) -> np.ndarray:
        """The maximum over each shortlist, for responses given as lists of places in `words`."""
        headwords = find(self._keys, word_keys(words))
        counted = np.array([word not in STOP_WORDS for word in words], bool)
        similarity = np.zeros(self._vocabulary_size, np.float32)
        best = np.full(len(shortlists), np.nan)
        for i, shortlist in enumerate(shortlists):
            said = responses.codes[responses.bounds[i] : responses.bounds[i + 1]]
            said = headwords[said[counted[said]]]
            if len(said):
                arrays = self._sources, self._neighbours, self._scores, similarity
                totals = _summed_matches(said[said >= 0], shortlist[shortlist >= 0], *arrays)
                best[i] = totals.max(initial=0) / len(said)
        return best


@njit(cache=True, nogil=True)
def _summed_matches(
    headwords: np.ndarray,
    shortlist: np.ndarray,
    sources: Packed,
    neighbours: Packed,
    scores: np.ndarray,
    similarity: np.ndarray,
) -> np.ndarray:
    """For each source, the sum of the words' best matches. `similarity` is zero again on return."""
    totals = np.zeros(len(shortlist))
    for headword in headwords:
        rows = range(neighbours.bounds[headword], neighbours.bounds[headword + 1])
        for row in rows:
            similarity[neighbours.codes[row]] = scores[row]
        for place, source in enumerate(shortlist):
            match = np.float32(0)
            for word in sources.codes[sources.bounds[source] : sources.bounds[source + 1]]:
                match = max(match, similarity[word])
            totals[place] += match
        for row in rows:
            similarity[neighbours.codes[row]] = 0
    return totals
