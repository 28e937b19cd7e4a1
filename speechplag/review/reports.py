"""Self-contained HTML files: a run's summary, and one response's file for an appeal."""

from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files

from markupsafe import Markup

from speechplag.errors import AudioError
from speechplag.review.anonymity import Names
from speechplag.review.playback import playback
from speechplag.review.templating import templates
from speechplag.run import Store
from speechplag.run.store import figures, queue
from speechplag.run.store.decisions import decisions_on, standing_of
from speechplag.run.store.evidence import ResponseEvidence, other_peoples_names

_MOST_LISTED = 500


def run_report(store: Store) -> str:
    return _standalone(
        "report.html",
        name=store.folder.name,
        overview=figures.overview(store),
        rows=queue.page_of(store, queue.Filters(), by_name=True, size=_MOST_LISTED).rows,
        signatures=figures.signatures(store),
    )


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
    return _standalone(
        "appeal.html",
        evidence=_anonymous(evidence, names),
        digest=evidence.digest,
        sound=sound,
        waveform=waveform,
        no_sound=no_sound,
        decisions=[replace(d, note=names.blot(d.note)) for d in decisions_on(store, evidence.number)],
        standing=standing_of(store, evidence.number),
        script=_asset("player.js"),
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


def _standalone(template: str, **context: object) -> str:
    made = datetime.now(UTC).isoformat()
    return templates.get_template(template).render(styles=_asset("review.css"), made=made, **context)


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text("utf-8"))


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
