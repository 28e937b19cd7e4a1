import random

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from speechplag.errors import InputError
from speechplag.features.style import fit_to_exam, load_style_model, measure_style
from speechplag.features.style.fitting import fit_logistic

#: In this simulated exam, the scripts are known by a phrase that the shipped model takes for speech.
HABIT = "and then maybe somebody"


def exam(text, size, seed):
    chance = random.Random(seed)
    labels = [number % 3 == 0 for number in range(size)]
    texts = [" ".join([*chance.sample(text.split(), 60), "zanzibar", HABIT * label]) for label in labels]
    return texts, labels


def area(texts, labels, model):
    return roc_auc_score(labels, [measure_style(text, model=model).score for text in texts])


def test_an_exams_own_labels_improve_the_model_on_its_other_answers(script, tmp_path):
    shipped = load_style_model()
    before = shipped.to_json()
    fit_to_exam(*exam(script, 150, seed=1), groups=range(150)).save(tmp_path / "style.json")
    fitted = load_style_model(tmp_path / "style.json")
    unseen = exam(script, 90, seed=2)
    assert area(*unseen, shipped) < 0.5 < 0.9 < area(*unseen, fitted)
    assert fitted.weights.keys() == shipped.weights.keys()
    assert shipped.to_json() == before


def test_too_few_answers_or_speakers_are_refused(script):
    texts, labels = exam(script, 60, seed=1)
    with pytest.raises(InputError, match=r"10 scripted answers.*there are 4 from 4"):
        fit_to_exam(texts[:12], labels[:12], range(12))
    with pytest.raises(InputError, match="there are 20 from 1"):
        fit_to_exam(texts, labels, ["one speaker"] * 60)
    with pytest.raises(InputError, match="there are 0 from 0"):
        fit_to_exam(["too short"] * 60, labels, range(60))


def test_the_fit_recovers_the_weights_that_made_the_labels():
    chance = np.random.default_rng(0)
    rates, offsets = chance.poisson(1, (20_000, 2)) / 100, chance.normal(0, 1, 20_000)
    scripted = chance.logistic(size=20_000) < offsets + rates @ [80, -50] - 1
    weights, bias = fit_logistic(csr_array(rates), scripted, np.ones(20_000), 0.01, offsets)
    assert [*weights, bias] == pytest.approx([80, -50, -1], rel=0.1)
