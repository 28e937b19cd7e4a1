"""Divides runs into sittings, in order. A run is one sitting, unless it has a `sitting` column."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from speechplag.identity import id_key
from speechplag.run.store import Store, sittings
from speechplag.run.store.sittings import Attendance

_DATE_FORMATS = ("%Y %m %d", "%Y %m", "%m %Y", "%b %Y", "%B %Y", "%d %b %Y", "%d %B %Y")


@dataclass(frozen=True, slots=True)
class MatchedText:
    """A source or a cluster of one run."""

    is_source: bool
    id: str
    run: str
    text: str
    #: Who said it in the past sittings that the run was compared with.
    earlier_people: frozenset[str]


@dataclass(slots=True)
class Sitting:
    name: str
    attendance: list[Attendance] = field(default_factory=list)
    #: Who said each text, with their value of the column.
    speakers: dict[MatchedText, dict[str, str]] = field(default_factory=dict)

    @property
    def people(self) -> set[str]:
        return {row.person for row in self.attendance}


def read_sittings(runs: Sequence[Store], column: str) -> list[Sitting]:
    """Oldest first: by date if every name is one, or else as given, but each run after its past runs.

    Values that differ only in letter case or spacing get the spelling that came first.
    """
    found: dict[str, Sitting] = {}
    spellings: dict[str, str] = {}

    def sitting(name: str) -> Sitting:
        return found.setdefault(id_key(name), Sitting(name))

    def respelled(label: str) -> str:
        return spellings.setdefault(id_key(label), label.strip())

    for run, run_name in _named(_after_their_past(runs)):
        for row in sittings.attendance(run, column):
            sitting(row.sitting or run_name).attendance.append(row._replace(label=respelled(row.label)))
        texts = _matched_texts(run, run_name)
        for use in sittings.text_uses(run, column):
            if text := texts.get((use.is_source, use.id)):
                speakers = sitting(use.sitting or run_name).speakers.setdefault(text, {})
                speakers[use.person] = respelled(use.label)
    dates = {each.name: date for each in found.values() if (date := _date(each.name))}
    if len(dates) == len(found):
        return sorted(found.values(), key=lambda each: dates[each.name])
    return list(found.values())


def _matched_texts(run: Store, name: str) -> dict[tuple[bool, str], MatchedText]:
    earlier: dict[tuple[bool, str], set[str]] = {}
    for cluster, person in sittings.earlier_members(run):
        earlier.setdefault((False, cluster), set()).add(person)
    return {
        key: MatchedText(*key, name, text, frozenset(earlier.get(key, ())))
        for key, text in sittings.texts(run).items()
    }


def _after_their_past(runs: Sequence[Store]) -> list[Store]:
    waiting, ordered = {run.folder: run for run in runs}, []
    past = {run.folder: {folder.resolve() for folder in run.settings.against} for run in runs}
    while waiting:
        # Two runs that were each scored against the other stay as they were given.
        ready = (folder for folder in waiting if past[folder].isdisjoint(waiting))
        ordered.append(waiting.pop(next(ready, next(iter(waiting)))))
    return ordered


def _named(runs: list[Store]) -> list[tuple[Store, str]]:
    """By its folder, with as many of the folders above as tell the runs apart."""
    depth = 1
    while True:
        names = ["/".join(run.folder.parts[-depth:]) for run in runs]
        if max(Counter(names).values(), default=1) == 1:
            return list(zip(runs, names, strict=True))
        depth += 1


def _date(name: str) -> datetime | None:
    words = " ".join(name.translate(str.maketrans("-_/.", "    ")).split())
    for pattern in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, pattern)
    return None
