"""Turns WordNet into a table from which nltk's measures follow without comparing senses in pairs.

Every measure of two senses depends on a point where they meet, a common hypernym, and improves as
either sense comes nearer to that point. So it is enough to know, for each word, how near its
nearest sense comes to each point. The table holds that.

Wu-Palmer needs more care. nltk does not take the hypernym that scores best but the one with the
greatest minimum depth, and where a sense has two parents these differ: for two kinds of person it
takes "organism", not "person". There a sense meets others at a restricted point, such as "under
this hypernym but under none of those that nltk would prefer and that could score less".
"""

import gc
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from nltk.corpus.reader.wordnet import NOUN, VERB, Synset, WordNetCorpusReader

from speechplag.features.similarity.vocabulary import word_keys
from speechplag.features.similarity.wordnet.reader import open_wordnet
from speechplag.features.similarity.wordnet.stopwords import STOP_WORDS
from speechplag.io.arrays import save_arrays

#: The sense that nltk imagines above all verbs. Its name sorts first, and so does its number.
VERB_ROOT = 0
NEVER = math.inf

#: A point, a sense's steps to it, the sense's information content, and its Wu-Palmer distance to it.
Reach = tuple[int, float, float, float]


@dataclass(frozen=True)
class Taxonomy:
    """Noun and verb senses, numbered in the order of their names, by which nltk breaks ties."""

    is_verb: list[bool]
    #: Fewest steps from each sense to itself and to each of its hypernyms.
    steps: list[dict[int, int]]
    #: The same by nltk's `shortest_path_distance`, which may pass a hypernym and come back down.
    distances: list[dict[int, int]]
    min_depth: list[int]
    #: Counted in nodes, as Wu-Palmer does.
    max_depth: list[int]
    information: list[float]


def build_tables(folder: Path) -> None:
    taxonomy, senses_of = _read_wordnet()
    # Words with the same senses ("cat", "cats") share an entry.
    entries = sorted(set(senses_of.values()))
    numbers = {senses: number for number, senses in enumerate(entries)}
    points = _Points(taxonomy, sorted(set(chain.from_iterable(entries))))
    keys = word_keys(senses_of)
    order = np.argsort(keys)
    save_arrays(
        folder,
        keys=keys[order],
        entries=np.array([numbers[senses] for senses in senses_of.values()], np.int32)[order],
        point_facts=_point_facts(taxonomy)[points.hypernyms],
    )
    for side, reaches in (("response", points.from_response), ("source", points.from_source)):
        save_arrays(folder, **{f"{side}_{name}": array for name, array in _nearest(entries, reaches).items()})


def _read_wordnet() -> tuple[Taxonomy, dict[str, tuple[int, ...]]]:
    """The taxonomy, and each word's senses in it."""
    # nltk makes millions of linked objects. Searching them for garbage meanwhile doubles the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _read_from(open_wordnet())
    finally:
        if collecting:
            gc.enable()
        gc.collect()


def _read_from(wordnet: WordNetCorpusReader) -> tuple[Taxonomy, dict[str, tuple[int, ...]]]:
    in_order = sorted(chain(wordnet.all_synsets(NOUN), wordnet.all_synsets(VERB)), key=Synset.name)
    numbers = {sense: number for number, sense in enumerate(in_order, start=1)}
    senses_of = {
        word: tuple(sorted({numbers[sense] for sense in senses}))
        for word in _inflected_words(wordnet)
        if (senses := wordnet.synsets(word, NOUN) + wordnet.synsets(word, VERB))
    }
    return _taxonomy(numbers, _tag_counts(wordnet)), senses_of


def _taxonomy(numbers: dict[Synset, int], tagged: Counter[tuple[str, int]]) -> Taxonomy:
    senses = list(numbers)
    parents = [[], *([numbers[p] for p in s.hypernyms() + s.instance_hypernyms()] for s in senses)]
    is_verb = [True, *(sense.pos() == VERB for sense in senses)]
    size = len(parents)
    steps, distances = [{VERB_ROOT: 0}] * size, [{VERB_ROOT: 0}] * size
    min_depth, max_depth = [0] * size, [1] * size
    order = _parents_first(parents)
    for sense in order:
        above = parents[sense]
        min_depth[sense] = 1 + min((min_depth[parent] for parent in above), default=-1)
        max_depth[sense] = 1 + max((max_depth[parent] for parent in above), default=0)
        steps[sense] = _one_step_below(sense, [steps[parent] for parent in above])
        if is_verb[sense]:
            steps[sense][VERB_ROOT] = 1 + max(n for point, n in steps[sense].items() if point != VERB_ROOT)
        if len(above) == 1:
            distances[sense] = _one_step_below(sense, [distances[above[0]]])
        else:
            own = steps[sense]
            distances[sense] = {point: min(own[via] + n for via, n in steps[point].items()) for point in own}
    counts = [0, *(1 + tagged[sense.pos(), sense.offset()] for sense in senses)]
    information = _information(counts, parents, order, is_verb)
    return Taxonomy(is_verb, steps, distances, min_depth, max_depth, information)


def _parents_first(parents: list[list[int]]) -> list[int]:
    @cache
    def depth(sense: int) -> int:
        return 1 + max(map(depth, parents[sense]), default=0)

    return sorted(range(1, len(parents)), key=depth)


def _one_step_below(sense: int, parents: list[dict[int, int]]) -> dict[int, int]:
    steps = {sense: 0}
    for parent in parents:
        for point, n in parent.items():
            if n < steps.get(point, NEVER):
                steps[point] = n + 1
    return steps


def _tag_counts(wordnet: WordNetCorpusReader) -> Counter[tuple[str, int]]:
    """How often SemCor's annotators chose each sense."""
    parts_of_speech = {"1": NOUN, "2": VERB}
    counts: Counter[tuple[str, int]] = Counter()
    for line in wordnet.raw("index.sense").splitlines():
        key, offset, _, tags = line.split()
        if tags != "0" and (part := parts_of_speech.get(key.partition("%")[2][0])):
            counts[part, int(offset)] += int(tags)
    return counts


def _information(
    counts: list[int], parents: list[list[int]], order: list[int], is_verb: list[bool]
) -> list[float]:
    """Information content as in nltk's ic-semcor-add1: a sense also counts all that lies below it."""
    totals = list(counts)
    whole = {False: 0, True: 0}
    for sense in reversed(order):
        for parent in parents[sense]:
            totals[parent] += totals[sense]
        if not parents[sense]:
            whole[is_verb[sense]] += totals[sense]
    totals[VERB_ROOT] = whole[True]
    return [math.log(whole[verb] / total) for verb, total in zip(is_verb, totals, strict=True)]


def _inflected_words(wordnet: WordNetCorpusReader) -> set[str]:
    """Every single word that nltk might trace back to a noun or a verb."""
    words: set[str] = set()
    for part, name in ((NOUN, "noun"), (VERB, "verb")):
        words.update(line.split()[0] for line in wordnet.raw(f"{name}.exc").splitlines())
        for lemma in filter(str.isalpha, wordnet.all_lemma_names(part)):
            words.add(lemma)
            for inflected, plain in wordnet.MORPHOLOGICAL_SUBSTITUTIONS[part]:
                if lemma.endswith(plain):
                    words.add(lemma.removesuffix(plain) + inflected)
    return set(filter(str.isalpha, words)) - STOP_WORDS


class _Points:
    """Where senses meet. Each sense is a point under its own number, and restricted points follow."""

    def __init__(self, taxonomy: Taxonomy, senses: list[int]) -> None:
        self._taxonomy = taxonomy
        self._rivals = _rivals(taxonomy, senses)
        #: The hypernym that each point stands for.
        self.hypernyms = list(range(len(taxonomy.steps)))
        self._restricted: dict[int, dict[frozenset[int], int]] = defaultdict(dict)
        for (_, hypernym), excluded in self._rivals.items():
            # Under a rival itself, a hypernym is never chosen and needs no point.
            if excluded not in self._restricted[hypernym] and excluded.isdisjoint(taxonomy.steps[hypernym]):
                self._restricted[hypernym][excluded] = len(self.hypernyms)
                self.hypernyms.append(hypernym)

    def from_response(self, sense: int) -> Iterator[Reach]:
        steps, information = self._taxonomy.steps[sense], self._taxonomy.information[sense]
        for hypernym, distance in self._taxonomy.distances[sense].items():
            excluded = self._rivals.get((sense, hypernym))
            yield hypernym, steps[hypernym], information, NEVER if excluded else distance
            if excluded and (point := self._restricted[hypernym].get(excluded)):
                yield point, NEVER, NEVER, distance

    def from_source(self, sense: int) -> Iterator[Reach]:
        steps, information = self._taxonomy.steps[sense], self._taxonomy.information[sense]
        for hypernym, distance in self._taxonomy.distances[sense].items():
            yield hypernym, steps[hypernym], information, distance
            for excluded, point in self._restricted[hypernym].items():
                if excluded.isdisjoint(steps):
                    yield point, NEVER, NEVER, distance


def _rivals(taxonomy: Taxonomy, senses: list[int]) -> dict[tuple[int, int], frozenset[int]]:
    """For a sense and a hypernym, the hypernyms that nltk prefers although they can score less.

    Wu-Palmer falls as (distance of one sense + distance of the other) / depth rises. So a hypernym
    outscores its rival exactly when the two senses' `lead`s add up to more than zero.
    """
    size = len(taxonomy.steps)
    min_depth, max_depth = np.array(taxonomy.min_depth), np.array(taxonomy.max_depth)
    by_count = defaultdict(list)
    for sense in senses:
        by_count[len(taxonomy.distances[sense])].append(sense)
    columns = []
    for count, group in by_count.items():
        points = np.array([list(taxonomy.distances[sense]) for sense in group])
        distances = np.array([list(taxonomy.distances[sense].values()) for sense in group])
        depths = min_depth[points]
        row, i, j = np.nonzero((depths[:, :, None] <= depths[:, None, :]) & ~np.eye(count, dtype=bool))
        hypernym, rival = points[row, i], points[row, j]
        lead = distances[row, j] * max_depth[hypernym] - distances[row, i] * max_depth[rival]
        columns.append(np.array([np.array(group)[row], hypernym, rival, lead], np.int32))
    own, hypernym, rival, lead = np.concatenate(columns, axis=1)
    pairs, pair = np.unique(hypernym.astype(np.int64) * size + rival, return_inverse=True)
    best_lead = np.full(len(pairs), lead.min())
    np.maximum.at(best_lead, pair, lead)
    wins_tie = (rival == own) | ((rival < hypernym) & (hypernym != own))
    harmful = ((min_depth[rival] > min_depth[hypernym]) | wins_tie) & (lead + best_lead[pair] > 0)
    found = defaultdict(set)
    for sense, point, other in np.array([own, hypernym, rival])[:, harmful].T.tolist():
        found[sense, point].add(other)
    return {key: frozenset(others) for key, others in found.items()}


def _point_facts(taxonomy: Taxonomy) -> np.ndarray:
    """Twice the depth of each sense's whole taxonomy, twice its own depth, and twice its information."""
    is_verb, depth = np.array(taxonomy.is_verb), np.array(taxonomy.max_depth)
    # nltk counts steps for nouns, and one more for the imagined root of verbs.
    whole_depth = np.where(is_verb, depth[is_verb].max(), depth[~is_verb].max() - 1)
    return 2 * np.stack([whole_depth, depth, taxonomy.information], axis=1).astype(np.float32)


def _nearest(
    entries: list[tuple[int, ...]], reaches: Callable[[int], Iterator[Reach]]
) -> dict[str, np.ndarray]:
    """For each entry and point, the least of each quantity over the entry's senses."""

    @cache
    def of_sense(sense: int) -> np.ndarray:
        return np.fromiter(chain.from_iterable(reaches(sense)), np.float32).reshape(-1, 4)

    rows = np.concatenate([of_sense(sense) for senses in entries for sense in senses])
    entry = np.repeat(np.arange(len(entries)), [sum(len(of_sense(s)) for s in senses) for senses in entries])
    keys = entry << 32 | rows[:, 0].astype(np.int64)
    order = np.argsort(keys)
    first = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return {
        "starts": np.searchsorted(entry[first], np.arange(len(entries) + 1)),
        "points": rows[order[first], 0].astype(np.uint32),
        "nearness": np.minimum.reduceat(rows[order, 1:], first),
    }
