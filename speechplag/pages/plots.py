"""Geometry for the plots that `plots.html` draws as inline SVG, styled by the stylesheet alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, slots=True)
class Axis:
    """An axis of shares, from 0 to `top`."""

    label: str
    top: float = 1.0

    @property
    def ticks(self) -> list[float]:
        return np.linspace(0, self.top, 6).tolist()

    @classmethod
    def reaching(cls, label: str, value: float) -> Axis:
        """The shortest axis with round ticks that holds `value`."""
        tops = (step * 10.0**power for power in range(-4, 0) for step in (1, 2.5, 5))
        return cls(label, next((top for top in tops if top >= value), 1.0))


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    x: ArrayLike
    y: ArrayLike
    #: A point to mark, such as the threshold in use.
    mark: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class LinePlot:
    #: What the plot shows, for those who cannot see it.
    description: str
    x: Axis
    y: Axis
    lines: Sequence[Line]

    width, height = 480, 340
    left, right, top, bottom = 58, 462, 12, 290

    def across(self, x: ArrayLike) -> np.ndarray:
        return np.round(self.left + (self.right - self.left) * np.asarray(x) / self.x.top, 1)

    def down(self, y: ArrayLike) -> np.ndarray:
        return np.round(self.bottom - (self.bottom - self.top) * np.asarray(y) / self.y.top, 1)

    def points(self, line: Line) -> str:
        """The line, whose x rises, cut at the plot's right edge. Points that coincide are drawn once."""
        x, y = np.asarray(line.x, float), np.asarray(line.y, float)
        inside = x <= self.x.top
        if not inside.all():
            x, y = np.append(x[inside], self.x.top), np.append(y[inside], np.interp(self.x.top, x, y))
        pairs = zip(self.across(x).tolist(), self.down(y).tolist(), strict=True)
        return " ".join(dict.fromkeys(f"{across:g},{down:g}" for across, down in pairs))


class Estimate(NamedTuple):
    """A share with its interval."""

    share: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class IntervalPlot:
    """Shares with their intervals over a few periods, beside a line to compare them with."""

    periods: Sequence[str]
    y: Axis
    #: One for each period, or None where there is none.
    estimates: Sequence[Estimate | None]
    reference: Sequence[float]

    width, height = 320, 190
    left, right, top, bottom = 44, 312, 10, 162
    _MOST_LABELS, _LETTERS_ACROSS = 4, 40

    def across(self, period: int) -> float:
        return round(self.left + (self.right - self.left) * (period + 0.5) / len(self.periods), 1)

    def down(self, share: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * share / self.y.top, 1)

    def points(self, shares: Sequence[float]) -> str:
        return " ".join(
            f"{self.across(period):g},{self.down(share):g}" for period, share in enumerate(shares)
        )

    @property
    def labels(self) -> dict[int, str]:
        """The periods whose names there is room for, cut to fit."""
        step = math.ceil(len(self.periods) / self._MOST_LABELS)
        room = self._LETTERS_ACROSS * step // len(self.periods)
        named = list(enumerate(self.periods))[step // 2 :: step]
        return {period: name if len(name) <= room else f"…{name[1 - room :]}" for period, name in named}
