"""The queue, a response's page, and decisions."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Header, HTTPException, Query, Response

from speechplag.errors import AudioError
from speechplag.review import delivery_stats
from speechplag.review.dependencies import Context, FormContext, Number, redirect, render
from speechplag.review.playback import Playback
from speechplag.run import Store
from speechplag.run.store import claims, figures, jobs, queue
from speechplag.run.store.decisions import LONGEST_NOTE, Verdict, decide, decisions_on, standing_of
from speechplag.run.store.evidence import ResponseEvidence, evidence_of
from speechplag.run.store.facts import Fact
from speechplag.run.store.queue import Filters

router = APIRouter()
FilterQuery = Annotated[Filters, Query()]


@router.get("/")
def queue_page(context: Context, filters: FilterQuery) -> Response:
    store, supervises = context.store, context.account.supervises
    counts, names = context.cached(Store.counts), claims.sees_names(store, context.account)
    underway = jobs.waiting(store) if supervises else []
    if supervises and not counts and not underway:
        return redirect("/upload")
    return render(
        context.request,
        "queue.html",
        filters=filters,
        listing=queue.page_of(store, filters, by_name=names),
        choices=context.cached(queue.choices),
        counts=counts,
        progress=context.cached(figures.progress),
        names=names,
        finished=_query_number(context, "finished"),
        job=jobs.find(store, _query_number(context, "job")) if supervises else None,
        trouble=store.fact(Fact.SCORING_TROUBLE) if supervises else "",
        underway=underway,
    )


@router.post("/next")
def next_response(
    context: FormContext, filters: FilterQuery, after: Annotated[int | None, Form(ge=1, lt=2**63)] = None
) -> Response:
    return _redirect_to_next(context, filters, after)


@router.get("/responses/{number}")
def response_page(context: Context, number: Number, filters: FilterQuery) -> Response:
    evidence = evidence_or_404(context, number)
    claims.claim_if_free(context.store, context.account, number)
    return _response_page(context, evidence, filters)


@router.post("/responses/{number}/decisions")
def add_decision(
    context: FormContext,
    number: Number,
    filters: FilterQuery,
    verdict: Annotated[Verdict, Form()],
    evidence: Annotated[str, Form()],
    note: Annotated[str, Form()] = "",
) -> Response:
    current, note = evidence_or_404(context, number), note.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE:
        problem = f"a note can have {LONGEST_NOTE:,} characters."
        return _response_page(context, current, filters, 422, note=note, problem=problem)
    if evidence != current.digest or current.result is None:
        problem = "this response was scored again meanwhile. Please look at it as it is now."
        return _response_page(context, current, filters, 409, note=note, problem=problem)
    decide(context.store, context.account, current, verdict, note)
    return _redirect_to_next(context, filters, number, saved=number)


@router.get("/responses/{number}/audio.wav")
def audio(context: Context, number: Number, range: Annotated[str, Header()] = "") -> Response:
    wav = _playback(context, number).wav
    size, headers = len(wav), {"Accept-Ranges": "bytes"}
    wanted = re.fullmatch(r"bytes=(?=.*\d)(\d{0,18})-(\d{0,18})", range)
    if wanted is None:
        return Response(wav, 200, headers, "audio/wav")
    first, last = wanted.groups()
    start = int(first) if first else max(0, size - int(last))
    end = min(size, int(last) + 1) if first and last else size
    if start >= end:
        return Response(None, 416, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return Response(wav[start:end], 206, headers, "audio/wav")


@router.get("/responses/{number}/waveform.svg")
def waveform(context: Context, number: Number) -> Response:
    return Response(_playback(context, number).waveform, media_type="image/svg+xml")


def evidence_or_404(context: Context, number: int) -> ResponseEvidence:
    evidence = evidence_of(context.store, number)
    if evidence is None:
        raise HTTPException(404, f"This run has no response {number}.")
    return evidence


def _playback(context: Context, number: int) -> Playback:
    evidence = evidence_or_404(context, number)
    if not (evidence.response.audio and evidence.playable):
        raise HTTPException(410, "This response has no recording that can be played.")
    try:
        return context.services.decoder.playback(evidence.response.audio, evidence.subject)
    except AudioError as error:
        raise HTTPException(410, str(error)) from error


def _redirect_to_next(context: Context, filters: Filters, after: int | None, **query: int) -> Response:
    number = claims.claim_next(context.store, context.account, filters, after)
    if number is None:
        return redirect(f"/{filters.query(finished=1)}")
    return redirect(f"/responses/{number}{filters.query(**query)}")


def _query_number(context: Context, name: str) -> int:
    """The number of what the previous page has just done, or 0."""
    number = context.request.query_params.get(name, "")
    return int(number) if re.fullmatch(r"[0-9]{1,15}", number) else 0


def _response_page(
    context: Context, evidence: ResponseEvidence, filters: Filters, status: int = 200, **unsaved: str
) -> Response:
    store, account, number = context.store, context.account, evidence.number
    features = evidence.result.features if evidence.result else {}
    cohort = context.cached(delivery_stats.spreads) if evidence.playable else {}
    # A rater who saw a colleague's verdict would no longer be a second opinion.
    decisions = [d for d in decisions_on(store, number) if account.supervises or d.account == account.name]
    saved = [d for d in decisions_on(store, _query_number(context, "saved")) if d.account == account.name]
    return render(
        context.request,
        "response.html",
        status,
        evidence=evidence,
        filters=filters,
        names=claims.sees_names(store, account),
        measures=delivery_stats.measures(features, cohort),
        decisions=decisions,
        ratings={
            d.account: d.verdict for d in decisions if d.subject == evidence.subject and d.part == "rating"
        },
        saved=saved[-1] if saved else None,
        standing=standing_of(store, number),
        raters_wanted=claims.rules_of(store).raters_wanted,
        others=claims.others_on(store, account, number),
        progress=context.cached(figures.progress),
        longest_note=LONGEST_NOTE,
        **unsaved,
    )
