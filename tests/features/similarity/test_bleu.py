import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from speechplag.features.similarity import bleu
from speechplag.features.similarity.vocabulary import number_words
from speechplag.text.encoding import Packed

METRICS = [bleu.definition(order) for order in range(1, 12)]
# With so few words, long n-grams repeat and clipping matters at every order.
TEXTS = st.lists(st.sampled_from("aaaabbc"), max_size=40)


def by_sacrebleu(response, sources):
    return [
        max(metric.sentence_score(" ".join(response), [" ".join(source)]).score for source in sources)
        for metric in METRICS
    ]


@given(st.lists(TEXTS, min_size=1, max_size=3), st.lists(TEXTS, min_size=1, max_size=3))
def test_repetitive_short_and_empty_texts_equal_sacrebleu(responses, sources):
    words, texts = number_words(responses + sources)
    scores = bleu.best_bleu(
        Packed(texts.codes, texts.bounds[: len(responses) + 1]),
        Packed(texts.codes, texts.bounds[len(responses) :]),
        np.tile(np.arange(len(sources), dtype=np.int32), (len(responses), 1)),
        len(words),
    )
    assert_allclose(scores, [by_sacrebleu(response, sources) for response in responses], rtol=1e-9)


def test_sentences_equal_sacrebleu(bank, sources, responses):
    scores = bank(sources).measure(responses)[:, :11]
    assert_allclose(scores, [by_sacrebleu(response, sources) for response in responses], rtol=1e-9)


def test_exam_maxima_equal_sacrebleu(bank, exam):
    sources, responses = exam[0], exam[1][::140]
    scores = bank(sources).measure(responses)[:, :11]
    assert_allclose(scores, [by_sacrebleu(response, sources) for response in responses], rtol=1e-9)


def test_a_source_of_twenty_thousand_words_equals_sacrebleu(bank):
    source = [f"w{number}" for number in np.random.default_rng(0).zipf(1.3, 20_000)]
    response = [word if i % 17 else "misheard" for i, word in enumerate(source[500:19_000])]
    scores = bank([source]).measure([response])[0, :11]
    assert scores[-1] > 30
    assert_allclose(scores, by_sacrebleu(response, [source]), rtol=1e-9)
