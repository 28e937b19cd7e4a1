"""A response's page, and decisions on it."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from speechplag.records import Response as Answer
from speechplag.review import delivery_stats, own_work
from speechplag.review.dependencies import Context, FilterQuery, FormContext, Number, redirect, render
from speechplag.review.forms import DecisionForm, SentDecision
from speechplag.run import Store
from speechplag.run.store import claims
from speechplag.run.store.decisions import decide, decisions_on, standing_of
from speechplag.run.store.evidence import ResponseEvidence, evidence_of, is_playable
from speechplag.run.store.filters import Filters

router = APIRouter()


@router.post("/next")
def next_response(
    context: FormContext, filters: FilterQuery, after: Annotated[int | None, Form(ge=1, lt=2**63)] = None
) -> Response:
    number = claims.claim_next(context.store, context.account, filters, after, skipping=after is not None)
    return _go_to(context, number, filters)


@router.get("/responses/{number}")
def response_page(context: Context, number: Number, filters: FilterQuery) -> Response:
    evidence = evidence_or_404(context, number)
    claims.claim_if_free(context.store, context.account, number)
    return _response_page(context, evidence, filters)


@router.post("/responses/{number}/decisions")
def add_decision(context: FormContext, number: Number, filters: FilterQuery, form: SentDecision) -> Response:
    current = evidence_or_404(context, number)
    if refusal := form.refusal(current.digest if current.result else None, "this response was scored again"):
        return _response_page(context, current, filters, form, *refusal)
    decide(context.store, context.account, current, form.verdict, form.note, form.reason)
    following = claims.claim_next(context.store, context.account, filters, number)
    return _go_to(context, following, filters, saved=number)


def evidence_or_404(context: Context, number: int) -> ResponseEvidence:
    evidence = evidence_of(context.store, number)
    if evidence is None:
        raise HTTPException(404, f"This run has no response {number}.")
    return evidence


def other_speakers_copy(store: Store, evidence: ResponseEvidence) -> Answer | None:
    """The response in which another speaker handed in the same recording, if that can be played."""
    ids = [evidence.same_recording.id] if evidence.same_recording else []
    return next(filter(is_playable, store.responses(ids)), None)


def _list_address(context: Context, filters: Filters, **query: int) -> str:
    """Of the list that a response was opened from: the queue, or a candidate's page."""
    if filters.candidate and context.account.supervises:
        return f"/candidates/{filters.candidate}{Filters().query(**query)}"
    return f"/{filters.query(**query)}"


def _go_to(context: Context, number: int | None, filters: Filters, **query: int) -> Response:
    if number is None:
        return redirect(_list_address(context, filters, finished=1, **query))
    return redirect(f"/responses/{number}{filters.query(page=filters.page, **query)}")


def _response_page(
    context: Context,
    evidence: ResponseEvidence,
    filters: Filters,
    form: DecisionForm | None = None,
    status: int = 200,
    problem: str = "",
) -> Response:
    """`form` was refused for `problem`, and is shown again."""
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
        list_address=_list_address(context, filters, page=filters.page),
        form=form,
        problem=problem,
        draft=own_work.draft_name(account.name, number, evidence.subject),
        **own_work.shown(context),
    )
