"""Self-contained HTML files: a run's summary, and one response's file for an appeal."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from markupsafe import Markup

from speechplag.errors import AudioError
from speechplag.records import TaskText
from speechplag.review import agreement, queue
from speechplag.review.anonymity import Names
from speechplag.review.decisions import decisions_on, standing_of
from speechplag.review.evidence import Evidence, word_starts
from speechplag.review.playback import playback, recording_of
from speechplag.review.templating import templates
from speechplag.run import Store

_STATIC = Path(__file__).parent / "static"
_MOST_LISTED = 500
_MOST_SOURCES = 15


@dataclass(frozen=True, slots=True)
class Overview:
    counts: Mapping[str, int]
    progress: agreement.Progress
    outcomes: agreement.Outcomes
    #: The sources that are matched most often, each with its count.
    sources: list[tuple[str, int]]
    clusters: int
    task_texts: tuple[TaskText, ...]
    prevalence: float | None


def overview(store: Store) -> Overview:
    sources = store.db.execute(
        "SELECT source, count(*) FROM responses WHERE source > '' GROUP BY source ORDER BY 2 DESC, 1 LIMIT ?",
        (_MOST_SOURCES,),
    )
    return Overview(
        store.counts(),
        agreement.progress(store),
        agreement.outcomes(store),
        [tuple(row) for row in sources],
        store.value("SELECT count(*) FROM clusters"),
        store.task_texts,
        store.fact("prevalence") if store.settings.sources else None,
    )


def run_report(store: Store) -> str:
    listed = queue.page_of(store, queue.Condition("review = 1"), size=_MOST_LISTED)
    return _standalone(
        "report.html",
        name=store.folder.name,
        overview=overview(store),
        rows=listed.rows,
        signatures=store.column("SELECT DISTINCT signature FROM results LIMIT 10"),
    )


def appeal_file(store: Store, evidence: Evidence) -> str:
    """All that bears on one response, and nothing that identifies another candidate."""
    names = _other_peoples_names(store, evidence)
    sound, waveform, no_sound = "", "", ""
    if recording := recording_of(evidence.response):
        try:
            heard = playback(*recording)
            sound, waveform = (
                _data("audio/mpeg", heard.as_mp3()),
                _data("image/svg+xml", heard.waveform.encode()),
            )
        except AudioError as error:
            no_sound = str(error)
    decisions = decisions_on(store, evidence.number)
    return _standalone(
        "appeal.html",
        evidence=_anonymous(evidence, names),
        digest=evidence.digest,
        sound=sound,
        waveform=waveform,
        no_sound=no_sound,
        times=word_starts(evidence.response),
        prompt=store.items.get(evidence.response.item, ""),
        prevalence=store.fact("prevalence"),
        decisions=[replace(decision, note=names.blot(decision.note)) for decision in decisions],
        standing=standing_of(store, evidence.number),
        script=_asset("player.js"),
    )


def _other_peoples_names(store: Store, evidence: Evidence) -> Names:
    own = evidence.response
    names = store.column(
        """SELECT id FROM responses WHERE person != ?1 UNION SELECT person FROM responses WHERE person != ?1
           UNION SELECT response_id FROM earlier WHERE person != ?1
           UNION SELECT person FROM earlier WHERE person != ?1
           UNION SELECT cell.value FROM responses JOIN texts USING (number), json_each(extra) AS cell
                 WHERE person != ?1 AND (cell.key LIKE '%name%' OR cell.key LIKE '%mail%')""",
        own.person,
    )
    names += [name for source in store.sources_of(own.id).values() for name in source.speakers]
    return Names(names, spared=[own.id, own.person, *own.extra.values()])


def _anonymous(evidence: Evidence, names: Names) -> Evidence:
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
    return Markup((_STATIC / name).read_text("utf-8"))


def _data(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
