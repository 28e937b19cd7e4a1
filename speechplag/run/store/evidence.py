"""What a person is shown to judge one response by. The page and the appeal file show the same."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from speechplag.alignment.passages import word_counts
from speechplag.alignment.timing import timed_words
from speechplag.alignment.voices import own_text
from speechplag.identity import id_key
from speechplag.io.columns import cell_under
from speechplag.records import Passage, Response, Result, Source, Status, WrittenSentence
from speechplag.run.store import LISTED, Store
from speechplag.run.store.facts import Fact
from speechplag.run.store.partners import Sharing, partners_of
from speechplag.run.store.rows import PENDING, Entry, member_from_row
from speechplag.run.store.sittings import SITTING
from speechplag.text import tokenize


class TextKind(StrEnum):
    SOURCE = "source"
    #: From the responses of a cluster, whether or not it has been added to the bank since.
    REBUILT = "rebuilt"
    ANOTHER_SPEAKER = "another speaker"
    OWN_ANSWER = "own answer"


@dataclass(frozen=True, slots=True)
class OtherText:
    """A text that passages point into."""

    kind: TextKind
    #: It names no person.
    title: str
    text: str
    origin: str = ""
    #: Whether this speaker's words went into it.
    is_partly_own: bool = False

    @property
    def spoken(self) -> bool:
        """Whether these are candidates' words."""
        return self.kind is not TextKind.SOURCE


@dataclass(frozen=True, slots=True)
class NamedPartner:
    """A response with which another has its wording or its recording in common."""

    id: str
    kind: Sharing
    name: str
    item: str
    #: None for a response from a past sitting.
    number: int | None
    #: The past run's folder, or the cell in the column `sitting`. Empty for the response's own sitting.
    sitting: str


class Quotation(NamedTuple):
    said: str
    #: Empty when there is no other side, or when it is a candidate's words, which must stay erasable.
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
    partners: tuple[NamedPartner, ...] = ()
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
    def closest(self) -> OtherText | None:
        """The text that the strongest passage follows."""
        return self.others[self.passages[0].source] if self.passages else None

    @property
    def shown_status(self) -> str:
        """A match with a text that was rebuilt from this very speaker shows no more than shared wording."""
        is_circular = self.status == Status.FLAGGED and self.closest and self.closest.is_partly_own
        return Status.SHARED if is_circular else self.status

    @property
    def sentences(self) -> tuple[WrittenSentence, ...]:
        """Those that read as written, if that is why the response is queued."""
        style = self.result.style if self.result else None
        return style.sentences if style and self.status == Status.SCRIPTED else ()

    @property
    def same_recording(self) -> NamedPartner | None:
        return next((partner for partner in self.partners if partner.kind is Sharing.RECORDING), None)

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
        marked = [(p.start, p.end, p.source_text) for p in self.passages]
        marked += [(sentence.start, sentence.end, "") for sentence in self.sentences]
        return _sha256(json.dumps([self.subject, self.response.text, self.status, marked]))[:16]

    @property
    def words_that_agree(self) -> tuple[int, int]:
        """How many of the candidate's words stand in the other text too, and how many there are."""
        return word_counts(self.passages, tokenize(own_text(self.response)))

    @property
    def quotations(self) -> list[Quotation]:
        quoted = [(p.text, "" if self.others[p.source].spoken else p.source_text) for p in self.passages]
        return [*map(Quotation._make, quoted), *(Quotation(each.text, "") for each in self.sentences)]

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
    original, prevalence = number_of(store, entry.duplicate_of), store.fact(Fact.PREVALENCE)
    partners = _partners(store, number, entry.response)
    evidence = ResponseEvidence(number, entry, size, original, prompt, prevalence, partners)
    if entry.result is None or entry.result.status is Status.SCRIPTED:
        return evidence
    if entry.result.status is Status.SHARED:
        return _against_speakers(store, evidence)
    sources = store.sources_of(entry.response.id)
    others = {
        passage.source: _as_other(sources.get(passage.source, Source(passage.source, "")), entry.response)
        for passage in entry.result.passages
    }
    return replace(evidence, passages=entry.result.passages, others=others)


def number_of(store: Store, id: str) -> int | None:
    return store.value("SELECT number FROM responses WHERE id = ?", id)


def _as_other(source: Source, response: Response) -> OtherText:
    if not source.speakers:
        return OtherText(TextKind.SOURCE, f"Source: {source.id}", source.text, source.origin)
    is_partly_own = response.person in map(id_key, source.speakers)
    return OtherText(
        TextKind.REBUILT, "Text rebuilt from candidates' responses", source.text, "", is_partly_own
    )


def _partners(store: Store, number: int, response: Response) -> tuple[NamedPartner, ...]:
    kinds = dict(partners_of(store, number))
    query = f"""SELECT id, coalesce(json_extract(extra, '$.student_name'), nullif(speaker, ''), id), item,
                       number, extra
                FROM responses JOIN texts USING (number) WHERE id IN {LISTED}
                UNION ALL SELECT id, iif(speaker = id, response_id, speaker), item, NULL, run
                FROM earlier WHERE id IN {LISTED}"""
    rows = store.execute(query, list(kinds), list(kinds))
    own = cell_under(response.extra, SITTING)
    partners = []
    for id, name, item, at, where in rows:
        sitting = cell_under(json.loads(where), SITTING) if at else Path(where).name
        is_own = at and id_key(sitting) == id_key(own)
        partners.append(NamedPartner(id, kinds[id], name, item, at, "" if is_own else sitting))
    return tuple(partners)


def _against_speakers(store: Store, evidence: ResponseEvidence) -> ResponseEvidence:
    """A pair, or one speaker's answers, are shown against each other, and more against their rebuilt text."""
    cluster, original = evidence.entry.cluster, evidence.entry.duplicate_of
    query = "SELECT * FROM members WHERE cluster = ? AND response_id = ?"
    row = store.db.execute(query, (cluster, evidence.response.id)).fetchone()
    # A repeated recording is in the cluster through its original.
    if row is None and any(each.text == evidence.response.text for each in store.responses([original])):
        row = store.db.execute(query, (cluster, original)).fetchone()
    if row is None:
        return evidence
    member = member_from_row(row)
    text, speakers = store.execute("SELECT text, speakers FROM clusters WHERE id = ?", cluster).fetchone()
    if not member.shared or (member.common and evidence.cluster_size > 2 and speakers > 1):
        other = OtherText(
            TextKind.REBUILT, f"Text common to {evidence.cluster_size:,} responses", text, "", True
        )
        passages = member.common
    else:
        partner = member.shared[0].source
        text = "".join(response.text for response in store.responses([partner]))
        other = OtherText(TextKind.ANOTHER_SPEAKER, "Another speaker's response", text)
        if any(each.id == partner and each.kind is Sharing.OWN_ANSWER for each in evidence.partners):
            other = OtherText(TextKind.OWN_ANSWER, "The same speaker's answer to another item", text)
        passages = tuple(passage for passage in member.shared if passage.source == partner)
    return replace(evidence, passages=passages, others={passage.source: other for passage in passages})


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
