"""What a person is shown to judge one response by. The page and the appeal file show the same."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from speechplag.alignment.timing import timed_words
from speechplag.identity import id_key
from speechplag.records import Passage, Response, Result, Status
from speechplag.run.store import Store
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import PENDING, Entry, member_from_row
from speechplag.text import tokenize


@dataclass(frozen=True, slots=True)
class OtherText:
    """A text that passages point into."""

    title: str
    text: str
    origin: str = ""
    #: Whether these are other candidates' words.
    spoken: bool = False
    #: Its number, if it is a response in this run.
    response: int | None = None


class Quotation(NamedTuple):
    said: str
    #: Empty when the other side is a candidate's words, which must stay erasable.
    source_text: str


@dataclass(frozen=True, slots=True)
class ResponseEvidence:
    number: int
    entry: Entry
    cluster_size: int
    #: The number of the response whose recording this one repeats.
    original: int | None
    prompt: str
    #: The share of recited responses that the score assumes.
    prevalence: float | None
    passages: tuple[Passage, ...] = ()
    #: By `Passage.source`.
    others: Mapping[str, OtherText] = field(default_factory=dict)

    @property
    def response(self) -> Response:
        return self.entry.response

    @property
    def result(self) -> Result | None:
        return self.entry.result

    @property
    def status(self) -> str:
        return self.result.status if self.result else PENDING

    @property
    def playable(self) -> bool:
        return is_playable(self.response)

    @property
    def word_starts(self) -> list[tuple[int, float]]:
        """The offset in the text, and the time in the recording, of each word that was heard."""
        return [(span.start, round(word.start, 2)) for span, word in timed_words(self.response)]

    @property
    def subject(self) -> str:
        """SHA-256 of the answer itself: its recording, or else its transcript."""
        heard = self.response.heard
        return heard.audio_hash if heard and heard.audio_hash else _sha256(self.response.text)

    @property
    def digest(self) -> str:
        """Changes when, and only when, there is something else to look at."""
        passages = [(p.start, p.end, p.source_text) for p in self.passages]
        return _sha256(json.dumps([self.subject, self.response.text, self.status, passages]))[:16]

    @property
    def words_that_agree(self) -> tuple[int, int]:
        """How many of the transcript's words stand in the other text too, and how many there are."""
        agreeing = {match[0] for passage in self.passages for match in passage.matches}
        starts = {start for start, _ in tokenize(self.response.text).spans}
        return len(starts & agreeing), len(starts)

    @property
    def quotations(self) -> list[Quotation]:
        return [
            Quotation(p.text, "" if self.others[p.source].spoken else p.source_text) for p in self.passages
        ]

    @property
    def texts(self) -> dict[str, str]:
        return {id: other.text for id, other in self.others.items() if other.text}

    @property
    def titles(self) -> dict[str, str]:
        return {id: other.title for id, other in self.others.items()}


def is_playable(response: Response) -> bool:
    heard = response.heard
    return bool(response.audio and heard and not heard.error and heard.duration > 0)


def evidence_of(store: Store, number: int) -> ResponseEvidence | None:
    entry = store.entry(store.value("SELECT id FROM responses WHERE number = ?", number))
    if entry is None:
        return None
    size = store.value("SELECT size FROM clusters WHERE id = ?", entry.cluster) or 0
    prompts = {id_key(name): item.text for name, item in store.items.items()}
    prompt = prompts.get(id_key(entry.response.item), "")
    original = number_of(store, entry.duplicate_of)
    evidence = ResponseEvidence(number, entry, size, original, prompt, store.fact(Fact.PREVALENCE))
    if entry.result is None:
        return evidence
    if entry.result.status is Status.SHARED:
        return _against_speakers(store, evidence)
    others = {passage.source: OtherText(f"Source: {passage.source}", "") for passage in entry.result.passages}
    for id, source in store.sources_of(entry.response.id).items():
        origin = "rebuilt from candidates' responses" if source.speakers else source.origin
        others[id] = replace(others[id], text=source.text, origin=origin, spoken=bool(source.speakers))
    return replace(evidence, passages=entry.result.passages, others=others)


def number_of(store: Store, id: str) -> int | None:
    return store.value("SELECT number FROM responses WHERE id = ?", id)


def other_peoples_names(store: Store, own: Response) -> list[str]:
    """Every id, speaker, name and mail address in the run that is not this response's speaker's."""
    names = store.column(
        """SELECT id FROM responses WHERE person != ?1 UNION SELECT speaker FROM responses WHERE person != ?1
           UNION SELECT response_id FROM earlier WHERE person != ?1
           UNION SELECT speaker FROM earlier WHERE person != ?1
           UNION SELECT cell.value FROM responses JOIN texts USING (number), json_each(extra) AS cell
                 WHERE person != ?1 AND (cell.key LIKE '%name%' OR cell.key LIKE '%mail%')""",
        own.person,
    )
    return names + [speaker for source in store.sources_of(own.id).values() for speaker in source.speakers]


def _against_speakers(store: Store, evidence: ResponseEvidence) -> ResponseEvidence:
    """A pair is shown against each other, and a larger cluster against its rebuilt text."""
    cluster, original = evidence.entry.cluster, evidence.entry.duplicate_of
    query = "SELECT * FROM members WHERE cluster = ? AND response_id = ?"
    row = store.db.execute(query, (cluster, evidence.response.id)).fetchone()
    # A repeated recording is in the cluster through its original.
    if row is None and any(each.text == evidence.response.text for each in store.responses([original])):
        row = store.db.execute(query, (cluster, original)).fetchone()
    if row is None:
        return evidence
    member = member_from_row(row)
    if member.shared and (evidence.cluster_size <= 2 or not member.common):
        partner = member.shared[0].source
        text = "".join(response.text for response in store.responses([partner]))
        other = OtherText("Another speaker's response", text, spoken=True, response=number_of(store, partner))
        passages = tuple(passage for passage in member.shared if passage.source == partner)
    else:
        text = store.value("SELECT text FROM clusters WHERE id = ?", cluster)
        other = OtherText(f"Text common to {evidence.cluster_size:,} responses", text, spoken=True)
        passages = member.common
    return replace(evidence, passages=passages, others={passage.source: other for passage in passages})


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
