import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from speechplag.text import (
    FILLERS,
    Tokens,
    normalize,
    tokenize,
)
from speechplag.text.loops import LONGEST_LOOP, without_exact_loops, without_loops

PLAIN = ["river", "town", "friend", "study", "because", "green", "walk", "music", "the", "often"]
AWKWARD = [
    "a", "and", "hundred", "thousand", "two", "one", "ten", "1,984", "2010", "$5", "million", "don't", "n't",
    "'s", "7:05", "um", "3rd", ".", " ", ",", "’", "<b>", "&amp;", "%", "é", "\u00ad", "U.S.", "-", "٣",
]  # fmt: skip
sentences = st.lists(st.sampled_from(PLAIN), min_size=1, max_size=30)
anything = st.text() | st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(AWKWARD)))


@pytest.mark.parametrize(
    ("expected", "written"),
    [
        (
            "i do not know",
            ["I don't know.", "I DON’T KNOW", "i dont know", "I don&#39;t know", "I donâ€™t know"],
        ),
        ("can not will not", ["can't won't", "cannot wont"]),
        ("should not have", ["shouldn't've"]),
        ("it is well", ["It's well", "its well"]),
        ("we will", ["we'll"]),
        ("my neighbors favorite color", ["my neighbour's favourite colour", "my neighbors' favorite color"]),
        ("mom learned math", ["Mum learnt maths"]),
        ("cafe fine", ["Café ﬁne", "cafe\u0301 fi\u00adne", "<p class='a'>café</p>&nbsp;fine"]),
        ("one hundred five", ["105", "a hundred and five", "one hundred and 5"]),
        ("one hundred and the rest", ["100 and the rest", "a hundred and the rest"]),
        ("nineteen eighty four", ["1984", "1,984", "one thousand nine hundred and eighty-four"]),
        ("twenty ten", ["2010", "two thousand and ten"]),
        ("forty two thousand ten", ["42,010"]),
        ("nineteen nineties", ["1990s", "1990's"]),
        ("twenty first", ["21st", "twenty-first"]),
        ("five million dollars", ["$5 million", "5 million dollars", "$5,000,000"]),
        ("one dollar", ["$1", "1$", "$1.00"]),
        ("two pounds fifty", ["£2.50"]),
        ("three point one four percent", ["3.14%", "3.14 per cent"]),
        ("seven am seven oh five pm", ["7:00 a.m., 7:05 PM", "7am 7:05pm"]),
        ("email the usa", ["E-mail the U.S.A.", "email the USA"]),
        ("well known", ["well-known", "well—known", "um, well, uh, known"]),
    ],
)
def test_spellings_of_one_thing_agree(expected, written):
    assert [normalize(text) for text in [expected, *written]] == [expected] * (len(written) + 1)


@pytest.mark.parametrize(
    "written",
    [
        "[00:00.000 --> 00:03.000]  I got up at 7:05\n[01:03.000 --> 01:06.500]  and ran 5 miles",
        "1\r\n00:00:00,000 --> 00:00:03,000\r\nI got up at 7:05\r\n\r\n"
        "2\r\n00:01:03,000 --> 00:01:06,500\r\nand ran 5 miles",
        "WEBVTT\n\n00:00.000 --> 00:03.000\nI got up at 7:05\n\n01:03.000 --> 01:06.500\nand ran 5 miles",
        "Speaker 1  0:02\nI got up at 7:05\n\nSpeaker 1  1:03\nand ran 5 miles",
        "0:02\nI got up at 7:05\n1:03\nand ran 5 miles",
        "00:00:02 I got up at 7:05 00:01:03 and ran 5 miles",
        "[SPEAKER_00]: (0:02) I got up at 7:05 Speaker 1: [1:03 - 1:06] and ran 5 miles",
        "[BLANK_AUDIO] I got (laughs) up at 7:05 [inaudible 00:01:03] and ran 5 (miles) [ Silence ]",
    ],
)
def test_what_a_transcription_tool_adds_is_not_speech(written):
    assert normalize(written) == "i got up at seven oh five and ran five miles"


@given(anything)
def test_spans_are_ordered_and_inside_the_text(text):
    tokens = tokenize(text)
    assert len(tokens.words) == len(tokens.spans)
    assert all(word.isalpha() for word in tokens.words)
    assert all(0 <= start < end <= len(text) for start, end in tokens.spans)
    assert all(one == next or one[1] <= next[0] for one, next in pairwise(tokens.spans))


@given(sentences, st.data())
def test_decoration_changes_no_word_and_spans_point_at_the_words(words, data):
    gaps = st.sampled_from([" ", ", ", ". ", "\r\n", "\u00a0", " — ", '" “', "!", " 🙂 ", " um, ", " <br/>"])
    cases = st.sampled_from([str.lower, str.upper, str.title])
    text = "".join(data.draw(gaps) + data.draw(cases)(word) for word in words)
    tokens = tokenize(text)
    assert tokens.words == words
    assert [text[start:end].lower() for start, end in tokens.spans] == words


@given(st.lists(st.sampled_from([*PLAIN, "don't", "colour's", "105", "$3", "2010", "gonna", "12th", "um"])))
def test_normalizing_twice_changes_nothing(words):
    once = normalize(" then ".join(words))
    assert normalize(once) == once


@given(st.integers(0, 3000) | st.integers(0, 10**12))
def test_digits_equal_number_words(number):
    assert normalize(f"{number:,}") == normalize(num2words(number))
    # 1905 is "nineteen oh five", which nobody says of an amount.
    if not (1100 < number < 2000 and 0 < number % 100 < 10):
        assert normalize(str(number)) == normalize(num2words(number))


def test_fillers_vanish():
    assert normalize(" ".join(FILLERS).upper()) == ""


@pytest.mark.parametrize("text", ["9" * 5000, "a" + "'d" * 5000, "1." + "1" * 5000, "<a b=" * 5000])
def test_monstrous_words_are_read(text):
    assert tokenize(text).words


def numbered(words):
    return Tokens(list(words), [(i, i + 1) for i in range(len(words))])


def has_loop(words):
    return any(
        words[i : i + period] * 3 == words[i : i + 3 * period]
        for period in range(1, LONGEST_LOOP + 1)
        for i in range(len(words))
    )


@given(st.lists(st.tuples(st.text("abc", min_size=1, max_size=8), st.integers(1, 5)), max_size=6))
def test_no_loop_survives_and_nothing_else_is_touched(runs):
    words = list("".join(phrase * turns for phrase, turns in runs))
    kept = without_exact_loops(numbered(words))
    assert not has_loop(kept.words)
    assert [words[start] for start, _ in kept.spans] == kept.words
    assert kept.spans == sorted(set(kept.spans))
    assert set(kept.words) == set(words)
    assert (kept.words != words) == has_loop(words)


@given(st.integers(1, LONGEST_LOOP), st.integers(3, 40))
def test_a_loop_keeps_its_first_turn_and_the_words_around_it(length, turns):
    phrase = [f"w{i}" for i in range(length)]
    kept = without_loops(numbered(["before", *phrase * turns, "after"]))
    assert kept.words == ["before", *phrase, "after"]
    assert kept.spans[:-1] == numbered(range(length + 1)).spans


TURN = "and it is a very good thing for the people in my country"
SLIPS = [TURN, TURN.replace("very ", ""), TURN, TURN.replace("thing", "think"), TURN.replace("my", "my own")]


@pytest.mark.parametrize(
    ("loop", "kept"),
    [
        (" ".join([TURN, TURN, *SLIPS * 4, TURN]), TURN),
        (" ".join(f"{number}. I don't know." for number in range(1, 25)), "one i do not know"),
        (" ".join(map(str, range(1, 60))), "one"),
    ],
)
def test_a_loop_that_slips_or_counts_keeps_its_first_turn(loop, kept):
    words = without_loops(tokenize(f"We met at school. {loop} Then we left.")).words
    assert " ".join(words) == f"we met at school {kept} then we left"


def test_saying_a_passage_twice_is_no_loop():
    passage = [f"w{i}" for i in range(28)]
    assert without_loops(numbered(passage * 2)).words == passage * 2


def test_tokenizing_loads_no_recognizer():
    code = "import sys, speechplag.text as t; t.normalize('colour 5'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
