"""Reads labelled responses, and says early why a set cannot be learnt from."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from speechplag.asr import AsrSettings
from speechplag.errors import InputError
from speechplag.io.responses import read_responses
from speechplag.listening import listen
from speechplag.records import Response

#: Of each class. With fewer, a single response moves F1 by more than tuning does.
FEWEST_TO_TRAIN = 8
_UNREADABLE_NAMED = 5

Labelled = str | Path | Iterable[Response]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Unreadable:
    id: str
    reason: str


def read_labelled(labelled: Labelled) -> list[Response]:
    if isinstance(labelled, str | Path):
        return read_responses(labelled, labelled=True).responses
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


def true_source(response: Response) -> str:
    return response.extra.get("true_source", "").strip() if response.label else ""


def kind_of(response: Response) -> str:
    return response.extra.get("kind", "").strip() if response.label else ""


def note_on(responses: Sequence[Response], note: str) -> str:
    """The user's note, after a warning if a `simulated` column says that the data is not real."""
    simulated = sum(response.extra.get("simulated") == "1" for response in responses)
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
