"""Compares labelled responses with the bank, keeping one table of numbers and not every passage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from speechplag.classifier.scorer import feature_table
from speechplag.detector import FEATURE_FAMILIES, Detector
from speechplag.errors import InputError
from speechplag.lm.background import Background
from speechplag.records import Response

PAPER_FAMILIES = ("bleu", "lsa", "wordnet")
_CHUNK = 2000


def features_of(families: Iterable[str]) -> dict[str, str]:
    return {name: words for family in families for name, words in FEATURE_FAMILIES[family].items()}


COLUMNS = list(features_of(FEATURE_FAMILIES))


def columns_of(names: Iterable[str]) -> list[int]:
    return [COLUMNS.index(name) for name in names]


@dataclass(frozen=True, slots=True)
class Measured:
    """One row a response."""

    #: Has the COLUMNS.
    table: np.ndarray
    #: The source of the strongest passage, or empty where there is none.
    sources: np.ndarray
    scorable: np.ndarray
    background: Background | None
    #: The same responses with no background, if these had one.
    alone: "Measured | None" = None

    @property
    def flaggable(self) -> np.ndarray:
        return self.scorable & (self.sources != "")

    def select(self, rows: np.ndarray, names: Iterable[str]) -> np.ndarray:
        return self.table[rows][:, columns_of(names)]


class Measurer:
    """Measures the same responses against one background after another."""

    def __init__(self, detector: Detector, responses: Sequence[Response], *, alone: bool, progress: bool):
        if not detector.sources:
            raise InputError("training and evaluation need a bank of sources")
        self.detector, self.responses = detector, responses
        self._alone, self._progress = alone, progress
        heard = any(response.heard and response.heard.delivery for response in responses)
        self.families = [family for family in FEATURE_FAMILIES if heard or family != "delivery"]
        self._without_background = self._measure(None, paper=True)

    def measure(self, background_rows: np.ndarray) -> Measured:
        """Every response, against what the responses at `background_rows` show to be ordinary wording."""
        members = [self.responses[row] for row in background_rows]
        background = None if self._alone else self.detector.fit_background(members)
        if background is None:
            return self._without_background
        measured = self._measure(background, paper=False)
        # The paper's features are the slow ones, and do not depend on the background.
        paper = columns_of(features_of(PAPER_FAMILIES))
        measured.table[:, paper] = self._without_background.table[:, paper]
        return replace(measured, alone=self._without_background)

    def _measure(self, background: Background | None, *, paper: bool) -> Measured:
        tables, sources, scorable = [], [], []
        hidden = None if self._progress else True
        with tqdm(desc="Comparing", total=len(self.responses), leave=False, disable=hidden) as bar:
            for start in range(0, len(self.responses), _CHUNK):
                chunk = self.detector.measure(self.responses[start : start + _CHUNK], background, paper=paper)
                tables.append(feature_table([measurement.features for measurement in chunk], COLUMNS))
                sources += [measurement.source for measurement in chunk]
                scorable += [not measurement.unscorable for measurement in chunk]
                bar.update(len(chunk))
        return Measured(
            np.concatenate(tables), np.array(sources, object), np.array(scorable, bool), background
        )
