"""Keeps a Moodle or Canvas student one speaker, however each download spells them."""

from collections.abc import Sequence
from dataclasses import replace

from speechplag.io.platforms import account_in, account_of
from speechplag.records import Response
from speechplag.run.store import Store
from speechplag.run.store.erasure import Tombstones
from speechplag.run.store.students import named_by_platforms


def as_known(store: Store, responses: Sequence[Response], past: Sequence[Store] = ()) -> list[Response]:
    """The responses, each under the speaker that this run, or else a past one, has for its student."""
    if not any(map(_account, responses)):
        return list(responses)
    known = {account_of(each): each for run in (*past, store) for each in named_by_platforms(run)}
    known.pop("", None)
    tombstones, renamed = Tombstones(store), []
    for response in responses:
        account = _account(response)
        # Under the name that they were erased by, the run leaves them out.
        if erased := next((name for name in (account, response.id) if account and name in tombstones), ""):
            response = replace(response, speaker=erased)
        elif earlier := known.get(account):
            student = {name: earlier.extra.get(name, "") for name in ("student_name", "student_id")}
            response = replace(response, speaker=earlier.speaker, extra={**response.extra, **student})
        renamed.append(response)
    return renamed


def _account(response: Response) -> str:
    """A Canvas file that comes alone has no speaker, since its name could be anything."""
    return account_of(response) if response.speaker else account_in(response.id)
