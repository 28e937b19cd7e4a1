"""Keeps a run's clusters up to date as responses come and go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.prompt_mask import PromptMask
from speechplag.alignment.voices import own_text
from speechplag.cohort import state as stored
from speechplag.cohort.clustering import Clusterer, Graph, graph_of, join_bits, texts_followed
from speechplag.cohort.config import CLUSTERING, TASK_TEXT
from speechplag.cohort.links import find_links, for_linking
from speechplag.cohort.members import describe
from speechplag.cohort.roster import Roster
from speechplag.cohort.task_text import task_texts
from speechplag.identity import id_key
from speechplag.lm.background import Background
from speechplag.lm.utterance import Utterance, spoken_tokens
from speechplag.records import Cluster, Item, Response, TaskText
from speechplag.text.encoding import Codes, Packed, encode

LookUp = Callable[[int], tuple[Response, Utterance]]

_CHUNK = 1000
#: All rows are indexed afresh once the later ones are this many, and this share of the rest.
_MOST_LATER, _LATER_SHARE = 2000, 1 / 16


class Revision(NamedTuple):
    """What an update did to the cohort. Any other cluster that is still there is as it was."""

    grown: list[Cluster]
    #: Each holds only the members who are new to it.
    joined: list[Cluster]
    #: Whether `Cohort.index_to_arrays` has changed.
    reindexed: bool = False


class Cohort:
    """The responses of a run, compared with each other.

    Only new responses are searched for, and only the clusters that they touch are grown again.

    Args:
        items: The tasks, whose words link nobody.
        background: What is common phrasing.
        state: From `to_bytes`. The members of its clusters come back without their passages.
        index: From `index_to_arrays`, at the same time.
    """

    def __init__(
        self,
        *,
        items: Mapping[str, Item] | None = None,
        background: Background | None = None,
        state: bytes | None = None,
        index: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self._prompts = PromptMask(items or {})
        self._background = background
        self._roster, self._findings = stored.load(state) if state else (Roster(), stored.Findings())
        self._indexed = stored.IndexedRows.from_arrays(index) if index else None
        if self._indexed:
            self._roster = self._indexed.roster.followed_by(self._roster)

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return tuple(self._findings.clusters)

    @property
    def task_texts(self) -> tuple[TaskText, ...]:
        return tuple(self._findings.task_texts)

    @property
    def speakers(self) -> int:
        return len(set(self._roster.people))

    def to_bytes(self) -> bytes:
        return stored.dump(self._roster.after(self._indexed_count), self._findings)

    def index_to_arrays(self) -> dict[str, np.ndarray]:
        """The first rows of a large cohort and their index, which `to_bytes` leaves out."""
        return self._indexed.to_arrays() if self._indexed else {}

    @property
    def _indexed_count(self) -> int:
        return len(self._indexed.roster.ids) if self._indexed else 0

    def _index(self) -> InvertedIndex:
        texts, count = self._roster.texts, self._indexed_count
        if len(self._roster.ids) - count <= max(_MOST_LATER, _LATER_SHARE * count):
            return self._indexed.search.extended(texts) if self._indexed else InvertedIndex.of(texts)
        # The old one goes first, because each may be most of the memory in use.
        self._indexed = None
        self._indexed = stored.IndexedRows(self._roster, InvertedIndex.of(texts))
        return self._indexed.search

    def update(
        self,
        added: Sequence[Response],
        *,
        removed: Iterable[str] = (),
        fetch: Callable[[Sequence[str]], Sequence[Response]] | None = None,
        earlier: Sequence[Response] = (),
    ) -> Revision:
        """Take in new or changed responses, and drop the `removed` ids.

        `earlier` responses are from past sittings: others are matched against them, but they are not
        matched with each other. `fetch` returns whole responses by id, past or present: with it, the
        responses given here need no word times.
        """
        given = {response.id: response for response in (*earlier, *added)}
        gone = ({*removed} | {*given}) & self._roster.rows.keys()
        items = {self._roster.items[self._roster.rows[name]] for name in gone} | {
            id_key(r.item) for r in added
        }
        was_indexed = self._indexed_count
        if is_index_stale := any(self._roster.rows[name] < was_indexed for name in gone):
            self._indexed = None
        roster = self._roster = self._roster.without(gone).extended(
            [*(_entry(r, earlier=True) for r in earlier), *(_entry(r, earlier=False) for r in added)]
        )

        @lru_cache(maxsize=4 * _CHUNK)
        def look_up(row: int) -> tuple[Response, Utterance]:
            name = roster.ids[row]
            response = given[name] if name in given or fetch is None else fetch([name])[0]
            return response, for_linking(self._prompts.utterance(response), self._background)

        def look_up_timed(row: int) -> tuple[Response, Utterance]:
            response, utterance = look_up(row)
            return fetch([response.id])[0] if fetch else response, utterance

        findings = self._findings
        findings.links = [link for link in findings.links if gone.isdisjoint(link[:2])]
        index = self._index()
        # Responses already here were searched for before these past sittings were known.
        searched = [row for row, past in enumerate(roster.earlier) if not past] if earlier else None
        whole = [c for c in findings.clusters if gone.isdisjoint(member.id for member in c.members)]
        touched = self._link(searched or [roster.rows[r.id] for r in added], whole, index, look_up)
        revision = self._regrow(touched, gone, len(given), index, look_up, look_up_timed)
        self._spot_task_text(items, look_up)
        return revision._replace(reindexed=is_index_stale or self._indexed_count != was_indexed)

    def _link(
        self, rows: list[int], clusters: list[Cluster], index: InvertedIndex, look_up: LookUp
    ) -> set[int]:
        """Returns the rows that were linked, and a member of each cluster that one of `rows` might join."""
        ids, touched = self._roster.ids, set()
        texts = InvertedIndex.of(Packed.of(encode(cluster.text.split(" ")) for cluster in clusters))
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            utterances = [look_up(row)[1] for row in chunk]
            for row, other, bits in find_links(chunk, utterances, self._roster, index):
                self._findings.links.append((ids[row], ids[other], round(bits, 1)))
                touched |= {row, other}
            # Joining a known text takes fewer bits than a link does.
            echoed = texts_followed(utterances, texts, CLUSTERING.neighbours, join_bits(index))
            touched |= {self._roster.rows[clusters[number].members[0].id] for number in echoed}
        return touched

    def _rows_of(self, cluster: Cluster) -> set[int]:
        return {self._roster.rows[m.id] for m in cluster.members if m.id in self._roster.rows}

    def _regrow(
        self,
        touched: set[int],
        gone: set[str],
        arrivals: int,
        index: InvertedIndex,
        look_up: LookUp,
        look_up_timed: LookUp,
    ) -> Revision:
        findings, roster = self._findings, self._roster
        kept, crowds, seeds = [], [], set(touched)
        old_names: dict[int, str] = {}
        for cluster in findings.clusters:
            rows, is_whole = self._rows_of(cluster), gone.isdisjoint(member.id for member in cluster.members)
            if is_whole and touched.isdisjoint(rows):
                kept.append(cluster)
            elif is_whole and len(rows) >= max(CLUSTERING.settled_size, arrivals):
                crowds.append(cluster)
            else:
                seeds |= rows
                old_names |= dict.fromkeys(rows, cluster.id)
        taken = {row for cluster in kept + crowds for row in self._rows_of(cluster)}
        used = {cluster.id for cluster in kept + crowds}
        graph: Graph = graph_of(findings.links, roster)
        clusterer, revision = Clusterer(roster, index, graph, lambda row: look_up(row)[1]), Revision([], [])
        for crowd in crowds:
            members = [roster.rows[member.id] for member in crowd.members]
            if (group := clusterer.newcomers(crowd.text.split(" "), members, taken)).members:
                taken.update(group.members)
                revision.joined.append(describe(crowd.id, group, roster, look_up_timed, members))
                crowd = replace(crowd, members=crowd.members + revision.joined[-1].members)
            kept.append(crowd)
        for group in clusterer.groups(seeds - taken, taken):
            heirs = Counter(old_names[row] for row in group.members if row in old_names)
            name = next((n for n, _ in heirs.most_common() if n not in used), f"c{findings.names_given + 1}")
            cluster = describe(name, group, roster, look_up_timed)
            rows = self._rows_of(cluster)
            if len(roster.distinct(rows)) >= 2 and not all(roster.earlier[row] for row in rows):
                findings.names_given += name not in heirs
                used.add(name)
                revision.grown.append(cluster)
        findings.clusters = sorted(kept + revision.grown, key=lambda each: (-len(each.members), each.id))
        return revision

    def _spot_task_text(self, items: set[str], look_up: LookUp) -> None:
        """Look at these items again. What a cluster's members say is its text, and not the task's."""
        roster, findings = self._roster, self._findings
        clustered = {row for cluster in findings.clusters for row in self._rows_of(cluster)}
        speakers: dict[str, dict[str, int]] = defaultdict(dict)
        wanted = set(items)
        for row, item in enumerate(roster.items):
            if item in wanted and not roster.earlier[row] and row not in clustered:
                speakers[item].setdefault(roster.people[row], row)
                if len(speakers[item]) == TASK_TEXT.max_speakers:
                    wanted.remove(item)
        findings.task_texts = [text for text in findings.task_texts if id_key(text.item) not in items]
        for _, people in sorted(speakers.items()):
            findings.task_texts += task_texts(list(people.values()), roster.texts, look_up)


def _entry(response: Response, *, earlier: bool) -> tuple[str, str, str, bool, Codes]:
    codes = encode(spoken_tokens(own_text(response)).words)
    return response.id, response.person, id_key(response.item), earlier, codes
