"""Prompts and stimuli: text that candidates were given, and may repeat freely."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import all_matches, shortlists
from speechplag.identity import id_key
from speechplag.lm.utterance import Utterance
from speechplag.records import Response
from speechplag.text import tokenize
from speechplag.text.encoding import Packed, encode


class PromptMask:
    def __init__(self, items: Mapping[str, str]) -> None:
        names = sorted(items)
        self._numbers = {id_key(name): number for number, name in enumerate(names)}
        self._texts = Packed.of(encode(tokenize(items[name]).words) for name in names)
        self.signature = (
            hashlib.sha256(repr(sorted(items.items())).encode()).hexdigest()[:12] if items else "none"
        )

    @cached_property
    def _index(self) -> InvertedIndex:
        return InvertedIndex.of(self._texts)

    def covers(self, item: str) -> bool:
        """Whether the item's text was given. With no item named, any of the texts may be its own."""
        return id_key(item) in self._numbers or (not item and bool(self._numbers))

    def utterance(self, response: Response) -> Utterance:
        """The response's words, with its quotations of task text, even faulty ones, counting for nothing."""
        return self.excuse(Utterance.of(response.text, response.item))

    def excuse(self, utterance: Utterance) -> Utterance:
        if not self._numbers:
            return utterance
        own = np.flatnonzero(self._index.windows[:, 0] == self._numbers.get(utterance.item, -1))
        likely = shortlists(self._index, [utterance], 3 + len(utterance.codes) // 100)[0]
        for windows, bits in ((own, SEARCH.quotation_bits), (likely, SEARCH.other_item_bits)):
            for match in all_matches(utterance, self._index, windows, first=bits, further=bits):
                quoted = np.flatnonzero(match.place >= 0)
                for before, after in pairwise(quoted):
                    if after - before <= SEARCH.max_slip + 1:
                        quoted = np.append(quoted, np.arange(before + 1, after))
                utterance = utterance.ignoring(quoted)
        return utterance
