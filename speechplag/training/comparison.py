"""Says whether a new model beats the shipped one on the same held-out responses."""

from collections.abc import Sequence

import numpy as np

from speechplag.classifier.metrics import Bootstrap, Confusion, percentile_interval
from speechplag.classifier.record import Comparison, Outcome
from speechplag.records import Response
from speechplag.training.labelled import labels_of


def compare(
    responses: Sequence[Response], flags: np.ndarray, shipped: np.ndarray, prevalence: float | None = None
) -> Comparison:
    """Compare two models' flags by F1, with the classes weighted to `prevalence` if there is one.

    The new one is better only if its gain is beyond chance: above 0 in 97.5% of draws of whole speakers.
    """
    labels = labels_of(responses)
    own = labels.mean()
    weights = (prevalence / own, (1 - prevalence) / (1 - own)) if prevalence else (1, 1)

    def gain(new: Confusion, old: Confusion) -> float:
        return new.weighted(*weights).f1 - old.weighted(*weights).f1

    bootstrap = Bootstrap([response.person for response in responses])
    drawn = map(gain, bootstrap.confusions(labels, flags), bootstrap.confusions(labels, shipped), strict=True)
    least_gain, _ = percentile_interval(list(drawn))
    seen_gain = gain(Confusion.of(labels, flags), Confusion.of(labels, shipped))
    outcome: Outcome = "better" if least_gain > 0 else "worse" if seen_gain < 0 else "level"
    return Comparison(
        cases=int(labels.sum()),
        honest=int((~labels).sum()),
        caught=int(flags[labels].sum()),
        false_flags=int(flags[~labels].sum()),
        shipped_caught=int(shipped[labels].sum()),
        shipped_false_flags=int(shipped[~labels].sum()),
        outcome=outcome,
    )
