"""The paper's 17 content features: BLEU-1 to BLEU-11, LSA and five WordNet measures.

Each is the maximum over the sources, and each may find its maximum in a different one.
"""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speechplag.errors import InputError
from speechplag.features.similarity import bleu, lsa
from speechplag.features.similarity.vocabulary import find, number_words, word_keys
from speechplag.features.similarity.wordnet.similarity import TABLES_VERSION, WordNetSimilarity
from speechplag.features.similarity.wordnet.thesaurus import (
    ThesaurusSimilarity,
    build_thesaurus,
    installed_thesaurus,
)
from speechplag.io.arrays import load_array, save_arrays
from speechplag.text.encoding import Packed

BLEU_FEATURES = {
    f"bleu_{order}": f"overlap of wording with a source (BLEU-{order})" for order in range(1, bleu.ORDERS + 1)
}
LSA_FEATURES = {"lsa": "closeness of topic to a source (LSA)"}
WORDNET_FEATURES = {
    "wn_synset": "share of words with a synonym in a source",
    "wn_path": "closeness of word meanings to a source (WordNet path)",
    "wn_lch": "closeness of word meanings to a source (Leacock-Chodorow)",
    "wn_wup": "closeness of word meanings to a source (Wu-Palmer)",
    "wn_lin": "closeness of word meanings to a source (Lin)",
}
FEATURES = BLEU_FEATURES | LSA_FEATURES | WORDNET_FEATURES
#: The same measures between the two sides of the best match. Unlike maxima, they do not rise with the bank.
ALIGNED_FEATURES = {
    f"{name}_aligned": words.replace("a source", "the matched passage") for name, words in FEATURES.items()
}

FORMAT = 2
_MANIFEST = "paper.json"
#: Responses times shortlisted sources in one step, which bounds memory.
_PAIRS_AT_ONCE = 1 << 18
_RESPONSES_AT_ONCE = 2048


def settings_signature(*, thesaurus: bool = False) -> str:
    """The signature that a build would get now. A cache of built folders should be keyed by it."""
    return _signature(thesaurus and installed_thesaurus() is not None)


def _signature(thesaurus: bool) -> str:
    lin = "thesaurus" if thesaurus else "wordnet"
    return f"paper:{FORMAT}.{TABLES_VERSION},bleu:exp,lsa:{lsa.TOPICS},wordnet:3.0,lin:{lin}"


class SimilarityFeatures:
    """A bank made ready for the features. Loading maps its files; threads may share one instance."""

    def __init__(self, folder: Path | str) -> None:
        folder = Path(folder)
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format"] != FORMAT:
            raise InputError(f"{folder} was built by another version of speechplag. Delete it and run again.")
        self.signature = _signature(manifest["thesaurus"])
        self._vocabulary = load_array(folder, "vocabulary")
        self._sources = Packed(load_array(folder, "source_words"), load_array(folder, "source_starts"))
        self._lsa = lsa.Lsa(folder)
        self._wordnet = WordNetSimilarity(self._vocabulary)
        self._thesaurus = (
            ThesaurusSimilarity(folder, len(self._vocabulary), self._sources)
            if manifest["thesaurus"]
            else None
        )

    @staticmethod
    def build(documents: Sequence[list[str]], folder: Path | str, *, thesaurus: bool = False) -> None:
        """Write the arrays for these sources, each a list of normalized words.

        With `thesaurus`, `wn_lin` comes from nltk's `lin_thesaurus` if that is installed.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        words, numbered = number_words(documents)
        keys = word_keys(words)
        order = np.argsort(keys)
        vocabulary = keys[order]
        sources = Packed(find(vocabulary, keys)[numbered.codes], numbered.bounds)
        save_arrays(folder, vocabulary=vocabulary, source_words=sources.codes, source_starts=sources.bounds)
        lsa.build_lsa(documents, vocabulary, sources, folder)
        installed = installed_thesaurus() if thesaurus else None
        if installed:
            build_thesaurus(installed, [words[i] for i in order], folder)
        elif thesaurus:
            warnings.warn("nltk's lin_thesaurus is not installed, so wn_lin uses WordNet.", stacklevel=2)
        (folder / _MANIFEST).write_text(json.dumps({"format": FORMAT, "thesaurus": bool(installed)}))

    def measure(self, responses: Sequence[list[str]], shortlists: np.ndarray | None = None) -> np.ndarray:
        """One row of FEATURES for each response, a list of normalized words.

        Row `i` of `shortlists` numbers the sources to compare response `i` with, padded with -1. None
        means all sources. With no words or no source a row is NaN, as are the WordNet measures of a
        response with no noun or verb.
        """
        source_count = len(self._sources.bounds) - 1
        if shortlists is None:
            shortlists = np.broadcast_to(np.arange(source_count), (len(responses), source_count))
        elif shortlists.ndim != 2 or len(shortlists) != len(responses):
            raise ValueError("There must be one shortlist for each response.")
        elif shortlists.max(initial=-1) >= source_count:
            raise ValueError("A shortlist names a source that is not in the bank.")
        rows = np.empty((len(responses), len(FEATURES)))
        step = max(1, min(_RESPONSES_AT_ONCE, _PAIRS_AT_ONCE // max(1, shortlists.shape[1])))
        for start in range(0, len(responses), step):
            part = slice(start, start + step)
            rows[part] = self._measure(responses[part], np.array(shortlists[part], np.int32, order="C"))
        return rows

    def measure_pairs(self, responses: Sequence[list[str]], passages: Sequence[list[str]]) -> np.ndarray:
        """One row of ALIGNED_FEATURES for each response and the passage of a source that stands beside it."""
        words, numbered = number_words(passages)
        sources = Packed(find(self._vocabulary, word_keys(words))[numbered.codes], numbered.bounds)
        return self._measure(responses, np.arange(len(passages), dtype=np.int32).reshape(-1, 1), sources)

    def _measure(
        self, responses: Sequence[list[str]], shortlists: np.ndarray, passages: Packed | None = None
    ) -> np.ndarray:
        sources = passages or self._sources
        words, numbered = number_words(responses)
        keys = word_keys(words)
        in_bank = Packed(find(self._vocabulary, keys)[numbered.codes], numbered.bounds)
        in_wordnet = Packed(self._wordnet.entries(keys)[numbered.codes], numbered.bounds)
        rows = np.column_stack(
            [
                bleu.best_bleu(in_bank, sources, shortlists, len(self._vocabulary)),
                self._lsa.best(in_bank, shortlists, passages),
                self._wordnet.best(in_wordnet, sources, shortlists),
            ]
        )
        if self._thesaurus and passages is None:
            rows[:, list(FEATURES).index("wn_lin")] = self._thesaurus.best(words, numbered, shortlists)
        rows[(np.diff(numbered.bounds) == 0) | (shortlists < 0).all(axis=1)] = np.nan
        return rows
