"""A response made ready for alignment: its words, their codes, and their odds against chance."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

import numpy as np

from speechplag.identity import id_key
from speechplag.lm.background import Background, chance_odds
from speechplag.lm.config import LM
from speechplag.lm.given import taught_phrases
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
    #: Each word's probability in general English.
    prior: Floats
    #: One over that, allowing for the speaker's own repeats.
    general_odds: Floats
    #: The same, allowing for what is given and what others say. Zero marks a word that counts for nothing.
    odds: Floats
    #: The most odds that each word can have, for being given by the task or taught in courses.
    caps: Floats
    given: tuple[Background, ...] = ()
    background: Background | None = None
    sightings_ignored: int = 1

    @classmethod
    @lru_cache(_REMEMBERED)
    def of(cls, text: str, item: str = "") -> Utterance:
        tokens = spoken_tokens(text)
        codes, prior = encode(tokens.words), prior_probabilities(tokens.words)
        odds, caps = chance_odds(codes, prior, LM), np.full(len(codes), LM.max_odds)
        return cls(tokens, id_key(item), codes, prior, odds, odds, caps).knowing(taught_phrases())

    @property
    def counted_words(self) -> list[str]:
        return list(compress(self.tokens.words, self.odds.tolist()))

    def knowing(self, given: Background) -> Utterance:
        """The same words, with those that follow a given text made cheap."""
        capped = self.capped(np.maximum(1 / given.refine(self.codes, _unseen(self.codes)), 1.0))
        return replace(capped, given=(*self.given, given))

    def capped(self, caps: Floats) -> Utterance:
        return replace(self, odds=np.minimum(self.odds, caps), caps=np.minimum(self.caps, caps))

    def ignoring(self, places: np.ndarray | list[int]) -> Utterance:
        caps = self.caps.copy()
        caps[places] = 0.0
        return self.capped(caps)

    def about(self, is_topic: np.ndarray) -> Utterance:
        """The same words, with those that name the task's facts made cheap: honest answers have them too."""
        return self.capped(np.where(is_topic & (self.prior < LM.content_word), LM.topic_odds, np.inf))

    def against(self, background: Background | None, *, sightings_ignored: int = 1) -> Utterance:
        """The same words, with their odds judged by what other candidates say.

        One other speaker who says a phrase may be a second reciter, so the first sighting is ignored.
        """
        if background is None:
            return self
        chances = background.refine(
            self.codes, self.prior, item=self.item, without=self.codes, discount=sightings_ignored
        )
        odds = np.minimum(chance_odds(self.codes, chances, LM), self.caps)
        refined = replace(self, odds=odds, background=background, sightings_ignored=sightings_ignored)
        responses = background.responses_for(self.item)
        if self.item not in background.convergent and responses >= LM.few_answers:
            return refined
        often = max(2, LM.topic_share * responses)
        return refined.about(background.word_counts(self.codes, self.item) >= often)

    def caps_for(self, text: Codes) -> Floats:
        """The most that agreeing with each word of another text can be worth.

        After a misheard word, the rest of a phrase that everyone says would look new. The other text
        still has the phrase whole, so its words are judged in their own context too.
        """
        unseen = _unseen(text)
        chances = [*(given.refine(text, unseen) for given in self.given)]
        if self.background is not None:
            chances.append(
                self.background.refine(
                    text, unseen, item=self.item, without=self.codes, discount=self.sightings_ignored
                )
            )
        return np.maximum(1 / np.max(chances, axis=0), 1.0)


def _unseen(text: Codes) -> Floats:
    return np.full(len(text), 1 / LM.max_odds)
