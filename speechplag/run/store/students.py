"""The responses that a run has from Moodle's and Canvas's students."""

import json
from collections.abc import Iterator

from speechplag.records import Response
from speechplag.run.store import Store


def named_by_platforms(store: Store) -> Iterator[Response]:
    """Those that have a `student_id`, oldest first, without their words."""
    query = """SELECT id, speaker, extra FROM responses JOIN texts USING (number)
               WHERE instr(extra, '"student_id"') ORDER BY number"""
    for id, speaker, extra in store.execute(query):
        yield Response(id, speaker=speaker, extra=json.loads(extra))
