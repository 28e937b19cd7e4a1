"""Tells which uploaded responses are new, which the run has already, and which mend an unreadable one.

A file's name alone never takes a response's place: another class may have a 01.mp3 too.
"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from speechplag.identity import id_key, same_item
from speechplag.io.naming import numbered
from speechplag.io.platforms import account_in, account_of
from speechplag.listening import file_hash
from speechplag.records import Response, Status
from speechplag.run import Store
from speechplag.run.steps.intake import change_of
from speechplag.run.store import erasure, resent
from speechplag.run.store.intake import Change, stored


class Fate(Enum):
    NEW = auto()
    KNOWN = auto()
    MENDS = auto()
    #: The run has a better version: this one was replaced, or cannot be read.
    OUTDATED = auto()


@dataclass(slots=True)
class Placement:
    sent: Response
    #: The stored responses that it might be, by id.
    counterparts: dict[str, sqlite3.Row]
    fate: Fate = Fate.NEW
    #: Its id in the run.
    id: str = ""

    def to_store(self, store: Store) -> Response:
        if self.fate is Fate.NEW:
            return replace(self.sent, id=self.id)
        return in_place_of(store.responses([self.id])[0], self.sent)


def in_place_of(old: Response, new: Response) -> Response:
    """`new` under the old one's id, with whatever only the old one says: who spoke, and to which question."""
    details = {
        name: getattr(new, name) or getattr(old, name) for name in ("speaker", "form", "item", "group")
    }
    label = old.label if new.label is None else new.label
    return replace(new, id=old.id, label=label, extra={**old.extra, **new.extra}, **details)


def place(store: Store, responses: Sequence[Response]) -> list[Placement]:
    placements = [Placement(response, _counterparts(store, response)) for response in responses]
    taken: set[str] = set()
    for each in placements:
        _find_same(store, each, taken)
    _find_corrected(store, placements, taken)
    unplaced = [each for each in placements if each.fate is Fate.NEW]
    # A download that is sent again mostly repeats itself, and another assignment's does not.
    repeats = len(placements) - len(unplaced)
    differs = sum(bool(each.counterparts) and not _unreadable(each, taken) for each in unplaced)
    files_of = Counter(account_of(each.sent) for each in unplaced)
    for each in unplaced if repeats >= differs else ():
        is_only_file = files_of[account_of(each.sent)] == 1
        _find_mended(each, taken, is_resent=repeats > 0, is_only_file=is_only_file)
    if repeats > len(unplaced):
        _give_late_ones_the_question(placements)
    sent_ids = {response.id for response in responses}
    for each in unplaced:
        if each.fate is Fate.NEW:
            own = each.sent.id
            names = (id for id in numbered(own) if id not in taken and (id == own or id not in sent_ids))
            each.id = next(id for id in names if stored(store, id) is None)
            taken.add(each.id)
    return placements


def _give_late_ones_the_question(placements: list[Placement]) -> None:
    """A download that is sent again still answers the question that was typed in the first time."""
    known = [each.counterparts[each.id] for each in placements if each.id in each.counterparts]
    items = {row["item"] for row in known}
    if len(items) == 1 and not any(each.sent.item for each in placements):
        for each in placements:
            if each.fate is Fate.NEW:
                each.sent = replace(each.sent, item=known[0]["item"])


def _counterparts(store: Store, response: Response) -> dict[str, sqlite3.Row]:
    rows = {id: row for id in resent.ids_from(store, response.id) if (row := stored(store, id))}
    account = account_of(response)
    if not account:
        return {id: row for id, row in rows.items() if id_key(row["speaker"]) == id_key(response.speaker)}
    # The id names the student, whatever speaker an earlier release took them for.
    for id in erasure.responses_by(store, response.speaker):
        if account_in(id) == account and (row := stored(store, id)) and same_item(row["item"], response.item):
            rows[id] = row
    return rows


def _find_same(store: Store, each: Placement, taken: set[str]) -> None:
    free = [id for id in each.counterparts if id not in taken]
    # Of two that are alike, the one with its own id.
    for id in sorted(free, key=lambda id: id != each.sent.id):
        if change_of(store, each.sent, each.counterparts[id]) < Change.TRANSCRIPT:
            each.fate, each.id = Fate.KNOWN, id
            taken.add(id)
            return
    if each.sent.audio and free and file_hash(each.sent.audio) in erasure.recordings_of(store, free):
        each.fate = Fate.OUTDATED


def _find_corrected(store: Store, placements: list[Placement], taken: set[str]) -> None:
    """A table may come again with its speakers added or mended, and must not then copy itself."""
    renamed = [
        (each, old)
        for each in placements
        if each.fate is Fate.NEW
        and not each.sent.error
        and each.sent.id not in taken
        and (old := stored(store, each.sent.id))
        and change_of(store, each.sent, old) < Change.TRANSCRIPT
    ]
    # One answer alone under another name may really have been handed in by two people.
    is_resent = len(taken) + len(renamed) > max(1, len(placements) / 2)
    for each, old in renamed:
        if (is_resent or not (each.sent.speaker and old["speaker"])) and each.sent.id not in taken:
            each.fate, each.id = Fate.KNOWN, each.sent.id
            taken.add(each.id)


def _unreadable(each: Placement, taken: set[str]) -> list[str]:
    return [
        id
        for id, row in each.counterparts.items()
        if id not in taken and row["status"] == Status.ERROR and same_item(row["item"], each.sent.item)
    ]


def _find_mended(each: Placement, taken: set[str], *, is_resent: bool, is_only_file: bool) -> None:
    sent, unreadable = each.sent, _unreadable(each, taken)
    old = each.counterparts.get(sent.id)
    # A table's row waits for its recording, and the file that it names is what was missing.
    was_awaited = old is not None and old["audio"] is None and sent.audio is not None
    if sent.id in unreadable and (sent.speaker or is_resent or was_awaited):
        each.fate, each.id = Fate.MENDS, sent.id
    elif account_of(sent) and is_only_file and len(unreadable) == 1:
        each.fate, each.id = Fate.MENDS, unreadable[0]
    elif old is not None and sent.error and is_resent:
        each.fate = Fate.OUTDATED
    taken.add(each.id)
