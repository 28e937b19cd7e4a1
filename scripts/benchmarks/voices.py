"""Measures the voice check on real speakers, alone and in simulated mixtures. Needs espeak-ng and ffmpeg.

python -m scripts.benchmarks.voices

The mixtures are made of the 12 readers, on whom nothing was trained or tuned.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.data.rooms import changed, repitched
from speechplag.asr import Recognizer
from speechplag.audio import SAMPLE_RATE, Samples, load_audio

DATA = Path(__file__).parents[3] / "shared" / "data"
PROMPTS = (
    "Good afternoon. In this part I will read you a short message, and we will talk about it. Are you ready?",
    "Thank you. People often ask a friend to do their shopping. Tell me what else was on the list.",
)
#: Each turn's sound, and whether it is another voice's.
Turns = list[tuple[Samples, bool]]


def at_level(samples: Samples, decibels: float) -> Samples:
    return samples * np.float32(0.05 / samples.std() * 10 ** (decibels / 20))


def halves(samples: Samples) -> list[Samples]:
    """Cut at the quietest moment near the middle."""
    frames = samples[: len(samples) // 4000 * 4000].reshape(-1, 4000).std(axis=1)
    third = len(frames) // 3
    return np.split(samples, [(third + frames[third : 2 * third].argmin()) * 4000 + 2000])


def made_by(*command: object) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*map(str, command), path := f"{folder}/made.wav"], check=True)
        return load_audio(path)


def mixtures(paths: list[Path]) -> Iterator[tuple[str, Turns]]:
    rng = np.random.default_rng(0)
    readers = [load_audio(path) for path in paths]
    for i, reader in enumerate(readers):
        own = [(half, False) for half in halves(at_level(reader, 0))]
        for place in range(3):
            neighbour = at_level(readers[(i + 1 + place) % len(readers)], -rng.uniform(8, 25))
            yield "a neighbour, 8 to 25 dB fainter", [*own[:place], (neighbour, True), *own[place:]]
        fainter = at_level(changed(own[1][0], rng), -rng.uniform(8, 25))
        yield "one speaker who moves away", [own[0], (fainter, False)]
        shifted = repitched(reader, rng.choice([-3, 3]))
        yield (
            "one speaker, then 3 semitones off and fainter",
            [own[0], (halves(at_level(shifted, -12))[1], False)],
        )
        voice = ("en-us", "en-gb+f3", "en-gb+m3")[i % 3]
        first, second = (
            (at_level(made_by("espeak-ng", "-v", voice, text, "-w"), 0), True) for text in PROMPTS
        )
        short = [(half[: 5 * SAMPLE_RATE], False) for half, _ in own]
        yield "a synthetic examiner who speaks more", [first, short[0], second, short[1]]


def main() -> None:
    readers = sorted(DATA.glob("recited_audio/*.mp3"))
    if not readers:
        sys.exit(f"the evaluation data is not in {DATA}")
    recognizer = Recognizer()
    alone = [load_audio(path) for path in [*readers, *sorted(DATA.glob("learner_audio/*.flac"))]]
    heard = [heard for _, heard in recognizer.recognize(enumerate(alone))]
    wrong = sum(any(word.other_voice for word in each.words) for each in heard)
    print(
        f"one speaker: {wrong} of {len(heard)} have another voice, {sum(not h.words for h in heard)} no words"
    )

    pause = np.zeros(SAMPLE_RATE // 2, np.float32)
    cases = (
        ((kind, turns), np.concatenate([np.r_[s, pause] for s, _ in turns]))
        for kind, turns in mixtures(readers)
    )
    shares = defaultdict(list)
    for (kind, turns), each in recognizer.recognize(cases):
        ends = np.cumsum([len(sound) + len(pause) for sound, _ in turns]) / SAMPLE_RATE
        truth = np.array([turns[np.searchsorted(ends, (w.start + w.end) / 2)][1] for w in each.words])
        marked = np.array([word.other_voice for word in each.words])
        shares[kind].append([marked[side].sum() / max(1, side.sum()) for side in (truth, ~truth)])
    for kind, rows in shares.items():
        found, lost = np.transpose(rows)
        print(
            f"{kind}: of {len(rows)}, {(found >= 0.9).sum()} have 90% of the other's words left out, "
            f"and {(lost > 0.1).sum()} lose over 10% of their own"
        )


if __name__ == "__main__":
    main()
