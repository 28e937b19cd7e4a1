"""Divides responses into training and test sides that share no form (or item) and no speaker."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.records import Response
from speechplag.training.labelled import FEWEST_TO_TRAIN, check_classes, labels_of

HoldOut = Literal["form", "item", "speaker"]

#: If dropping a test side's speakers leaves less than this share to train on, it is tested in two halves.
_LEAST_KEPT = 0.2
_NAMES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Fold:
    """Indexes into the list of responses."""

    train: np.ndarray
    test: np.ndarray
    #: What the two sides do not share; None when there is nothing to train on.
    hold_out: HoldOut | None


def groups_of(responses: Sequence[Response], hold_out: HoldOut) -> np.ndarray:
    """The form, item or speaker of each response. One spelt in several ways gets its first spelling."""
    if hold_out not in get_args(HoldOut):
        raise InputError(f"cannot hold out by {hold_out!r}: choose {', '.join(get_args(HoldOut))}")
    names = (getattr(each, "person" if hold_out == "speaker" else hold_out) for each in responses)
    spellings: dict[str, str] = {}
    return np.array([spellings.setdefault(id_key(name), name) for name in names], str)


def can_cross_validate(labels: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each class is in at least two groups."""
    return min(len(np.unique(groups[labels])), len(np.unique(groups[~labels]))) >= 2


def tuning_groups(responses: Sequence[Response], hold_out: HoldOut) -> np.ndarray:
    """As `groups_of`, or the speakers if those are too few: a fold's training side may have one form."""
    groups = groups_of(responses, hold_out)
    return groups if can_cross_validate(labels_of(responses), groups) else groups_of(responses, "speaker")


def stratified_folds(labels: np.ndarray, groups: np.ndarray, most_folds: int) -> list[np.ndarray]:
    """A mask of each fold's test side. If `can_cross_validate`, every training side has both classes.

    scikit-learn's StratifiedGroupKFold does this too, but far more slowly where the groups are speakers.
    """
    _, group_of = np.unique(groups, return_inverse=True)
    positives, negatives = (np.bincount(group_of, side) for side in (labels, ~labels))
    fold_positives, fold_negatives = np.zeros((2, min(most_folds, len(positives))))
    fold_of = np.zeros(len(positives), int)
    for group in np.lexsort((-negatives, -positives, (positives == 0) | (negatives == 0))):
        keys = (fold_negatives, fold_positives) if positives[group] else (fold_positives, fold_negatives)
        fold_of[group] = fold = np.lexsort(keys)[0]
        fold_positives[fold] += positives[group]
        fold_negatives[fold] += negatives[group]
    return [fold_of[group_of] == fold for fold in np.unique(fold_of)]


def check_groups(responses: Sequence[Response], hold_out: HoldOut) -> None:
    """Refuse a set in which some form (or item, or speaker) cannot be left out of training."""
    groups, labels = groups_of(responses, hold_out), labels_of(responses)
    instead = "" if hold_out == "speaker" else "; --hold-out speaker works without, but flatters the figures"
    if not any(groups):
        raise InputError(f"no response has a {hold_out}: add a '{hold_out}' column{instead}")
    for origin, own in (
        ("the responses come from only", groups),
        ("all plagiarized responses come from", groups[labels]),
        ("all honest responses come from", groups[~labels]),
    ):
        if len(set(own)) == 1:
            raise InputError(f"{origin} one {hold_out} ({str(own[0])!r}): at least two are needed{instead}")


def named_forms(responses: Sequence[Response], names: str | Iterable[str]) -> tuple[str, ...]:
    """The forms that a user named, one by one or with commas between."""
    forms = sorted(set(groups_of(responses, "form").tolist()) - {""})
    known = {id_key(form): form for form in forms}
    chosen: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        chosen += [name] if id_key(name) in known else filter(None, re.split(r"\s*,\s*", name))
    if chosen and not known:
        raise InputError("no response has a form, so none can be named for testing: add a 'form' column")
    if unknown := [name for name in chosen if id_key(name) not in known]:
        listed = ", ".join(forms[:_NAMES_SHOWN]) + (", ..." if len(forms) > _NAMES_SHOWN else "")
        raise InputError(f"no response has the form {unknown[0]!r}; the forms are {listed}")
    return tuple(dict.fromkeys(known[id_key(name)] for name in chosen))


def on_forms(responses: Sequence[Response], forms: Collection[str]) -> np.ndarray:
    return np.isin([id_key(response.form) for response in responses], [id_key(form) for form in forms])


def split(
    responses: Sequence[Response], hold_out: HoldOut, most_folds: int, test_forms: Collection[str] = ()
) -> list[Fold]:
    """Folds that test each response once: every response, or those of the named forms."""
    labels, people = labels_of(responses), np.unique(groups_of(responses, "speaker"), return_inverse=True)[1]
    check_classes(labels, FEWEST_TO_TRAIN)
    if most_folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {most_folds}")
    if test_forms:
        sides = [on_forms(responses, test_forms)]
        if sides[0].all():
            raise InputError("every form is named for testing, which leaves none to train on")
        check_classes(labels[sides[0]], 1, "on the test forms")
    else:
        check_groups(responses, hold_out)
        sides = stratified_folds(labels, groups_of(responses, hold_out), most_folds)

    folds = []
    for side in sides:
        tests, strangers = [side], ~np.isin(people, people[side])
        kept, offered = (np.bincount(labels[rows], minlength=2) for rows in (strangers, ~side))
        if np.any(kept < _LEAST_KEPT * offered):
            # Where everyone answers every item, each half of the speakers is tested by a model of the other.
            tests = [side & half for half in stratified_folds(labels, people, 2) if any(side & half)]
        for test in tests:
            train = ~side & ~np.isin(people, people[test])
            if not can_cross_validate(labels[train], people[train]):
                raise InputError(
                    f"too few responses are left to train on once a test {hold_out} and its speakers are set "
                    f"aside: {labels[train].sum()} plagiarized and {(~labels[train]).sum()} honest, "
                    "and each class needs two speakers"
                )
            folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test), hold_out))
    return folds
