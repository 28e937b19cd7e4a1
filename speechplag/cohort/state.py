"""What a cohort remembers between updates, and its stored form."""

import io
from dataclasses import dataclass, field

import numpy as np
from pydantic import TypeAdapter

from speechplag.cohort.roster import Roster
from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.records import Cluster, TaskText
from speechplag.text.encoding import Packed

_FORMAT = 1


@dataclass
class Findings:
    #: (id, id, bits) of each linked pair.
    links: list[tuple[str, str, float]] = field(default_factory=list)
    clusters: list[Cluster] = field(default_factory=list)
    task_texts: list[TaskText] = field(default_factory=list)
    #: Names are never given twice, because raters' notes and bank sources refer to them.
    names_given: int = 0


_DOCUMENT = TypeAdapter(tuple[list[str], list[str], list[str], list[bool], Findings])


def dump(roster: Roster, findings: Findings) -> bytes:
    document = _DOCUMENT.dump_json((roster.ids, roster.people, roster.items, roster.earlier, findings))
    buffer, texts = io.BytesIO(), roster.texts
    np.savez(
        buffer,
        format=_FORMAT,
        document=np.frombuffer(document, np.uint8),
        codes=texts.codes,
        bounds=texts.bounds,
    )
    return buffer.getvalue()


def load(stored: bytes) -> tuple[Roster, Findings]:
    arrays = np.load(io.BytesIO(stored))
    if arrays["format"] != _FORMAT:
        raise RunError("the run's clusters were written by a newer speechplag; upgrade to open them")
    ids, people, items, earlier, findings = _DOCUMENT.validate_json(arrays["document"].tobytes())
    # Version 1 kept ids as they were typed.
    people, items = list(map(id_key, people)), list(map(id_key, items))
    return Roster(ids, people, items, earlier, Packed(arrays["codes"], arrays["bounds"])), findings
