"""The appeal file: all that bears on a response, in one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Container, Mapping
from dataclasses import dataclass

from speechplag.errors import AudioError
from speechplag.review import delivery_stats
from speechplag.review.anonymity import anonymous
from speechplag.review.playback import playback
from speechplag.review.standalone import standalone_page
from speechplag.run import Store
from speechplag.run.store.decisions import Decision, Standing, decisions_on, standing_of
from speechplag.run.store.evidence import ResponseEvidence


@dataclass(frozen=True, slots=True)
class AppealPart:
    """One response, as the macro `appeal_part` draws it, with nothing that identifies another candidate."""

    evidence: ResponseEvidence
    #: Of the evidence as raters saw it.
    digest: str
    decisions: list[Decision]
    #: The numbers of the decisions whose notes may be shown.
    notes: Container[int]
    standing: Standing | None
    #: For a response that reads as written.
    measures: list[delivery_stats.DeliveryMeasure]
    #: Data URLs, or empty.
    sound: str = ""
    waveform: str = ""
    #: Why a recording is missing.
    no_sound: str = ""


def appeal_file(store: Store, evidence: ResponseEvidence, notes: Container[int] = ()) -> str:
    """The file for one response. `notes` is as in `appeal_part`."""
    return standalone_page("appeal.html", part=appeal_part(store, evidence, notes))


def appeal_part(store: Store, evidence: ResponseEvidence, notes: Container[int] = ()) -> AppealPart:
    """A note may name anyone, so it goes out only if a supervisor put its decision's number in `notes`."""
    features = evidence.result.features if evidence.result and evidence.sentences else {}
    cohort = delivery_stats.spreads(store) if features and evidence.playable else {}
    return AppealPart(
        anonymous(evidence),
        evidence.digest,
        decisions_on(store, evidence.number),
        notes,
        standing_of(store, evidence.number),
        delivery_stats.measures(features, cohort),
        **_sound(evidence),
    )


def notes_on(store: Store, number: int) -> list[Decision]:
    """The decisions on a response that have a note."""
    return [decision for decision in decisions_on(store, number) if decision.note]


def _sound(evidence: ResponseEvidence) -> Mapping[str, str]:
    if not (evidence.response.audio and evidence.playable):
        return {}
    try:
        recording = playback(evidence.response.audio, evidence.subject)
    except AudioError as error:
        return {"no_sound": str(error)}
    sound, waveform = recording.as_mp3(), recording.waveform.encode()
    return {"sound": _data_url("audio/mpeg", sound), "waveform": _data_url("image/svg+xml", waveform)}


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
