"""Erasing a candidate."""

import json

from fastapi import APIRouter, Depends, HTTPException, Response

from speechplag import run
from speechplag.review.dependencies import Context, FormContext, Number, render, require_supervisor
from speechplag.review.forms import Fields
from speechplag.review.routes.rating import evidence_or_404
from speechplag.review.routes.work import start_job
from speechplag.run.store.jobs import JobKind

router = APIRouter(dependencies=[Depends(require_supervisor)])


@router.get("/erase/{number}")
def erase_form(context: Context, number: Number) -> Response:
    speaker = _speaker(context, number)
    return render(
        context.request,
        "erase.html",
        number=number,
        id=evidence_or_404(context, number).response.id,
        speaker=speaker,
        submissions=run.submissions_of(context.store, speaker),
        must_choose=run.may_be_namesakes(context.store, speaker),
    )


@router.post("/erase/{number}")
def erase(context: FormContext, number: Number, student: Fields) -> Response:
    speaker = _speaker(context, number)
    if not student and run.may_be_namesakes(context.store, speaker):
        raise HTTPException(422, f"{speaker} may be more than one person. Choose whose answers to erase.")
    # Some answers have no student id, and a form cannot send an empty choice.
    student_ids = [choice.removeprefix("id:") for choice in student] or None
    return start_job(context, JobKind.ERASE, subject=json.dumps([speaker, student_ids]))


def _speaker(context: Context, number: int) -> str:
    response = evidence_or_404(context, number).response
    return response.speaker or response.id
