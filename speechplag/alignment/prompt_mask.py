"""Prompts and stimuli: text that candidates were given, and may repeat freely."""

import hashlib
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.voices import own_text
from speechplag.identity import id_key
from speechplag.lm.background import Background
from speechplag.lm.given import model_of
from speechplag.lm.utterance import Utterance
from speechplag.records import EVERY_ITEM, Item, ItemKind, Response
from speechplag.text import tokenize
from speechplag.text.encoding import Codes, encode, ngram_keys


class _TaskText(NamedTuple):
    model: Background
    #: Sorted.
    bigrams: np.ndarray
    trigrams: np.ndarray


class PromptMask:
    """An item's text is excused on that item, and on responses whose item is not among the items."""

    def __init__(self, items: Mapping[str, Item]) -> None:
        self._items = {id_key(name): item for name, item in items.items()}
        self._task_text = cache(self._prepare)
        self.signature = hashlib.sha256(repr(sorted(items.items())).encode()).hexdigest()[:12]

    def covers(self, item: str) -> bool:
        """Whether the item's text was given. With no item named, any of the texts may be its own."""
        if item:
            return bool(self._items.get(id_key(item), Item()).text)
        return any(each.text for name, each in self._items.items() if name != EVERY_ITEM)

    def kind(self, item: str) -> ItemKind:
        return self._items.get(id_key(item), Item()).kind

    def utterance(self, response: Response) -> Utterance:
        """The candidate's words. Quotations of task text count for nothing, and its vocabulary for little."""
        utterance = Utterance.of(own_text(response), response.item)
        task = self._task_text(utterance.item if utterance.item in self._items else None)
        if task is None:
            return utterance
        utterance = utterance.knowing(task.model).about(task.model.word_counts(utterance.codes) > 0)
        return utterance.ignoring(_quotations(utterance.codes, task))

    def _prepare(self, item: str | None) -> _TaskText | None:
        texts = [
            codes
            for name, each in self._items.items()
            if (item is None or name in (item, EVERY_ITEM, ""))
            and len(codes := encode(tokenize(each.text).words))
        ]
        if not texts:
            return None
        bigrams, trigrams = (np.unique(np.concatenate([ngram_keys(t, n) for t in texts])) for n in (2, 3))
        return _TaskText(model_of(texts), bigrams, trigrams)


def _quotations(codes: Codes, task: _TaskText) -> list[int]:
    """The places in stretches that are made of the task's bigrams, with a slip here and there."""
    in_trigram = _covered(codes, task.trigrams, 3)
    echoed = np.flatnonzero(_covered(codes, task.bigrams, 2))
    places: list[int] = []
    for stretch in np.split(echoed, 1 + np.flatnonzero(np.diff(echoed) > SEARCH.max_slip + 1)):
        if in_trigram[stretch].sum() >= max(SEARCH.min_quotation, len(stretch) / 2):
            places += range(stretch[0], stretch[-1] + 1)
    return places


def _covered(codes: Codes, ngrams: np.ndarray, length: int) -> np.ndarray:
    """Whether each word lies in one of the n-grams."""
    keys = ngram_keys(codes, length)
    if not len(keys) or not len(ngrams):
        return np.zeros(len(codes), bool)
    starts = ngrams.take(np.searchsorted(ngrams, keys), mode="clip") == keys
    return np.convolve(starts, np.ones(length)) > 0
