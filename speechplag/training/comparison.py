"""Says whether a new model beats the shipped one on the same held-out responses."""

from collections.abc import Sequence

import numpy as np

from speechplag.classifier.metrics import Confusion, bootstrap_intervals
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
    importance = np.where(labels, prevalence / own, (1 - prevalence) / (1 - own)) if prevalence else 1

    def gain(draws: np.ndarray) -> dict[str, float]:
        new, old = (Confusion.of(labels, each, draws * importance).f1 for each in (flags, shipped))
        return {"f1": new - old}

    seen_gain = gain(np.ones(len(labels)))["f1"]
    least_gain, _ = bootstrap_intervals(gain, [response.person for response in responses])["f1"]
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
