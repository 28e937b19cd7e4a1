"""The appeal file: all that bears on a response, in one self-contained HTML file."""

from base64 import b64encode
from dataclasses import replace

from speechplag.errors import AudioError
from speechplag.review.anonymity import Names
from speechplag.review.playback import playback
from speechplag.review.standalone import standalone_page
from speechplag.run import Store
from speechplag.run.store.decisions import decisions_on, standing_of
from speechplag.run.store.evidence import ResponseEvidence, other_peoples_names


def appeal_file(store: Store, evidence: ResponseEvidence) -> str:
    """All that bears on one response, and nothing that identifies another candidate."""
    own = evidence.response
    names = Names(other_peoples_names(store, own), spared=[own.id, own.speaker, *own.extra.values()])
    sound = waveform = no_sound = ""
    if own.audio and evidence.playable:
        try:
            recording = playback(own.audio, evidence.subject)
            sound = _data_url("audio/mpeg", recording.as_mp3())
            waveform = _data_url("image/svg+xml", recording.waveform.encode())
        except AudioError as error:
            no_sound = str(error)
    return standalone_page(
        "appeal.html",
        evidence=_anonymous(evidence, names),
        digest=evidence.digest,
        sound=sound,
        waveform=waveform,
        no_sound=no_sound,
        decisions=[replace(d, note=names.blot(d.note)) for d in decisions_on(store, evidence.number)],
        standing=standing_of(store, evidence.number),
    )


def _anonymous(evidence: ResponseEvidence, names: Names) -> ResponseEvidence:
    """Of another candidate's words, only the passages themselves are kept."""
    others = {
        id: replace(
            other,
            title=names.blot(other.title) if other.title.endswith(id) else other.title,
            origin=names.blot(other.origin),
            text="" if other.spoken else other.text,
            response=None,
        )
        for id, other in evidence.others.items()
    }
    passages = tuple(
        replace(passage, source_text=names.blot(passage.source_text))
        if others[passage.source].spoken
        else passage
        for passage in evidence.passages
    )
    return replace(evidence, others=others, passages=passages)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
