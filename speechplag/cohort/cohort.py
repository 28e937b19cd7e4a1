"""Keeps a run's clusters up to date as responses come and go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.prompt_mask import PromptMask
from speechplag.alignment.voices import own_text
from speechplag.cohort import state as stored
from speechplag.cohort.clustering import Clusterer, Graph, candidates_for, graph_of
from speechplag.cohort.config import TASK_TEXT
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


class Cohort:
    """The responses of a run, compared with each other.

    Only new responses are searched for, and only the clusters that they touch are grown again.
    """

    def __init__(
        self,
        *,
        items: Mapping[str, Item] | None = None,
        background: Background | None = None,
        state: bytes | None = None,
    ) -> None:
        self._prompts = PromptMask(items or {})
        self._background = background
        self._roster, self._findings = stored.load(state) if state else (Roster(), stored.Findings())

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
        return stored.dump(self._roster, self._findings)

    def update(
        self,
        added: Sequence[Response],
        *,
        removed: Iterable[str] = (),
        fetch: Callable[[Sequence[str]], Sequence[Response]] | None = None,
        earlier: Sequence[Response] = (),
    ) -> None:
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
        had_others = len(self._roster.ids) > len(gone)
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
        index = InvertedIndex.of(roster.texts)
        # Responses already here were searched for before these past sittings were known.
        searched = [row for row, past in enumerate(roster.earlier) if not past] if earlier else None
        touched = self._link(searched or [roster.rows[r.id] for r in added], index, look_up)
        if had_others and given:
            touched |= self._members_echoed_by([roster.rows[name] for name in given])
        self._regrow(touched, gone, index, look_up, look_up_timed)
        self._spot_task_text(items, look_up)

    def _link(self, rows: list[int], index: InvertedIndex, look_up: LookUp) -> set[int]:
        ids, touched = self._roster.ids, set()
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            for row, other, bits in find_links(chunk, [look_up(r)[1] for r in chunk], self._roster, index):
                self._findings.links.append((ids[row], ids[other], round(bits, 1)))
                touched |= {row, other}
        return touched

    def _members_echoed_by(self, rows: list[int]) -> set[int]:
        """Members of the clusters whose text one of these rows might follow, though too weakly for a link."""
        index = InvertedIndex.of(Packed.of(self._roster.texts.row(row) for row in rows))
        echoed = (c for c in self._findings.clusters if candidates_for(c.text.split(), index))
        return {row for cluster in echoed for row in self._rows_of(cluster)}

    def _rows_of(self, cluster: Cluster) -> set[int]:
        return {self._roster.rows[m.id] for m in cluster.members if m.id in self._roster.rows}

    def _regrow(
        self, touched: set[int], gone: set[str], index: InvertedIndex, look_up: LookUp, look_up_timed: LookUp
    ) -> None:
        findings, roster = self._findings, self._roster
        graph: Graph = graph_of(findings.links, roster)
        kept, seeds = [], set(touched)
        old_names: dict[int, str] = {}
        for cluster in findings.clusters:
            if touched.isdisjoint(self._rows_of(cluster)) and gone.isdisjoint(m.id for m in cluster.members):
                kept.append(cluster)
            else:
                seeds |= self._rows_of(cluster)
                old_names |= dict.fromkeys(self._rows_of(cluster), cluster.id)
        taken = {row for cluster in kept for row in self._rows_of(cluster)}
        used = {cluster.id for cluster in kept}
        for group in Clusterer(roster, index, graph, lambda row: look_up(row)[1]).groups(seeds, taken):
            heirs = Counter(old_names[row] for row in group.members if row in old_names)
            name = next((n for n, _ in heirs.most_common() if n not in used), f"c{findings.names_given + 1}")
            cluster = describe(name, group, roster, look_up_timed)
            rows = self._rows_of(cluster)
            if len(roster.distinct(rows)) >= 2 and not all(roster.earlier[row] for row in rows):
                findings.names_given += name not in heirs
                used.add(name)
                kept.append(cluster)
        findings.clusters = sorted(kept, key=lambda cluster: (-len(cluster.members), cluster.id))

    def _spot_task_text(self, items: set[str], look_up: LookUp) -> None:
        """Look at these items again. What a cluster's members say is its text, and not the task's."""
        roster, findings = self._roster, self._findings
        clustered = {row for cluster in findings.clusters for row in self._rows_of(cluster)}
        speakers: dict[str, dict[str, int]] = defaultdict(dict)
        for row, item in enumerate(roster.items):
            wanted = item in items and len(speakers[item]) < TASK_TEXT.max_speakers
            if wanted and not roster.earlier[row] and row not in clustered:
                speakers[item].setdefault(roster.people[row], row)
        findings.task_texts = [text for text in findings.task_texts if id_key(text.item) not in items]
        for _, people in sorted(speakers.items()):
            findings.task_texts += task_texts(list(people.values()), roster.texts, look_up)


def _entry(response: Response, *, earlier: bool) -> tuple[str, str, str, bool, Codes]:
    codes = encode(spoken_tokens(own_text(response)).words)
    return response.id, response.person, id_key(response.item), earlier, codes
