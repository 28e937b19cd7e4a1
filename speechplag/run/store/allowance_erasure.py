"""Takes an erased person's own words out of the text that a supervisor allowed by marking their answer."""

import json

from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store
from speechplag.run.store.facts import Fact

#: A word stays if someone else said it within this many of the same words.
_PHRASE_WORDS = 3


def without_words_of(store: Store, ids: list[str]) -> dict[str, str]:
    """Each allowed text from these responses, with what is left of it: the parts that others said too.

    Deleting it whole would have those others flagged for the task's text.
    """
    theirs = [id_key(response.text) for response in store.responses(ids)]
    changes = {}
    for text in store.column("SELECT DISTINCT text FROM allowances"):
        if any(id_key(text) in said for said in theirs):
            words = text.split()
            kept = [False] * len(words)
            for start in range(max(1, len(words) - _PHRASE_WORDS + 1)):
                phrase = words[start : start + _PHRASE_WORDS]
                if _said_by_others(store, " ".join(phrase), ids):
                    kept[start : start + _PHRASE_WORDS] = [True] * len(phrase)
            if not all(kept):
                changes[text] = " ".join(word for word, keep in zip(words, kept, strict=True) if keep)
    return changes


def _said_by_others(store: Store, phrase: str, ids: list[str]) -> bool:
    query = f"""SELECT 1 FROM search JOIN responses ON number = search.rowid
                WHERE search MATCH ? AND id NOT IN {LISTED}"""
    return bool(store.value(query, '"' + phrase.replace('"', " ") + '"', ids))


def rewrite(store: Store, changes: dict[str, str]) -> None:
    """Change the allowances, and the run's copy of its items, to which they were appended."""
    with store.transaction():
        items = store.items
        for old, new in changes.items():
            store.execute("UPDATE OR REPLACE allowances SET text = ? WHERE text = ?", new, old)
            items = {name: item._replace(text=item.text.replace(old, new)) for name, item in items.items()}
        store.execute("DELETE FROM allowances WHERE text = ''")
        if items != store.items:
            store.set_fact(Fact.ITEMS, json.dumps(items, sort_keys=True))
