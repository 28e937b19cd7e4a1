"""A recording as a browser can play it.

Browsers cannot open or seek in many of the formats that are scored, and a file's tags may name its
speaker. So what is played is made from the samples that the recognizer heard, on the same clock.
"""

import hashlib
import io
import wave
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.errors import AudioError

BARS = 240
_LOUDEST_GAIN = 100.0
UNDECODABLE = "The recording cannot be decoded."


@dataclass(frozen=True, slots=True)
class Playback:
    wav: bytes
    #: White bars on nothing, as SVG, for use as a mask.
    waveform: str

    def as_mp3(self) -> bytes:
        """Small enough to embed in a file."""
        packed = io.BytesIO()
        with av.open(io.BytesIO(self.wav), "r") as plain, av.open(packed, "w", format="mp3") as mp3:
            stream = mp3.add_stream("mp3", rate=SAMPLE_RATE, layout="mono", bit_rate=64_000)
            for frame in plain.decode(audio=0):
                mp3.mux(stream.encode(frame))
            mp3.mux(stream.encode(None))
        return packed.getvalue()


def playback(path: Path, audio_hash: str) -> Playback:
    """Raises AudioError unless the file is still the one that was scored."""
    try:
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != audio_hash:
                raise AudioError("The recording has changed since it was scored.")
    except OSError as error:
        raise AudioError("The recording is no longer where it was when it was scored.") from error
    try:
        samples = load_audio(path)
    except AudioError as error:
        # The decoder's message names the file, and so perhaps the speaker.
        raise AudioError(UNDECODABLE) from error
    samples = samples * (0.9 / max(float(np.abs(samples).max(initial=0)), 0.9 / _LOUDEST_GAIN))
    return Playback(_wav(samples), _waveform(samples))


def _wav(samples: np.ndarray) -> bytes:
    packed = io.BytesIO()
    with wave.open(packed, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes((samples * 32767).astype(np.int16).tobytes())
    return packed.getvalue()


def _waveform(samples: np.ndarray) -> str:
    padded = np.pad(samples, (0, BARS - len(samples) % BARS))
    levels = padded.reshape(BARS, -1).std(axis=1)
    heights = 2 + 96 * levels / max(levels.max(), 0.01)
    bars = "".join(f"M{i + 0.5} {50 - height / 2:.0f}v{height:.0f}" for i, height in enumerate(heights))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {BARS} 100" preserveAspectRatio="none">'
        f'<path d="{bars}" stroke="#fff" stroke-width=".72"/></svg>'
    )
