import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from speechplag.errors import InputError
from speechplag.features.similarity import FEATURES, SimilarityFeatures


@pytest.fixture(scope="module")
def texts(sources):
    chance = np.random.default_rng(0)
    words = sorted({word for source in sources for word in source})
    return [chance.choice(words, chance.integers(1, 20)).tolist() for _ in range(2500)]


@pytest.fixture(scope="module")
def seventy(bank, texts):
    """More sources than are scored side by side."""
    return bank(texts[:70])


def test_names_are_the_columns_of_features_csv():
    wordnet = ["wn_synset", "wn_path", "wn_lch", "wn_wup", "wn_lin"]
    assert list(FEATURES) == [*(f"bleu_{order}" for order in range(1, 12)), "lsa", *wordnet]


def test_a_recited_source_scores_full_marks_in_a_bank_of_one(bank, sources):
    scores = dict(zip(FEATURES, bank(sources[:1]).measure(sources[:1])[0], strict=True))
    assert np.log(2 * 13) < scores.pop("wn_lch") < np.log(2 * 19)
    assert_allclose(list(scores.values()), [100] * 11 + [1] * 5, rtol=1e-6)


@settings(max_examples=30)
@given(st.lists(st.integers(-1, 69), min_size=1, max_size=70).filter(lambda sources: max(sources) >= 0))
def test_a_shortlist_scores_the_maximum_of_its_sources(seventy, responses, shortlist):
    singly = seventy.measure([responses[1]] * len(shortlist), np.array(shortlist)[:, None])
    assert_array_equal(seventy.measure([responses[1]], np.array([shortlist]))[0], np.nanmax(singly, axis=0))


def test_no_shortlist_means_every_source(seventy, texts):
    shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(70), (50, 1)), axis=1)
    assert_array_equal(seventy.measure(texts[50:100]), seventy.measure(texts[50:100], shuffled))


def test_batches_and_threads_make_no_difference(seventy, texts):
    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(seventy.measure, [texts[start : start + 7] for start in range(0, len(texts), 7)])
    assert_array_equal(np.concatenate(list(parts)), seventy.measure(texts))


def test_nothing_to_compare_gives_nan(bank, seventy, responses):
    assert seventy.measure([]).shape == (0, 17)
    assert np.isnan(seventy.measure([[]])).all()
    assert np.isnan(seventy.measure(responses[:1], np.array([[-1, -1]]))).all()
    assert np.isnan(seventy.measure(responses[:1], np.empty((1, 0), int))).all()
    assert np.isnan(bank([]).measure(responses)).all()


@pytest.mark.parametrize("documents", [[[]], [[], ["日本語"]]])
def test_sources_with_nothing_in_common_score_zero(bank, responses, documents):
    assert_array_equal(bank(documents).measure(responses), 0)


@pytest.mark.parametrize("shortlists", [[[70]], [[0], [1]], [0]])
def test_impossible_shortlists_are_refused(seventy, responses, shortlists):
    with pytest.raises(ValueError, match="shortlist"):
        seventy.measure(responses[:1], np.array(shortlists))


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "paper.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="another version"):
        SimilarityFeatures(tmp_path)


def test_scoring_a_built_bank_imports_no_slow_library(tmp_path, sources, seventy):
    SimilarityFeatures.build(sources, tmp_path)
    script = (
        "import sys; from speechplag.features.similarity import SimilarityFeatures\n"
        "assert SimilarityFeatures(sys.argv[1]).measure([['loyal', 'pets']])[0, 0] > 0\n"
        "assert not {'gensim', 'nltk', 'sacrebleu', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, str(tmp_path)], check=True)
