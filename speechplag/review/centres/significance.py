"""Whether one group has a higher rate than the others, beyond chance."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

#: The chance that a report marks anything where nothing differs.
FALSE_ALARM_RATE = 0.05


class Count(NamedTuple):
    """Of `people`, `found` have what is counted."""

    found: int
    people: int

    @property
    def rate(self) -> float:
        return self.found / self.people if self.people else 0.0


def chance_of_as_many(strata: Iterable[tuple[Count, Count]]) -> float:
    """The one-sided p-value of the exact Cochran-Mantel-Haenszel test, which for one stratum is Fisher's.

    Args:
        strata: For each stratum, such as a sitting, the group's count and everyone's, the group included.

    Returns:
        The chance that the group would have at least as many, if each stratum's cases fell on its people
        at random. It is 1 for a group that has no more than its share, which saves working it out.
    """
    from scipy.stats import hypergeom

    strata = list(strata)
    observed = sum(group.found for group, _ in strata)
    if observed <= sum(group.people * everyone.rate for group, everyone in strata):
        return 1.0
    chances = np.ones(1)
    for group, everyone in strata:
        if most := min(group.people, everyone.found):
            # The logarithm is far quicker than `pmf` for thousands of people.
            logarithms = hypergeom.logpmf(np.arange(most + 1), everyone.people, everyone.found, group.people)
            chances = np.convolve(chances, np.exp(logarithms))
    return float(chances[observed:].sum())
