"""Compares labelled responses with a bank, keeping columns of numbers and not every passage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from tqdm import tqdm

from speechplag.classifier import Model
from speechplag.classifier.scorer import feature_table
from speechplag.detector import Detector
from speechplag.errors import InputError
from speechplag.features.extraction import FEATURE_FAMILIES
from speechplag.lm.background import Background
from speechplag.records import Measurement, Response
from speechplag.training.labelled import labels_of

PAPER_FAMILIES = ("bleu", "lsa", "wordnet")
#: Every feature that a model may read, with its meaning in plain words.
MEANINGS = {name: words for family in FEATURE_FAMILIES.values() for name, words in family.items()}
_CHUNK = 2000


def features_of(families: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for family in families for name in FEATURE_FAMILIES[family])


def _columns(features: Iterable[str]) -> list[int]:
    return [list(MEANINGS).index(name) for name in features]


@dataclass(frozen=True, slots=True)
class View:
    """Labelled responses, each measured against some bank and background. One entry a response."""

    responses: Sequence[Response]
    #: A column for each of the MEANINGS.
    table: np.ndarray
    #: The source of the strongest passage, or empty where there is none.
    sources: np.ndarray
    scorable: np.ndarray

    @classmethod
    def of(cls, responses: Sequence[Response], measurements: Sequence[Measurement]) -> Self:
        return cls(
            responses,
            feature_table([each.features for each in measurements], list(MEANINGS)),
            np.array([each.source for each in measurements], object),
            np.array([not each.unscorable for each in measurements], bool),
        )

    @classmethod
    def joined(cls, views: Sequence[Self]) -> Self:
        return cls(
            [response for view in views for response in view.responses],
            np.concatenate([view.table for view in views]),
            np.concatenate([view.sources for view in views]),
            np.concatenate([view.scorable for view in views]),
        )

    @property
    def labels(self) -> np.ndarray:
        return labels_of(self.responses)

    @property
    def has_passage(self) -> np.ndarray:
        return self.sources != ""

    def first_rows(self) -> np.ndarray:
        """For each row, the first that is of the same response, since joined views may repeat one."""
        first: dict[object, int] = {}
        keys = ((response.id, response.text, response.label) for response in self.responses)
        return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])

    def columns(self, features: Iterable[str]) -> np.ndarray:
        return self.table[:, _columns(features)]

    def flags_of(self, model: Model) -> np.ndarray:
        return model.flags(model.score_table(self.columns(model.features)), self.has_passage)

    def select(self, rows: np.ndarray) -> "View":
        """The responses at some indexes, or where a mask is true."""
        responses = [self.responses[row] for row in np.arange(len(self.responses))[rows]]
        return View(responses, self.table[rows], self.sources[rows], self.scorable[rows])


def measure(
    detector: Detector,
    responses: Sequence[Response],
    background: Background | None,
    *,
    paper: bool = True,
    progress: bool = False,
) -> View:
    """One view of the responses. Without `paper`, the slow BLEU, LSA and WordNet columns are NaN."""
    views, hidden = [], None if progress else True
    with tqdm(desc="Comparing", total=len(responses), leave=False, disable=hidden) as bar:
        for start in range(0, len(responses), _CHUNK):
            chunk = responses[start : start + _CHUNK]
            views.append(View.of(chunk, detector.measure(chunk, background, paper=paper)))
            bar.update(len(chunk))
    return View.joined(views)


class Measurer:
    """Measures the same responses against one background after another."""

    def __init__(self, detector: Detector, responses: Sequence[Response], *, alone: bool, progress: bool):
        if not detector.sources:
            raise InputError("training and evaluation need a bank of sources")
        self.detector, self.responses = detector, responses
        self._alone, self.progress = alone, progress
        heard = any(response.heard and response.heard.delivery for response in responses)
        self.families = tuple(family for family in FEATURE_FAMILIES if heard or family != "delivery")
        self._without_background = measure(detector, responses, None, progress=progress)

    def background_of(self, rows: Iterable[int]) -> Background | None:
        return None if self._alone else self.detector.fit_background([self.responses[row] for row in rows])

    def views(self, background: Background | None) -> list[View]:
        """Every response against the background, as scoring would measure it, and then alone.

        A background hides the prompts that it knows. A model that had only seen it do so would flag
        everyone who quotes a new prompt, or is scored alone.
        """
        alone = self._without_background
        if background is None:
            return [alone]
        view = measure(self.detector, self.responses, background, paper=False, progress=self.progress)
        # The paper's features do not depend on the background.
        paper = _columns(features_of(PAPER_FAMILIES))
        view.table[:, paper] = alone.table[:, paper]
        return [view, alone]
