"""The part of a large cohort's state that is seldom written: its first rows, and their search index."""

from collections.abc import Mapping

import numpy as np

from speechplag.run.store import Store

Arrays = Mapping[str, np.ndarray]

#: A thread that reads beside a busy one waits for the interpreter a few times a part.
_PART_BYTES = 1 << 23


def save(store: Store, arrays: Arrays) -> None:
    """These arrays of bytes take the place of all that is stored."""
    store.execute("DELETE FROM cohort_index")
    for name, array in arrays.items():
        starts = range(0, len(array), _PART_BYTES)
        parts = ((name, array[start : start + _PART_BYTES].data) for start in starts)
        store.db.executemany("INSERT INTO cohort_index VALUES (?, ?)", parts)


def is_stored(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM cohort_index LIMIT 1"))


def load(store: Store) -> Arrays:
    parts = store.execute("SELECT rowid, name, length(data) FROM cohort_index ORDER BY rowid").fetchall()
    ends = dict.fromkeys((name for _, name, _ in parts), 0)
    arrays = {name: np.empty(sum(size for _, of, size in parts if of == name), np.uint8) for name in ends}
    for rowid, name, size in parts:
        with store.db.blobopen("cohort_index", "data", rowid, readonly=True) as blob:
            arrays[name][ends[name] : ends[name] + size] = np.frombuffer(blob.read(), np.uint8)
        ends[name] += size
    return arrays
