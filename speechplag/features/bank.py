"""The known sources, indexed once and reused."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import Match, shortlists
from speechplag.errors import InputError
from speechplag.features.similarity import ALIGNED_FEATURES, SimilarityFeatures, settings_signature
from speechplag.identity import id_key
from speechplag.io.cache import cache_folder, load_built
from speechplag.lm.utterance import Utterance
from speechplag.records import Source
from speechplag.text import Tokens, tokenize
from speechplag.text.encoding import Codes, Integers, Packed, encode
from speechplag.version import __version__

_INDEX_FORMAT = 2
#: Up to this many sources the paper's features are exact maxima; beyond, maxima over a shortlist.
EXACT_UP_TO = 1000
_PAPER_SHORTLIST = 32
# A document longer than this is taken for a page of answers, a paragraph each.
_LONGEST_ANSWER = 500
# A blank line, or the end of a line too long to have been wrapped by hand.
_PARAGRAPH_END = re.compile(r"\n\s*\n|(?<=[^\n]{160})\n")


class Bank:
    def __init__(self, sources: Sequence[Source], *, thesaurus: bool = False) -> None:
        repeated = [name for name, count in Counter(source.id for source in sources).items() if count > 1]
        if repeated:
            raise InputError(f"the bank has more than one source with the id {repeated[0]!r}")
        # In a fixed order, so that results do not depend on how the files were listed.
        self.sources = sorted(sources, key=lambda source: source.id)
        self._thesaurus = thesaurus
        self.settings = settings_signature(thesaurus=thesaurus)
        self.tokens = lru_cache(maxsize=4096)(self._tokenize)
        self._paragraphs = lru_cache(maxsize=4096)(self._paragraph_bounds)
        digest = hashlib.sha256()
        for source in self.sources:
            digest.update("\0".join((source.id, source.text, *source.speakers, "\1")).encode())
        self.signature = digest.hexdigest()[:12]

    def _tokenize(self, number: int) -> Tokens:
        return tokenize(self.sources[number].text)

    def _paragraph_bounds(self, number: int) -> list[int]:
        spans, ends = self.tokens(number).spans, _PARAGRAPH_END.finditer(self.sources[number].text)
        return [0, *(bisect_left(spans, (end.start(), 0)) for end in ends), len(spans)]

    def answer_around(self, match: Match) -> range:
        """The words of the one answer that a match lies in: its source, or some paragraphs of a long one."""
        length = int(self.index.bounds[match.text + 1] - self.index.bounds[match.text])
        if length <= _LONGEST_ANSWER:
            return range(length)
        bounds, stretch = self._paragraphs(match.text), match.stretch
        return range(
            bounds[bisect_right(bounds, stretch.start) - 1], bounds[bisect_left(bounds, stretch.stop)]
        )

    def _distinct_texts(self) -> Iterator[Codes]:
        """Each source's words. A repeat is left empty, so that copies do not crowd a shortlist."""
        seen = set()
        for source in self.sources:
            codes = encode(tokenize(source.text).words)
            key = (codes.tobytes(), source.speakers)
            yield codes[:0] if key in seen else codes
            seen.add(key)

    def _folder(self, part: str) -> Path:
        return cache_folder("banks") / f"{self.signature}-{__version__}-{_INDEX_FORMAT}-{part}"

    @cached_property
    def index(self) -> InvertedIndex:
        def build(folder: Path) -> None:
            texts = Packed.of(self._distinct_texts())
            if not len(texts.codes):
                raise InputError("the bank holds no words")
            InvertedIndex.of(texts).save(folder)

        return load_built(self._folder("index"), build, InvertedIndex.load)

    @cached_property
    def _similarity(self) -> SimilarityFeatures:
        def build(folder: Path) -> None:
            documents = [tokenize(source.text).words for source in self.sources]
            SimilarityFeatures.build(documents, folder, thesaurus=self._thesaurus)

        name = "paper-" + hashlib.sha256(self.settings.encode()).hexdigest()[:8]
        return load_built(self._folder(name), build, SimilarityFeatures)

    def similarity_maxima(self, utterances: Sequence[Utterance]) -> np.ndarray:
        candidates = None
        if len(self.sources) > EXACT_UP_TO:
            windows = shortlists(self.index, utterances, _PAPER_SHORTLIST)
            candidates = np.where(windows < 0, -1, self.index.windows[windows, 0])
        return self._similarity.measure([utterance.counted_words for utterance in utterances], candidates)

    def aligned_similarity(
        self, utterances: Sequence[Utterance], matches: Sequence[list[Match]]
    ) -> np.ndarray:
        """The ALIGNED_FEATURES of each utterance's first match, and zeros where it has none."""
        rows, ours, theirs = [row for row, found in enumerate(matches) if found], [], []
        for row in rows:
            match, words = matches[row][0], utterances[row].tokens.words
            counted = np.flatnonzero((match.passage >= 0) & (utterances[row].odds > 0))
            ours.append([words[place] for place in counted])
            theirs.append(self.tokens(match.text).words[match.stretch.start : match.stretch.stop])
        table = np.zeros((len(utterances), len(ALIGNED_FEATURES)))
        if rows:
            table[rows] = np.nan_to_num(self._similarity.measure_pairs(ours, theirs))
        return table

    def without_own_words(self, windows: Integers, person: str) -> Integers:
        """The windows, less those of any source that was made from this person's words alone."""
        made_by = (self.sources[text].speakers for text in self.index.windows[windows, 0])
        return windows[[set(map(id_key, speakers)) != {person} for speakers in made_by]]
