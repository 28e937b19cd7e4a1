"""How well comparing speakers with each other finds the plagiarized responses, with no bank."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from speechplag.cohort.cohort import Cohort
from speechplag.cohort.duplicates import distinct
from speechplag.detector import Detector
from speechplag.evaluation.statistics import Share
from speechplag.records import Cluster, Item, Response
from speechplag.training.columns import kind_of, true_source

#: A source counts as findable when at least this many speakers recite it.
FEWEST_RECITERS = 3


@dataclass(frozen=True, slots=True)
class SharingFigures:
    """The last three need the `true_source` column, and count among none without it."""

    clusters: int
    plagiarized_shared: Share
    honest_shared: Share
    #: Of responses whose source is findable, those in a cluster with another speaker who recites it.
    found: Share
    found_by_kind: dict[str, Share]
    #: Of clustered reciters, those whose source is the one that most of their cluster recites.
    with_own_source: Share


def find_clusters(responses: Sequence[Response], items: Mapping[str, Item]) -> tuple[Cluster, ...]:
    # As in a run, a recording that was submitted twice is compared once.
    responses = list(distinct(responses))
    by_id = {response.id: response for response in responses}
    cohort = Cohort(items=items, background=Detector(None, items=items).fit_background(responses))
    cohort.update(responses, fetch=lambda ids: [by_id[id] for id in ids])
    return cohort.clusters


def sharing_of(responses: Sequence[Response], clusters: Sequence[Cluster]) -> SharingFigures:
    by_id = {response.id: response for response in responses}
    clustered: set[str] = set()
    joined: set[str] = set()
    at_home: set[str] = set()
    for cluster in clusters:
        members = [by_id[member.id] for member in cluster.members]
        speakers = _speakers_by_source(members)
        most = max(speakers.values(), default=0)
        clustered |= {member.id for member in members}
        joined |= {member.id for member in members if speakers[true_source(member)] >= 2}
        at_home |= {member.id for member in members if speakers[true_source(member)] == most >= 2}

    speakers = _speakers_by_source(responses)
    findable = [each for each in responses if speakers[true_source(each)] >= FEWEST_RECITERS]
    kinds = sorted({kind_of(each) for each in findable} - {""})
    reciters = [each for each in responses if true_source(each) and each.id in clustered]
    return SharingFigures(
        clusters=len(clusters),
        plagiarized_shared=Share.of([each.id in clustered for each in responses if each.label]),
        honest_shared=Share.of([each.id in clustered for each in responses if not each.label]),
        found=Share.of([each.id in joined for each in findable]),
        found_by_kind={
            kind: Share.of([each.id in joined for each in findable if kind_of(each) == kind])
            for kind in kinds
        },
        with_own_source=Share.of([each.id in at_home for each in reciters]),
    )


def _speakers_by_source(responses: Sequence[Response]) -> Counter[str]:
    people = defaultdict(set)
    for response in responses:
        people[true_source(response)].add(response.person)
    return Counter({source: len(own) for source, own in people.items() if source})
