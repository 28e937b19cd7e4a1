"""The values that pass between the parts of speechplag. All are frozen.

Places in a text are character offsets, end excluded. Times are seconds in the original recording.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from speechplag.identity import id_key


class Status(StrEnum):
    FLAGGED = "flagged"
    SHARED = "shared"
    SCRIPTED = "scripted"
    CLEAR = "clear"
    UNSCORABLE = "unscorable"
    ERROR = "error"


class ItemKind(StrEnum):
    OPEN = "open"
    #: A script is allowed, so an answer is never `scripted`.
    PREPARED = "prepared"
    #: Read aloud, so not assessed.
    READ = "read"


#: The name of the item whose text is allowed in every item.
EVERY_ITEM = "*"


class Item(NamedTuple):
    """A task: its prompt and stimulus, which candidates may repeat, and the kind of answer it asks for."""

    text: str = ""
    kind: ItemKind = ItemKind.OPEN


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Word:
    """One recognized word, as written by the recognizer, without surrounding space."""

    text: str
    start: float
    end: float
    probability: float
    #: Counted from 1, where the recording's channels hold different speech and were heard apart.
    channel: int | None = None
    #: Whether someone other than the candidate says it.
    other_voice: bool = False


@dataclass(frozen=True, slots=True)
class Heard:
    """All that listening to one recording yields."""

    words: tuple[Word, ...] = ()
    duration: float = 0.0
    delivery: Mapping[str, float] = field(default_factory=dict)
    #: SHA-256 of the file's bytes.
    audio_hash: str = ""
    #: Model, engine and settings, for the signature.
    recognizer: str = ""
    #: Why the recording cannot be assessed (silence, another language), or empty.
    unscorable: str = ""
    #: Why the file cannot be read, or empty.
    error: str = ""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True, slots=True)
class Response:
    """One answer by one candidate. `group`, `label` and `extra` never reach the detector."""

    id: str
    audio: Path | None = None
    #: A ready transcript. With audio as well, this gives the words.
    transcript: str | None = None
    speaker: str = ""
    form: str = ""
    item: str = ""
    group: str = ""
    label: int | None = None
    extra: Mapping[str, str] = field(default_factory=dict)
    #: Set once the recording has been listened to.
    heard: Heard | None = None
    #: Why the input could not be read, or empty.
    error: str = ""

    @property
    def text(self) -> str:
        """The words that are scored, and that passage offsets point into."""
        if self.transcript is not None:
            return self.transcript
        return self.heard.text if self.heard else ""

    @property
    def fault(self) -> str:
        """Why the input or its recording could not be read, or empty."""
        return self.error or (self.heard.error if self.heard else "")

    @property
    def person(self) -> str:
        """Who spoke, as an `id_key`. A response with no named speaker stands for a person of its own."""
        return id_key(self.speaker or self.id)


@dataclass(frozen=True, slots=True)
class Source:
    """A text that candidates might memorize."""

    id: str
    text: str
    #: Where the text came from, for people to read.
    origin: str = ""
    #: For text rebuilt from responses, the speaker of each, or its id if it has none.
    speakers: tuple[str, ...] = ()


class WordMatch(NamedTuple):
    """Where one agreeing word stands in the response, and in the other text."""

    start: int
    end: int
    source_start: int
    source_end: int


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a response that follows a stretch of another text."""

    #: The other text: a source's id, another response's id, or a cluster's id.
    source: str
    start: int
    end: int
    source_start: int
    source_end: int
    text: str
    source_text: str
    #: How improbable the agreement is by chance.
    bits: float
    matches: tuple[WordMatch, ...] = ()
    start_time: float | None = None
    end_time: float | None = None
    #: Set when the other text is a recorded response.
    source_start_time: float | None = None
    source_end_time: float | None = None
    #: As in `Word`.
    channel: int | None = None


@dataclass(frozen=True, slots=True)
class WrittenSentence:
    """A stretch of a response that reads like written text."""

    start: int
    end: int
    text: str
    score: float
    start_time: float | None = None
    end_time: float | None = None


@dataclass(frozen=True, slots=True)
class Style:
    """How much a response reads like written text, and why."""

    #: From 0 to 1, whatever batch the response is in.
    score: float
    sentences: tuple[WrittenSentence, ...] = ()
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Measurement:
    """A response compared with a bank, before any model judges it."""

    #: A missing feature is NaN or absent, never 0.
    features: Mapping[str, float] = field(default_factory=dict)
    #: Those of the strongest source come first.
    passages: tuple[Passage, ...] = ()
    #: How many of the candidate's words agree in the passages, and how many there are.
    agreeing: int = 0
    words: int = 0
    #: Where the response quotes its task.
    task_words: tuple[Span, ...] = ()
    #: Why the response cannot be assessed, or empty.
    unscorable: str = ""

    @property
    def coverage(self) -> float:
        return self.agreeing / max(1, self.words)

    @property
    def source(self) -> str:
        return self.passages[0].source if self.passages else ""


@dataclass(frozen=True, slots=True)
class Result:
    """The verdict on one response, with its evidence."""

    id: str
    status: Status
    #: Calibrated probability of recitation at the model's prevalence; None when not compared with a bank.
    score: float | None = None
    #: The best-matching source of a flagged response, else empty.
    source: str = ""
    reason: str = ""
    transcript: str = ""
    passages: tuple[Passage, ...] = ()
    #: The share of the candidate's words that agree in the passages, 0 to 1.
    coverage: float = 0.0
    features: Mapping[str, float] = field(default_factory=dict)
    #: The tree's steps, in plain words.
    path: tuple[str, ...] = ()
    signature: str = ""
    #: Whether the words could be judged. An `unscorable` result has this if only a bank was lacking.
    assessable: bool = False
    #: None for a response that is not assessed, or too short to have a style.
    style: Style | None = None
    #: Stretches of the transcript that count for nothing: the task's own words, and someone else's.
    task_words: tuple[Span, ...] = ()
    other_voices: tuple[Span, ...] = ()

    @property
    def scripted(self) -> float | None:
        """How much the response reads like written text, from 0 to 1."""
        return self.style.score if self.style else None

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from speechplag.pages.notebook import result_html

        return result_html(self)


@dataclass(frozen=True, slots=True)
class Member:
    """One response's part in a cluster."""

    id: str
    #: Evidence for sharing, never against the bank: `Passage.source` is another member's id.
    shared: tuple[Passage, ...]
    #: The response against the cluster's rebuilt text.
    common: tuple[Passage, ...]
    bits: float


@dataclass(frozen=True, slots=True)
class Cluster:
    """Responses by different speakers that share improbable wording."""

    id: str
    #: The common text, rebuilt from the members.
    text: str
    members: tuple[Member, ...]


@dataclass(frozen=True, slots=True)
class TaskText:
    """A short passage that much of one item's cohort says: probably the prompt."""

    item: str
    text: str
    speakers: int
