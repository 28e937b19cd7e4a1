"""Scores one answer."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate

from speechplag.features.style.cues import word_cues
from speechplag.features.style.model import StyleModel, load_style_model, probability
from speechplag.features.style.reasons import give_reasons
from speechplag.features.style.sentences import written_sentences
from speechplag.features.style.words import judged_words
from speechplag.records import Style

#: An answer of fewer words is drawn towards the usual spontaneous score, since chance moves it more.
STEADY_LENGTH = 80
#: A script may fill only part of an answer, so every stretch of this many words is scored too.
STRETCH = 60
#: The best of many stretches is high by chance. It loses this much, and more in a longer answer.
STRETCH_PENALTY = 1.9


def measure_style(
    text: str,
    *,
    ignored: Sequence[tuple[int, int]] = (),
    delivery: Mapping[str, float] | None = None,
    model: StyleModel | None = None,
) -> Style | None:
    """Measure how much a transcript reads like written text.

    Case, punctuation, fillers and immediate repeats make no difference to the score.

    Args:
        text: The transcript.
        ignored: Character spans that must not count, such as the task's own words or another voice.
        delivery: The recording's delivery features, if there is one. They move the score a little.
        model: The default is the shipped model.

    Returns:
        A score from 0 to 1. From 0.5 up, which every threshold is above, it comes with the sentences that
        read as written and two or three reasons. None if fewer than 40 words count.
    """
    tokens = judged_words(text, ignored)
    if tokens is None:
        return None
    model = model or load_style_model()
    evidence = word_log_odds(word_cues(tokens.words, model.classes), model)
    log_odds = wording_log_odds(evidence, model) + model.delivery_log_odds(delivery)
    if log_odds < 0:
        return Style(probability(log_odds))
    marked = written_sentences(text, tokens, evidence)
    return Style(
        probability(log_odds), tuple(marked.values()), give_reasons(text, tokens, evidence, marked, model)
    )


def word_log_odds(cues: Sequence[Sequence[str]], model: StyleModel) -> list[float]:
    """Each word's evidence. The mean over a stretch is that stretch's log odds."""
    weights, bias = model.weights, model.bias
    return [bias + sum([weights[cue] for cue in own if cue in weights]) for own in cues]


def wording_log_odds(evidence: Sequence[float], model: StyleModel) -> float:
    """The log odds of a whole answer or of its most written stretch, whichever is higher."""
    count = len(evidence)
    totals = [0.0, *accumulate(evidence)]
    whole, usual = totals[-1] / count, model.spontaneous.mean
    if count < STEADY_LENGTH:
        return usual + (whole - usual) * math.sqrt(count / STEADY_LENGTH)
    best = max(end - start for start, end in zip(totals, totals[STRETCH:], strict=False)) / STRETCH
    return max(whole, best - STRETCH_PENALTY * (1 + math.log(count / STRETCH)))
