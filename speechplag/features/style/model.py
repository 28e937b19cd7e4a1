"""The style model's file. Scores are in log odds here: above 0 reads as written, below 0 as spoken."""

import math
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat

from speechplag.features.style.cues import WordClass
from speechplag.io.modelfile import ModelFile, Part
from speechplag.io.shipped import shipped

#: Delivery moves the log odds by at most this. It may clear a speaker more than it may count against one.
DELIVERY_LOWERS, DELIVERY_RAISES = 1.0, 0.5


class LexiconEntry(Part):
    """The content words of one class, with spaces between them."""

    part: str
    band: int
    bookishness: int | None
    words: str


class DeliveryTerm(Part):
    """One delivery feature's share of the log odds: `weight` times its distance from `center`."""

    center: float
    weight: float
    #: A value beyond these counts as these, so that one odd measure cannot outweigh the rest.
    least: float
    most: float


class Gaussian(Part):
    """How one kind of answer's log odds are spread."""

    mean: Annotated[float, Field(ge=-100, le=100)]
    deviation: Annotated[float, Field(ge=0.1, le=100)]


class SpeechNorms(Part):
    """Counts per 100 words of spontaneous speech, which the reasons compare an answer with."""

    talk_words: PositiveFloat
    echoed_pairs: PositiveFloat


class StyleModel(ModelFile):
    """A logistic model of wording, a capped term for delivery, and what a batch is expected to look like."""

    FORMAT = "speechplag-style"

    note: str
    spontaneous: Gaussian
    scripted: Gaussian
    norms: SpeechNorms
    delivery: dict[str, DeliveryTerm]
    #: The log odds of a stretch are `bias` plus the weights of its cues, summed and divided by its words.
    bias: float
    weights: dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]]
    function_words: str
    lexicon: tuple[LexiconEntry, ...]

    @cached_property
    def classes(self) -> dict[str, WordClass]:
        """The class of every word that the model knows."""
        classes: dict[str, WordClass] = {}
        for entry in self.lexicon:
            classes |= dict.fromkeys(
                entry.words.split(), WordClass(entry.part, entry.band, entry.bookishness)
            )
        return classes | {word: WordClass(word) for word in self.function_words.split()}

    def delivery_log_odds(self, delivery: Mapping[str, float] | None) -> float:
        """What delivery adds to the wording's log odds. A feature that was not measured adds nothing."""
        total = 0.0
        for name, value in (delivery or {}).items():
            if name in self.delivery and math.isfinite(value):
                term = self.delivery[name]
                total += term.weight * (min(max(value, term.least), term.most) - term.center)
        return min(max(total, -DELIVERY_LOWERS), DELIVERY_RAISES)


def load_style_model(path: str | Path | None = None) -> StyleModel:
    """Read a style model.

    Args:
        path: A model that `fit_to_exam` made and that was saved. The default is the shipped model, which is
            read only once.

    Returns:
        The model.

    Raises:
        ModelError: The file is missing, damaged or of another kind.
    """
    return _shipped_model() if path is None else StyleModel.load(path)


@cache
def _shipped_model() -> StyleModel:
    return StyleModel.load(shipped("style.json"))


def probability(log_odds: float) -> float:
    """The logistic function, in a form that cannot overflow."""
    return (1 + math.tanh(log_odds / 2)) / 2
