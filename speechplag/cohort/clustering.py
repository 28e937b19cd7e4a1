"""Grows clusters from linked responses: rebuild the common text, then find who else says it.

Every member matches the cluster's one text, so clusters cannot chain through shared members.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import Match, align, all_matches, shortlists, upper_bounds
from speechplag.cohort.config import CLUSTERING
from speechplag.cohort.consensus import rebuild
from speechplag.cohort.links import is_evidence, is_same_answer
from speechplag.cohort.roster import Roster
from speechplag.identity import same_item
from speechplag.lm.utterance import Utterance
from speechplag.text.encoding import Packed, encode

#: For each row, the rows it is linked with and the bits of each link.
Graph = Mapping[int, Mapping[int, float]]


@dataclass(frozen=True, slots=True)
class Group:
    words: list[str]
    #: Each member's row and its alignment with the words, strongest first.
    members: dict[int, Match]


def join_bits(responses: InvertedIndex) -> float:
    return CLUSTERING.join_bits + responses.chance_bits


def texts_followed(
    utterances: Sequence[Utterance], index: InvertedIndex, tried: int, bits: float
) -> set[int]:
    """The texts of the index that might earn these bits, among the `tried` nearest to each utterance."""
    texts: set[int] = set()
    for utterance, near in zip(utterances, shortlists(index, utterances, tried), strict=True):
        texts.update(index.windows[near[upper_bounds(utterance, index, near) >= bits], 0].tolist())
    return texts


@dataclass(frozen=True)
class Clusterer:
    roster: Roster
    index: InvertedIndex
    graph: Graph
    utterance: Callable[[int], Utterance]

    def groups(self, rows: set[int], taken: set[int]) -> Iterator[Group]:
        """The groups that these rows' links lead to. Rows in `taken` are in other clusters."""
        taken = set(taken)
        strength = {row: sum(self.graph.get(row, {}).values()) for row in rows}
        for seed in sorted(rows, key=lambda row: (-strength[row], self.roster.ids[row])):
            if seed not in taken and (group := self._grow(seed, taken)):
                taken.update(group.members)
                yield group

    def newcomers(self, words: list[str], members: list[int], taken: set[int]) -> Group:
        """Those outside every cluster who follow a text that stays as it is. `taken` has its members too."""
        linked = {other for row in members for other in self.graph.get(row, ())}
        return Group(words, self._followers(words, members, taken, linked))

    def _grow(self, seed: int, taken: set[int]) -> Group | None:
        links = self.graph.get(seed, {})
        members = [seed, *sorted(set(links) - taken, key=lambda row: -links[row])]
        if len(members) < 2:
            return None
        group, words = None, self._first_draft(seed, members[1])
        for _ in range(CLUSTERING.growth_rounds):
            words = rebuild(
                words, [self.utterance(row) for row in self.roster.distinct(members)[: CLUSTERING.max_voters]]
            )
            found = self._followers(words, members, taken, set(members)) if words else {}
            if len(self.roster.distinct(found)) < 2:
                break
            group = Group(words, found)
            # Someone linked with a member may say a part of the text that the draft still lacks.
            linked = {other for row in found for other in self.graph.get(row, ())} - taken - set(found)
            if set(found) | linked <= set(members):
                break
            members = [*found, *sorted(linked)]
        return group

    def _first_draft(self, seed: int, partner: int) -> list[str]:
        """The seed's words; of a long response, those around what it shares with its partner."""
        utterance, start = self.utterance(seed), 0
        if len(utterance.codes) > CLUSTERING.max_text:
            theirs = InvertedIndex.of(Packed.of([self.roster.texts.row(partner)]))
            for match in islice(all_matches(utterance, theirs, shortlists(theirs, [utterance], 1)[0]), 1):
                strongest = int(np.argmax(np.convolve(match.earned, np.ones(SEARCH.usual_quotation), "same")))
                start = max(0, strongest - CLUSTERING.max_text // 2)
        return utterance.tokens.words[start : start + CLUSTERING.max_text]

    def _followers(
        self, words: list[str], members: list[int], taken: set[int], likely: set[int]
    ) -> dict[int, Match]:
        codes, needed = encode(words), join_bits(self.index)
        items, known = {self.roster.items[row] for row in members}, set(members)
        people = {self.roster.people[row] for row in members}
        text = Utterance.of(" ".join(words))
        near = texts_followed([text], self.index, CLUSTERING.text_neighbours, CLUSTERING.join_bits)
        waiting = (near | likely) - taken
        seen, found = set(waiting), {}
        while waiting:
            row = waiting.pop()
            utterance = self.utterance(row)
            match = align(utterance, codes)
            # A link with a member has shown already that what they share is more than a prompt.
            proven = not known.isdisjoint(self.graph.get(row, ()))
            may_quote = not proven and any(same_item(utterance.item, item) for item in items)
            if {self.roster.people[row]} == people and not (proven or is_same_answer(utterance, match)):
                continue
            if is_evidence(utterance, match, needed, same_item=may_quote):
                found[row] = match
                # A search returns few rows, so a popular text reaches the rest through their links.
                linked = set(self.graph.get(row, ())) - seen - taken
                waiting |= linked
                seen |= linked
        return dict(sorted(found.items(), key=lambda pair: (-pair[1].bits, self.roster.ids[pair[0]])))


def graph_of(links: Sequence[tuple[str, str, float]], roster: Roster) -> Graph:
    graph: dict[int, dict[int, float]] = defaultdict(dict)
    for one, other, bits in links:
        a, b = roster.rows[one], roster.rows[other]
        graph[a][b] = graph[b][a] = max(bits, graph[a].get(b, 0.0))
    return dict(graph)
