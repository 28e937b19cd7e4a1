"""Checks that the style score survives being spoken by Piper and transcribed by the default Whisper.

    python -m scripts.benchmarks.style_audio ../shared/data PUBLIC

The speech is synthetic, and clearer than a candidate's. Needs the `voices` extra.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
from scipy.special import logit

from scripts.benchmarks.style import EXAM, HeldOutCorpora, roc_area, scores
from scripts.data.synthetic_speech import Manner, Speaker, speak
from scripts.models.train_style import Trainer
from speechplag.asr import Recognizer

CLIPS_OF_EACH_KIND, WORDS = 16, 70
SPEAKERS = (Speaker("john", snr=15), Speaker("ljspeech", snr=15))
MANNER = Manner(slowness=1.0, pause=0.4, liveliness=0.7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("public", type=Path)
    arguments = parser.parse_args()
    held = HeldOutCorpora(Trainer(arguments.shared, arguments.public))
    model, recognizer, noise = held.model(EXAM), Recognizer(threads=1), np.random.default_rng(0)
    typed, heard, recognizing = [], [], 0.0
    for scripted in (False, True):
        drawn = random.Random(0).sample(held.texts(EXAM, scripted), CLIPS_OF_EACH_KIND)
        texts = [" ".join(text.split()[:WORDS]) for text in drawn]
        transcripts = []
        for number, text in enumerate(texts):
            samples = speak(text, SPEAKERS[number % len(SPEAKERS)], MANNER, noise)
            start = time.process_time()
            [(_, recognized)] = recognizer.recognize([(number, samples)])
            recognizing += time.process_time() - start
            transcripts.append(" ".join(word.text for word in recognized.words))
        typed.append(logit(scores(texts, model)))
        heard.append(logit(scores(transcripts, model)))
    for name, (spoken, scripts) in (("Typed", typed), ("Through Piper and Whisper", heard)):
        print(
            f"{name}: ROC area {roc_area(spoken, scripts):.3f}; mean log odds {spoken.mean():.1f} for "
            f"{len(spoken)} spontaneous and {scripts.mean():.1f} for {len(scripts)} scripted answers"
        )
    print(f"Correlation of the two: {np.corrcoef(np.concatenate(typed), np.concatenate(heard))[0, 1]:.2f}")
    print(f"Recognition took {1000 * recognizing / (2 * CLIPS_OF_EACH_KIND):.0f} ms of CPU a clip")


if __name__ == "__main__":
    main()
