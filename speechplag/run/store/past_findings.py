"""What supervisors confirmed of people in the runs given with `--against`.

It is never copied into this run, so a finding that is overturned or erased there is gone here too.
"""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from speechplag.errors import RunError
from speechplag.run.store import FILE_NAME, Store
from speechplag.run.store.candidates import Candidate
from speechplag.run.store.decisions import Verdict
from speechplag.run.store.rows import digest
from speechplag.run.store.sittings import has_candidates

#: Some file systems keep times to two seconds, so a younger file can change again and look the same.
_SETTLED_SECONDS = 3


@dataclass(slots=True)
class PastFinding:
    """What was confirmed of a person in one past run."""

    run: str
    #: The items of the confirmed answers, or their ids where no item is named.
    items: list[str] = field(default_factory=list)
    #: Whether a supervisor decided so about the person, and why.
    about_person: bool = False
    reason: str = ""


class PastFindings:
    """The findings of all of a run's past runs."""

    def __init__(self, store: Store) -> None:
        #: The folder names of the past runs that were read, and of those that cannot be.
        self.runs: list[str] = []
        self.unreadable: list[str] = []
        self._by_run: list[dict[str, PastFinding]] = []
        for folder in dict.fromkeys(store.settings.against):
            try:
                self._by_run.append(_confirmed_in(folder))
                self.runs.append(folder.name)
            except RunError, OSError:
                self.unreadable.append(folder.name)

    def digest(self) -> str:
        """Changes when any finding does."""
        return digest(repr(self._by_run))

    def of(self, candidate: Candidate) -> list[PastFinding]:
        """A response's id names nobody, and may be someone else's in another sitting."""
        person = candidate.person
        return [run[person] for run in self._by_run if person in run and candidate.is_named]


def _confirmed_in(folder: Path) -> dict[str, PastFinding]:
    """Opening a year's runs takes longer than all else on a page, so those that have not changed are not."""
    stats = [(folder / FILE_NAME).stat()]
    # A reader makes an empty log, and the last to leave removes it.
    with suppress(FileNotFoundError):
        if (log := (folder / f"{FILE_NAME}-wal").stat()).st_size:
            stats.append(log)
    if any(stat.st_mtime > time.time() - _SETTLED_SECONDS for stat in stats):
        return _read(folder)
    return _read_once(folder, tuple((stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats))


@lru_cache(maxsize=128)
def _read_once(folder: Path, stamp: object) -> dict[str, PastFinding]:
    return _read(folder)


def _read(folder: Path) -> dict[str, PastFinding]:
    """Raters' verdicts are not enough to follow someone into another sitting."""
    found: dict[str, PastFinding] = defaultdict(lambda: PastFinding(folder.name))
    with Store(folder, migrate=False) as past, past.explaining_faults():
        # Every version has these columns. Version 1 kept `person` as it was typed.
        query = """SELECT id_key(person), iif(item = '', id, item)
                   FROM standings CROSS JOIN responses ON response = number
                   WHERE final AND verdict = 'plagiarized' AND speaker != '' ORDER BY number"""
        for person, item in past.execute(query):
            found[person].items.append(item)
        if has_candidates(past):
            query = """SELECT person, decision, reason, reopened FROM candidates
                       WHERE decision != '' AND EXISTS (
                           SELECT 1 FROM responses WHERE person = candidates.person AND speaker != '')"""
            for person, decision, reason, reopened in past.execute(query):
                if decision == Verdict.PLAGIARIZED:
                    found[person].about_person, found[person].reason = True, reason
                elif decision == Verdict.NOT_PLAGIARIZED and not reopened:
                    found.pop(person, None)
    return dict(found)
