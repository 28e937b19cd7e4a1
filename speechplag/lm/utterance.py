"""A response made ready for alignment: its words, their codes, and their odds against chance."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

import numpy as np

from speechplag.identity import id_key
from speechplag.lm.background import Background, chance_odds
from speechplag.lm.config import LM
from speechplag.lm.prior import prior_probabilities
from speechplag.text import Tokens, tokenize
from speechplag.text.encoding import Codes, Floats, encode
from speechplag.text.hallucinations import without_hallucinations
from speechplag.text.loops import without_loops

# A run reads each response for the background, the bank and the cohort. This many take about 130 MB.
_REMEMBERED = 10_000


@lru_cache(_REMEMBERED)
def spoken_tokens(text: str) -> Tokens:
    """A response's words as they are compared."""
    return without_loops(without_hallucinations(tokenize(text)))


@dataclass(frozen=True, slots=True)
class Utterance:
    tokens: Tokens
    item: str
    codes: Codes
    prior: Floats
    #: One over each word's chance probability. Zero marks a word that counts for nothing.
    odds: Floats
    background: Background | None = None
    sightings_ignored: int = 1

    @classmethod
    @lru_cache(_REMEMBERED)
    def of(cls, text: str, item: str = "") -> "Utterance":
        tokens = spoken_tokens(text)
        codes, prior = encode(tokens.words), prior_probabilities(tokens.words)
        return cls(tokens, id_key(item), codes, prior, chance_odds(codes, prior, LM))

    @property
    def counted_words(self) -> list[str]:
        return list(compress(self.tokens.words, self.odds.tolist()))

    def against(self, background: Background | None, *, sightings_ignored: int = 1) -> "Utterance":
        """The same words, with their odds judged by what other candidates say.

        One other speaker who says a phrase may be a second reciter, so the first sighting is ignored.
        """
        if background is None:
            return self
        chances = background.refine(
            self.codes, self.prior, item=self.item, without=self.codes, discount=sightings_ignored
        )
        odds = chance_odds(self.codes, chances, LM) * (self.odds > 0)
        return replace(self, odds=odds, background=background, sightings_ignored=sightings_ignored)

    def ignoring(self, places: np.ndarray) -> "Utterance":
        odds = self.odds.copy()
        odds[places] = 0.0
        return replace(self, odds=odds)

    def caps_for(self, text: Codes) -> Floats:
        """The most that agreeing with each word of another text can be worth.

        After a misheard word, the rest of a phrase that everyone says would look new. The other text
        still has the phrase whole, so its words are judged in their own context too.
        """
        unseen = np.full(len(text), 1 / LM.max_odds)
        if self.background is None:
            return 1 / unseen
        chances = self.background.refine(
            text, unseen, item=self.item, without=self.codes, discount=self.sightings_ignored
        )
        return np.maximum(1 / chances, 1.0)
