"""Divides responses into training and test sides that share no form (or item) and no speaker."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from speechplag.errors import InputError
from speechplag.records import Response
from speechplag.training.folds import deal, groups_with_both
from speechplag.training.labelled import labels_of

HoldOut = Literal["form", "item", "speaker"]

#: If dropping a test side's speakers leaves less than this share to train on, it is tested in two halves.
_LEAST_KEPT = 0.2
_NAMES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Fold:
    """Places in the list of responses."""

    train: np.ndarray
    test: np.ndarray


def units_of(responses: Sequence[Response], hold_out: HoldOut) -> np.ndarray:
    """The form, item or speaker of each response."""
    if hold_out not in get_args(HoldOut):
        raise InputError(f"cannot hold out by {hold_out!r}: choose {', '.join(get_args(HoldOut))}")
    return np.array([getattr(each, "person" if hold_out == "speaker" else hold_out) for each in responses])


def check_units(responses: Sequence[Response], hold_out: HoldOut) -> None:
    """Refuse a set in which some form (or item, or speaker) cannot be left out of training."""
    units, labels = units_of(responses, hold_out), labels_of(responses)
    instead = "" if hold_out == "speaker" else "; --hold-out speaker works without, but flatters the figures"
    if not any(units):
        raise InputError(f"no response has a {hold_out}: add a '{hold_out}' column{instead}")
    if len(set(units)) == 1:
        only = f"only one {hold_out} ({str(units[0])!r})"
        raise InputError(f"the responses come from {only}: at least two are needed{instead}")
    for name, own in (("plagiarized", units[labels]), ("honest", units[~labels])):
        if len(set(own)) == 1:
            only = f"one {hold_out} ({str(own[0])!r})"
            raise InputError(f"all {name} responses come from {only}: at least two are needed{instead}")


def tuning_groups(responses: Sequence[Response], hold_out: HoldOut) -> np.ndarray:
    """What tuning holds out in turn: the same units, or speakers where a training side has just one unit."""
    units = units_of(responses, hold_out)
    return units if groups_with_both(labels_of(responses), units) >= 2 else units_of(responses, "speaker")


def named_forms(responses: Sequence[Response], names: str | Collection[str]) -> tuple[str, ...]:
    """The forms that a user named, one by one or with commas between."""
    known = {response.form for response in responses}
    given = [names] if isinstance(names, str) else names
    parts = (part for name in given for part in ([name] if name in known else re.split(r"\s*,\s*", name)))
    return tuple(dict.fromkeys(filter(None, parts)))


def on_test_forms(responses: Sequence[Response], test_forms: Collection[str]) -> np.ndarray:
    forms = units_of(responses, "form")
    known = sorted(set(forms.tolist()) - {""})
    if not known:
        raise InputError("no response has a form, so none can be named for testing: add a 'form' column")
    if unknown := [form for form in test_forms if form not in known]:
        listed = ", ".join(known[:_NAMES_SHOWN]) + (", ..." if len(known) > _NAMES_SHOWN else "")
        raise InputError(f"no response has the form {unknown[0]!r}; the forms are {listed}")
    return np.isin(forms, list(test_forms))


def split(
    responses: Sequence[Response], hold_out: HoldOut, most_folds: int, test_forms: Collection[str] = ()
) -> list[Fold]:
    """Folds that test each response once: every response, or those of the named forms."""
    labels, people = labels_of(responses), units_of(responses, "speaker")
    if most_folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {most_folds}")
    if test_forms:
        sides = [on_test_forms(responses, test_forms)]
        if sides[0].all():
            raise InputError("every form is named for testing, which leaves none to train on")
    else:
        check_units(responses, hold_out)
        fold_of = deal(labels, units_of(responses, hold_out), most_folds)
        sides = [fold_of == fold for fold in np.unique(fold_of)]
    folds = [fold for side in sides for fold in _without_shared_speakers(side, labels, people)]
    for fold in folds:
        if groups_with_both(labels[fold.train], people[fold.train]) < 2:
            plagiarized = labels[fold.train].sum()
            raise InputError(
                f"too few responses are left to train on once a test {hold_out} and its speakers are set "
                f"aside: {plagiarized} plagiarized and {len(fold.train) - plagiarized} honest, "
                "and each class needs two speakers"
            )
    return folds


def _without_shared_speakers(test: np.ndarray, labels: np.ndarray, people: np.ndarray) -> Iterator[Fold]:
    _, person = np.unique(people, return_inverse=True)

    def fold(tested: np.ndarray) -> Fold:
        return Fold(np.flatnonzero(~test & ~np.isin(person, person[tested])), np.flatnonzero(tested))

    whole = fold(test)
    kept, offered = (np.bincount(labels[side], minlength=2) for side in (whole.train, ~test))
    if np.all(kept >= _LEAST_KEPT * offered):
        yield whole
        return
    # Where everyone answers every item, each half of the speakers is tested by a model of the other half.
    halves = deal(labels, people, 2)
    yield from (fold(test & (halves == half)) for half in np.unique(halves[test]))
