"""Finds a text that nearly everyone on an item says, which is more often the task's than a canned answer."""

from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.run.cluster_sources import written_text
from speechplag.run.store import Store, cluster_pages

NEARLY_ALL = 0.75
FEWEST_SPEAKERS = 4


class WidespreadText(NamedTuple):
    item: str
    text: str
    #: How many of the item's responses say it, and how many were assessed.
    responses: int
    assessed: int


def widespread_texts(store: Store) -> list[WidespreadText]:
    """At most one for each item."""
    crowds = cluster_pages.crowds(store, FEWEST_SPEAKERS)
    assessed = cluster_pages.assessed_by_item(store) if crowds else {}
    found: dict[str, WidespreadText] = {}
    for crowd in crowds:
        key = id_key(crowd.item)
        if (
            key not in found
            and crowd.responses >= NEARLY_ALL * assessed[key]
            and (text := _text(store, crowd))
        ):
            found[key] = WidespreadText(crowd.item, text, crowd.responses, assessed[key])
    return list(found.values())


def _text(store: Store, crowd: cluster_pages.Crowd) -> str:
    if crowd.cluster:
        return written_text(store, crowd.cluster)
    entry = store.entry(crowd.first)
    if entry is None or entry.result is None:
        return ""
    return " ".join(each.source_text for each in entry.result.passages if each.source == entry.result.source)
