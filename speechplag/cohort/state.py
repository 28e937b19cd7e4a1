"""What a cohort remembers between updates, and its stored form."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import TypeAdapter

from speechplag.alignment.index import InvertedIndex
from speechplag.cohort.roster import Roster
from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.records import Cluster, Member, TaskText
from speechplag.text.encoding import Packed

#: It covers `IndexedRows` too, and so must rise when the postings of an index change.
_FORMAT = 2


@dataclass
class Findings:
    #: (id, id, bits) of each linked pair.
    links: list[tuple[str, str, float]] = field(default_factory=list)
    clusters: list[Cluster] = field(default_factory=list)
    task_texts: list[TaskText] = field(default_factory=list)
    #: Names are never given twice, because raters' notes and bank sources refer to them.
    names_given: int = 0


class IndexedRows(NamedTuple):
    """A large cohort's first rows with their index. They are most of its bulk, and seldom change."""

    roster: Roster
    search: InvertedIndex

    def to_arrays(self) -> dict[str, np.ndarray]:
        """As arrays of bytes."""
        document = np.frombuffer(_document(self.roster, Findings()), np.uint8)
        arrays = {"document": document, **self.roster.texts._asdict(), "postings": self.search.postings}
        return {name: array.view(np.uint8) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        ids, people, items, earlier, _ = _DOCUMENT.validate_json(arrays["document"].tobytes())
        texts = Packed(arrays["codes"].view(np.uint32), arrays["bounds"].view(np.int64))
        index = InvertedIndex.with_postings(texts, arrays["postings"].view(np.uint64))
        return cls(Roster(ids, people, items, earlier, texts), index)


_DOCUMENT = TypeAdapter(tuple[list[str], list[str], list[str], list[bool], Findings])


def _document(roster: Roster, findings: Findings) -> bytes:
    # Members' passages are most of the bulk, and no later update reads them.
    bare = [
        replace(cluster, members=tuple(Member(member.id, (), (), member.bits) for member in cluster.members))
        for cluster in findings.clusters
    ]
    columns = (roster.ids, roster.people, roster.items, roster.earlier)
    return _DOCUMENT.dump_json((*columns, replace(findings, clusters=bare)))


def dump(roster: Roster, findings: Findings) -> bytes:
    document = _document(roster, findings)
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
    if arrays["format"] > _FORMAT:
        raise RunError("the run's clusters were written by a newer speechplag; upgrade to open them")
    ids, people, items, earlier, findings = _DOCUMENT.validate_json(arrays["document"].tobytes())
    if arrays["format"] == 1:
        # It kept ids as they were typed.
        people, items = list(map(id_key, people)), list(map(id_key, items))
    return Roster(ids, people, items, earlier, Packed(arrays["codes"], arrays["bounds"])), findings
