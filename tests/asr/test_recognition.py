import subprocess
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import count, islice, pairwise

import numpy as np
import pytest

from speechplag.asr import AsrSettings, Recognizer, fast
from speechplag.asr.cpu.backend import CpuBackend, CpuBatch
from speechplag.asr.recognizer import NO_SPEECH, NOT_ENGLISH
from speechplag.asr.runtime import Arithmetic
from speechplag.asr.vad import SileroVad, VadResult
from speechplag.asr.word_timing import from_onsets
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.errors import AudioError
from speechplag.records import Word


def silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE), np.float32)


def start_differences(words, others):
    matcher = SequenceMatcher(None, [w.text for w in words], [w.text for w in others], autojunk=False)
    pairs = [
        (words[i + k], others[j + k]) for i, j, size in matcher.get_matching_blocks() for k in range(size)
    ]
    assert len(pairs) > 0.8 * len(words)
    return np.array([other.start - word.start for word, other in pairs])


@pytest.fixture(scope="module")
def together(hear, answers):
    return hear(*(samples for _, samples, _ in answers[:7]))


def test_fluent_answers_are_transcribed_with_ordered_times(together, answers, error_rate):
    for heard, (_, samples, truth) in zip(together, answers, strict=False):
        assert error_rate(truth, heard.text) < 0.12
        assert heard.duration == len(samples) / SAMPLE_RATE
        times = [0, *(time for word in heard.words for time in (word.start, word.end)), heard.duration]
        assert times == sorted(times)
        assert not heard.unscorable


def test_results_owe_nothing_to_neighbours_or_to_the_cores_that_share_a_batch(hear, together, answers):
    assert hear(answers[6][1]) + hear(answers[2][1], answers[0][1]) == [together[i] for i in (6, 2, 0)]


def test_word_times_are_true_to_the_original_across_long_silences(hear, together, answers):
    words, samples = together[0].words, answers[0][1]
    before, after = max(pairwise(words), key=lambda pair: pair[1].start - pair[0].end)
    cut = (before.end + after.start) / 2
    first, second = np.split(samples, [int(cut * SAMPLE_RATE)])
    (heard,) = hear(np.concatenate([silence(35), first, silence(70), second, silence(40)]))
    moved = start_differences(words, heard.words)
    assert np.mean(np.minimum(abs(moved - 35), abs(moved - 105)) < 0.2) > 0.95
    assert not any(word.end > 35.2 + cut and word.start < 104.8 + cut for word in heard.words)


def test_nothing_is_lost_just_past_a_window_edge(hear, together, answers, error_rate):
    ends = [[w for w in together[1].words if w.end < seconds] for seconds in (30.4, 31.5, 33)]
    clips = [answers[1][1][: int((words[-1].end + 0.05) * SAMPLE_RATE)] for words in ends]
    for words, heard in zip(ends, hear(*clips), strict=True):
        assert error_rate(" ".join(word.text for word in words), heard.text) < 0.08
        assert heard.words[-1].end > words[-1].start


def test_any_level_is_heard_even_one_that_changes_midway(hear, answers, error_rate):
    _, samples, truth = answers[2]
    falling = np.where(np.arange(len(samples)) < len(samples) // 2, 1, 0.01).astype(np.float32)
    forms = [samples * 0.002, samples * falling, samples * falling[::-1], samples * 0.1 + 0.4]
    for heard in hear(*forms, np.clip(samples * 8, -1, 1)):
        # tiny.en gets about a tenth of these words wrong; losing the quiet half would be five tenths.
        assert error_rate(truth, heard.text) < 0.2


@pytest.mark.parametrize(
    "source",
    [
        "anullsrc",
        "anoisesrc=c=white:a=0.5:seed=1",
        "anoisesrc=c=pink:a=0.001:seed=2",
        "anoisesrc=c=brown:seed=3,tremolo=f=4:d=0.9",
        "sine=50",
        "sine=440:beep_factor=3",
        "aevalsrc='sin(2*PI*(200+30*t)*t)'",
        "aevalsrc='sin(2*PI*1000*t)*lt(mod(t,0.7),0.3)'",
        "aevalsrc='(random(0)-0.5)*lt(mod(t,0.23),0.01)'",
        "aevalsrc='exp(-6*mod(t,0.4))*(2*mod(t*220*pow(2,mod(floor(t/0.4)*5,12)/12),1)-1)'",
    ],
)
def test_silence_noise_and_tones_yield_no_words(hear, ffmpeg, tmp_path, source):
    ffmpeg("-f", "lavfi", "-i", source, "-t", "35", "-ar", "16000", tmp_path / "noise.wav")
    (heard,) = hear(load_audio(tmp_path / "noise.wav"))
    assert (heard.words, heard.unscorable) == ((), NO_SPEECH)


def test_the_shortest_recordings_are_unscorable(hear, answers):
    assert [heard.unscorable for heard in hear(silence(0), answers[0][1][20_000:20_160])] == [NO_SPEECH] * 2


@pytest.mark.parametrize("fault", ["loop", "early stop"])
def test_speech_in_a_failed_window_is_decoded_again(hear, answers, error_rate, monkeypatch, fault):
    """Whisper's first attempt is steered into the fault; the later ones are its own."""
    real_batch, real_step, batches = CpuBackend.batch, CpuBatch.step, []

    def batch(backend, size):
        batches.append(size)
        return real_batch(backend, size)

    def step(batch, slots, tokens, position):
        logits, attention = real_step(batch, slots, tokens, position)
        if len(batches) == 1 and position > 20:
            logits[:, 1000 + position % 3 if fault == "loop" else 50256] = 1000
        return logits, attention

    monkeypatch.setattr(CpuBackend, "batch", batch)
    monkeypatch.setattr(CpuBatch, "step", step)
    _, samples, truth = answers[0]
    assert error_rate(truth, hear(samples)[0].text) < 0.12
    assert len(batches) > 1


FOREIGN = {
    "de": "Ich wohne sehr gern in meiner Stadt, weil es dort viele Parks gibt und die Leute freundlich sind. "
    "Am Wochenende gehe ich mit meiner Familie auf den Markt, und danach essen wir bei meiner Großmutter.",
    "fr": "J'aime beaucoup vivre dans ma ville parce qu'il y a de nombreux parcs et que les gens sont "
    "aimables. Le samedi je vais au marché avec ma famille, puis nous déjeunons chez ma grand-mère.",
    "cmn": "我每天早上坐公共汽车去学校。下课以后，我喜欢和同学一起打篮球。"
    "晚上我在家里做作业，然后看一会儿电视。",
}


@pytest.mark.parametrize("language", FOREIGN)
def test_another_language_is_unscorable_unless_english_comes_with_it(hear, answers, tmp_path, language):
    path = tmp_path / "foreign.wav"
    subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-w", path, FOREIGN[language]], check=True)
    foreign = load_audio(path)
    alone, mixed = hear(foreign, np.concatenate([foreign, foreign, answers[0][1][: 20 * SAMPLE_RATE]]))
    assert (alone.words, alone.unscorable) == ((), NOT_ENGLISH)
    assert mixed.words and not mixed.unscorable


def test_the_strongest_accents_are_english_even_by_telephone(hear, shared, ffmpeg, tmp_path):
    paths = [shared / "data" / "learner_audio" / f"{name}.flac" for name in ("9609", "9646", "9639", "9614")]
    for path in paths:
        ffmpeg("-i", path, "-ar", "8000", "-c:a", "pcm_mulaw", tmp_path / f"{path.stem}.wav")
    for heard in hear(*map(load_audio, [*paths, *tmp_path.iterdir()])):
        assert not heard.unscorable and len(heard.words) > 20


def test_the_fifteen_awkward_forms(hear, shared, tmp_path, error_rate):
    original = shared / "data" / "recited_audio" / "armenian1.mp3"
    subprocess.run(["bash", shared / "awkward_audio.sh", original, tmp_path], check=True)
    same, unscorable, broken = (
        sorted((tmp_path / kind).iterdir()) for kind in ("same", "unscorable", "broken")
    )
    assert len(same + unscorable + broken) == 15
    expected, *forms = hear(*map(load_audio, [original, *same]))
    for path, heard in zip(same, forms, strict=True):
        # tiny.en mishears an accent in new ways on the telephone.
        assert error_rate(expected.text, heard.text) < (0.3 if "telephone" in path.name else 0.15), path.name
    assert [heard.unscorable for heard in hear(*map(load_audio, unscorable))] == [NO_SPEECH] * 3
    for path in broken:
        with pytest.raises(AudioError):
            load_audio(path)


def test_an_endless_list_is_read_only_a_little_ahead(recognizer):
    taken = count()
    results = recognizer.recognize((number, silence(1)) for number in taken)
    assert [key for key, _ in islice(results, 30)] == list(range(30))
    assert next(taken) < 120


@pytest.fixture(scope="module")
def stock():
    return Recognizer(AsrSettings("tiny.en", "whisper", "cpu"))


@pytest.mark.parametrize("engine", ["recognizer", "stock"])
def test_speech_cut_off_at_any_length_is_transcribed(request, answers, engine):
    # Blocks and Whisper's frames fall in five different ways.
    rests = np.random.default_rng(0).integers(0, 512, 5)
    clips = {blocks: answers[1][1][: blocks * 512 + rest] for blocks, rest in enumerate(rests, 100)}
    for blocks, heard in request.getfixturevalue(engine).recognize(clips.items()):
        assert len(heard.words) > 4 and blocks * 0.032 - 1 < heard.words[-1].end <= heard.duration


@pytest.mark.parametrize("engine", ["recognizer", "stock"])
def test_words_are_not_placed_in_the_noise_before_them(request, together, answers, engine):
    """One false alarm of the VAD, here a scrap of a vowel, must not draw the first word to itself."""
    samples = answers[1][1][: 6 * SAMPLE_RATE]
    times = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
    typing = (
        (times * 7.3 % 1 < 0.02) * (times < 28) * np.random.default_rng(0).uniform(-0.25, 0.25, len(times))
    )
    at = np.abs(samples).argmax()
    typing[160_000:161_600] += samples[at - 800 : at + 800]
    ((_, heard),) = request.getfixturevalue(engine).recognize(
        [(0, np.r_[typing, samples].astype(np.float32))]
    )
    assert heard.words[0].start == pytest.approx(30 + together[1].words[0].start, abs=0.3)


def test_a_word_after_a_pause_starts_with_its_sound():
    level = np.r_[np.full(20, 0.001), np.full(4, 0.03), np.full(20, 0.1)]
    words = [Word("she", 24 * 0.032, 1.0, 1), Word("can", 1.0, 1.4, 1)]
    moved = from_onsets(words, VadResult(level[:, None], level > 0.05, level))
    assert [word.start for word in moved] == pytest.approx([20 * 0.032, 1.0])


def test_stock_whisper_agrees_on_words_and_times(stock, together, answers, error_rate):
    heard = dict(stock.recognize({"speech": answers[0][1], "silence": silence(40)}.items()))
    assert error_rate(heard["speech"].text, together[0].text) < 0.06
    assert np.median(abs(start_differences(heard["speech"].words, together[0].words))) < 0.06
    assert heard["silence"].unscorable == NO_SPEECH


def other_backend(kind):
    if kind == "cuda's code":
        import torch

        from speechplag.asr.cuda import TorchBackend

        return TorchBackend("tiny.en", "cpu", torch.float32)
    return CpuBackend("tiny.en", 2, Arithmetic("f32", 7 if kind == "x86 without bf16" else None))


@pytest.mark.parametrize("kind", ["cuda's code", "x86 without bf16", "arm's arithmetic"])
def test_every_device_path_gives_the_same_words_and_times(together, answers, error_rate, kind):
    speeches = [SileroVad(1)(samples) for _, samples, _ in answers[:2]]
    with ThreadPoolExecutor(2) as cores:
        transcripts = fast.FastEngine(other_backend(kind), cores).transcribe(speeches)
    for words, heard in zip(transcripts, together, strict=False):
        assert error_rate(heard.text, " ".join(word.text for word in words)) < 0.04
        assert np.median(abs(start_differences(words, heard.words))) < 0.04
