"""Compares labelled responses with a bank, keeping columns of numbers and not every passage."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from speechplag.asr.backend import even_slices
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
#: Honest responses with no passage are most of an exam, and all teach one thing. This many are enough.
PLAIN_KEPT = 500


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

    def telling(self) -> np.ndarray:
        """A mask of all rows but the honest ones with no passage, of which it keeps an even sample."""
        kept = self.labels | self.has_passage
        plain = np.flatnonzero(~kept)
        kept[plain[np.linspace(0, len(plain) - 1, min(len(plain), PLAIN_KEPT)).round().astype(int)]] = True
        return kept

    def first_rows(self) -> np.ndarray:
        """For each row, the first that is of the same response, since joined views may repeat one."""
        first: dict[object, int] = {}
        keys = ((response.id, response.text, response.label) for response in self.responses)
        return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])

    def columns(self, features: Iterable[str]) -> np.ndarray:
        return self.table[:, _columns(features)]

    def flags_of(self, model: Model) -> np.ndarray:
        return model.flags(model.score_table(self.columns(model.features)), self.has_passage)

    def select(self, rows: np.ndarray) -> View:
        """The responses at some indexes, or where a mask is true."""
        responses = [self.responses[row] for row in np.arange(len(self.responses))[rows]]
        return View(responses, self.table[rows], self.sources[rows], self.scorable[rows])


def measure(
    detector: Detector,
    responses: Sequence[Response],
    background: Background | None,
    *,
    paper: bool = True,
    workers: Executor | None = None,
    progress: bool = False,
) -> View:
    """One view of the responses. Without `paper`, the slow BLEU, LSA and WordNet columns are NaN."""
    # An even number of equal chunks keeps two workers busy to the end.
    count = 2 * -(-len(responses) // (2 * _CHUNK))
    chunks = [responses[part] for part in even_slices(len(responses), count)]
    views = (workers.map if workers else map)(partial(_measured, detector, background, paper), chunks)
    shown = tqdm(views, desc="Comparing", total=len(chunks), leave=False, disable=None if progress else True)
    return replace(View.joined(list(shown)), responses=responses)


@threadpool_limits.wrap(limits=1)
def _measured(
    detector: Detector, background: Background | None, paper: bool, chunk: Sequence[Response]
) -> View:
    return View.of(chunk, detector.measure(chunk, background, paper=paper))


class Measurer:
    """Measures the same responses against one background after another."""

    def __init__(
        self,
        detector: Detector,
        responses: Sequence[Response],
        *,
        alone: bool,
        progress: bool,
        workers: Executor | None = None,
    ):
        if not detector.sources:
            raise InputError("training and evaluation need a bank of sources")
        self.detector, self.responses = detector, responses
        self._alone = alone
        heard = any(response.heard and response.heard.delivery for response in responses)
        self.families = tuple(family for family in FEATURE_FAMILIES if heard or family != "delivery")
        self.without_background = measure(detector, responses, None, workers=workers, progress=progress)

    def background_of(self, rows: Iterable[int]) -> Background | None:
        return None if self._alone else self.detector.fit_background([self.responses[row] for row in rows])

    def views(self, background: Background | None, rows: np.ndarray | None = None) -> list[View]:
        """Every response against the background, as scoring would measure it, and then alone.

        A background hides the prompts that it knows. A model that had only seen it do so would flag
        everyone who quotes a new prompt, or is scored alone. If only some `rows` need the background,
        the others are in both views as they are alone.
        """
        alone = self.without_background
        if background is None:
            return [alone]
        rows = np.arange(len(self.responses)) if rows is None else rows
        found = measure(self.detector, alone.select(rows).responses, background, paper=False)
        view = replace(alone, table=alone.table.copy(), sources=alone.sources.copy())
        view.table[rows], view.sources[rows] = found.table, found.sources
        # The paper's features do not depend on the background.
        paper = _columns(features_of(PAPER_FAMILIES))
        view.table[:, paper] = alone.table[:, paper]
        return [view, alone]
