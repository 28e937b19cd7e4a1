"""Reads labelled responses, and says early why a set cannot be learnt from."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from speechplag.asr import AsrSettings
from speechplag.errors import InputError
from speechplag.io.frames import Frame
from speechplag.io.responses import read_responses
from speechplag.listening import listen
from speechplag.records import Response, Source
from speechplag.training.columns import is_simulated, reason_of, with_known_columns

#: Of each class. With fewer, a single response moves F1 by more than tuning does.
FEWEST_TO_TRAIN = 8
_UNREADABLE_NAMED = 5

Labelled = str | Path | Frame | Iterable[Response]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Unreadable:
    id: str
    reason: str


def read_labelled(labelled: Labelled, bank: Iterable[Source]) -> list[Response]:
    """The responses, with each `true_source` spelt as the bank spells it."""
    if isinstance(labelled, str | Path | Frame):
        responses = read_responses(labelled, labelled=True).responses
    else:
        responses = _checked(labelled)
    responses = with_known_columns(responses, (source.id for source in bank))
    # Its words may well be a recitation, and only the voice says whose.
    kept = [response for response in responses if response.label or reason_of(response) != "another voice"]
    if len(kept) < len(responses):
        _log.warning(
            "Left out %d that were cleared because another voice speaks.", len(responses) - len(kept)
        )
    return kept


def _checked(labelled: Iterable[Response]) -> list[Response]:
    responses = list(labelled)
    for response in responses:
        if response.label not in (0, 1):
            raise InputError(
                f"the label of {response.id!r} is {response.label!r}; give 1 for plagiarized and 0 for honest"
            )
    for id, count in Counter(response.id for response in responses).items():
        if count > 1:
            raise InputError(f"{count} responses have the id {id!r}")
    return responses


def labels_of(responses: Sequence[Response]) -> np.ndarray:
    return np.array([response.label for response in responses], bool)


def note_on(responses: Sequence[Response], note: str) -> str:
    """The user's note, after a warning if a `simulated` column says that the data is not real."""
    simulated = sum(map(is_simulated, responses))
    warning = f"SIMULATED: {simulated:,} of these {len(responses):,} responses are not from a real exam."
    return f"{warning} {note}".strip() if simulated else note


def check_classes(labels: np.ndarray, fewest: int, among: str = "responses") -> None:
    for name, label, count in (("plagiarized", 1, labels.sum()), ("honest", 0, (~labels).sum())):
        if count < fewest:
            raise InputError(
                f"too few {name} responses: {count} of the {len(labels)} {among} have label {label}, "
                f"and at least {fewest} must"
            )


def hear_all(
    responses: Sequence[Response], asr: AsrSettings | None, *, progress: bool
) -> tuple[list[Response], list[Unreadable]]:
    """The readable responses in their own order, listened to; and the rest."""
    waiting = [response for response in responses if response.audio]
    done = listen(waiting, asr or AsrSettings(), progress=progress) if waiting else ()
    heard = {response.id: response for response in done}
    readable, unreadable = [], []
    for response in (heard.get(response.id, response) for response in responses):
        if reason := response.error or (response.heard.error if response.heard else ""):
            unreadable.append(Unreadable(response.id, reason))
        else:
            readable.append(response)
    if not readable:
        raise InputError(f"no response can be read; the first, {unreadable[0].id}: {unreadable[0].reason}")
    for each in unreadable[:_UNREADABLE_NAMED]:
        _log.warning("Left out %s: %s", each.id, each.reason)
    if len(unreadable) > _UNREADABLE_NAMED:
        _log.warning("Left out %d more that cannot be read.", len(unreadable) - _UNREADABLE_NAMED)
    return readable, unreadable
