"""The queue: responses strongest first, a page at a time."""

import json
from collections import Counter
from dataclasses import dataclass

from speechplag.run.store import LISTED, Store
from speechplag.run.store.filters import ANY, Condition, Filters, Viewer, in_tab, narrowing

__all__ = ["PAGE_SIZE", "STRONGEST_FIRST", "Filters", "QueuePage", "QueueRow", "page_of"]

PAGE_SIZE = 50
#: Counting stops this far past the page, so that no filter costs a pass over a whole large run.
MOST_COUNTED = 1000
#: Likewise for all the tabs together.
MOST_TALLIED = 10_000
STRONGEST_FIRST = "ORDER BY strength DESC, number"
_NOBODY = Viewer("", Condition("0"))


@dataclass(frozen=True, slots=True)
class QueueRow:
    number: int
    id: str
    speaker: str
    #: As a learning platform gives it, or None.
    student_name: str | None
    status: str
    #: None where the status rests on something other than the model's score.
    score: float | None
    coverage: float | None
    source: str
    source_is_rebuilt: bool | None
    cluster: str
    #: A kind of `Sharing` other than wording, or None.
    sharing: str | None
    form: str
    item: str
    #: The first passage or written sentence, why there can be none, or else the transcript's opening.
    excerpt: str
    raters: int | None
    final: bool | None
    decided: bool | None
    verdict: str | None
    reason: str | None
    #: The viewer's latest verdict on it.
    own_verdict: str | None
    needs_viewer: bool


@dataclass(frozen=True, slots=True)
class QueuePage:
    rows: list[QueueRow]
    #: How many responses come before this page.
    before: int
    #: How many match in all, or at least.
    total: int
    counted_all: bool
    #: How many fit the filters in each tab. None if no filter narrows them, and empty if they are too many.
    tabs: dict[str, int] | None


def page_of(
    store: Store, filters: Filters, *, by_name: bool, size: int = PAGE_SIZE, viewer: Viewer = _NOBODY
) -> QueuePage:
    """One page of the queue. With `by_name`, the search also reads ids, speakers and the input's columns."""
    narrowed, before = narrowing(store, filters, by_name, viewer), (filters.page - 1) * size
    condition = in_tab(store, filters) & narrowed
    # A response that is asked for by its number heads the list, whichever tab it is in.
    asked = store.column("SELECT number FROM responses WHERE number = ?", filters.number)
    if asked:
        condition &= Condition("number != ?", (filters.number,))
    query = f"""SELECT json_group_array(number) FROM (
                    SELECT number FROM responses WHERE {condition.sql} {STRONGEST_FIRST} LIMIT ? OFFSET ?)"""
    skipped = max(0, before - len(asked))
    numbers = json.loads(store.value(query, *condition.parameters, MOST_COUNTED + 1, skipped))
    numbers = numbers if before else asked + numbers
    counted = min(len(numbers), MOST_COUNTED)
    everywhere = in_tab(store, filters.model_copy(update={"status": "all"})) & narrowed
    tabs = None if everywhere == ANY & ANY else _tabs(store, everywhere)
    rows = _rows(store, numbers[:size], viewer)
    return QueuePage(rows, before, before + counted, len(numbers) == counted, tabs)


def _rows(store: Store, numbers: list[int], viewer: Viewer) -> list[QueueRow]:
    rows = store.execute(
        f"""SELECT number, responses.id, speaker, json_extract(extra, '$.student_name'), status,
                   iif(status IN ('shared', 'scripted') OR speakers != '[]', NULL, score),
                   coverage, source, speakers != '[]', responses.cluster,
                   (SELECT max(kind) FROM partners WHERE response = responses.number AND kind != 'wording'),
                   form, item,
                   substr(coalesce(
                       CASE WHEN status = 'flagged' THEN json_extract(passages, '$[0].text')
                            WHEN status = 'scripted' THEN json_extract(style, '$.sentences[0].text')
                            WHEN status IN ('unscorable', 'error') THEN results.reason END,
                       json_extract(common, '$[0].text'), texts.text), 1, 200),
                   raters, final, decided, standings.verdict, standings.reason,
                   (SELECT verdict FROM decisions WHERE response = standings.response AND account = ?
                    AND subject = standings.subject ORDER BY number DESC LIMIT 1),
                   review AND {viewer.needed.sql}
            FROM responses JOIN texts USING (number) LEFT JOIN results USING (number)
            LEFT JOIN members ON members.cluster = responses.cluster AND response_id = responses.id
            LEFT JOIN sources ON sources.scored_with = responses.scored_with AND sources.id = source
            LEFT JOIN standings ON response = number
            WHERE number IN {LISTED}""",
        viewer.account,
        *viewer.needed.parameters,
        numbers,
    )
    found = {row["number"]: QueueRow(*row) for row in rows}
    return [found[number] for number in numbers if number in found]


def _tabs(store: Store, condition: Condition) -> dict[str, int]:
    query = f"""SELECT status, count(*), sum(review)
                FROM (SELECT status, review FROM responses WHERE {condition.sql} LIMIT ?) GROUP BY status"""
    tabs = Counter({"review": 0, "all": 0})
    for status, count, to_review in store.execute(query, *condition.parameters, MOST_TALLIED + 1):
        tabs.update({status: count, "all": count, "review": to_review})
    return dict(tabs) if tabs["all"] <= MOST_TALLIED else {}
