"""The queue, a response's page, and decisions."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Header, HTTPException, Query, Response
from fastapi.datastructures import URL
from fastapi.responses import PlainTextResponse

from speechplag.errors import AudioError
from speechplag.review import agreement, claims, delivery_stats, jobs, queue
from speechplag.review.decisions import LONGEST_NOTE, Verdict, decide, decisions_on, ratings, standing_of
from speechplag.review.dependencies import Number, Posting, Visit, Visiting, go_to, page
from speechplag.review.evidence import Evidence, evidence_of, word_starts
from speechplag.review.playback import Playback, recording_of
from speechplag.review.queue import Filters
from speechplag.run import Store

router = APIRouter()
Filtering = Annotated[Filters, Query()]


@router.get("/")
def queue_page(visit: Visiting, filters: Filtering) -> Response:
    store, recent = visit.store, visit.stores.recent
    counts = recent(Store.counts, store)
    if not counts and visit.account.supervises and not jobs.waiting(store):
        return go_to("/upload")
    return page(
        visit.request,
        "queue.html",
        filters=filters,
        listing=queue.page_of(store, _within(visit, filters), filters.page),
        choices=recent(queue.choices, store),
        counts=counts,
        progress=recent(agreement.progress, store),
        names=visit.sees_names,
        finished=_told(visit, "finished"),
        job=jobs.find(store, _told(visit, "job")) if visit.account.supervises else None,
        trouble=store.fact(jobs.TROUBLE) if visit.account.supervises else "",
        underway=jobs.waiting(store) if visit.account.supervises else [],
    )


@router.post("/next")
def next_response(
    visit: Posting, filters: Filtering, after: Annotated[int | None, Form(ge=1, lt=2**63)] = None
) -> Response:
    return _go_on(visit, filters, after)


@router.get("/responses/{number}")
def response_page(visit: Visiting, number: Number, filters: Filtering) -> Response:
    evidence = found(visit, number)
    claims.claim_if_free(visit.store, visit.account, number)
    return _response_page(visit, evidence, filters)


@router.post("/responses/{number}/decisions")
def add_decision(
    visit: Posting,
    number: Number,
    filters: Filtering,
    verdict: Annotated[Verdict, Form()],
    evidence: Annotated[str, Form()],
    note: Annotated[str, Form()] = "",
) -> Response:
    current, note = found(visit, number), note.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE:
        problem = f"Nothing was saved: a note can have {LONGEST_NOTE:,} characters."
        return _response_page(visit, current, filters, 422, note, problem)
    if evidence != current.digest or current.result is None:
        problem = (
            "Nothing was saved: this response was scored again meanwhile. Please look at it as it is now."
        )
        return _response_page(visit, current, filters, 409, note, problem)
    decide(visit.store, visit.account, current, verdict, note)
    return _go_on(visit, filters, number, saved=number)


@router.get("/responses/{number}/audio.wav")
def audio(visit: Visiting, number: Number, range: Annotated[str, Header()] = "") -> Response:
    sound = _playback(visit, number)
    if isinstance(sound, Response):
        return sound
    size, headers = len(sound.wav), {"Accept-Ranges": "bytes"}
    wanted = re.fullmatch(r"bytes=(?=.*\d)(\d{0,18})-(\d{0,18})", range)
    if wanted is None:
        return Response(sound.wav, 200, headers, "audio/wav")
    first, last = wanted.groups()
    start = int(first) if first else max(0, size - int(last))
    end = min(size, int(last) + 1) if first and last else size
    if start >= end:
        return Response(None, 416, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return Response(sound.wav[start:end], 206, headers, "audio/wav")


@router.get("/responses/{number}/waveform.svg")
def waveform(visit: Visiting, number: Number) -> Response:
    sound = _playback(visit, number)
    return sound if isinstance(sound, Response) else Response(sound.waveform, media_type="image/svg+xml")


def found(visit: Visit, number: int) -> Evidence:
    evidence = evidence_of(visit.store, number)
    if evidence is None:
        raise _no_such(number)
    return evidence


def _no_such(number: int) -> HTTPException:
    return HTTPException(404, f"This run has no response {number}.")


def _playback(visit: Visit, number: int) -> Playback | Response:
    responses = visit.store.responses(visit.store.column("SELECT id FROM responses WHERE number = ?", number))
    if not responses:
        raise _no_such(number)
    recording = recording_of(responses[0])
    if recording is None:
        return PlainTextResponse("This response has no recording that can be played.", 410)
    try:
        return visit.decoder.playback(*recording)
    except AudioError as error:
        return PlainTextResponse(str(error), 410)


def _go_on(visit: Visit, filters: Filters, after: int | None, **told: int) -> Response:
    number = claims.hand_out(visit.store, visit.account, _within(visit, filters), after)
    if number is None:
        return go_to(str(URL(f"/{filters.query()}").include_query_params(finished=1)))
    return go_to(str(URL(f"/responses/{number}{filters.query()}").include_query_params(**told)))


def _told(visit: Visit, name: str) -> int:
    """The number of what the previous page has just done, or 0."""
    number = visit.request.query_params.get(name, "")
    return int(number) if re.fullmatch(r"[0-9]{1,15}", number) else 0


def _within(visit: Visit, filters: Filters) -> queue.Condition:
    return queue.matching(visit.store, filters, by_name=visit.sees_names)


def _response_page(
    visit: Visit, evidence: Evidence, filters: Filters, status: int = 200, note: str = "", problem: str = ""
) -> Response:
    store, account, number = visit.store, visit.account, evidence.number
    features = evidence.result.features if evidence.result else {}
    cohort = visit.stores.recent(delivery_stats.spreads, store) if evidence.playable else {}
    # A rater who saw a colleague's verdict would no longer be a second opinion.
    decisions = [d for d in decisions_on(store, number) if account.supervises or d.account == account.name]
    saved = [d for d in decisions_on(store, _told(visit, "saved")) if d.account == account.name]
    return page(
        visit.request,
        "response.html",
        status,
        evidence=evidence,
        filters=filters,
        names=visit.sees_names,
        prompt=store.items.get(evidence.response.item, ""),
        prevalence=store.fact("prevalence"),
        times=word_starts(evidence.response),
        measures=delivery_stats.measures(features, cohort),
        decisions=decisions,
        ratings=ratings(d for d in decisions if d.subject == evidence.subject),
        saved=saved[-1] if saved else None,
        standing=standing_of(store, number),
        raters_wanted=visit.rules.raters_wanted,
        others=claims.others_on(store, account, number),
        progress=visit.stores.recent(agreement.progress, store),
        longest_note=LONGEST_NOTE,
        note=note,
        problem=problem,
    )
