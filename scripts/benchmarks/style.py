"""Measures the style model with whole corpora held out of its training.

    python -m scripts.benchmarks.style ../shared/data PUBLIC

PUBLIC is the folder of public corpora that `scripts/models/style_corpora.py` lists.
"""

import argparse
import csv
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from scripts.models.style_noise import Noise
from scripts.models.train_style import DELIVERY, Trainer, fit_delivery, read_delivery
from speechplag.features.style import (
    StyleModel,
    fit_to_exam,
    load_style_model,
    measure_style,
    scripted_threshold,
)

#: The two are cut from the same interviews, so they are always held out together.
LEARNERS = ("learner_interviews", "learner_pictures")
CONTRASTS = (
    ("prep_answers", "retellings"),
    ("chatbot_essays", "learner_interviews", "native_interviews"),
    ("earnings_calls",),
    ("model_written",),
    ("chatbot_stories", "job_interviews"),
)
#: The corpora nearest to a speaking test. Simulated exams are drawn from them.
EXAM = ("chatbot_stories", "job_interviews", "learner_pictures", "model_written", "prep_answers")
EXAMS_DRAWN = 40


class HeldOutCorpora:
    """Scores each corpus with a model that never saw it."""

    def __init__(self, trainer: Trainer) -> None:
        self.pieces = trainer.pieces
        self.noise = Noise((piece.text for piece in self.pieces[::5]), seed=1)
        self._fit = cache(trainer.fit)

    def model(self, corpora: Sequence[str]) -> StyleModel:
        return self._fit(frozenset(corpora).union(LEARNERS if set(corpora) & set(LEARNERS) else ()))

    def texts(self, corpora: Sequence[str], scripted: bool, noisy: bool = False) -> list[str]:
        texts = [p.text for p in self.pieces if p.corpus in corpora and p.scripted == scripted]
        return [self.noise.transcript(text, scripted) for text in texts] if noisy else texts


def scores(texts: Iterable[str], model: StyleModel) -> np.ndarray:
    return np.array([style.score for text in texts if (style := measure_style(text, model=model))])


def roc_area(spoken: Sequence[float], scripts: Sequence[float]) -> float:
    return roc_auc_score([0] * len(spoken) + [1] * len(scripts), [*spoken, *scripts])


def print_contrasts(held: HeldOutCorpora) -> None:
    print("\nHeld out | ROC area | with simulated errors | log odds of speech | of scripts")
    for corpora in CONTRASTS:
        clean, noisy = (
            [scores(held.texts(corpora, kind, noisy), held.model(corpora)) for kind in (False, True)]
            for noisy in (False, True)
        )
        curves = " | ".join(f"{logit(kind).mean():.1f} ± {logit(kind).std():.1f}" for kind in clean)
        print(f"{', '.join(corpora)} | {roc_area(*clean):.3f} | {roc_area(*noisy):.3f} | {curves}")


def print_false_alarms(held: HeldOutCorpora) -> None:
    print("\nSpontaneous corpus, as one run | pieces | threshold | called scripted | at 0.75")
    called = total = 0
    for corpus in sorted({piece.corpus for piece in held.pieces if not piece.scripted}):
        own = scores(held.texts([corpus], False), held.model([corpus]))
        threshold = scripted_threshold(own).threshold
        count = np.sum(own >= threshold)
        lenient = np.mean(own >= 0.75)
        print(f"{corpus} | {len(own)} | {threshold} | {count} ({count / len(own):.1%}) | {lenient:.1%}")
        if corpus != "model_written":
            called, total = called + count, total + len(own)
    print(f"all real speech | {total} | | {called} ({called / total:.2%})")


def print_proficiency(held: HeldOutCorpora, shared: Path) -> None:
    print("\nHonest oral answers of the evaluation exam | answers | called scripted | at 0.75")
    texts = defaultdict(list)
    with (shared / "exam" / "responses.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            # The items of written essays begin with a capital.
            if row["label"] == "0" and row["item"][0].islower():
                texts[row["group"]].append(row["transcript"])
    groups = {group: scores(own, held.model(LEARNERS)) for group, own in sorted(texts.items())}
    threshold = scripted_threshold(np.concatenate(list(groups.values()))).threshold
    for group, own in groups.items():
        print(f"{group} | {len(own)} | {np.sum(own >= threshold)} | {np.mean(own >= 0.75):.1%}")


def print_exams(held: HeldOutCorpora) -> None:
    model, chance = held.model(EXAM), random.Random(0)
    spoken_texts, script_texts = (held.texts(EXAM, kind, noisy=True) for kind in (False, True))
    spoken, scripts = (scores(texts, model).tolist() for texts in (spoken_texts, script_texts))
    print(f"\nSimulated exams, ROC area {roc_area(spoken, scripts):.3f}")
    print("Answers | share | estimated | threshold | scripts called | spontaneous called")
    for size, share in ((20, 0.25), (100, 0.25), (500, 0.02), (500, 0.1), (500, 0.25), (500, 0.5)):
        rows = []
        for _ in range(EXAMS_DRAWN):
            count = round(size * share)
            own, read = np.array(chance.sample(spoken, size - count)), np.array(chance.sample(scripts, count))
            chosen = scripted_threshold([*own, *read])
            estimate = np.nan if chosen.share is None else chosen.share
            called = np.mean(read >= chosen.threshold), np.mean(own >= chosen.threshold)
            rows.append((estimate, chosen.threshold, *called))
        print("{} | {:.0%} | {:.0%} | {:.2f} | {:.0%} | {:.1%}".format(size, share, *np.mean(rows, axis=0)))
    halves = [
        " ".join(chance.choice(spoken_texts).split()[:60] + script.split()[:60]) for script in script_texts
    ]
    print(f"A script in half of the answer: ROC area {roc_area(spoken, scores(halves, model)):.3f}")


def print_adaptation(held: HeldOutCorpora) -> None:
    """Earnings calls stand in for an exam that is unlike the training data."""
    calls = [piece for piece in held.pieces if piece.corpus == "earnings_calls"]
    speakers = sorted({piece.speaker for piece in calls})
    labelled = set(random.Random(0).sample(speakers, len(speakers) // 2))
    train = [piece for piece in calls if piece.speaker in labelled]
    test = [piece for piece in calls if piece.speaker not in labelled]
    before = held.model(["earnings_calls"])
    after = fit_to_exam(
        [p.text for p in train], [p.scripted for p in train], [p.speaker for p in train], model=before
    )
    areas = [
        roc_area(*(scores((p.text for p in test if p.scripted == kind), model) for kind in (False, True)))
        for model in (before, after)
    ]
    print(
        "\nFitted to {} earnings pieces: ROC area on the rest {:.3f}, then {:.3f}".format(len(train), *areas)
    )


def print_delivery(shared: Path) -> None:
    values, scripted = read_delivery(shared)
    areas = []
    for train, test in RepeatedStratifiedKFold(n_repeats=10, random_state=0).split(values, scripted):
        model = load_style_model().model_copy(
            update={"delivery": fit_delivery(values[train], scripted[train])}
        )
        pushes = [model.delivery_log_odds(dict(zip(DELIVERY, row, strict=True))) for row in values[test]]
        areas.append(roc_auc_score(scripted[test], pushes))
    print(f"\nDelivery alone, cross-validated: ROC area {np.mean(areas):.2f}")


def print_cost(held: HeldOutCorpora) -> None:
    model = load_style_model()
    for kind, name in ((False, "spontaneous"), (True, "scripted")):
        texts = held.texts(EXAM, kind)
        start = time.process_time()
        scores(texts, model)
        each = 1000 * (time.process_time() - start) / len(texts)
        print(f"A {name} text of {np.mean([len(t.split()) for t in texts]):.0f} words: {each:.2f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("public", type=Path)
    arguments = parser.parse_args()
    held = HeldOutCorpora(Trainer(arguments.shared, arguments.public))
    print_contrasts(held)
    print_false_alarms(held)
    print_proficiency(held, arguments.shared)
    print_exams(held)
    print_adaptation(held)
    print_delivery(arguments.shared)
    print_cost(held)


if __name__ == "__main__":
    main()
