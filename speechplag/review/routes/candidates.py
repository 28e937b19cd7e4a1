"""The list of candidates, a candidate's page, and decisions about people. Raters see none of it."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from speechplag.review import own_work
from speechplag.review.candidate_appeal import candidate_appeal_file, notes_on_answers, possible_namesakes
from speechplag.review.dependencies import (
    Context,
    FormContext,
    Number,
    download,
    redirect,
    render,
    require_supervisor,
)
from speechplag.review.forms import DecisionForm, SentDecision, TickedNotes
from speechplag.review.paging import Page, PageNumber
from speechplag.review.templating import fingerprint
from speechplag.run.store import candidates
from speechplag.run.store.candidate_decisions import decide_about, decisions_about
from speechplag.run.store.candidates import Candidate, CandidateList
from speechplag.run.store.facts import Fact
from speechplag.run.store.past_findings import PastFindings
from speechplag.run.store.repeat_partners import repeat_partners

router = APIRouter(dependencies=[Depends(require_supervisor)])
_COLUMNS_IN_THE_LIST = 3


@router.get("/candidates")
def candidate_list(
    context: Context,
    among: CandidateList = CandidateList.TO_DECIDE,
    search: Annotated[str, Query(max_length=500)] = "",
    page: PageNumber = 1,
) -> Response:
    store = context.store
    sizes = candidates.list_sizes(store, search)
    shown = Page(page, sizes[among])
    rows = candidates.strongest(store, among, search, shown.size, shown.skipped)
    people = [row.person for row in rows]
    return render(
        context.request,
        "candidates.html",
        rows=rows,
        among=among,
        search=search,
        sizes=sizes,
        page=shown,
        columns=store.list_fact(Fact.EXTRA_COLUMNS)[:_COLUMNS_IN_THE_LIST],
        details=candidates.details(store, people),
        partners=repeat_partners(store, people),
        past=PastFindings(store),
    )


@router.get("/candidates/{number}")
def candidate_page(context: Context, number: Number, page: PageNumber = 1, decided: bool = False) -> Response:
    return _candidate_page(context, _candidate_or_404(context, number), page=page, decided=decided)


@router.post("/candidates/{number}/decisions")
def decide_about_candidate(context: FormContext, number: Number, form: SentDecision) -> Response:
    store = context.store
    with store.transaction():
        candidate = _candidate_or_404(context, number)
        digest = candidates.evidence_digest(store, candidate.person)
        refusal = form.refusal(digest, "this candidate's answers have changed")
        if refusal is None:
            decide_about(store, candidate.person, context.account.name, form.verdict, form.reason, form.note)
            return redirect(f"/candidates/{number}?decided=1")
    return _candidate_page(context, candidate, form, *refusal)


@router.get("/candidates/{number}/appeal.html")
def candidate_appeal(
    context: Context,
    number: Number,
    notes: TickedNotes,
    candidate_notes: Annotated[list[int], Query(alias="candidate_note", default_factory=list)],
    one_person: bool = False,
) -> Response:
    candidate = _candidate_or_404(context, number)
    html = candidate_appeal_file(context.store, candidate, notes, candidate_notes, is_one_person=one_person)
    return download(html, f"candidate-{candidate.number}.html")


def _candidate_or_404(context: Context, number: int) -> Candidate:
    candidate = candidates.candidate_of(context.store, number)
    if candidate is None:
        raise HTTPException(404, f"This run has no response {number}.")
    return candidate


def _candidate_page(
    context: Context,
    candidate: Candidate,
    form: DecisionForm | None = None,
    status: int = 200,
    problem: str = "",
    *,
    page: int = 1,
    decided: bool = False,
) -> Response:
    """`form` was refused for `problem`, and is shown again."""
    store, person, shown = context.store, candidate.person, Page(page, candidate.responses)
    waiting = candidates.strongest(store, CandidateList.TO_DECIDE, "", 2, 0)
    return render(
        context.request,
        "candidate.html",
        status,
        candidate=candidate,
        digest=candidates.evidence_digest(store, person),
        answers=candidates.answers_of(store, person, shown.size, shown.skipped),
        page=shown,
        details=candidates.details(store, [person]).get(person, {}),
        partners=repeat_partners(store, [person]).get(person, []),
        past=PastFindings(store),
        decisions=decisions_about(store, person),
        following=next((other for other in waiting if other.person != person), None),
        notes=notes_on_answers(store, person),
        namesakes=possible_namesakes(store, candidate),
        saved=own_work.just_saved(context),
        decided=decided,
        form=form,
        problem=problem,
        draft=own_work.draft_name(context.account.name, candidate.number, str(fingerprint(person))),
    )
