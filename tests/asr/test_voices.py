"""Whose words count. The sample answers 1, 2 and 3 are in three different synthetic voices."""

import subprocess

import numpy as np
import pytest

from speechplag.asr.prompts import find_examiners, is_prompt
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.channels import distinct_channels
from speechplag.listening.channels import join_channels
from speechplag.listening.encoding import heard_from_json, heard_to_json
from speechplag.records import Heard, Word

PAUSE = np.zeros(SAMPLE_RATE // 2, np.float32)


@pytest.fixture(scope="module")
def part(answers):
    return lambda answer, start, end: answers[answer - 1][1][start * SAMPLE_RATE : end * SAMPLE_RATE]


@pytest.fixture(scope="module")
def prompts(tmp_path_factory):
    path, spoken = tmp_path_factory.mktemp("examiner") / "prompt.wav", []
    for text in (
        "Good morning. In this part we will talk about your free time. What do you do on Sundays?",
        "Thank you. Many people think that children learn best at home. Tell me what you think about that.",
    ):
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, text], check=True)
        spoken.append(load_audio(path))
    return spoken


def share_other(hear, *turns):
    """For each turn of a recording, the share of its words that are given to another voice."""
    pieces = [np.r_[turn, PAUSE] for turn in turns]
    (heard,) = hear(np.concatenate(pieces))
    ends = np.cumsum([len(piece) for piece in pieces]) / SAMPLE_RATE
    turn_of = np.searchsorted(ends, [(word.start + word.end) / 2 for word in heard.words])
    others = np.array([word.other_voice for word in heard.words])
    return [others[turn_of == i].mean() for i in range(len(turns))]


@pytest.mark.parametrize("place", [0, 1, 2], ids=["before", "between", "after"])
def test_a_fainter_different_voice_is_a_neighbour(hear, part, place):
    turns = [part(3, 0, 8), part(3, 8, 16)]
    turns.insert(place, part(8, 0, 20) * 0.2)
    assert share_other(hear, *turns) == pytest.approx([int(i == place) for i in range(3)], abs=0.1)


def test_the_candidates_own_voice_counts_at_any_level(hear, part):
    assert share_other(hear, part(2, 0, 6), part(2, 6, 26) * 0.03) == [0, 0]


def test_a_short_loud_interruption_does_not_make_the_candidate_a_neighbour(hear, part):
    assert share_other(hear, part(1, 0, 4), part(2, 0, 28) * 0.2)[1] == 0


@pytest.mark.parametrize("gain", [1, 0.2])
def test_an_examiner_does_not_count_though_louder_and_longer(hear, part, prompts, gain):
    shares = share_other(hear, prompts[0], part(2, 0, 5) * gain, prompts[1], part(2, 10, 15) * gain)
    assert shares == pytest.approx([1, 0, 1, 0], abs=0.15)


def test_someone_who_reads_the_questions_aloud_is_no_examiner(hear, prompts, tmp_path):
    said = []
    for text in (
        "I usually walk along the river with my brother, and then we have lunch in the old town.",
        "School is much better, because you can play football and make friends with different people.",
    ):
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", tmp_path / "a.wav", text], check=True)
        said.append(load_audio(tmp_path / "a.wav"))
    assert share_other(hear, prompts[0], said[0], prompts[1], said[1]) == [0] * 4


def test_prompts_are_questions_and_instructions():
    assert all(map(is_prompt, ["And why is that?", "Now, please describe your home.", "OK, tell me more."]))
    assert not any(map(is_prompt, ["It was big, you know?", "I went to Rome?", "I will describe my home."]))


def test_a_candidate_may_ask_something_too():
    turns = [
        "Where do you live?",
        "Could you repeat that?",
        "Where do you live?",
        "In Lima.",
        "Why?",
        "Work.",
    ]
    words = [Word(text, i, i + 1, 1) for i, text in enumerate(turns)]
    assert find_examiners([words[1::2], words[::2]]) == {1}


@pytest.mark.parametrize("delay", [0.005, 0.03, 0.25, 1.5])
@pytest.mark.parametrize("echo", [False, True])
def test_a_delayed_or_echoing_copy_is_not_mixed_in(part, delay, echo):
    plain = part(2, 0, 15)
    late = np.r_[np.zeros(int(delay * SAMPLE_RATE), np.float32), plain][: len(plain)]
    copy = 0.6 * (plain + late) if echo else late
    for channels in ([plain, copy], [copy, plain]):
        (kept,) = distinct_channels(np.array(channels))
        # A few milliseconds neither move a word nor make an echo.
        assert np.array_equal(kept.samples, plain) or (delay < 0.1 and np.array_equal(kept.samples, copy))


def test_two_microphones_that_hear_each_other_lose_neither_speaker(part):
    first, second = np.r_[part(1, 0, 10), 0 * part(2, 0, 10)], np.r_[0 * part(1, 0, 10), part(2, 0, 10)]
    (kept,) = distinct_channels(np.array([first + 0.1 * second, 0.1 * (second + 0.1 * first)]))
    halves = kept.samples.reshape(2, -1).std(axis=1)
    assert 0.5 < halves[0] / halves[1] < 2


def heard_apart(hear, *sounds):
    channels = distinct_channels(np.array(sounds))
    return join_channels(list(zip(channels, hear(*(channel.samples for channel in channels)), strict=True)))


def test_a_quiet_channel_with_its_own_speech_is_heard_apart(hear, part, error_rate):
    heard = heard_apart(hear, part(1, 0, 12), part(2, 0, 12) * 0.05)
    channels = [word.channel for word in heard.words]
    assert channels == sorted(channels) and not any(word.other_voice for word in heard.words)
    second = " ".join(word.text for word in heard.words if word.channel == 2)
    assert error_rate(hear(part(2, 0, 12))[0].text, second) < 0.1
    assert heard_from_json(heard_to_json(heard)) == heard


def test_an_examiners_channel_does_not_count_nor_enter_delivery(hear, part, prompts):
    answer = part(2, 0, 8)
    heard = heard_apart(hear, np.r_[prompts[0], 0 * answer], np.r_[0 * prompts[0], answer])
    assert {(word.channel, word.other_voice) for word in heard.words} == {(1, True), (2, False)}
    assert heard.delivery["pitch_level"] == pytest.approx(
        heard_apart(hear, answer).delivery["pitch_level"], abs=0.5
    )


def test_delivery_leaves_out_another_voice_in_the_middle(hear, part):
    both = heard_apart(hear, np.r_[part(3, 0, 8), PAUSE, part(8, 0, 20) * 0.2, PAUSE, part(3, 8, 16)])
    alone = heard_apart(hear, part(3, 0, 16))
    for name in ("pitch_level", "speech_rate"):
        assert both.delivery[name] == pytest.approx(alone.delivery[name], rel=0.12)
    assert heard_from_json(heard_to_json(both)) == both


def test_words_stored_without_a_channel_or_a_voice_load():
    assert heard_from_json('{"words":[["so",0.5,1.0,0.9]]}') == Heard(words=(Word("so", 0.5, 1.0, 0.9),))


@pytest.mark.filterwarnings("error")
def test_channels_of_any_length_give_finite_sound():
    rng = np.random.default_rng(0)
    for length in (1, 511, 512, 1100, 1600, 2100, 5000, 40_000):
        bursts = rng.standard_normal((3, length)) * (np.arange(length) % 3000 < 500)
        for channel in distinct_channels(bursts.astype(np.float32)):
            assert len(channel.samples) == length and np.isfinite(channel.samples).all()
