"""Uploading responses and sources, and replacing or removing one response."""

from typing import Annotated

from fastapi import APIRouter, Depends, File, HTTPException, Response, UploadFile

from speechplag.review import security, uploads
from speechplag.review.dependencies import Context, FormContext, Number, render, require_supervisor
from speechplag.review.forms import Typed
from speechplag.review.routes.rating import evidence_or_404
from speechplag.review.routes.work import start_job
from speechplag.run.store import jobs
from speechplag.run.store.decisions import decisions_on
from speechplag.run.store.jobs import JobKind

router = APIRouter(dependencies=[Depends(require_supervisor)])
Files = Annotated[list[UploadFile], File(default_factory=list)]
MOST_WAITING_JOBS = 20
_LIMIT = security.LARGEST_BODY["/upload"]


@router.get("/upload")
def upload_form(context: Context) -> Response:
    bank = context.store.settings.sources
    return render(context.request, "upload.html", limit=_LIMIT, bank=bank, jobs=jobs.latest(context.store))


@router.post("/upload")
def upload(context: FormContext, responses: Files, sources: Files, prompt: Typed = "") -> Response:
    sent = _chosen(responses), _chosen(sources)
    if not (any(sent) or prompt):
        raise HTTPException(422, "Choose recordings or sources to upload.")
    _check_room(context)
    folder = uploads.keep(context.store, *sent, prompt)
    return start_job(context, JobKind.UPLOAD, folder=folder)


@router.get("/responses/{number}/replace")
def replace_form(context: Context, number: Number) -> Response:
    return _confirmation(context, number, "replace.html")


@router.post("/responses/{number}/replace")
def replace_recording(context: FormContext, number: Number, recording: Files) -> Response:
    id, sent = evidence_or_404(context, number).response.id, _chosen(recording)
    if len(sent) != 1:
        raise HTTPException(422, "Choose one recording.")
    _check_room(context)
    return start_job(context, JobKind.REPLACE, folder=uploads.keep(context.store, sent, [], ""), subject=id)


@router.get("/responses/{number}/remove")
def remove_form(context: Context, number: Number) -> Response:
    return _confirmation(context, number, "remove.html")


@router.post("/responses/{number}/remove")
def remove_response(context: FormContext, number: Number) -> Response:
    return start_job(context, JobKind.REMOVE, subject=evidence_or_404(context, number).response.id)


def _confirmation(context: Context, number: int, template: str) -> Response:
    response, decisions = evidence_or_404(context, number).response, len(decisions_on(context.store, number))
    return render(
        context.request, template, number=number, response=response, decisions=decisions, limit=_LIMIT
    )


def _check_room(context: Context) -> None:
    if len(jobs.waiting(context.store)) >= MOST_WAITING_JOBS:
        raise HTTPException(429, f"{MOST_WAITING_JOBS} uploads are waiting. Try again when some are done.")


def _chosen(files: list[UploadFile]) -> list[uploads.SentFile]:
    return [uploads.SentFile(file.filename, file.file) for file in files if file.filename]
