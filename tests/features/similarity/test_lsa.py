import numpy as np
from gensim.matutils import cossim
from numpy.testing import assert_allclose, assert_array_equal

from speechplag.features.similarity import FEATURES, lsa

COLUMN = list(FEATURES).index("lsa")


def by_gensim(responses, sources):
    dictionary, tfidf, lsi = lsa.fit_models(sources)

    def topics(words):
        return lsi[tfidf[dictionary.doc2bow(words)]]

    known = [topics(source) for source in sources]
    return [max(cossim(vector, source) for source in known) for vector in map(topics, responses)]


def test_small_bank_equals_gensim(bank, sources, responses):
    scores = bank(sources).measure(responses)[:, COLUMN]
    assert_allclose(scores, by_gensim(responses, sources), atol=1e-5)
    assert scores[0] > 0.9
    assert scores[-1] == 0


def test_exam_equals_gensim(bank, exam):
    sources, responses = exam[0], exam[1][::20]
    assert_allclose(bank(sources).measure(responses)[:, COLUMN], by_gensim(responses, sources), atol=1e-5)


def test_sources_left_out_of_the_fit_are_still_scored(bank, monkeypatch):
    monkeypatch.setattr(lsa, "FITTED_SOURCES", 20)
    monkeypatch.setattr(lsa, "FITTED_WORDS", 60)
    sources = np.random.default_rng(0).integers(100, size=(50, 30)).astype(str).tolist()
    responses = [source[:20] for source in sources]
    features = bank(sources)
    assert_allclose(features.measure(responses)[:, COLUMN], by_gensim(responses, sources), atol=1e-5)
    assert_allclose(features.measure(sources)[:, COLUMN], 1, atol=1e-5)


def test_order_of_sources_makes_no_difference(bank, sources, responses):
    assert_array_equal(bank(sources).measure(responses), bank(sources[::-1]).measure(responses))


def test_identical_sources_keep_their_weight(bank, sources):
    assert_allclose(bank([sources[0]] * 3).measure(sources[:1])[0, COLUMN], 1, atol=1e-5)
