"""What ties a person to others, and to their own record in past sittings."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.partners import Sharing
from speechplag.run.store.sittings import has_candidates


@dataclass(frozen=True, slots=True)
class RepeatPartner:
    """Someone whose wording or recording a person has on more than one item."""

    speaker: str
    #: Of one of their responses, if the match is in this run.
    number: int | None
    #: The person's own items, or their responses' ids where no item is named.
    items: list[str]
    #: The folder names of the past runs in which the partner gave matching answers.
    past_runs: list[str]


@dataclass(slots=True)
class PastFinding:
    """What was confirmed of a person in one past run."""

    run: str
    #: The items of the confirmed answers, or their ids where no item is named.
    items: list[str] = field(default_factory=list)
    #: Whether a supervisor decided so about the person, and why.
    about_person: bool = False
    reason: str = ""


@dataclass(frozen=True, slots=True)
class PastRecord:
    findings: dict[str, list[PastFinding]]
    #: The folder names of the past runs that were read, and of those that cannot be.
    runs: list[str]
    unreadable: list[str]


def repeat_partners(store: Store, people: Sequence[str] | None = None) -> dict[str, list[RepeatPartner]]:
    """For these people, or everyone, most items first. Answers that were ruled honest tie nobody."""
    chosen, parameters = ("1", []) if people is None else (f"person IN {LISTED}", [list(people)])
    query = f"""SELECT own.person,
                       min(coalesce(iif(other.speaker = '', other.id, other.speaker), earlier.speaker)),
                       min(other.number), json_group_array(DISTINCT iif(own.item = '', own.id, own.item)),
                       json_group_array(DISTINCT earlier.run)
                FROM (SELECT person FROM candidates WHERE {chosen} AND matches > 1) AS several
                CROSS JOIN responses AS own ON own.person = several.person
                CROSS JOIN counted_answers ON counted_answers.response = own.number AND weight > 0
                CROSS JOIN partners ON partners.response = own.number AND kind != '{Sharing.OWN_ANSWER}'
                LEFT JOIN responses AS other ON other.id = partner_id
                LEFT JOIN earlier ON earlier.id = partner_id
                WHERE coalesce(other.person, earlier.person) != own.person
                GROUP BY own.person, coalesce(other.person, earlier.person) HAVING count(*) > 1"""
    found = defaultdict(list)
    for person, speaker, number, items, runs in store.execute(query, *parameters):
        if len(distinct := {id_key(item): item for item in json.loads(items)}) > 1:
            names = sorted(Path(run).name for run in json.loads(runs) if run)
            found[person].append(RepeatPartner(speaker, number, sorted(distinct.values()), names))
    return {person: sorted(each, key=lambda p: (-len(p.items), p.speaker)) for person, each in found.items()}


def past_record(store: Store, people: Sequence[str] | None = None) -> PastRecord:
    """What supervisors confirmed of these people, or of anyone, in the runs given with `--against`.

    It is read from those runs each time, so that a finding that is overturned or erased there is gone here.
    """
    record = PastRecord({}, [], [])
    for folder in dict.fromkeys(store.settings.against):
        try:
            with Store(folder, migrate=False) as past, past.explaining_faults():
                confirmed = _confirmed(past, people)
        except RunError:
            record.unreadable.append(folder.name)
            continue
        record.runs.append(folder.name)
        for person, finding in confirmed.items():
            record.findings.setdefault(person, []).append(finding)
    return record


def _confirmed(past: Store, people: Sequence[str] | None) -> dict[str, PastFinding]:
    """Raters' verdicts are not enough to follow someone into another sitting."""
    found: dict[str, PastFinding] = defaultdict(lambda: PastFinding(past.folder.name))
    chosen, parameters = ("1", []) if people is None else (f"{{person}} IN {LISTED}", [list(people)])
    if has_candidates(past):
        chosen = chosen.format(person="person")
        query = f"""SELECT person, reason FROM candidates
                    WHERE {chosen} AND became IS NULL AND decision = 'plagiarized'
                    AND EXISTS (SELECT 1 FROM responses WHERE person = candidates.person AND speaker != '')"""
        for person, reason in past.execute(query, *parameters):
            found[person].about_person, found[person].reason = True, reason
        query = f"""SELECT person, iif(item = '', id, item) FROM candidates
                    CROSS JOIN responses USING (person) CROSS JOIN outcomes ON response = number
                    WHERE {chosen} AND confirmed AND candidates.decision != 'not_plagiarized'
                    AND speaker != '' AND final AND outcomes.decision = 'plagiarized' ORDER BY number"""
    else:
        # Version 1 kept `person` as it was typed.
        query = f"""SELECT id_key(person), iif(item = '', id, item)
                    FROM standings CROSS JOIN responses ON response = number
                    WHERE final AND verdict = 'plagiarized' AND speaker != ''
                    AND {chosen.format(person="id_key(person)")} ORDER BY number"""
    for person, item in past.execute(query, *parameters):
        found[person].items.append(item)
    return found
