"""The share of candidates with a match for each value of a column, and the values that stand out.

People are counted, never answers: someone who recites one answer is likely to recite the next. Style is
weaker evidence and goes with fluency, so it is kept out of the rate until it is confirmed, and tested apart.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from speechplag.pages.plots import Axis, Estimate, IntervalPlot
from speechplag.review.centres.significance import FALSE_ALARM_RATE, Count, chance_of_as_many
from speechplag.review.centres.sittings import Sitting
from speechplag.run.store.sittings import Attendance

KINDS = ("flagged", "shared", "scripted", "confirmed")
#: The part of the false alarms that is allowed for the test of style.
_FOR_STYLE = 0.2
_MOST_LISTED = 200
_MOST_PLOTTED = 12
#: Groups of people who are compared among themselves, each with its count for every value.
Strata = list[dict[str, Count]]


@dataclass(frozen=True, slots=True)
class Rate:
    count: Count
    stands_out: bool = False

    @property
    def estimate(self) -> Estimate:
        return _estimate(self.count)


@dataclass(frozen=True, slots=True)
class ValueRates:
    #: Empty for the answers that have no value, which are compared with nothing.
    label: str
    overall: Rate
    by_sitting: list[Rate]
    #: How many people have each of `KINDS`.
    kinds: Counter[str]
    #: Whether more of them read as written than chance explains.
    style_stands_out: bool = False

    @property
    def stands_out(self) -> bool:
        return any(rate.stands_out for rate in (self.overall, *self.by_sitting))


@dataclass(frozen=True, slots=True)
class Rates:
    sittings: list[str]
    everyone: ValueRates
    #: Those that stand out, then those with most matches above their share.
    all_values: list[ValueRates]

    @property
    def compared(self) -> int:
        return sum(bool(value.label) for value in self.all_values)

    @property
    def listed(self) -> list[ValueRates]:
        return self.all_values[:_MOST_LISTED]

    @property
    def axis(self) -> Axis:
        """For the overall rates."""
        return Axis.reaching("", max((value.overall.estimate.high for value in self.listed), default=0))

    @property
    def plots(self) -> list[tuple[ValueRates, IntervalPlot]]:
        """The first values over the sittings, on one scale."""
        values = self.all_values[:_MOST_PLOTTED]
        estimates = [[rate.estimate if rate.count.people else None for rate in v.by_sitting] for v in values]
        axis = Axis.reaching("", max((each.high for row in estimates for each in row if each), default=0))
        everyone = [min(rate.count.rate, axis.top) for rate in self.everyone.by_sitting]
        return [
            (value, IntervalPlot(self.sittings, axis, row, everyone))
            for value, row in zip(values, estimates, strict=True)
        ]


def rates(sittings: Sequence[Sitting]) -> Rates:
    matched = _People(sittings, lambda row: row.has_match)
    scripted = _People(sittings, lambda row: row.scripted)
    # With several sittings, half of the false alarms are allowed over them all, and half for single ones.
    level = FALSE_ALARM_RATE * (1 - _FOR_STYLE) / (2 if len(sittings) > 1 else 1)
    (marked,) = _standing_out([matched.strata(matched.overall)], level)
    single = _standing_out(list(map(matched.strata, matched.by_sitting)), level)
    (by_style,) = _standing_out([scripted.strata(scripted.overall)], FALSE_ALARM_RATE * _FOR_STYLE)
    rows = [row for sitting in sittings for row in sitting.attendance]
    rows_with = defaultdict(list)
    for row in rows:
        rows_with[row.label].append(row)
    values = [
        ValueRates(
            label,
            Rate(_count(people.values()), label in marked),
            [
                Rate(_count(sitting.get(label, {}).values()), label in marked_there)
                for sitting, marked_there in zip(matched.by_sitting, single, strict=True)
            ],
            _kinds(rows_with[label]),
            label in by_style,
        )
        for label, people in matched.overall.items()
    ]
    by_sitting = [Rate(_count_people(sitting.attendance)) for sitting in sittings]
    everyone = ValueRates("", Rate(_count_people(rows)), by_sitting, _kinds(rows))

    def order(value: ValueRates) -> tuple[bool, bool, bool, float]:
        excess = value.overall.count.found - everyone.overall.count.rate * value.overall.count.people
        return not value.label, not value.stands_out, not value.style_stands_out, -excess

    return Rates([sitting.name for sitting in sittings], everyone, sorted(values, key=order))


class _People:
    """For each value, who gave an answer with it, and whether any of those answers counts."""

    def __init__(self, sittings: Sequence[Sitting], counts: Callable[[Attendance], bool]) -> None:
        self.overall: dict[str, dict[str, bool]] = defaultdict(dict)
        self.by_sitting: list[dict[str, dict[str, bool]]] = [defaultdict(dict) for _ in sittings]
        self._taken: dict[str, tuple[int, ...]] = defaultdict(tuple)
        for index, (sitting, values) in enumerate(zip(sittings, self.by_sitting, strict=True)):
            for person in sitting.people:
                self._taken[person] += (index,)
            for row in sitting.attendance:
                for found in (self.overall[row.label], values[row.label]):
                    found[row.person] = found.get(row.person, False) or counts(row)

    def strata(self, values: dict[str, dict[str, bool]]) -> Strata:
        """People are compared with those who took the same sittings.

        A sitting may be worse everywhere, and those who retake a test may differ from the rest. Where no
        sitting has two values, as when each has a form of its own, everyone is compared with everyone.
        """
        is_mixed = any(len(each.keys() - {""}) > 1 for each in self.by_sitting)
        strata: dict[tuple[int, ...], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for label, people in values.items():
            for person, found in people.items():
                strata[self._taken[person] if is_mixed else ()][label].append(found)
        return [{label: _count(found) for label, found in each.items() if label} for each in strata.values()]


def _standing_out(comparisons: list[Strata], level: float) -> list[set[str]]:
    """The values of each comparison that are above the rest, with Bonferroni's correction over them all."""
    p_values = list(map(_p_values, comparisons))
    tests = sum(map(len, p_values))
    return [{label for label, p in each.items() if p * tests <= level} for each in p_values]


def _p_values(strata: Strata) -> dict[str, float]:
    tables = defaultdict(list)
    for counts in strata:
        everyone = Count(sum(c.found for c in counts.values()), sum(c.people for c in counts.values()))
        for label, count in counts.items():
            tables[label].append((count, everyone))
    return {label: chance_of_as_many(pairs) for label, pairs in tables.items()}


def _count(flags: Iterable[bool]) -> Count:
    flags = list(flags)
    return Count(sum(flags), len(flags))


def _count_people(rows: Iterable[Attendance]) -> Count:
    rows = list(rows)
    return Count(len({row.person for row in rows if row.has_match}), len({row.person for row in rows}))


def _kinds(rows: Sequence[Attendance]) -> Counter[str]:
    return Counter({kind: len({row.person for row in rows if getattr(row, kind)}) for kind in KINDS})


@lru_cache(maxsize=4096)
def _estimate(count: Count) -> Estimate:
    from speechplag.classifier.metrics import wilson_interval

    return Estimate(count.rate, *wilson_interval(*count))
