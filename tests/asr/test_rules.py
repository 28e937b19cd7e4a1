from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import zscore

from speechplag.asr.checkpoint import POSITIONS, Checkpoint
from speechplag.asr.cpu.attention import cross_attention
from speechplag.asr.cpu.layers import Layers
from speechplag.asr.cpu.merging import merge, merged_lengths
from speechplag.asr.cpu.padding import row_edges
from speechplag.asr.decoding import looped_tokens
from speechplag.asr.mel import log_mel
from speechplag.asr.runtime import best_arithmetic, ops, ov
from speechplag.asr.tokenizer import Tokenizer
from speechplag.asr.vad import VadResult
from speechplag.asr.windows import cut_windows


def run(graph, *inputs):
    return ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(inputs).to_tuple()


def speech_of(lengths):
    """Alternating pauses and speech, in blocks."""
    spoken = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    return VadResult(np.zeros((len(spoken), 1), np.float32), spoken, spoken.astype(np.float32))


@given(st.lists(st.integers(1, 1200), min_size=1, max_size=12))
def test_each_spoken_block_is_in_exactly_one_window_that_fits(lengths):
    speech = speech_of(lengths)
    windows = cut_windows(speech)
    places = [place for window in windows for place in window.places.tolist()]
    assert places == sorted(set(places))
    assert set(np.flatnonzero(speech.spoken)) <= set(places)
    assert all(window.seconds <= 30 for window in windows)
    assert len(windows) < 2 or min(window.seconds for window in windows) > 5


@given(st.lists(st.tuples(st.integers(2, 300), st.integers(10, 200)), min_size=1, max_size=40))
def test_cuts_fall_in_pauses_when_there_are_any(pairs):
    windows = cut_windows(speech_of([length for pair in pairs for length in pair]))
    assert not any(window.spoken[0] for window in windows[1:])


@given(st.lists(st.integers(1, 1200), min_size=2, max_size=8))
def test_stock_whispers_clips_hold_the_speech_and_end_within_its_frames(lengths):
    from speechplag.asr.stock import clip_times

    spoken = speech_of(lengths).spoken
    frames = [round(time * 100) for time in clip_times(spoken)]
    assert frames == sorted(set(frames)) and frames[-1] <= len(spoken) * 512 // 160
    assert (np.searchsorted(frames, np.flatnonzero(spoken) * 3.2 + 1.6) % 2 == 1).all()


@given(st.floats(0.03, 30))
def test_thinned_padding_keeps_all_speech_and_stands_for_the_whole_window(seconds):
    edges = row_edges(seconds)
    spoken = int(seconds * 50)
    assert edges[: spoken + 1].tolist() == list(range(spoken + 1))
    assert (np.diff(edges) > 0).all() and edges[-1] == POSITIONS


@given(st.floats(0.03, 30), st.integers(1, 32))
def test_a_layer_merges_only_pairs_and_the_longest_window_needs_most_room(seconds, layers):
    rows = len(row_edges(seconds)) - 1
    lengths = merged_lengths(rows, layers)
    assert all(before / 2 < after <= before for before, after in pairwise([rows, *lengths]))
    assert lengths[-1] <= merged_lengths(POSITIONS, layers)[-1]


@pytest.mark.parametrize(("layer", "alike"), [(0, [0, 6, 18]), (1, [1, 7, 17]), (0, [])])
def test_the_most_similar_neighbours_are_merged_into_their_mean(layer, alike):
    random = np.random.default_rng(0)
    rows, sizes = random.standard_normal((20, 64), np.float32), random.integers(1, 9, 20)
    for row in alike:
        rows[row + 1] = 0.9 * rows[row] + 0.1 * rows[row + 1]
    edges = np.r_[0, sizes.cumsum()].astype(np.int32)
    inputs = [ops.parameter([-1, 64], np.float32), ops.parameter([-1], np.int32)]
    graph = ov.Model(list(merge(*inputs, ops.constant(np.int32(20 - len(alike))), layer)), inputs)
    merged, merged_edges = run(graph, rows, edges)

    firsts = [row for row in range(20) if row - 1 not in alike]
    assert merged_edges.tolist() == edges[[*firsts, 20]].tolist()
    means = np.add.reduceat(rows * sizes[:, None], firsts) / np.diff(merged_edges)[:, None]
    assert merged == pytest.approx(means, abs=1e-5)


@pytest.mark.parametrize("bits", [7, 8, None])
def test_a_rotated_8_bit_layer_is_close_to_whispers(bits):
    weights, name = Checkpoint("tiny.en"), "encoder.layers.1"
    layers = Layers(weights, bits)
    rows = layers.parameter()
    graph = ov.Model([layers.to_rows(layers.feed_forward(layers.from_rows(rows), name))], [rows])
    x = np.random.default_rng(0).standard_normal((9, 384), np.float32)
    x[:, 5] += 20
    (result,) = run(graph, x @ layers.rotation.T)

    gain, first, second = (weights[f"{name}.{part}.weight"] for part in ("final_layer_norm", "fc1", "fc2"))
    hidden = (zscore(x, axis=1) * gain + weights.bias(f"{name}.final_layer_norm")) @ first.T
    hidden += weights.bias(f"{name}.fc1")
    added = (hidden * ndtr(hidden) @ second.T + weights.bias(f"{name}.fc2")) @ layers.rotation.T
    # On a processor without VNNI, sums of 8-bit weights now and then overflow.
    bound = 0.05 if bits != 8 or best_arithmetic().weight_bits == 8 else 0.5
    assert np.linalg.norm(result - x @ layers.rotation.T - added) < bound * np.linalg.norm(added)


@given(st.integers(0, 30), st.integers(1, 40))
def test_a_loop_of_any_period_is_cut_back_to_one_turn(lead, period):
    tokens = list(range(1000, 1000 + lead))
    while not looped_tokens(tokens):
        tokens.append((len(tokens) - lead) % period)
        assert len(tokens) <= lead + max(3 * period, 16 + period)
    assert len(tokens) - looped_tokens(tokens) == lead + period


def test_a_stammer_or_a_sentence_said_twice_is_no_loop():
    assert not looped_tokens([9, 1, 1, 1, 1])
    assert not looped_tokens([*range(12)] * 2)


def test_cross_attention_equals_the_formula():
    random = np.random.default_rng(0)
    length, slot = 333, 1
    sound = random.integers(-127, 128, (2, 1, 256 * POSITIONS), np.int8)
    scales, biases = random.random((2, 1, 256), np.float32) / 20, random.random((2, POSITIONS), np.float32)
    queries, attention = random.standard_normal((1, 128), np.float32), np.zeros((1, 1, POSITIONS), np.float32)
    lengths, slots, watched = np.array([7, length]), np.array([slot]), np.array([-1, 0])
    mixed = cross_attention(queries, sound, scales, biases, lengths, slots, 0, watched, attention)

    channels = sound[slot, 0, : 256 * length].reshape(256, length) * scales[slot, 0, :, None]
    keys, values = channels.reshape(2, 2, 64, length).astype(float)
    weights = np.exp(np.einsum("hd,hdt->ht", queries.reshape(2, 64), keys) / 8 + biases[slot, :length])
    weights /= weights.sum(axis=1, keepdims=True)
    assert mixed[0] == pytest.approx(np.einsum("ht,hdt->hd", weights, values).ravel(), abs=1e-3)
    assert attention[0, 0, :length] == pytest.approx(weights[1], abs=1e-4)


@pytest.mark.parametrize(("seconds", "mels"), [(7.3, 80), (29.9, 128)])
def test_the_spectrogram_equals_whispers(answers, seconds, mels):
    import whisper

    samples = answers[0][1][: int(seconds * 16_000)]
    expected = whisper.log_mel_spectrogram(whisper.pad_or_trim(samples), mels).numpy()
    assert np.abs(log_mel(samples, mels) - expected).max() < 1e-3


@pytest.mark.parametrize("model", ["tiny.en", "tiny"])
def test_tokens_equal_whispers(model):
    from whisper.tokenizer import get_tokenizer

    theirs, ours = get_tokenizer(model == "tiny"), Tokenizer(Checkpoint(model).config)
    assert ours.prompt == list(theirs.sot_sequence_including_notimestamps)
    assert (ours.end, ours.no_speech) == (theirs.eot, theirs.no_speech)
    words = ours.words(theirs.encode(" Well, Zoë didn't - pay 21%."))
    assert [word.text for word in words] == ["Well,", "Zoë", "didn't", "pay", "21%."]
