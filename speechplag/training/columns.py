"""The further columns of a labelled table: its answer key, and what a run's exported decisions add."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.columns import heading_key, yes_or_no
from speechplag.io.response_tables import _filled
from speechplag.records import Response, Status

_NAMES = ("true_source", "kind", "simulated", "decided", "decided_status", "queued", "decision_reason")
_QUEUED = (Status.FLAGGED, Status.SHARED, Status.SCRIPTED)
#: No sitting has more than this share in its queue, so labels that have were chosen by the detector.
_MOST_QUEUED = 0.25


def with_known_columns(responses: Iterable[Response], source_ids: Iterable[str]) -> list[Response]:
    """The responses with these columns alone in `extra`, and with one spelling of each name and value."""
    ids = set(source_ids)
    spellings = {("true_source", id_key(id)): id for id in sorted(ids)}

    def spelt(name: str, cell: object) -> str:
        text = "" if cell is None else _filled(str(cell).strip())
        is_exact = name == "true_source" and text in ids
        return text if is_exact else spellings.setdefault((name, id_key(text)), text)

    return [
        replace(
            response,
            group=spelt("group", response.group),
            extra={name: spelt(name, response.extra[typed]) for name, typed in _known(tuple(response.extra))},
        )
        for response in responses
    ]


@lru_cache(maxsize=16)
def _known(headings: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each known column's name, with its heading as typed."""
    names = {heading_key(name): name for name in _NAMES}
    typed: dict[str, str] = {}
    for heading in headings:
        if (name := names.get(heading_key(heading))) and typed.setdefault(name, heading) != heading:
            raise InputError(f"the labelled table has two columns named '{name}'; rename one")
    return list(typed.items())


def true_source(response: Response) -> str:
    return response.extra.get("true_source", "") if response.label else ""


def kind_of(response: Response) -> str:
    return response.extra.get("kind", "") if response.label else ""


def reason_of(response: Response) -> str:
    """The reason that was given with the decision, in lower case."""
    return id_key(response.extra.get("decision_reason", ""))


def status_of(response: Response) -> str:
    """The status that the person who decided saw, or empty."""
    return id_key(response.extra.get("decided_status", ""))


def is_simulated(response: Response) -> bool:
    """Any entry but a plain no counts, since the harm lies in losing the mark."""
    cell = response.extra.get("simulated", "")
    return id_key(cell) not in ("", "real") and yes_or_no(cell) != 0


def are_decisions(responses: Sequence[Response]) -> bool:
    """Whether the labels were exported from a run."""
    return any(response.extra.get("decided") or status_of(response) for response in responses)


def come_from_queue(responses: Sequence[Response]) -> bool:
    """Whether the labels are largely of responses that the detector chose."""
    return are_decisions(responses) and sum(map(_was_queued, responses)) > _MOST_QUEUED * len(responses)


def _was_queued(response: Response) -> bool:
    """Where an export does not say, it is safer to assume so."""
    return status_of(response) in ("", *_QUEUED) or yes_or_no(response.extra.get("queued", "")) == 1
