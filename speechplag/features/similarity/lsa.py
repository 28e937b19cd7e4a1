"""Latent semantic analysis. gensim fits it to the bank; scoring needs only the word vectors."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from speechplag.features.similarity.vocabulary import find, word_keys
from speechplag.io.arrays import load_array, save_arrays
from speechplag.text.encoding import Packed

if TYPE_CHECKING:
    from gensim.corpora import Dictionary
    from gensim.models import LsiModel, TfidfModel

TOPICS = 200
#: A larger bank is fitted on a sample of this many sources, and all are then placed in that space.
FITTED_SOURCES = 5_000
#: The commonest words of the fitted sources get vectors, up to this many.
FITTED_WORDS = 50_000
_SEED = 0


def fit_models(documents: Sequence[list[str]]) -> tuple[Dictionary, TfidfModel, LsiModel]:
    """The models that define the feature. At least one document must have words."""
    from gensim.corpora import Dictionary
    from gensim.models import LsiModel, TfidfModel

    # The result depends on the order of the documents and on copies, which must not be the user's concern.
    fitted = [list(words) for words in sorted(set(map(tuple, documents))) if words]
    if len(fitted) > FITTED_SOURCES:
        fitted = random.Random(_SEED).sample(fitted, FITTED_SOURCES)
    dictionary = Dictionary(fitted)
    dictionary.filter_extremes(no_below=1, no_above=1.0, keep_n=FITTED_WORDS)
    # idf is log2((N + 1) / df). The usual N / df gives no word any weight in a bank of one source.
    tfidf = TfidfModel(dictionary=dictionary, smartirs="ntc")
    corpus = [tfidf[dictionary.doc2bow(document)] for document in fitted]
    lsi = LsiModel(corpus, id2word=dictionary, num_topics=min(TOPICS, len(fitted)), random_seed=_SEED)
    return dictionary, tfidf, lsi


def build_lsa(documents: Sequence[list[str]], vocabulary: np.ndarray, sources: Packed, folder: Path) -> None:
    """`sources` are the documents as lists of places in `vocabulary`, which holds word keys."""
    rows = np.full(len(vocabulary), -1, np.int32)
    word_vectors = np.zeros((0, 1), np.float32)
    if len(vocabulary):
        dictionary, tfidf, lsi = fit_models(documents)
        terms = range(len(dictionary))
        rows[find(vocabulary, word_keys(dictionary[term] for term in terms))] = terms
        idf = np.array([tfidf.idfs[term] for term in terms])
        word_vectors = (lsi.projection.u * idf[:, None]).astype(np.float32)
    save_arrays(folder, lsa_rows=rows, lsa_words=word_vectors)
    # Loaded back, the arrays have the type they have in scoring, so the kernel is compiled only once.
    vectors = _unit_vectors(sources, load_array(folder, "lsa_rows"), load_array(folder, "lsa_words"))
    save_arrays(folder, lsa_sources=vectors)


class Lsa:
    def __init__(self, folder: Path) -> None:
        self._rows, self._words = load_array(folder, "lsa_rows"), load_array(folder, "lsa_words")
        self._sources = load_array(folder, "lsa_sources")

    def best(self, responses: Packed, shortlists: np.ndarray, passages: Packed | None = None) -> np.ndarray:
        """The highest cosine in each shortlist of sources or `passages`. A word that no source has is -1."""
        others = self._sources if passages is None else _unit_vectors(passages, self._rows, self._words)
        return _best_cosines(_unit_vectors(responses, self._rows, self._words), others, shortlists).clip(
            -1, 1
        )


@njit(cache=True, nogil=True)
def _unit_vectors(texts: Packed, rows: np.ndarray, word_vectors: np.ndarray) -> np.ndarray:
    topics = word_vectors.shape[1]
    vectors = np.zeros((len(texts.bounds) - 1, topics), np.float32)
    total = np.empty(topics)
    for text in range(len(vectors)):
        total.fill(0)
        for word in texts.codes[texts.bounds[text] : texts.bounds[text + 1]]:
            row = rows[word] if word >= 0 else -1
            if row >= 0:
                for topic in range(topics):
                    total[topic] += word_vectors[row, topic]
        squares = 0.0
        for value in total:
            squares += value * value
        if squares > 0:
            for topic in range(topics):
                vectors[text, topic] = total[topic] / squares**0.5
    return vectors


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _best_cosines(responses: np.ndarray, sources: np.ndarray, shortlists: np.ndarray) -> np.ndarray:
    best = np.empty(len(responses))
    for response in range(len(responses)):
        best[response] = -1
        for source in shortlists[response]:
            if source >= 0:
                cosine = np.float32(0)
                for topic in range(sources.shape[1]):
                    cosine += responses[response, topic] * sources[source, topic]
                best[response] = max(best[response], cosine)
    return best
