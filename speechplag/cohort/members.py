"""The evidence for each member of a group: its passages against the common text and another member."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex, Speakers
from speechplag.alignment.matching import all_matches, shortlists
from speechplag.alignment.passages import passages_of, timed
from speechplag.cohort.clustering import Group
from speechplag.cohort.config import CLUSTERING
from speechplag.cohort.roster import Roster
from speechplag.lm.utterance import Utterance
from speechplag.records import Cluster, Member, Passage, Response
from speechplag.text import Tokens
from speechplag.text.encoding import Packed


def describe(
    name: str,
    group: Group,
    roster: Roster,
    look_up: Callable[[int], tuple[Response, Utterance]],
    joined: Sequence[int] = (),
) -> Cluster:
    """If the group only joins others, `joined` are their rows, strongest first, and its partners."""
    text = " ".join(group.words)
    tokens = _as_written(group.words)
    rows = roster.distinct(joined or group.members)[: CLUSTERING.max_partners]
    partners, spoken_by = [look_up(row) for row in rows], roster.speakers.of_texts
    index = InvertedIndex.of(Packed.of(utterance.codes for _, utterance in partners))
    members = []
    for row, match in group.members.items():
        response, utterance = look_up(row)
        common = tuple(timed(passages_of(match, response, utterance.tokens, name, text, tokens), response))
        speakers = Speakers(spoken_by[[row]], spoken_by[rows])
        shared = tuple(_shared(response, utterance, partners, index, speakers))
        if common and shared:
            members.append(Member(response.id, shared, common, round(match.bits, 1)))
    return Cluster(name, text, tuple(members))


def _as_written(words: list[str]) -> Tokens:
    ends = accumulate(len(word) + 1 for word in words)
    return Tokens(words, [(end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)])


def _shared(
    response: Response,
    utterance: Utterance,
    partners: list[tuple[Response, Utterance]],
    index: InvertedIndex,
    speakers: Speakers,
) -> Iterator[Passage]:
    windows = shortlists(index, [utterance], SEARCH.shortlist, speakers)[0]
    for match in all_matches(utterance, index, windows):
        other, theirs = partners[match.text]
        passages = passages_of(match, response, utterance.tokens, other.id, other.text, theirs.tokens)
        yield from timed(passages, response, other)
