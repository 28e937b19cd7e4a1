import math
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechplag.errors import ModelError
from speechplag.features.style import load_style_model, measure_style, scripted_threshold
from speechplag.features.style.model import DELIVERY_LOWERS, DELIVERY_RAISES

EVEN = {"repetition_rate": 0.0, "rhythm": 30.0, "speech_rate": 3.0, "run_length": 20.0, "pitch_slope": -2.0}
HALTING = {"repetition_rate": 9.0, "rhythm": 70.0, "speech_rate": 0.8, "run_length": 2.0}


def log_odds(style):
    return math.log(style.score / (1 - style.score))


def bare(text):
    return re.sub(r"[.,]", "", text).lower()


def test_a_script_passes_the_cautious_threshold_and_talk_on_its_topic_has_nothing_marked(script, talk):
    assert measure_style(script).score > scripted_threshold([]).threshold
    spoken = measure_style(talk)
    assert spoken.score < 0.05
    assert (spoken.sentences, spoken.reasons) == ((), ())


def test_forty_words_are_needed_and_a_contraction_is_one_word(script):
    words = script.split()
    assert measure_style(" ".join(words[:40])) is not None
    assert measure_style(" ".join(["it's", "um", *words[:38]])) is None
    assert measure_style("") is None


def test_a_transcribers_habits_make_no_difference(script):
    verbatim = script.replace("Wooden boats", "Um, wooden boats, wooden boats").replace(
        " the ", " the, uh, the "
    )
    assert measure_style(bare(script)).score == measure_style(script).score == measure_style(verbatim).score


def test_content_words_count_only_as_a_class(script):
    model = load_style_model()
    noun_class = model.classes["harbor"]
    others = [w for w, c in model.classes.items() if c == noun_class and len(w) == 6 and w not in script]
    scores = {measure_style(script.replace("harbor", noun)).score for noun in others[:20]}
    assert scores == {measure_style(script).score}


def test_ignored_words_do_not_count_and_are_not_marked(script, talk):
    text = f"{script} {talk}"
    assert measure_style(text, ignored=[(0, len(script))]).score == measure_style(talk).score
    assert measure_style(script, ignored=[(0, 150), (100, 10_000)]) is None
    start = script.index("their faded")
    text = f"{script[:start]}{talk} {script[start:]}"
    marked = measure_style(text, ignored=[(start, start + len(talk))]).sentences
    assert marked and all(s.end <= start or s.start > start + len(talk) for s in marked)


@pytest.mark.parametrize("written_as", [str, bare])
def test_a_script_in_part_of_an_answer_is_found_and_marked_there(script, talk, written_as):
    script, talk = written_as(script), written_as(talk)
    style = measure_style(f"{talk} {script} {talk}")
    assert style.score > 0.9
    marked = {i for sentence in style.sentences for i in range(sentence.start, sentence.end)}
    truth = set(range(len(talk) + 1, len(talk) + 1 + len(script)))
    assert len(marked & truth) > 0.7 * len(marked | truth)


def test_the_marks_are_whole_sentences_and_the_reasons_quote_them(script):
    style = measure_style(script)
    assert [sentence.text for sentence in style.sentences] == re.split(r"(?<=\.) ", script)
    assert 2 <= len(style.reasons) <= 3
    quotes = re.findall("“(.*?)”", " ".join(style.reasons[:2]))
    assert quotes and all(quote.lower() in script.lower() for quote in quotes)
    assert not re.search(r"\bAI\b|chatbot|cheat", " ".join(style.reasons))


def test_delivery_moves_the_score_by_a_capped_amount(talk):
    alone = log_odds(measure_style(talk))
    assert log_odds(measure_style(talk, delivery=EVEN)) == pytest.approx(alone + DELIVERY_RAISES)
    assert log_odds(measure_style(talk, delivery=HALTING)) == pytest.approx(alone - DELIVERY_LOWERS)


def test_pitch_level_confidence_and_missing_features_are_not_read(talk):
    delivery = {"pitch_level": 30.0, "confidence": 0.2, "unsure_share": 0.9, "rhythm": math.nan}
    assert measure_style(talk, delivery=delivery) == measure_style(talk)


WORDS = "the vibrant air, filled with laughter. and it's 1999 creating a sense of joy! um I gently ... é 東京"


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=50, max_size=200), st.integers(0, 300))
def test_any_words_give_a_score_with_ordered_evidence(words, start):
    text = " ".join(words)
    style = measure_style(text, ignored=[(start, start + 30)])
    if style is not None:
        assert 0 <= style.score <= 1
        assert bool(style.sentences) == (len(style.reasons) in (2, 3)) == (style.score >= 0.5)
        assert all(sentence.text == text[sentence.start : sentence.end] for sentence in style.sentences)
        edges = [edge for sentence in style.sentences for edge in (sentence.start, sentence.end)]
        assert edges == sorted(edges)


def test_a_recognizers_loop_is_not_a_script():
    assert measure_style("Creating a vibrant and lively atmosphere. " * 30) is None


def test_the_model_holds_no_phrase_of_content_words():
    model = load_style_model()
    function_words = set(model.function_words.split())
    for cue in model.weights:
        if cue[0] != "#":
            pattern = cue.removeprefix("~").split()
            assert len(pattern) <= 3 and all(part in function_words or part.isupper() for part in pattern)


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "trees.json").write_text('{"format": "speechplag-model", "version": 1}')
    with pytest.raises(ModelError, match="speechplag-style"):
        load_style_model(tmp_path / "trees.json")


def test_scoring_loads_no_heavy_library(script):
    code = (
        "import sys; from speechplag.features.style import measure_style; assert measure_style(sys.argv[1]);"
        "print(*{'torch', 'sklearn', 'wordfreq', 'nltk'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, script], capture_output=True, check=True).stdout.split()
        == []
    )
