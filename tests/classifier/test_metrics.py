import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from speechplag.classifier.metrics import (
    Bootstrap,
    Confusion,
    Forecast,
    average_precision,
    count_intervals,
    percentile_interval,
    ranking_cells,
    wilson_interval,
)

# Few distinct scores, so that ties are common.
CASES = st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(1, 3)), min_size=2, max_size=30)


@given(CASES)
def test_every_figure_equals_scikit_learns(cases):
    labels, scores, weights = map(np.array, zip(*cases, strict=True))
    assume(0 < labels.sum() < len(labels))
    flags = scores > 2
    counts = Confusion.of(labels.repeat(weights), flags.repeat(weights))
    expected = reference.precision_recall_fscore_support(
        labels, flags, average="binary", sample_weight=weights, zero_division=0
    )
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx(expected[:3])
    assert counts.kappa == pytest.approx(reference.cohen_kappa_score(labels, flags, sample_weight=weights))
    cells, size = ranking_cells(labels, scores)
    assert average_precision(np.bincount(cells, weights, size)) == pytest.approx(
        reference.average_precision_score(labels, scores, sample_weight=weights)
    )


def test_a_share_of_nothing_could_be_any_and_none_of_ten_is_no_promise():
    assert wilson_interval(0, 0) == (0, 1)
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


@given(st.integers(0, 40), st.integers(1, 500))
def test_wilsons_interval_equals_scipys(count, others):
    for part in (count, others):
        expected = binomtest(part, count + others).proportion_ci(method="wilson")
        assert wilson_interval(part, count + others) == pytest.approx(expected)


@given(st.tuples(st.integers(1, 50), st.integers(0, 5), st.integers(0, 5), st.integers(1, 500)))
def test_every_figure_lies_in_an_interval_of_some_width(cells):
    counts = Confusion(*cells)
    for name, (low, high) in count_intervals(counts).items():
        assert low - 1e-12 <= getattr(counts, name) <= high + 1e-12
        assert low < high


def test_a_third_of_flags_are_wrong_at_a_low_prevalence():
    assert Forecast.of(0.003, 1, 0.0015, negatives=8000).precision == pytest.approx(2 / 3, abs=0.001)


def test_no_false_flag_in_a_small_set_is_no_promise():
    assert "expect 2% to 100% of flags" in str(Forecast.of(0.003, 1, 0, negatives=20))


def test_repeating_a_speakers_cases_does_not_narrow_the_interval():
    outcomes, speakers = np.arange(100) % 2, np.arange(100).astype(str)

    def interval(copies):
        counts = Bootstrap(np.repeat(speakers, copies)).counts(np.repeat(outcomes, copies), 2)
        return percentile_interval(counts[:, 1] / counts.sum(axis=1))

    assert interval(1) == pytest.approx((0.4, 0.6), abs=0.015)
    assert interval(10) == pytest.approx(interval(1))
