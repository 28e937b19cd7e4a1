import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.alignment import hmm
from speechplag.alignment.config import FRAMED, LOOSE, USUAL
from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import align, shortlists
from speechplag.lm.background import Background
from speechplag.lm.utterance import Utterance
from speechplag.text import tokenize
from speechplag.text.encoding import Packed, encode
from tests.answers import BAKERY, HONEST, LIGHTHOUSE, PROMPT, honest_answers, misheard, words_of

SOURCE = encode(tokenize(LIGHTHOUSE).words)
few_words = st.lists(st.sampled_from(["cat", "dog", "fish", "bird"]), min_size=1, max_size=7)


def by_summing_every_path(words, odds, text, params):
    """The model's definition, written forwards with explicit gap lengths."""
    unlike = 1 - params.same - params.same_stem - params.same_onset

    @cache
    def own(i):
        return (
            1.0 if i == len(words) else own(i + 1) + params.enter * sum(copy(i, j) for j in range(len(text)))
        )

    @cache
    def copy(i, j):
        onward = params.leave * own(i + 1)
        for said in range(len(words) - i - 1):
            for missed in range(len(text) - j - 1):
                onward += step(said, missed) * copy(i + 1 + said, j + 1 + missed)
        return (unlike + params.same * odds * (words[i] == text[j])) * onward

    def step(said, missed):
        def lasting(more, length):
            return (1 - more) * more ** (length - 1)

        if not said:
            follow = 1 - params.add - params.drop - params.digress - params.leave
            return params.drop * lasting(params.drop_more, missed) if missed else follow
        away = params.digress * lasting(params.digress_more, said) * lasting(params.skip_more, missed + 1)
        return away + (0 if missed else params.add * lasting(params.add_more, said))

    return math.log2(own(0))


@given(few_words, few_words, st.sampled_from([USUAL, LOOSE, FRAMED]))
def test_bits_equal_the_sum_over_all_alignments(words, text, params):
    odds, caps = np.full(len(words), 900.0), np.full(len(text), 1000.0)
    bits = hmm.alignment_bits(encode(words), odds, encode(text), caps, params)
    assert bits == pytest.approx(by_summing_every_path(words, 900.0, text, params), abs=1e-6)


def test_a_very_long_copy_does_not_overflow():
    codes = encode([f"w{i}" for i in range(1500)])
    bits, passage, place, _ = hmm.trace(codes, np.full(1500, 8000.0), codes, np.full(1500, 8000.0), USUAL)
    assert bits == pytest.approx(1500 * math.log2(0.72 * 8000 * 0.79), rel=0.01)
    assert place.tolist() == list(range(1500))
    assert set(passage) == {0}


def test_evidence_falls_with_errors_but_survives_them():
    bits = [align(Utterance.of(misheard(LIGHTHOUSE, rate, 1)), SOURCE).bits for rate in (0, 0.2, 0.5)]
    assert bits[0] > bits[1] > bits[2] > 150
    assert align(Utterance.of(HONEST), SOURCE).bits < 5


def test_reordered_halves_are_two_passages():
    match = align(Utterance.of(words_of(LIGHTHOUSE, 45, 90) + " " + words_of(LIGHTHOUSE, 0, 45)), SOURCE)
    assert set(match.passage) == {0, 1}
    assert match.agrees.all()


def test_a_sound_alike_is_worth_more_than_another_word():
    def bits(word):
        return align(Utterance.of(LIGHTHOUSE.replace("cormorants", word)), SOURCE).bits

    assert bits("cormorants") > bits("cormorant") > bits("corduroys") > bits("pelicans")


def background_of(texts, item="q1"):
    return Background.of(
        [str(i) for i in range(len(texts))], [Utterance.of(t).codes for t in texts], [item] * len(texts)
    )


def test_what_an_items_cohort_says_is_worth_little():
    others = [response.text for response in honest_answers(20)]
    background = background_of([f"{PROMPT} {text}" for text in others[:8]] + others[8:])
    prompt, quoting = encode(tokenize(PROMPT).words), Utterance.of(f"{PROMPT} {HONEST}", "q1")
    assert align(quoting, prompt).bits > 150
    assert align(quoting.against(background), prompt).bits < 20


def test_a_counted_response_and_one_other_do_not_discount_their_own_words():
    background = background_of([LIGHTHOUSE, LIGHTHOUSE + " indeed", *(r.text for r in honest_answers(20))])
    utterance = Utterance.of(LIGHTHOUSE, "q1")
    assert align(utterance.against(background), SOURCE).bits > 0.9 * align(utterance, SOURCE).bits


def test_background_is_stored_whole_and_without_words():
    background = background_of([LIGHTHOUSE, BAKERY, BAKERY + " again", BAKERY + " too"])
    stored = background.to_bytes()
    loaded = Background.from_bytes(stored)
    assert (loaded.members, loaded.signature) == (background.members, background.signature)
    utterance = Utterance.of(BAKERY, "q1")
    assert utterance.against(loaded).odds.tolist() == utterance.against(background).odds.tolist()
    assert b"lighthouse" not in stored


def test_shortlist_finds_the_window_of_a_long_text_among_many():
    filler = [response.text for response in honest_answers(400)]
    texts = [*filler[:300], " ".join([*filler[300:], LIGHTHOUSE, BAKERY]), ""]
    index = InvertedIndex.of(Packed.of(encode(tokenize(text).words) for text in texts))
    [[best, _]] = shortlists(index, [Utterance.of(misheard(LIGHTHOUSE, 0.4, 2))], 2)
    text, start, end = index.windows[best]
    assert text == 300
    assert set(SOURCE) <= set(index.codes[start:end])
