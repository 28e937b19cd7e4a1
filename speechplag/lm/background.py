"""The background: an n-gram language model of what other candidates say, with absolute discounting."""

import hashlib
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.errors import RunError
from speechplag.lm.config import LM, LanguageModelConfig
from speechplag.text.encoding import Codes, Floats, Integers, gram_key

_FORMAT = 2
_ORDERS = 3

# The columns of counts: times a phrase was said, times before another word, and how many different ones.
_SAID, _CONTINUED, _FOLLOWERS = range(3)

_NO_TEXT = np.empty(0, np.uint32)

Keys = NDArray[np.uint64]
Counts = NDArray[np.uint32]


@dataclass(frozen=True)
class Background:
    """Counts of hashed phrases in a batch of responses, overall and by item. It holds no words."""

    #: Ids of the responses that were counted.
    members: tuple[str, ...]
    #: Open-addressed hash table.
    keys: Keys
    counts: Counts
    #: The items whose answers converge: nearly all say the same things, as when they retell one story.
    convergent: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, ids: Sequence[str], texts: Sequence[Codes], items: Sequence[str], convergent: Iterable[str] = ()
    ) -> Background:
        salts = [_item_salt(item) for item in items]
        every = np.concatenate([_keys(*pair).ravel() for pair in zip(texts, salts, strict=True)])
        every.sort()
        distinct = 1 + int(np.count_nonzero(every[1:] != every[:-1]))
        size = 1 << (distinct * 3 // 2).bit_length()
        keys, counts = np.zeros(size, np.uint64), np.zeros((size, 3), np.uint32)
        for codes, salt in zip(texts, salts, strict=True):
            _count(_keys(codes, salt), keys, counts)
        return cls(tuple(ids), keys, counts, frozenset(convergent))

    def refine(
        self, text: Codes, prior: Floats, *, item: str = "", without: Codes = _NO_TEXT, discount: int = 0
    ) -> Floats:
        """The prior probability of each word, moved towards what all responses but one say."""
        salt = _item_salt(item)
        return _refine(_keys(text, salt), prior, _keys(without, salt), self.keys, self.counts, discount, LM)

    def words_for(self, item: str) -> int:
        """How many words were counted for an item, or for all when it has no name."""
        return int(self._totals(item)[_CONTINUED])

    def responses_for(self, item: str) -> int:
        totals = self._totals(item)
        return int(totals[_SAID] - totals[_CONTINUED])

    def word_counts(self, text: Codes, item: str = "") -> Integers:
        """How often the item's other responses say each word of `text`."""
        return _word_counts(_keys(text, _item_salt(item)), self.keys, self.counts)

    def _totals(self, item: str) -> Counts:
        key = gram_key(_NO_TEXT, 0, 0, _item_salt(item))
        return self.counts[_slot(self.keys, np.uint64(key) | np.uint64(1))]

    @cached_property
    def signature(self) -> str:
        return hashlib.sha256(self.keys.tobytes() + self.counts.tobytes()).hexdigest()[:12]

    def to_bytes(self) -> bytes:
        buffer, used = io.BytesIO(), np.flatnonzero(self.keys).astype(np.uint32)
        np.savez(
            buffer,
            format=_FORMAT,
            members=np.array(self.members, dtype=str),
            convergent=np.array(sorted(self.convergent), dtype=str),
            size=len(self.keys),
            used=used,
            keys=self.keys[used],
            counts=self.counts[used],
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Background:
        arrays = np.load(io.BytesIO(stored))
        if arrays["format"] > _FORMAT:
            raise RunError("the run's background was written by a newer speechplag; upgrade to open it")
        size, used = int(arrays["size"]), arrays["used"]
        keys, counts = np.zeros(size, np.uint64), np.zeros((size, 3), np.uint32)
        keys[used], counts[used] = arrays["keys"], arrays["counts"]
        convergent = arrays["convergent"].tolist() if arrays["format"] > 1 else ()
        return cls(tuple(arrays["members"].tolist()), keys, counts, frozenset(convergent))


def _item_salt(item: str) -> int:
    return crc32(item.encode()) + 1


@numba.njit(cache=True, nogil=True)
def _keys(codes: Codes, salt: int) -> Keys:
    """keys[end, scope, n] names the n words before `end`, in all items (scope 0) or this one.

    The empty phrase at the last place is replaced by a hash of the whole text, which marks it as counted.
    """
    keys = np.zeros((len(codes) + 1, 2, _ORDERS + 1), np.uint64)
    for end in range(len(codes) + 1):
        for scope in range(2):
            for length in range(min(_ORDERS, end) + 1):
                keys[end, scope, length] = gram_key(codes, end, length, scope * salt) | np.uint64(1)
    keys[-1, 0, 0] = gram_key(codes, len(codes), len(codes), -salt) | np.uint64(1)
    return keys


@numba.njit(cache=True, nogil=True, inline="always")
def _slot(table: Keys, key: np.uint64) -> np.int64:
    mask = len(table) - 1
    slot = np.int64(key >> np.uint64(20)) & mask
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & mask
    return slot


@numba.njit(cache=True, nogil=True)
def _count(keys: Keys, table: Keys, counts: Counts) -> None:
    for place in np.ndindex(keys.shape):
        end, scope, length = place
        key = np.uint64(keys[end, scope, length])
        if key != 0:
            slot = _slot(table, key)
            if length > 0 and table[slot] == 0:
                counts[_slot(table, keys[end - 1, scope, length - 1]), _FOLLOWERS] += 1
            table[slot] = key
            counts[slot, _SAID] += 1
            counts[slot, _CONTINUED] += end < len(keys) - 1


@numba.njit(cache=True, nogil=True)
def _word_counts(keys: Keys, table: Keys, counts: Counts) -> Integers:
    words, is_counted = keys[1:, 1, 1], table[_slot(table, keys[-1, 0, 0])] != 0
    found, ordered = np.empty(len(words), np.int64), np.sort(words)
    own = np.searchsorted(ordered, words, side="right") - np.searchsorted(ordered, words)
    for i, word in enumerate(words):
        found[i] = counts[_slot(table, word), _SAID] - own[i] * is_counted
    return found


@numba.njit(cache=True, nogil=True)
def _refine(
    keys: Keys,
    prior: Floats,
    own_keys: Keys,
    table: Keys,
    counts: Counts,
    discount: int,
    config: LanguageModelConfig,
) -> Floats:
    # A response that was counted must not vouch for itself.
    size = 1 << int(np.log2(own_keys.size) + 2)
    own_table, own = np.zeros(size, np.uint64), np.zeros((size, 3), np.uint32)
    if table[_slot(table, own_keys[-1, 0, 0])]:
        _count(own_keys, own_table, own)
    others = np.zeros((*keys.shape, 3))
    for place in np.ndindex(keys.shape):
        key = np.uint64(keys[place])
        if key != 0:
            everyone, mine = counts[_slot(table, key)], own[_slot(own_table, key)]
            continued = float(everyone[_CONTINUED]) - float(mine[_CONTINUED])
            others[place][_SAID] = float(everyone[_SAID]) - float(mine[_SAID])
            others[place][_CONTINUED] = continued
            others[place][_FOLLOWERS] = min(everyone[_FOLLOWERS], continued)
    refined = np.empty(len(prior))
    for i in range(len(prior)):
        chance = prior[i]
        for n in range(min(_ORDERS, i + 1)):
            for scope in range(2):
                smoothing = config.same_item_smoothing[n] if scope else config.all_items_smoothing[n]
                said = max(others[i + 1, scope, n + 1, _SAID] - discount, 0.0)
                context = others[i, scope, n]
                freed = min(discount * context[_FOLLOWERS], context[_CONTINUED])
                chance = (said + (smoothing + freed) * chance) / (context[_CONTINUED] + smoothing)
            if n == 0:
                # Single-word counts ignore the context that the prior knows, so they only get a share.
                chance = config.prior_share * prior[i] + (1 - config.prior_share) * chance
        refined[i] = chance
    return refined


@numba.njit(cache=True, nogil=True)
def chance_odds(codes: Codes, probabilities: Floats, config: LanguageModelConfig) -> Floats:
    """One over each word's probability, allowing for what the speaker has already said."""
    odds, said = np.empty(len(codes)), {np.uint64(0)}
    for i in range(len(codes)):
        chance = probabilities[i]
        word, phrase = gram_key(codes, i + 1, 1, 0), gram_key(codes, i + 1, min(i + 1, 2), 1)
        if word in said:
            chance += config.repeated_bigram if phrase in said else config.repeated_word
        said.add(word)
        said.add(phrase)
        odds[i] = min(max(1 / chance, 1.0), config.max_odds)
    return odds
