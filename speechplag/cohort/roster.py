"""Every response that a cohort knows, in coded form."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from speechplag.alignment.index import Speakers
from speechplag.identity import same_item
from speechplag.text.encoding import Codes, Packed


@dataclass(frozen=True)
class Roster:
    """Parallel lists, with a row for each response."""

    ids: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    #: Whether it is from a past sitting.
    earlier: list[bool] = field(default_factory=list)
    texts: Packed = field(default_factory=lambda: Packed.of([]))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.ids)}

    @cached_property
    def speakers(self) -> Speakers:
        return Speakers.of(self.people, self.items)

    def distinct(self, rows: Iterable[int]) -> list[int]:
        """The rows without retakes: the first of each speaker's answers to each item."""
        answered: dict[str, list[str]] = defaultdict(list)
        kept = []
        for row in rows:
            items = answered[self.people[row]]
            if not any(same_item(self.items[row], item) for item in items):
                items.append(self.items[row])
                kept.append(row)
        return kept

    def without(self, ids: set[str]) -> Roster:
        if ids.isdisjoint(self.rows):
            return self
        kept = np.array([name not in ids for name in self.ids])
        lengths = np.diff(self.texts.bounds)
        texts = Packed(self.texts.codes[np.repeat(kept, lengths)], np.append(0, np.cumsum(lengths[kept])))
        return Roster(
            list(compress(self.ids, kept)),
            list(compress(self.people, kept)),
            list(compress(self.items, kept)),
            list(compress(self.earlier, kept)),
            texts,
        )

    def extended(self, entries: Sequence[tuple[str, str, str, bool, Codes]]) -> Roster:
        if not entries:
            return self
        ids, people, items, earlier, codes = zip(*entries, strict=True)
        return self.followed_by(Roster(list(ids), list(people), list(items), list(earlier), Packed.of(codes)))

    def followed_by(self, more: Roster) -> Roster:
        texts = Packed(
            np.concatenate([self.texts.codes, more.texts.codes]),
            np.concatenate([self.texts.bounds, more.texts.bounds[1:] + self.texts.bounds[-1]]),
        )
        lists = (self.ids + more.ids, self.people + more.people, self.items + more.items)
        return Roster(*lists, self.earlier + more.earlier, texts)

    def after(self, count: int) -> Roster:
        """All but the first `count` rows."""
        bounds = self.texts.bounds[count:]
        texts = Packed(self.texts.codes[bounds[0] :], bounds - bounds[0])
        return Roster(self.ids[count:], self.people[count:], self.items[count:], self.earlier[count:], texts)
