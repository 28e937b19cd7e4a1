import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from speechplag.errors import InputError
from speechplag.records import Response
from speechplag.training.folds import can_cross_validate, named_forms, split, stratified_folds


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abcdef")), min_size=4), st.integers(2, 6))
def test_leaving_out_any_fold_leaves_both_classes(cases, most_folds):
    labels, groups = map(np.array, zip(*cases, strict=True))
    assume(can_cross_validate(labels, groups))
    tests = stratified_folds(labels, groups, most_folds)
    assert np.all(np.sum(tests, axis=0) == 1)
    assert all(set(groups[test]).isdisjoint(groups[~test]) for test in tests)
    assert all(set(labels[~test]) == {False, True} for test in tests)


@pytest.mark.parametrize("hold_out", ["form", "item", "speaker"])
@pytest.mark.parametrize("speakers", [20, 150, 400])
def test_each_response_is_tested_once_by_strangers_to_its_unit_and_speaker(hold_out, speakers):
    draws = np.random.default_rng(0).integers([speakers, 4, 6, 4], size=(400, 4))
    responses = [
        Response(str(id), speaker=f"p{speaker}", form=f"f{form}", item=f"i{item}", label=int(not honest))
        for id, (speaker, form, item, honest) in enumerate(draws)
    ]
    folds = split(responses, hold_out, 5)
    assert sorted(row for fold in folds for row in fold.test) == list(range(400))
    for fold in folds:
        assert len(fold.train) > 50
        for name in (hold_out, "speaker"):
            train, test = (
                {getattr(responses[row], name) for row in side} for side in (fold.train, fold.test)
            )
            assert train.isdisjoint(test)


def test_one_reciter_is_not_enough_to_train_on():
    responses = [
        Response(str(id), speaker=f"p{id}" if id >= 8 else "same", form=f"f{id % 2}", label=int(id < 8))
        for id in range(40)
    ]
    with pytest.raises(InputError, match="too few responses are left to train on"):
        split(responses, "form", 5)


@pytest.mark.parametrize("hold_out", ["form", "item", "speaker"])
def test_two_spellings_of_one_name_are_never_on_both_sides(hold_out):
    names = ["Task A", "task  a", "7", "7.0", "b", "B"]
    responses = [Response(str(id), label=int(id < 24), **{hold_out: names[id % 6]}) for id in range(60)]
    folds = split(responses, hold_out, 6)
    assert sorted(sorted({row % 6 for row in fold.test}) for fold in folds) == [[0, 1], [2, 3], [4, 5]]


def test_a_test_form_is_found_however_it_is_spelt():
    responses = [Response(form, form=form) for form in ("A", "a", "B, C", "2.0")]
    assert named_forms(responses, ["a, 2", "b, c"]) == ("A", "2.0", "B, C")
