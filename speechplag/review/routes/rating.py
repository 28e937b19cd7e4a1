"""A response's page, and decisions on it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from speechplag.records import Response as Answer
from speechplag.review import delivery_stats, own_work, security
from speechplag.review.dependencies import Context, FilterQuery, FormContext, Number, redirect, render
from speechplag.run import Store
from speechplag.run.store import claims
from speechplag.run.store.decisions import (
    LONGEST_NOTE,
    DecisionReason,
    Verdict,
    decide,
    decisions_on,
    standing_of,
)
from speechplag.run.store.evidence import ResponseEvidence, evidence_of, is_playable
from speechplag.run.store.filters import Filters

router = APIRouter()


@dataclass(frozen=True, slots=True)
class _Unsaved:
    """A decision that was refused, to be shown in the form again."""

    problem: str = ""
    verdict: str = ""
    reason: str = ""
    note: str = ""


@router.post("/next")
def next_response(
    context: FormContext, filters: FilterQuery, after: Annotated[int | None, Form(ge=1, lt=2**63)] = None
) -> Response:
    number = claims.claim_next(context.store, context.account, filters, after, skipping=after is not None)
    return _go_to(number, filters)


@router.get("/responses/{number}")
def response_page(context: Context, number: Number, filters: FilterQuery) -> Response:
    evidence = evidence_or_404(context, number)
    claims.claim_if_free(context.store, context.account, number)
    return _response_page(context, evidence, filters, _Unsaved())


@router.post("/responses/{number}/decisions")
def add_decision(
    context: FormContext,
    number: Number,
    filters: FilterQuery,
    verdict: Annotated[Verdict, Form()],
    evidence: Annotated[str, Form()],
    reason: Annotated[DecisionReason, Form()] = DecisionReason.NONE,
    note: Annotated[str, Form()] = "",
) -> Response:
    current, note = evidence_or_404(context, number), note.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE:
        problem = f"a note can have {LONGEST_NOTE:,} characters, and this one has {len(note):,}."
        return _response_page(context, current, filters, _Unsaved(problem, verdict, reason, note), 422)
    if evidence != current.digest or current.result is None:
        problem = "this response was scored again meanwhile. Please look at it as it is now."
        return _response_page(context, current, filters, _Unsaved(problem, "", reason, note), 409)
    decide(context.store, context.account, current, verdict, note, reason)
    return _go_to(claims.claim_next(context.store, context.account, filters, number), filters, saved=number)


@router.get("/signed-in")
def signed_in(context: Context) -> dict[str, str]:
    """A page asks before it saves, so that it need not be left if the session has ended."""
    return {"account": context.account.name, "token": security.csrf_token(context.request)}


def evidence_or_404(context: Context, number: int) -> ResponseEvidence:
    evidence = evidence_of(context.store, number)
    if evidence is None:
        raise HTTPException(404, f"This run has no response {number}.")
    return evidence


def other_speakers_copy(store: Store, evidence: ResponseEvidence) -> Answer | None:
    """The response in which another speaker handed in the same recording, if that can be played."""
    ids = [evidence.same_recording.id] if evidence.same_recording else []
    return next(filter(is_playable, store.responses(ids)), None)


def _go_to(number: int | None, filters: Filters, **query: int) -> Response:
    if number is None:
        return redirect(f"/{filters.query(finished=1, **query)}")
    return redirect(f"/responses/{number}{filters.query(page=filters.page, **query)}")


def _response_page(
    context: Context, evidence: ResponseEvidence, filters: Filters, unsaved: _Unsaved, status: int = 200
) -> Response:
    store, account, number = context.store, context.account, evidence.number
    features = evidence.result.features if evidence.result else {}
    cohort = context.cached(delivery_stats.spreads) if evidence.playable else {}
    # A rater who saw a colleague's verdict would no longer be a second opinion.
    decisions = [d for d in decisions_on(store, number) if account.supervises or d.account == account.name]
    return render(
        context.request,
        "response.html",
        status,
        evidence=evidence,
        copy=other_speakers_copy(store, evidence),
        filters=filters,
        names=claims.sees_names(store, account),
        measures=delivery_stats.measures(features, cohort),
        decisions=decisions,
        standing=standing_of(store, number),
        raters_wanted=claims.rules_of(store).raters_wanted,
        others=claims.others_on(store, account, number),
        longest_note=LONGEST_NOTE,
        unsaved=unsaved,
        draft=own_work.draft_name(account.name, number, evidence.subject),
        **own_work.shown(context),
    )
