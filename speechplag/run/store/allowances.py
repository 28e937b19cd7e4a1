"""Text that supervisors have allowed on an item, which later sittings inherit."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.records import Item
from speechplag.run.store import Store


class Allowance(NamedTuple):
    #: `EVERY_ITEM` for a phrase that is allowed everywhere.
    item: str
    text: str


def in_force(store: Store) -> list[Allowance]:
    rows = store.execute("SELECT item, text FROM allowances WHERE NOT withdrawn ORDER BY rowid")
    return [Allowance(*row) for row in rows]


def add(store: Store, item: str, text: str) -> None:
    with store.transaction():
        store.execute("REPLACE INTO allowances (item, text) VALUES (?, ?)", item, text)


def withdraw(store: Store, allowance: Allowance) -> None:
    with store.transaction():
        store.execute("UPDATE allowances SET withdrawn = 1 WHERE item = ? AND text = ?", *allowance)


def inherit(store: Store, past: Iterable[Store]) -> None:
    """Take over the past runs' allowances. Where they differ on one, it counts as withdrawn."""
    rows = [
        tuple(row)
        for run in past
        # Past runs are not migrated, and an old one lacks the table.
        if run.value("SELECT 1 FROM sqlite_master WHERE name = 'allowances'")
        for row in run.execute("SELECT item, text, withdrawn FROM allowances ORDER BY rowid")
    ]
    if rows:
        with store.transaction() as db:
            withdrawn_first = sorted(rows, key=lambda row: not row[2])
            db.executemany("INSERT OR IGNORE INTO allowances VALUES (?, ?, ?)", withdrawn_first)


def with_allowed(items: Mapping[str, Item], allowed: Iterable[Allowance]) -> dict[str, Item]:
    """The items, each with the allowed text that it does not have yet."""
    joined, names = dict(items), {id_key(name): name for name in items}
    for item, text in allowed:
        name = names.setdefault(id_key(item), item)
        old = joined.get(name, Item())
        if " ".join(text.split()) not in " ".join(old.text.split()):
            joined[name] = old._replace(text=f"{old.text}\n\n{text}".lstrip())
    return joined
