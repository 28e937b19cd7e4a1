"""Where to put the threshold: what the user aims for, and the held-out record that it is read from."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from speechplag.errors import InputError
from speechplag.io.modelfile import Part

#: Cuts whose F1 is this close to the best are as good as the best, given the noise.
FLAT_F1 = 0.01

Share = Annotated[float, Field(ge=0, le=1)]


class _BadAim(InputError, ValueError):
    """Also a ValueError, so that in a model file it is reported as damage to that file."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OperatingPoint:
    """What a model's threshold aims for: at most one share, above 0 and up to 1. With none, the best F1.

    Args:
        precision: Catch the most cases while this share of the flags is right.
        recall: Flag the fewest responses that catch this share of the cases.
        budget: Catch the most cases while flagging at most this share of all responses.

    Raises:
        InputError: More than one aim is given, or a share is out of range.
    """

    precision: float | None = None
    recall: float | None = None
    budget: float | None = None

    def __post_init__(self) -> None:
        aims = {"precision": self.precision, "recall": self.recall, "review budget": self.budget}
        given = {name: share for name, share in aims.items() if share is not None}
        if len(given) > 1:
            raise _BadAim(f"choose one operating point, not {' and '.join(given)}")
        for name, share in given.items():
            if not 0 < share <= 1:
                raise _BadAim(f"the {name} must be above 0 and at most 1 (100%), not {share:g}")

    def __str__(self) -> str:
        if self.precision is not None:
            return f"precision of at least {self.precision:g}"
        if self.recall is not None:
            return f"recall of at least {self.recall:g}"
        if self.budget is not None:
            return f"a review budget of {100 * self.budget:g}%"
        return "best F1"


def check_prevalence(prevalence: float) -> None:
    if not 0 < prevalence < 1:
        raise InputError(f"the prevalence must be above 0 and below 1 (100%), not {prevalence:g}")


class Curve(Part):
    """Recall and false-flag rate on held-out responses at each cut, strictest cut first.

    Neither depends on prevalence, so a threshold can be chosen again for any without the training data.
    """

    #: Log-odds at the training prevalence.
    cuts: Annotated[tuple[float, ...], Field(min_length=1)]
    recall: tuple[Share, ...]
    false_flag_rate: tuple[Share, ...]

    @model_validator(mode="after")
    def _is_aligned(self) -> Self:
        if not len(self.cuts) == len(self.recall) == len(self.false_flag_rate):
            raise ValueError("every field of the curve needs one entry a cut")
        return self

    def choose(self, point: OperatingPoint, prevalence: float) -> float:
        """The cut that serves `point` where `prevalence` of all responses are recited."""
        cuts, recall = np.array(self.cuts), np.array(self.recall)
        workload = prevalence * recall + (1 - prevalence) * np.array(self.false_flag_rate)
        precision = prevalence * recall / np.maximum(workload, np.finfo(float).tiny)
        if point.precision is not None:
            meets, nearest = precision >= point.precision, f"the best precision is {precision.max():.3f}"
        elif point.recall is not None:
            meets, nearest = recall >= point.recall, f"the best recall is {recall.max():.3f}"
        elif point.budget is not None:
            meets, nearest = workload <= point.budget, f"the least workload is {workload.min():.3%}"
        else:
            return _middle_of_optimum(cuts, 2 * prevalence * recall / (prevalence + workload))
        if not meets.any():
            raise InputError(f"no threshold gives {point} on held-out responses: {nearest}")
        if point.recall is None:
            # Once nothing more is caught, a lower cut only adds false flags.
            meets &= recall == recall[meets].max()
        return float(cuts[meets][0])

    def rates_at(self, cut: float) -> tuple[float, float]:
        """Recall and false-flag rate at a cut."""
        rising = -np.array(self.cuts)
        recall, false_flag_rate = (np.interp(-cut, rising, y) for y in (self.recall, self.false_flag_rate))
        return float(recall), float(false_flag_rate)


def _middle_of_optimum(cuts: np.ndarray, f1: np.ndarray) -> float:
    """The very best cut hugs one training case; the middle of the plateau around it carries over."""
    first = last = best = int(f1.argmax())
    while first > 0 and f1[first - 1] >= f1[best] - FLAT_F1:
        first -= 1
    while last + 1 < len(f1) and f1[last + 1] >= f1[best] - FLAT_F1:
        last += 1
    return float(cuts[first] + cuts[last]) / 2
