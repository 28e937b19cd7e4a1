"""Rebuilds models/style.json.

    python -m scripts.models.train_style ../shared/data PUBLIC --out models/style.json

PUBLIC is the folder of public corpora that `style_corpora.py` lists.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from scripts.models.style_corpora import Piece, read_counted_texts, read_pieces
from scripts.models.style_lexicon import FUNCTION_WORDS, build_lexicon
from scripts.models.style_noise import Noise
from speechplag.features.style import StyleModel
from speechplag.features.style.cues import word_cues
from speechplag.features.style.fitting import cue_rates, fit_logistic
from speechplag.features.style.model import DeliveryTerm, Gaussian, SpeechNorms
from speechplag.features.style.reasons import count_echoed_pairs, count_talk_words
from speechplag.features.style.words import judged_words

NOTE = "Public corpora and model-written answers, with simulated errors. See style_card.md."
#: On the mean loss.
PENALTY = 0.015
#: A cue must come in this many pieces and corpora, so that it is neither one text's nor one transcriber's.
FEWEST_PIECES, FEWEST_CORPORA = 8, 3
#: A lighter cue moves an answer of 100 words by under 0.005, and is left out.
LEAST_WEIGHT = 0.5
#: Round figures for the log odds of corpora that were held out, as `scripts.benchmarks.style` prints them.
SPONTANEOUS, SCRIPTED = Gaussian(mean=-3.5, deviation=2.0), Gaussian(mean=3.0, deviation=2.5)
#: Counts of pauses grow with the time allowed, and fillers depend on the recognizer, so they are left out.
DELIVERY = (
    "speech_rate", "articulation_rate", "pause_length", "pause_share", "run_length", "repetition_rate",
    "pitch_range", "pitch_spread", "pitch_slope", "energy_spread", "rhythm",
)  # fmt: skip


class Trainer:
    """Measures every piece and a noisy copy of it once, and then fits models to any choice of corpora."""

    def __init__(self, shared: Path, public: Path) -> None:
        self.pieces = pieces = read_pieces(shared, public)
        noise = Noise((piece.text for piece in pieces[::5]), seed=0)
        noisy = [replace(piece, text=noise.transcript(piece.text, piece.scripted)) for piece in pieces]
        judged = [
            (piece, tokens.words) for piece in [*pieces, *noisy] if (tokens := judged_words(piece.text))
        ]
        self.corpora = np.array([piece.corpus for piece, _ in judged])
        self.scripted = np.array([piece.scripted for piece, _ in judged])
        self.blank = StyleModel(
            note=NOTE,
            spontaneous=SPONTANEOUS,
            scripted=SCRIPTED,
            norms=_norms(pieces),
            delivery=fit_delivery(*read_delivery(shared)),
            bias=0.0,
            weights={},
            function_words=" ".join(FUNCTION_WORDS.split()),
            lexicon=build_lexicon(*read_counted_texts(public)),
        )
        classes = self.blank.classes
        seen = Counter(
            cue for _, words in judged for cue in {cue for own in word_cues(words, classes) for cue in own}
        )
        self.cues = np.array(sorted(cue for cue, count in seen.items() if count >= FEWEST_PIECES))
        self.rates = cue_rates((word_cues(words, classes) for _, words in judged), self.cues.tolist())

    def fit(self, without: Collection[str] = ()) -> StyleModel:
        """Each kind weighs the same, and within it each corpus. Those in `without` are held out."""
        rows = np.flatnonzero(~np.isin(self.corpora, list(without)))
        rates, corpora, scripted = self.rates[rows], self.corpora[rows], self.scripted[rows]
        pieces = np.array([(rates[np.flatnonzero(corpora == name)] > 0).sum(axis=0) for name in set(corpora)])
        usable = np.flatnonzero(
            (pieces.sum(axis=0) >= FEWEST_PIECES) & ((pieces > 0).sum(axis=0) >= FEWEST_CORPORA)
        )
        sizes = Counter(zip(corpora, scripted, strict=True))
        importance = np.array([1 / sizes[key] for key in zip(corpora, scripted, strict=True)])
        importance /= np.where(scripted, importance[scripted].sum(), importance[~scripted].sum())
        importance *= len(rows) / 2
        weights, bias = fit_logistic(rates[:, usable], scripted, importance, PENALTY * len(rows))
        kept = {
            str(cue): round(float(weight), 1)
            for cue, weight in zip(self.cues[usable], weights, strict=True)
            if abs(weight) >= LEAST_WEIGHT
        }
        return self.blank.model_copy(update={"bias": round(bias, 3), "weights": kept})


def _norms(pieces: Sequence[Piece]) -> SpeechNorms:
    """The median of the corpora of real spontaneous speech."""
    counts = defaultdict(list)
    for piece in pieces:
        if not piece.scripted and piece.corpus != "model_written" and (tokens := judged_words(piece.text)):
            words = tokens.words
            counts[piece.corpus].append((count_talk_words(words), count_echoed_pairs(words), len(words)))
    totals = np.array([np.sum(rows, axis=0) for rows in counts.values()])
    talk_words, echoed_pairs = np.median(100 * totals[:, :2] / totals[:, 2:], axis=0).round(1)
    return SpeechNorms(talk_words=talk_words, echoed_pairs=echoed_pairs)


def read_delivery(shared: Path) -> tuple[np.ndarray, np.ndarray]:
    """The `DELIVERY` features of real recordings, and which of them are scripted."""
    with (shared / "styles" / "delivery.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    values = np.array([[float(row[name]) for name in DELIVERY] for row in rows])
    return values, np.array([row["style"] == "scripted" for row in rows])


def fit_delivery(values: np.ndarray, scripted: np.ndarray) -> dict[str, DeliveryTerm]:
    """Centered halfway between the kinds, so that a missing feature favors neither."""
    least, most = np.quantile(values, [0.025, 0.975], axis=0)
    values = values.clip(least, most)
    center = (values[scripted].mean(axis=0) + values[~scripted].mean(axis=0)) / 2
    spread = values.std(axis=0)
    regression = LogisticRegression(alpha=10, class_weight="balanced", fit_intercept=False)
    weights = regression.fit((values - center) / spread, scripted).coef_[0] / spread
    terms = np.array([center, weights, least, most]).T.round(4).tolist()
    return {
        name: DeliveryTerm(**dict(zip(("center", "weight", "least", "most"), term, strict=True)))
        for name, term in zip(DELIVERY, terms, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("public", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    StyleModel.check_destination(arguments.out)
    trainer = Trainer(arguments.shared, arguments.public)
    model = trainer.fit()
    model.save(arguments.out)
    print(f"{len(model.weights)} cues from {len(trainer.pieces)} pieces, in {arguments.out}")


if __name__ == "__main__":
    main()
