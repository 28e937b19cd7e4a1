"""Spots probable task text: a short passage that much of one item's cohort says."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from speechplag.cohort.config import TASK_TEXT
from speechplag.lm.utterance import Utterance
from speechplag.records import Response, TaskText
from speechplag.text.encoding import Packed

Phrase = tuple[int, ...]


def task_texts(
    rows: Sequence[int], texts: Packed, look_up: Callable[[int], tuple[Response, Utterance]]
) -> Iterator[TaskText]:
    """`rows` has one response by each of the item's speakers."""
    phrases = [
        list(zip(*(texts.row(row)[k:].tolist() for k in range(TASK_TEXT.ngram)), strict=False))
        for row in rows
    ]
    said = Counter(phrase for text in phrases for phrase in set(text))
    common = {
        phrase
        for phrase, count in said.items()
        if count >= max(TASK_TEXT.min_speakers, TASK_TEXT.min_share * len(rows))
    }
    runs = [(length, row, start) for row, text in enumerate(phrases) for start, length in _runs(text, common)]
    # How many words of common phrases each speaker says in all. Reciters of a canned answer say many.
    totals = Counter[int]()
    for length, row, _ in runs:
        totals[row] += (length + TASK_TEXT.ngram - 1) * (length > 1)
    reported: set[Phrase] = set()
    for length, row, start in sorted(runs, key=lambda run: -run[0]):
        run, end = phrases[row][start : start + length], start + length + TASK_TEXT.ngram - 1
        if end - start < TASK_TEXT.min_length or not reported.isdisjoint(run):
            continue
        reported.update(run)
        sayers = [totals[k] for k, text in enumerate(phrases) if not set(run).isdisjoint(text)]
        if end - start > TASK_TEXT.max_length or np.percentile(sayers, 75) > TASK_TEXT.max_length:
            continue
        response, utterance = look_up(rows[row])
        is_given = (utterance.odds[start:end] == 0).mean() > 0.5
        is_stock = -np.log2(utterance.prior[start:end]).sum() < TASK_TEXT.stock_phrase_bits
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
