"""The paper's five WordNet measures, for many responses and sources at once.

Two words score as their best pair of senses, noun with noun or verb with verb. A response and a
source score the mean, over the response's nouns and verbs, of the best match in the source.
`tables` explains the points at which senses meet.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from speechplag.features.similarity.vocabulary import find
from speechplag.io.arrays import load_array
from speechplag.io.cache import built_once, cache_folder
from speechplag.text.encoding import Packed

#: Raise this whenever the tables or the stop words change.
TABLES_VERSION = 2
MEASURES = 5
_SYNSET, _PATH, _LCH, _WUP, _LIN = range(MEASURES)
#: Sources are scored this many at a time, side by side in the processor's vector registers.
_LANES = 32
#: Responses that are compared with the same sources share work, up to this many at a time.
_TOGETHER = 1024
#: A source's repeated words are skipped, by remembering this many.
_RECENT = 256
_NEVER = np.float32(np.inf)
_STEPS, _INFORMATION, _DISTANCE = range(3)


class _Reaches(NamedTuple):
    """Row by row, how near each entry's senses come to a point."""

    starts: np.ndarray
    points: np.ndarray
    nearness: np.ndarray
    most_rows: int


def _load_reaches(folder: Path, side: str) -> _Reaches:
    starts, points, nearness = (load_array(folder, f"{side}_{name}") for name in _Reaches._fields[:3])
    return _Reaches(starts, points, nearness, int(np.diff(starts).max()))


class _Tables(NamedTuple):
    response: _Reaches
    source: _Reaches
    point_facts: np.ndarray


class WordNetSimilarity:
    def __init__(self, vocabulary: np.ndarray) -> None:
        """`vocabulary` holds word keys, and sources are given as lists of places in it."""
        folder = built_once(cache_folder("wordnet") / f"tables-{TABLES_VERSION}", _build_tables)
        self._keys, self._entries = load_array(folder, "keys"), load_array(folder, "entries")
        response, source = _load_reaches(folder, "response"), _load_reaches(folder, "source")
        self._tables = _Tables(response, source, load_array(folder, "point_facts"))
        self._source_entries = self.entries(vocabulary)

    def entries(self, keys: np.ndarray) -> np.ndarray:
        """Each word's entry in the tables, or -1 for a stop word or one that is neither noun nor verb."""
        places = find(self._keys, keys)
        return np.where(places < 0, places, self._entries[places])

    def best(self, responses: Packed, sources: Packed, shortlists: np.ndarray) -> np.ndarray:
        """Each measure's maximum over the shortlist, for responses given as lists of entries."""
        best = np.zeros((len(shortlists), MEASURES))
        entry_slots = np.zeros(len(self._tables.response.starts), np.int32)
        point_slots = np.zeros(len(self._tables.point_facts), np.uint32)
        for start, end in _runs(shortlists):
            shortlist = shortlists[start]
            group = Packed(responses.codes, responses.bounds[start : end + 1])
            _score_group(
                group, shortlist[shortlist >= 0], sources, self._source_entries,
                self._tables, entry_slots, point_slots, best[start:end],
            )  # fmt: skip
        return best


def _build_tables(folder: Path) -> None:
    from speechplag.features.similarity.wordnet.tables import build_tables

    build_tables(folder)


def _runs(shortlists: np.ndarray) -> Iterator[tuple[int, int]]:
    """Ranges of responses that have the same shortlist."""
    begins = np.arange(len(shortlists)) % _TOGETHER == 0
    begins[1:] |= (shortlists[1:] != shortlists[:-1]).any(axis=1)
    edges = [*np.flatnonzero(begins).tolist(), len(shortlists)]
    return pairwise(edges)


@njit(cache=True, nogil=True)
def _score_group(
    responses: Packed,
    shortlist: np.ndarray,
    sources: Packed,
    source_entries: np.ndarray,
    tables: _Tables,
    entry_slots: np.ndarray,
    point_slots: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `best`. The slots number the entries and points in use from 1, and are zero again on return."""
    starts, points = tables.response.starts, tables.response.points
    entries = np.empty(responses.bounds[-1] - responses.bounds[0] + 1, np.int32)
    entry_count = point_count = 1
    for entry in responses.codes[responses.bounds[0] : responses.bounds[-1]]:
        if entry >= 0 and entry_slots[entry] == 0:
            entries[entry_count] = entry
            entry_slots[entry] = entry_count
            entry_count += 1
            for point in points[starts[entry] : starts[entry + 1]]:
                if point_slots[point] == 0:
                    point_slots[point] = point_count
                    point_count += 1
    nearest = np.empty((point_count, 3, _LANES), np.float32)
    matches = np.empty((entry_count, MEASURES, _LANES), np.float32)
    for first in range(0, max(len(shortlist), 1), _LANES):
        nearest.fill(_NEVER)
        for lane, source in enumerate(shortlist[first : first + _LANES]):
            words = sources.codes[sources.bounds[source] : sources.bounds[source + 1]]
            _note_source(words, source_entries, tables.source, point_slots, nearest, lane)
        for slot in range(1, entry_count):
            _match_word(
                entries[slot], tables.response, tables.point_facts, point_slots, nearest, matches[slot]
            )
        _keep_best_means(responses, entry_slots, matches, best)
    for entry in entries[1:entry_count]:
        entry_slots[entry] = 0
        for point in points[starts[entry] : starts[entry + 1]]:
            point_slots[point] = 0


@njit(inline="always")
def _less(a: float, b: float) -> float:
    """Unlike `min` and `max`, which mind NaN, these compile to one vector instruction."""
    return a if a < b else b


@njit(inline="always")
def _more(a: float, b: float) -> float:
    return a if a > b else b


@njit(cache=True, nogil=True)
def _note_source(
    words: np.ndarray,
    source_entries: np.ndarray,
    reaches: _Reaches,
    point_slots: np.ndarray,
    nearest: np.ndarray,
    lane: int,
) -> None:
    """Record how near the source comes to each point in use."""
    starts, points, nearness, _ = reaches
    seen = np.full(_RECENT, -1, np.int32)
    rows = np.empty(reaches.most_rows, np.uint64)
    for word in words:
        entry = source_entries[word]
        if entry < 0 or seen[entry % _RECENT] == entry:
            continue
        seen[entry % _RECENT] = entry
        # Most points are not in use, unpredictably, so the rows are sifted without a branch.
        kept = np.uint64(0)
        for row in range(np.uint64(starts[entry]), np.uint64(starts[entry + 1])):
            rows[kept] = row
            kept += np.uint64(point_slots[points[row]] > 0)
        for i in range(kept):
            row = rows[i]
            slot = point_slots[points[row]]
            for column in range(3):
                nearest[slot, column, lane] = _less(nearness[row, column], nearest[slot, column, lane])


@njit(cache=True, nogil=True, error_model="numpy")
def _match_word(
    entry: int,
    reaches: _Reaches,
    point_facts: np.ndarray,
    point_slots: np.ndarray,
    nearest: np.ndarray,
    match: np.ndarray,
) -> None:
    """One word's best match in each lane's source, by each measure."""
    starts, points, nearness, _ = reaches
    one, lanes = np.float32(1), nearest.shape[2]
    match.fill(0)
    for row in range(starts[entry], starts[entry + 1]):
        point = points[row]
        slot = point_slots[point]
        whole_depth, depth, shared = point_facts[point, 0], point_facts[point, 1], point_facts[point, 2]
        nodes, information = nearness[row, _STEPS] + one, nearness[row, _INFORMATION]
        length = nearness[row, _DISTANCE] + depth
        for lane in range(lanes):
            path = one / (nodes + nearest[slot, _STEPS, lane])
            match[_PATH, lane] = _more(path, match[_PATH, lane])
            match[_LCH, lane] = _more(path * whole_depth, match[_LCH, lane])
        for lane in range(lanes):
            match[_WUP, lane] = _more(depth / (length + nearest[slot, _DISTANCE, lane]), match[_WUP, lane])
        for lane in range(lanes):
            lin = shared / (information + nearest[slot, _INFORMATION, lane])
            match[_LIN, lane] = _more(lin, match[_LIN, lane])
    for lane in range(lanes):
        match[_SYNSET, lane] = match[_PATH, lane] == one
        match[_LCH, lane] = np.log(match[_LCH, lane]) if match[_LCH, lane] > 0 else 0
        # "entity" holds no information, so nltk divides by zero. A sense is still the same as itself.
        match[_LIN, lane] = _more(match[_LIN, lane], match[_SYNSET, lane])


@njit(cache=True, nogil=True)
def _keep_best_means(
    responses: Packed, entry_slots: np.ndarray, matches: np.ndarray, best: np.ndarray
) -> None:
    sums = np.empty((MEASURES, _LANES))
    for response in range(len(best)):
        sums.fill(0)
        words = 0
        for entry in responses.codes[responses.bounds[response] : responses.bounds[response + 1]]:
            if entry >= 0:
                words += 1
                slot = entry_slots[entry]
                for measure in range(MEASURES):
                    for lane in range(matches.shape[2]):
                        sums[measure, lane] += matches[slot, measure, lane]
        for measure in range(MEASURES):
            top = 0.0
            for lane in range(_LANES):
                top = max(top, sums[measure, lane])
            best[response, measure] = max(best[response, measure], top / words) if words else np.nan
