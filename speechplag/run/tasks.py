"""A run's tasks as people edit them: each item's prompts, the text that was allowed on it, and its kind."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.item_editing import ItemRow, TextChange, edit_item, item_rows, same_words
from speechplag.io.limits import LimitError
from speechplag.io.writing import write_table
from speechplag.records import EVERY_ITEM, ItemKind
from speechplag.run.classes import default_items, use_items
from speechplag.run.store import Store, allowances, cluster_pages


@dataclass(slots=True)
class Task:
    item: str
    texts: list[str] = field(default_factory=list)
    kind: ItemKind = ItemKind.OPEN
    responses: int = 0

    def has(self, text: str) -> bool:
        return any(same_words(text, own) for own in self.texts)


def tasks_of(store: Store) -> dict[str, Task]:
    """By `id_key`: `EVERY_ITEM`, then each item that has a text, a kind or a response."""
    tasks = {EVERY_ITEM: Task(EVERY_ITEM)}
    rows = [(row.item, row.text, row.kind) for row in item_rows(_table(store))]
    for item, text, kind in [*rows, *((*allowed, None) for allowed in allowances.in_force(store))]:
        task = tasks.setdefault(id_key(item), Task(item))
        task.kind = kind or task.kind
        if text and not task.has(text):
            task.texts.append(text)
    for item, responses in cluster_pages.responses_by_item(store).items():
        if item:
            tasks.setdefault(id_key(item), Task(item)).responses += responses
    return tasks


def change(store: Store, item: str, changes: Sequence[TextChange], kind: ItemKind | None = None) -> list[str]:
    """Change an item in the run's table of prompts. Returns what the user should know besides."""
    notes = _edit_table(store, item, changes, kind)
    for allowed in allowances.in_force(store):
        for old, new in changes:
            if id_key(allowed.item) == id_key(item) and same_words(allowed.text, old):
                allowances.withdraw(store, allowed)
                if new:
                    allowances.add(store, item, new)
    # Later sittings may have other prompts, but what is allowed everywhere holds for them too.
    for _, new in changes:
        if new and item == EVERY_ITEM:
            allowances.add(store, item, new)
    return notes


def allow(store: Store, item: str, text: str) -> list[str]:
    """Have `text` count for nothing on an item, here and in later sittings. Returns as `change` does."""
    notes = _edit_table(store, item, [TextChange("", text)], None)
    allowances.add(store, item, text)
    return notes


def merge(store: Store, rows: Sequence[ItemRow]) -> list[str]:
    """Add another table's texts to the run's, and take its kinds. Returns as `change` does."""
    by_item = defaultdict(list)
    for row in rows:
        by_item[id_key(row.item)].append(row)
    notes = []
    for own in by_item.values():
        kind = next((row.kind for row in own if row.kind), None)
        notes += change(store, own[0].item, [TextChange("", row.text) for row in own if row.text], kind)
    return notes


def item_asking(store: Store, prompt: str) -> tuple[str, list[str]]:
    """The item that has this prompt, which is added as "Task N" if there is none, and `change`'s notes."""
    tasks = tasks_of(store)
    for task in tasks.values():
        if task.has(prompt) and task.item not in (EVERY_ITEM, ""):
            return task.item, []
    item = next(name for number in count(1) if id_key(name := f"Task {number}") not in tasks)
    return item, change(store, item, [TextChange("", prompt)])


def _table(store: Store) -> Path:
    return store.settings.items or default_items(store)


def _edit_table(store: Store, item: str, changes: Sequence[TextChange], kind: ItemKind | None) -> list[str]:
    table, notes = _table(store), []
    rows = item_rows(table)
    try:
        edit_item(table, item, changes, kind)
    except InputError as error:
        if table == default_items(store) or isinstance(error, LimitError):
            raise
        table = default_items(store)
        write_table(table, ("item", "text", "kind"), [(row.item, row.text, row.kind) for row in rows])
        edit_item(table, item, changes, kind)
        notes.append(f"The run now uses a copy of its table of prompts, {table}, because {error}.")
    use_items(store, table)
    return notes
