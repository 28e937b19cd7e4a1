"""The people whom a candidate matches on more than one item."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.partners import Sharing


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
