"""Speaks text with Piper voices, in a chosen manner. Needs the `voices` extra."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice, SynthesisConfig
from scipy.signal import resample_poly

VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
RATE = 16_000


@dataclass(frozen=True)
class Speaker:
    voice: str
    #: Pitch and formants, as a factor of the voice's own. Makes many speakers of one voice.
    pitch: float = 1.0
    #: Speech over room noise, in dB.
    snr: float = 35.0


@dataclass(frozen=True)
class Manner:
    #: Length of each sound, as a factor of the voice's own.
    slowness: float
    #: Mean seconds between phrases.
    pause: float
    #: Piper's noise scales: lower is more even in tone and rhythm.
    liveliness: float


def speak(text: str, speaker: Speaker, manner: Manner, random: np.random.Generator) -> np.ndarray:
    """Samples at `RATE`. A pause follows each sentence, and each "..." in the text."""
    pieces = [np.zeros(RATE // 2)]
    for phrase in re.split(r"(?<=[.?!])\s+", text.strip()):
        pieces += _phrase(phrase.replace("...", ","), speaker, manner)
        pieces.append(np.zeros(int(RATE * random.gamma(4, manner.pause / 4))))
    samples = np.concatenate(pieces)
    samples += random.normal(0, samples.std() * 10 ** (-speaker.snr / 20), len(samples))
    return (0.7 * samples / np.abs(samples).max()).astype(np.float32)


def save_mp3(path: Path, samples: np.ndarray) -> None:
    with av.open(str(path), "w") as container:
        container.metadata["comment"] = "Synthetic speech (Piper)"
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono")
        stream.bit_rate = 32_000
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def _phrase(text: str, speaker: Speaker, manner: Manner) -> Iterator[np.ndarray]:
    # Playing faster raises the pitch, so the voice first speaks slower by as much.
    config = SynthesisConfig(
        length_scale=manner.slowness * speaker.pitch,
        noise_scale=manner.liveliness,
        noise_w_scale=manner.liveliness * 1.2,
        normalize_audio=False,
    )
    for chunk in _voice(speaker.voice).synthesize(text, config):
        yield resample_poly(
            chunk.audio_float_array, RATE // 100, round(chunk.sample_rate * speaker.pitch / 100)
        )


@cache
def _voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICES[name] + end) for end in ("", ".json"))
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_seed(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        config=PiperConfig.from_dict(json.loads(Path(config).read_bytes())),
    )
