"""Scores labelled responses for style, and fits the style model to an exam's own decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from speechplag.alignment.prompt_mask import PromptMask
from speechplag.alignment.voices import not_own
from speechplag.classifier.record import Comparison
from speechplag.cohort.background import background_sample
from speechplag.detector import Detector
from speechplag.errors import InputError
from speechplag.features.style import (
    FEWEST_WORDS,
    StyleModel,
    fit_to_exam,
    load_style_model,
    measure_style,
    scripted_threshold,
)
from speechplag.records import Item, ItemKind, Response, Status
from speechplag.training.columns import come_from_queue, reason_of, status_of
from speechplag.training.comparison import compare
from speechplag.training.folds import stratified_folds
from speechplag.training.labelled import labels_of

#: Of each class, so that `fit_to_exam` has enough when a fold is left out.
FEWEST_SPEAKERS = 15
_FOLDS = 5
#: More answers of one class would only take longer.
_MOST_ANSWERS = 2000
_READ, _RECITED, _TEMPLATE = "read from a script", "recited", "template"


@dataclass(frozen=True, slots=True)
class Answer:
    """A response that could be called `scripted`."""

    response: Response
    #: The transcript without the task's words or anyone else's.
    text: str
    score: float

    @property
    def delivery(self) -> Mapping[str, float] | None:
        return self.response.heard.delivery if self.response.heard else None


def styled(detector: Detector, responses: Sequence[Response]) -> list[Answer]:
    """Those of the responses that have a style, on items where a script is not allowed."""
    prompts, answers = PromptMask(detector.items), []
    responses = [response for response in responses if prompts.kind(response.item) == ItemKind.OPEN]
    for response, result in zip(responses, detector.check_many(responses, refine=False), strict=True):
        if result.style:
            text = response.text
            for start, end in [*result.task_words, *not_own(response)]:
                text = text[:start] + " " * (end - start) + text[end:]
            answers.append(Answer(response, text, result.style.score))
    return answers


# On a busy machine, the threads of these many small fits wait for each other for minutes.
@threadpool_limits.wrap(limits=1)
def fit_style(
    responses: Sequence[Response], flagged: np.ndarray, items: Mapping[str, Item]
) -> tuple[StyleModel, Comparison]:
    """The shipped style model adapted to these labels, and how it did on speakers that it had not seen.

    `flagged` tells which responses the bank accounts for.
    """
    examples = [r for r, is_flagged in zip(responses, flagged, strict=True) if _shows_style(r, is_flagged)]
    chosen = {
        id
        for label in (0, 1)
        for id in background_sample(each.id for each in examples if each.label == label)[:_MOST_ANSWERS]
    }
    answers = styled(Detector(None, items=items), [each for each in examples if each.id in chosen])
    used = [answer.response for answer in answers]
    labels, people = labels_of(used), np.array([response.person for response in used])
    for name, rows in (("scripted", labels), ("honest", ~labels)):
        if (count := len(set(people[rows]))) < FEWEST_SPEAKERS:
            raise InputError(
                f"fitting the style model needs {name} answers of {FEWEST_WORDS} words or more from "
                f"{FEWEST_SPEAKERS} speakers, and there are {count}"
            )

    def fitted(rows: np.ndarray) -> StyleModel:
        own = [answers[row] for row in np.flatnonzero(rows)]
        texts, deliveries = [each.text for each in own], [each.delivery for each in own]
        return fit_to_exam(texts, labels[rows].tolist(), people[rows].tolist(), deliveries)

    scores = np.zeros(len(answers))
    for test in stratified_folds(labels, people, _FOLDS):
        without = fitted(~test)
        for row in np.flatnonzero(test):
            style = measure_style(answers[row].text, delivery=answers[row].delivery, model=without)
            scores[row] = style.score if style else 0
    model, from_queue = fitted(np.ones(len(answers), bool)), come_from_queue(responses)

    def called(scores: np.ndarray, by: StyleModel) -> np.ndarray:
        # A queue does not show its sitting's share of scripts, so it gets the threshold of a lone response.
        return scores >= scripted_threshold([] if from_queue else scores.tolist(), by).threshold

    shipped = called(np.array([answer.score for answer in answers]), load_style_model())
    comparison = compare(used, called(scores, model), shipped)
    if from_queue and comparison.false_flags > comparison.shipped_false_flags:
        # Each honest answer that was heard stands for many that were not.
        comparison = comparison.model_copy(update={"outcome": "worse"})
    return model, comparison


def _shows_style(response: Response, is_flagged: bool) -> bool:
    """Whether a label is about style. A template is partly the speaker's own, and a shared answer may be."""
    reason = reason_of(response)
    if not response.label or reason == _READ:
        return True
    is_shared = status_of(response) == Status.SHARED and reason != _RECITED
    return not (is_flagged or is_shared or reason == _TEMPLATE)
