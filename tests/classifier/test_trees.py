import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from speechplag.classifier import Tree, leaf_values
from speechplag.classifier.explain import explain_trees
from speechplag.classifier.trees import as_inputs
from speechplag.training.tuning import boosted_trees, pruned_tree

STUMP = {
    "feature": (0, -1, -1),
    "threshold": (12.001, 0, 0),
    "missing_left": (True, False, False),
    "left": (1, -1, -1),
    "right": (2, -1, -1),
    "value": (0, -1, 1),
}


@pytest.fixture
def examples():
    random = np.random.default_rng(0)
    table = random.normal(size=(600, 4))
    return table, table[:, 0] + table[:, 1] * table[:, 2] + random.normal(size=600) > 1


def test_a_stored_forest_equals_scikit_learns_on_missing_values_and_on_its_own_thresholds(examples):
    table, labels = examples
    table[labels & (table[:, 3] > 0), 3] = np.nan
    forest = RandomForestClassifier(5, random_state=0).fit(table, labels)
    fitted = [estimator.tree_ for estimator in forest.estimators_]
    assert any(np.isinf(tree.threshold).any() for tree in fitted)
    trees = [Tree.from_sklearn(tree) for tree in fitted]
    trees = [Tree.model_validate_json(tree.model_dump_json()) for tree in trees]

    edges = fitted[0].threshold[np.isfinite(fitted[0].threshold)]
    probes = np.vstack([table, np.repeat(edges[:, None], 4, axis=1), np.full((1, 4), np.nan)])
    assert leaf_values(trees, probes).mean(axis=1) == pytest.approx(forest.predict_proba(probes)[:, 1])
    inputs = as_inputs(probes)
    assert [trees[0].path(row)[-1] for row in inputs] == trees[0].leaves(inputs).tolist()


def test_boosted_trees_sum_to_scikit_learns_decision_function(examples):
    table, labels = as_inputs(examples[0]), examples[1]
    booster = HistGradientBoostingClassifier(max_iter=15, max_depth=3).fit(table, labels)
    difference = booster.decision_function(table) - leaf_values(boosted_trees(booster), table).sum(axis=1)
    assert np.ptp(difference) < 1e-4


@pytest.mark.parametrize(("depth", "pruning"), [(2, 0.002), (5, 0.01), (5, 0.03)])
def test_cutting_a_deep_tree_equals_growing_a_pruned_one(examples, depth, pruning):
    def grown(**settings):
        return DecisionTreeClassifier(criterion="entropy", random_state=0, min_samples_leaf=10, **settings)

    table, labels = examples
    deep = grown(max_depth=6).fit(table, labels).tree_
    expected = grown(max_depth=depth, ccp_alpha=pruning * deep.impurity[0]).fit(table, labels)
    cut = pruned_tree(deep, depth, pruning)
    assert 1 < len(cut.value) < deep.node_count
    assert expit(leaf_values([cut], table)[:, 0]) == pytest.approx(
        expected.predict_proba(table)[:, 1], abs=0.0051
    )


@pytest.mark.parametrize(
    "damage",
    [
        {"left": (0, -1, -1)},
        {"right": (9, -1, -1)},
        {"right": (1, -1, -1)},
        {"value": (0, 1)},
        {"feature": (-2, -1, -1)},
    ],
)
def test_nodes_that_form_no_tree_are_refused(damage):
    with pytest.raises(ValidationError):
        Tree(**STUMP | damage)


@pytest.mark.parametrize(
    ("value", "step"),
    [
        (40.26, "length: 40.3, above 12"),
        (12.002, "length: 12.002, above 12.001"),
        (12.001, "length: 12, not above 12"),
        (np.nan, "length: not measured"),
    ],
)
def test_a_step_is_told_in_plain_words(value, step):
    assert explain_trees([Tree(**STUMP)], [value], ["length"]) == [step]
