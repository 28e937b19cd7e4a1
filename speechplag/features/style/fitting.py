"""Fits the weights of the cues: afresh for the shipped model, or as a correction for one exam."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from speechplag.errors import InputError
from speechplag.features.style.cues import word_cues
from speechplag.features.style.model import StyleModel, load_style_model
from speechplag.features.style.scoring import word_log_odds, wording_log_odds
from speechplag.features.style.threshold import SCRIPTED_PRIOR, SPONTANEOUS_PRIOR, updated_curve
from speechplag.features.style.words import FEWEST_WORDS, judged_words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: An exam needs this many answers of each kind, from as many groups as there are folds.
FEWEST_EXAMPLES = 10
FOLDS = 5
#: The penalties tried for an exam's correction, on the sum of its answers' losses. The first changes little.
PENALTIES = (1000.0, 100.0, 10.0)
#: A cue's rate is counted per this many words, which makes it about 1 in an answer that has it.
RATE_WORDS = 100

Cues = Sequence[Sequence[str]]


def fit_to_exam(
    texts: Sequence[str],
    labels: Sequence[bool] | Sequence[int],
    groups: Sequence[Hashable],
    deliveries: Sequence[Mapping[str, float] | None] | None = None,
    model: StyleModel | None = None,
) -> StyleModel:
    """Adapt a style model to an exam's own labelled answers.

    The weights move only as far as cross-validation supports. No cue is added, so the result holds none of
    the exam's words. The delivery term stays as it is.

    Args:
        texts: Transcripts. Those under 40 words are passed over.
        labels: True for a scripted answer, and False for a spontaneous one.
        groups: Answers that share a value, such as one speaker's, stay on one side of each split.
        deliveries: Each answer's delivery features, or None where there is no recording.
        model: The model to start from. The default is the shipped one.

    Returns:
        The adapted model, which also expects the exam's own spread of scores when it sets a threshold.

    Raises:
        InputError: There are too few answers or groups of either kind.
    """
    from sklearn.metrics import log_loss

    model = model or load_style_model()
    rows = [
        (word_cues(tokens.words, model.classes), bool(label), group, model.delivery_log_odds(delivery))
        for text, label, group, delivery in zip(
            texts, labels, groups, deliveries or [None] * len(texts), strict=True
        )
        if (tokens := judged_words(text))
    ]
    for kind, name in ((True, "scripted"), (False, "spontaneous")):
        own = [group for _, label, group, _ in rows if label == kind]
        if len(own) < FEWEST_EXAMPLES or len(set(own)) < FOLDS:
            raise InputError(
                f"fitting the style model needs {FEWEST_EXAMPLES} {name} answers of {FEWEST_WORDS} words or "
                f"more from {FOLDS} speakers; there are {len(own)} from {len(set(own))}"
            )
    cues, kinds, kept_groups, pushes = zip(*rows, strict=True)
    scripted = np.array(kinds)
    rates = cue_rates(cues, list(model.weights))
    before = np.array([wording_log_odds(word_log_odds(own, model), model) for own in cues]) + pushes
    importance = np.where(scripted, 0.5 / scripted.mean(), 0.5 / (~scripted).mean())

    held_out = {
        penalty: _held_out_log_odds(rates, scripted, importance, penalty, before, kept_groups)
        for penalty in PENALTIES
    }
    penalty = min(
        PENALTIES,
        key=lambda tried: log_loss(
            scripted, (1 + np.tanh(held_out[tried] / 2)) / 2, sample_weight=importance
        ),
    )
    changes, shift = fit_logistic(rates, scripted, importance, penalty, before)
    weights = np.array(list(model.weights.values())) + changes
    fields = {
        "note": f"Fitted to {scripted.sum()} scripted and {(~scripted).sum()} spontaneous answers.",
        "bias": model.bias + shift,
        "weights": dict(zip(model.weights, weights.round(2).tolist(), strict=True)),
        "spontaneous": updated_curve(model.spontaneous, SPONTANEOUS_PRIOR, held_out[penalty], 1.0 - scripted),
        "scripted": updated_curve(model.scripted, SCRIPTED_PRIOR, held_out[penalty], 1.0 * scripted),
    }
    return model.model_copy(update=fields)


def _held_out_log_odds(
    rates: csr_array,
    scripted: np.ndarray,
    importance: np.ndarray,
    penalty: float,
    before: np.ndarray,
    groups: Sequence[Hashable],
) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold

    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    after = before.copy()
    for train, test in StratifiedGroupKFold(FOLDS).split(before, scripted, [numbers[g] for g in groups]):
        changes, shift = fit_logistic(
            rates[train], scripted[train], importance[train], penalty, before[train]
        )
        after[test] += rates[test] @ changes + shift
    return after


def cue_rates(answers: Iterable[Cues], vocabulary: Sequence[str]) -> csr_array:
    """A row for each answer and a column for each cue: how often it comes, per word."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    lengths = []

    def flattened(cues: Cues) -> list[str]:
        lengths.append(len(cues))
        return [cue for own in cues for cue in own]

    counts = csr_array(CountVectorizer(analyzer=flattened, vocabulary=vocabulary).transform(answers))
    return csr_array(counts / np.array(lengths)[:, None])


def fit_logistic(
    rates: csr_array,
    scripted: np.ndarray,
    importance: np.ndarray,
    penalty: float,
    offsets: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, float]:
    """Weights and a bias that, added to `offsets`, best tell the kinds apart under an L2 penalty.

    A cue may take a larger weight if it is rare, and if it is much commoner in one kind than in the other
    (naive Bayes scaling). That leans on many small cues, which carry over to new speakers better than a few
    large ones. scikit-learn's logistic regression takes no offsets.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    rates = rates * RATE_WORDS
    shares = importance / importance.sum()
    means = rates.T @ shares
    variances = (rates * rates).T @ shares - means**2
    in_scripts, in_speech = rates.T @ (shares * scripted), rates.T @ (shares * ~scripted)
    scales = np.abs(np.log((in_scripts + 0.002) / (in_speech + 0.002))) ** 0.5 / (variances + 0.01) ** 0.25

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[1:] * scales
        # Centered rates let the bias be penalized like the rest, and the search converge in fewer steps.
        log_odds = offsets + parameters[0] + rates @ weights - means @ weights
        errors = importance * (expit(log_odds) - scripted)
        slopes = np.append(errors.sum(), (rates.T @ errors - means * errors.sum()) * scales)
        penalties = np.append(1.0, np.full(len(scales), penalty))
        value = importance @ (np.logaddexp(0, log_odds) - scripted * log_odds)
        return value + penalties @ parameters**2 / 2, slopes + penalties * parameters

    best = minimize(loss, np.zeros(len(scales) + 1), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    weights = best[1:] * scales
    return weights * RATE_WORDS, float(best[0] - means @ weights)
