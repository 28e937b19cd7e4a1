"""The list of candidates, a candidate's page, and decisions about people. Raters see none of it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response

from speechplag.review.candidate_appeal import candidate_appeal_file, notes_on_answers
from speechplag.review.dependencies import (
    Context,
    FormContext,
    Number,
    download,
    redirect,
    render,
    require_supervisor,
)
from speechplag.review.routes.decisions import TickedNotes
from speechplag.run.store import candidates
from speechplag.run.store.candidate_decisions import decide_about, decisions_about
from speechplag.run.store.candidates import Candidate, CandidateList
from speechplag.run.store.decisions import LONGEST_NOTE, DecisionReason, Verdict
from speechplag.run.store.facts import Fact
from speechplag.run.store.past_findings import PastFindings
from speechplag.run.store.repeat_partners import repeat_partners

router = APIRouter(dependencies=[Depends(require_supervisor)])
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
_ROWS_A_PAGE = 50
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
    last_page = max(1, -(-sizes[among] // _ROWS_A_PAGE))
    page = min(page, last_page)
    rows = candidates.strongest(store, among, search, _ROWS_A_PAGE, (page - 1) * _ROWS_A_PAGE)
    people = [row.person for row in rows]
    return render(
        context.request,
        "candidates.html",
        rows=rows,
        among=among,
        search=search,
        sizes=sizes,
        page=page,
        last_page=last_page,
        columns=store.list_fact(Fact.EXTRA_COLUMNS)[:_COLUMNS_IN_THE_LIST],
        details=candidates.details(store, people),
        partners=repeat_partners(store, people),
        past=PastFindings(store),
    )


@router.get("/candidates/{number}")
def candidate_page(context: Context, number: Number, page: PageNumber = 1, saved: bool = False) -> Response:
    return _candidate_page(context, _candidate_or_404(context, number), page=page, saved=saved)


@router.post("/candidates/{number}/decisions")
def decide_about_candidate(
    context: FormContext,
    number: Number,
    verdict: Annotated[Verdict, Form()],
    evidence: Annotated[str, Form()],
    reason: Annotated[DecisionReason, Form()] = DecisionReason.NONE,
    note: Annotated[str, Form()] = "",
) -> Response:
    store, note = context.store, note.replace("\r\n", "\n").strip()
    with store.transaction():
        candidate = _candidate_or_404(context, number)
        if len(note) > LONGEST_NOTE:
            status, problem = 422, f"a note can have {LONGEST_NOTE:,} characters, and this has {len(note):,}."
        elif evidence != candidates.evidence_digest(store, candidate.person):
            status, problem = (
                409,
                "this candidate's answers have changed. Please look at them as they are now.",
            )
        else:
            decide_about(store, candidate.person, context.account.name, verdict, reason, note)
            return redirect(f"/candidates/{number}?saved=1")
    unsaved = {"verdict": verdict, "reason": reason, "note": note, "problem": problem}
    return _candidate_page(context, candidate, status, unsaved=unsaved)


@router.get("/candidates/{number}/appeal.html")
def candidate_appeal(
    context: Context,
    number: Number,
    notes: TickedNotes,
    candidate_notes: Annotated[list[int], Query(alias="candidate_note", default_factory=list)],
) -> Response:
    candidate = _candidate_or_404(context, number)
    html = candidate_appeal_file(context.store, candidate, notes, candidate_notes)
    return download(html, f"candidate-{candidate.number}.html")


def _candidate_or_404(context: Context, number: int) -> Candidate:
    candidate = candidates.candidate_of(context.store, number)
    if candidate is None:
        raise HTTPException(404, f"This run has no response {number}.")
    return candidate


def _candidate_page(
    context: Context,
    candidate: Candidate,
    status: int = 200,
    *,
    page: int = 1,
    saved: bool = False,
    unsaved: dict[str, str] | None = None,
) -> Response:
    store, person = context.store, candidate.person
    last_page = -(-candidate.responses // _ROWS_A_PAGE)
    page = min(page, last_page)
    waiting = candidates.strongest(store, CandidateList.TO_DECIDE, "", 2, 0)
    return render(
        context.request,
        "candidate.html",
        status,
        candidate=candidate,
        digest=candidates.evidence_digest(store, person),
        answers=candidates.answers_of(store, person, _ROWS_A_PAGE, (page - 1) * _ROWS_A_PAGE),
        page=page,
        last_page=last_page,
        details=candidates.details(store, [person]).get(person, {}),
        partners=repeat_partners(store, [person]).get(person, []),
        past=PastFindings(store),
        decisions=decisions_about(store, person),
        following=next((other for other in waiting if other.person != person), None),
        notes=notes_on_answers(store, person),
        saved=saved,
        unsaved=unsaved or {},
    )
