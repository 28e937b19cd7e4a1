import json

import numpy as np
import pytest

from speechplag.code import AuthorModel, CodeFile, attribute, network, train_authors
from speechplag.code.network import gradient, loss, search_by_swarm, weight_count
from speechplag.code.style_grams import without_labels
from speechplag.code.style_metrics import METRICS, style_metrics
from speechplag.errors import InputError, ModelError

COUNTED = """\
/* two
   lines */
class A implements B, C
{
    static final int MAX = 3;

    // one
    void f(int rowCount) throws E {
        for (int i = 0; i < MAX; i++) { while (g()) h(); }
        try {
            if (g()) h(g() ? 1 : 2);
        } catch (E ex) { }
    }
}
"""


def test_the_nineteen_metrics_of_a_small_class():
    metrics = dict(zip(METRICS, style_metrics(COUNTED), strict=True))
    assert metrics.pop("PSM11") > metrics.pop("PSM9") == 2
    assert metrics == pytest.approx(
        {"PRO1": 1 / 10, "PRO2": 3 / 10, "PRO3": 2 / 3, "PRO4": 1 / 5, "PRO5": 2 / 4}
        | {
            "STY1": 2 / 4,
            "STY2": 3 / 4,
            "STY3": 14 / 4,
            "PSM1": 1 / 4,
            "PSM2": 1 / 2,
            "PSM3": 1,
            "PSM4": 1 / 2,
        }
        | {"PSM5": 2 / 10, "PSM6": 1, "PSM7": 1 / 10, "PSM8": 1 / 2, "PSM10": len(COUNTED)}
    )


@pytest.mark.parametrize("text", ["", "int", "class { int ; for (int : ) /* é", "}}}{"])
def test_broken_files_have_metrics(text):
    assert np.isfinite(style_metrics(text)).all()


def test_the_gradient_is_the_slope_of_the_error():
    random, size = np.random.default_rng(0), weight_count(4, 3)
    rows, targets = random.normal(size=(2, 6, 4))
    weights, direction = random.normal(size=(2, size)) / 10
    ahead, behind = (loss(weights + step * direction, rows, targets[:, :3]) for step in (1e-6, -1e-6))
    assert gradient(weights, rows, targets[:, :3]) @ direction == pytest.approx((ahead - behind) / 2e-6, 1e-4)


def test_the_swarm_beats_as_many_blind_guesses_and_stays_in_bounds(monkeypatch):
    monkeypatch.setattr(network, "GENERATIONS", 30)
    random, size = np.random.default_rng(0), weight_count(3, 3)
    rows = random.normal(size=(60, 3)).astype(np.float32)
    targets = 2 * np.eye(3)[rows.argmax(axis=1)] - 1
    best = search_by_swarm(rows, targets, random)
    guessed = min(loss(guess, rows, targets) for guess in random.uniform(-1, 1, (3000, size)))
    assert loss(best, rows, targets) < guessed and np.abs(best).max() <= 1


@pytest.mark.parametrize("method", ["ngrams", "psobp", "bp"])
def test_new_files_go_to_their_authors_through_a_saved_model(styled, tmp_path, method):
    model = train_authors(styled(range(10)), method=method)
    model.save(tmp_path / "model")
    assert AuthorModel.load(tmp_path / "model") == model
    files = styled(range(10, 14))
    found = attribute([CodeFile(f"{n}.java", file.text) for n, file in enumerate(files)], tmp_path / "model")
    assert [one.author for one in found] == [file.id.split("/")[0] for file in files]
    assert all(one.fits and one.score > one.runners_up[0].score >= one.runners_up[1].score for one in found)


def test_a_stranger_gets_an_author_but_does_not_fit(styled, programs):
    model = train_authors(styled(range(10), ["ana", "bo"]))
    found = attribute([*styled(range(3), ["cy"]), *programs.values(), CodeFile("Empty.java", "")], model)
    assert all(one.author in model.authors and not one.fits for one in found)


def test_package_import_and_author_lines_play_no_part(styled):
    def labelled(file, name):
        return CodeFile(
            file.id, f"package org.{name};\nimport {name}.Util;\n/** @author {name} */\n{file.text}"
        )

    model = train_authors([labelled(file, file.id.split("/")[0]) for file in styled(range(5))])
    (file,) = styled([9], ["ana"])
    assert attribute([labelled(file, "bo")], model) == attribute([file], model)


def test_removing_labels_keeps_the_code():
    code = 'class A { String author = "x"; void f() { log("created by " + author); } }'
    assert without_labels(f"package a; {code}") == code
    assert (
        without_labels(f"/* Created by Bo\n * Sorts.\n * Author: Bo */\n{code}")
        == f"/*\n * Sorts.\n*/\n{code}"
    )


def test_training_names_what_is_wrong_with_the_folder(styled):
    with pytest.raises(InputError, match="only ana has Java"):
        train_authors(styled(range(3), ["ana"]))
    with pytest.raises(InputError, match=r"Loose\.java is in no author's folder"):
        train_authors([*styled(range(3)), CodeFile("Loose.java", "class A {}")])
    with pytest.raises(InputError, match="nothing to learn"):
        train_authors([CodeFile("a/A.java", "package a;"), CodeFile("b/B.java", "")])


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["authors"].pop(),
        lambda model: model["scorer"]["weights"].update(data="AAAA"),
        lambda model: model["scorer"]["vocabulary"].update(data="?"),
    ],
)
def test_a_damaged_model_is_refused(styled, tmp_path, damage):
    model = json.loads(train_authors(styled(range(2))).to_json())
    damage(model)
    (tmp_path / "model").write_text(json.dumps(model))
    with pytest.raises(ModelError, match="damaged"):
        AuthorModel.load(tmp_path / "model")
