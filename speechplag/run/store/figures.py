"""Figures over a whole run: what was found, how far the review has come, and how well people agree."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, groupby
from operator import itemgetter

from speechplag.records import TaskText
from speechplag.run.store import Store
from speechplag.run.store.decisions import DecisionPart
from speechplag.run.store.facts import Fact


@dataclass(frozen=True, slots=True)
class ReviewProgress:
    """Of the responses picked for review."""

    total: int
    decided: int
    final: int


@dataclass(frozen=True, slots=True)
class Agreement:
    pairs: int
    agreeing: int
    #: Scott's pi, which is Fleiss's kappa for two: who is "first" differs from pair to pair.
    #: None when everybody always said the same.
    kappa: float | None

    @classmethod
    def of(cls, pairs: list[tuple[str, str]]) -> Agreement:
        agreeing = sum(first == second for first, second in pairs)
        said = Counter(verdict for pair in pairs for verdict in pair)
        if len(said) < 2:
            return cls(len(pairs), agreeing, None)
        chance = sum((count / said.total()) ** 2 for count in said.values())
        return cls(len(pairs), agreeing, (agreeing / len(pairs) - chance) / (1 - chance))


@dataclass(frozen=True, slots=True)
class Overview:
    counts: dict[str, int]
    progress: ReviewProgress
    between_raters: Agreement
    with_supervisor: Agreement
    #: The verdicts of final calls, by the status that the supervisor saw.
    calls: dict[str, Counter[str]]
    #: The sources that are matched most often, each with its count.
    sources: dict[str, int]
    clusters: int
    task_texts: tuple[TaskText, ...]
    prevalence: float | None


def progress(store: Store) -> ReviewProgress:
    decided, final = store.db.execute(
        "SELECT count(*), total(final) FROM outcomes CROSS JOIN responses ON number = response WHERE review"
    ).fetchone()
    return ReviewProgress(store.value("SELECT count(*) FROM responses WHERE review = 1"), decided, int(final))


def overview(store: Store) -> Overview:
    rows = store.execute(
        """SELECT response, part, weighed.verdict, status
           FROM weighed_decisions AS weighed JOIN standings USING (response, subject) ORDER BY response"""
    )
    among_raters: list[tuple[str, str]] = []
    with_calls: list[tuple[str, str]] = []
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    for _, group in groupby(rows, itemgetter("response")):
        decisions = list(group)
        verdicts = [each["verdict"] for each in decisions if each["part"] == DecisionPart.RATING]
        among_raters += combinations(verdicts, 2)
        for call in (each for each in decisions if each["part"] == DecisionPart.CALL):
            with_calls += [(verdict, call["verdict"]) for verdict in verdicts]
            calls[call["status"]][call["verdict"]] += 1
    query = "SELECT source, count(*) FROM responses WHERE source > '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15"
    return Overview(
        counts=store.counts(),
        progress=progress(store),
        between_raters=Agreement.of(among_raters),
        with_supervisor=Agreement.of(with_calls),
        calls=dict(calls),
        sources=dict(store.db.execute(query).fetchall()),
        clusters=store.value("SELECT count(*) FROM clusters"),
        task_texts=store.task_texts,
        prevalence=store.fact(Fact.PREVALENCE) if store.settings.sources else None,
    )


def signatures(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT signature FROM results LIMIT 10")


def sampled_features(store: Store, size: int) -> list[dict[str, float]]:
    """Of assessed recordings. The order of their hashes is as good as random, and has an index."""
    query = """SELECT json_group_array(json(features)) FROM (
                   SELECT features FROM responses JOIN results USING (number)
                   WHERE audio_hash != '' AND +status IN ('flagged', 'shared', 'scripted', 'clear')
                   ORDER BY audio_hash LIMIT ?)"""
    return json.loads(store.value(query, size))
