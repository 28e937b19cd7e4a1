"""Takes a person's own words out of allowed text, in each run and table of prompts that has it."""

from contextlib import suppress
from itertools import product

from speechplag.errors import SpeechplagError
from speechplag.io.item_editing import TextChange, edit_item, item_rows, same_words
from speechplag.run.classes import use_items
from speechplag.run.erasure.dependents import dependents_of
from speechplag.run.erasure.outcome import Erasure
from speechplag.run.store import (
    Store,
    allowance_erasure,
)


def erase_from_allowances(store: Store, ids: list[str], done: Erasure) -> None:
    """Later runs inherit allowed text. They come first, while this run can still tell which is theirs."""
    if changes := allowance_erasure.without_words_of(store, ids):
        for later in dependents_of(store):
            # One that cannot be written is reported when its quotations are erased.
            with suppress(SpeechplagError), Store(later) as run, run.explaining_faults():
                _change_allowed(run, changes, done)
        _change_allowed(store, changes, done)
        done.allowed_texts += len(changes)


def _change_allowed(store: Store, changes: dict[str, str], done: Erasure) -> None:
    """What is allowed in the app is also a row of the run's table of prompts."""
    if table := store.settings.items:
        with done.listing_if_it_fails(f"the table of prompts {table}, which may have words of theirs"):
            for row, (old, new) in product(item_rows(table), changes.items()):
                if same_words(row.text, old):
                    edit_item(table, row.item, [TextChange(old, new)])
            if table.exists():
                use_items(store, table)
    allowance_erasure.rewrite(store, changes)
