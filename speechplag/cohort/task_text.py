"""Spots probable task text: a short passage that much of one item's cohort says."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from speechplag.alignment.matching import USUAL_QUOTATION
from speechplag.lm.utterance import Utterance
from speechplag.records import Response, TaskText
from speechplag.text.encoding import Packed

_PHRASE = 4
_SHARE, _FEWEST_SPEAKERS = 0.1, 4
_SHORTEST, _LONGEST = 7, USUAL_QUOTATION + 5
# Less surprising than this under the English prior, a passage is a stock phrase.
_STOCK_PHRASE_BITS = 55.0

Phrase = tuple[int, ...]


def task_texts(
    rows: Sequence[int], texts: Packed, look_up: Callable[[int], tuple[Response, Utterance]]
) -> Iterator[TaskText]:
    """`rows` has one response by each of the item's speakers."""
    phrases = [list(zip(*(texts[row][k:].tolist() for k in range(_PHRASE)), strict=False)) for row in rows]
    said = Counter(phrase for text in phrases for phrase in set(text))
    common = {phrase for phrase, count in said.items() if count >= max(_FEWEST_SPEAKERS, _SHARE * len(rows))}
    runs = [(length, row, start) for row, text in enumerate(phrases) for start, length in _runs(text, common)]
    # How many words of common phrases each speaker says in all. Reciters of a canned answer say many.
    totals = Counter[int]()
    for length, row, _ in runs:
        totals[row] += (length + _PHRASE - 1) * (length > 1)
    reported: set[Phrase] = set()
    for length, row, start in sorted(runs, key=lambda run: -run[0]):
        run, end = phrases[row][start : start + length], start + length + _PHRASE - 1
        if end - start < _SHORTEST or not reported.isdisjoint(run):
            continue
        reported.update(run)
        sayers = [totals[k] for k, text in enumerate(phrases) if not set(run).isdisjoint(text)]
        if end - start > _LONGEST or np.percentile(sayers, 75) > _LONGEST:
            continue
        response, utterance = look_up(rows[row])
        is_given = (utterance.odds[start:end] == 0).mean() > 0.5
        is_stock = -np.log2(utterance.prior[start:end]).sum() < _STOCK_PHRASE_BITS
        if not is_given and not is_stock:
            spans = utterance.tokens.spans
            text = response.text[spans[start][0] : spans[end - 1][1]]
            yield TaskText(response.item, text, max(said[phrase] for phrase in run))


def _runs(phrases: list[Phrase], common: set[Phrase]) -> Iterator[tuple[int, int]]:
    start = 0
    for i, phrase in enumerate([*phrases, ()]):
        if phrase not in common:
            if i > start:
                yield start, i - start
            start = i + 1
