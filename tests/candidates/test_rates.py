"""The mark for a centre that stands out, on simulated people."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import fisher_exact

from speechplag.review.centres.rates import rates
from speechplag.review.centres.significance import FALSE_ALARM_RATE, Count, chance_of_as_many
from speechplag.review.centres.sittings import Sitting
from speechplag.run.store.sittings import Attendance


def attended(label, person, found, scripted=False):
    return Attendance("", label, str(person), bool(found), False, scripted, False)


def sitting_of(name, counts):
    rows = [
        attended(label, (name, label, person), person < found)
        for label, (found, people) in counts.items()
        for person in range(people)
    ]
    return Sitting(name, rows)


def marked(sittings):
    return {value.label for value in rates(sittings).all_values if value.stands_out or value.style_stands_out}


@pytest.mark.parametrize("table", [(5, 8, 3, 40), (2, 2, 0, 9), (70, 900, 1400, 40_000)])
def test_one_stratum_is_fishers_exact_test(table):
    found, people, other_found, others = table
    everyone = Count(found + other_found, people + others)
    expected = fisher_exact([[found, people - found], [other_found, others - other_found]], "greater").pvalue
    assert chance_of_as_many([(Count(found, people), everyone)]) == pytest.approx(expected, rel=1e-6)


def test_two_strata_agree_with_counting_every_way_the_matches_could_fall():
    # The group is the first 3 of 7 people with 3 matches, and the first 2 of 6 with 2.
    ways = [
        sum(person < 3 for person in first) + sum(person < 2 for person in second)
        for first in combinations(range(7), 3)
        for second in combinations(range(6), 2)
    ]
    strata = [(Count(2, 3), Count(3, 7)), (Count(2, 2), Count(2, 6))]
    assert chance_of_as_many(strata) == pytest.approx(np.mean(np.array(ways) >= 4))


def simulated(random, sitting_rates, centres, worse=1):
    """Someone who recites does so in most of five answers, and again when they retake the test."""
    sittings, previous = [], []
    for month, rate in enumerate(sitting_rates):
        people = [
            (
                f"centre {centre}",
                (month, centre, person),
                random.random() < rate * (worse if centre == 0 else 1),
            )
            for centre in range(centres)
            # The centres' sizes differ, and change from sitting to sitting.
            for person in range(10 + 15 * ((centre + month) % 3))
        ]
        retaking = [person for person in previous if random.random() < 0.3]
        rows = [
            attended(centre, person, recites and random.random() < 0.7, random.random() < 0.1)
            for centre, person, recites in people + retaking
            for _ in range(5 if recites else 1)
        ]
        sittings.append(Sitting(str(month), rows))
        previous = people
    return sittings


@pytest.mark.parametrize(("sitting_rates", "centres"), [([0.2], 3), ([0.15], 20), ([0.05, 0.4, 0.1], 6)])
def test_false_alarms_stay_under_the_stated_rate(sitting_rates, centres):
    random, trials = np.random.default_rng(0), 300
    alarms = sum(bool(marked(simulated(random, sitting_rates, centres))) for _ in range(trials))
    assert alarms / trials <= FALSE_ALARM_RATE


def test_a_centre_with_four_times_the_rate_is_usually_found():
    random = np.random.default_rng(0)
    found = [marked(simulated(random, [0.1, 0.1, 0.1], 10, worse=4)) for _ in range(20)]
    assert found.count({"centre 0"}) >= 17


def test_the_same_excess_is_chance_among_many_centres():
    usual = {f"centre {number}": (2, 20) for number in range(200)}
    few = dict(list(usual.items())[:4])
    assert marked([sitting_of("one", few | {"odd": (7, 20)})]) == set()
    assert marked([sitting_of("one", few | {"odd": (8, 20)})]) == {"odd"}
    assert marked([sitting_of("one", usual | {"odd": (8, 20)})]) == set()


def test_a_centre_is_not_blamed_for_a_sitting_that_was_bad_everywhere():
    calm = sitting_of("calm", {"a": (10, 500), "b": (0, 10)})
    leaked = sitting_of("leaked", {"a": (4, 10), "b": (200, 500)})
    assert marked([calm, leaked]) == set()


def test_one_bad_sitting_is_not_hidden_by_many_good_ones():
    good = [sitting_of(str(month), {"a": (5, 100), "b": (6, 100)}) for month in range(8)]
    (a, _) = rates([*good, sitting_of("last", {"a": (24, 100), "b": (5, 100)})]).all_values
    assert not a.overall.stands_out and [rate.stands_out for rate in a.by_sitting] == [False] * 8 + [True]


def test_sittings_with_a_form_each_are_compared_and_missing_values_are_not():
    sittings = [sitting_of("one", {"A": (2, 100), "": (50, 50)}), sitting_of("two", {"B": (30, 100)})]
    assert marked(sittings) == {"B"} and rates(sittings).compared == 2


def test_style_is_marked_apart_and_stays_out_of_the_rate():
    rows = [attended(label, (label, n), False, label == "a" and n < 12) for label in "abc" for n in range(30)]
    first = rates([Sitting("one", rows)]).all_values[0]
    assert (first.label, first.style_stands_out, first.kinds["scripted"]) == ("a", True, 12)
    assert not first.stands_out and first.overall.count == Count(0, 30)
