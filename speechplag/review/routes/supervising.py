"""What only supervisors do: upload, score again, set the rules, and take results away."""

from typing import Annotated

from fastapi import APIRouter, Depends, File, Form, HTTPException, Response, UploadFile
from fastapi.responses import JSONResponse

from speechplag.review import security, uploads
from speechplag.review.dependencies import Context, FormContext, Number, redirect, render, require_supervisor
from speechplag.run.store import jobs

router = APIRouter(dependencies=[Depends(require_supervisor)])
Files = Annotated[list[UploadFile], File(default_factory=list)]
MOST_WAITING_JOBS = 20


@router.get("/upload")
def upload_form(context: Context) -> Response:
    limit, bank = security.LARGEST_BODY["/upload"], context.store.settings.sources
    return render(context.request, "upload.html", limit=limit, bank=bank, jobs=jobs.latest(context.store))


@router.post("/upload")
def upload(
    context: FormContext, responses: Files, sources: Files, prompt: Annotated[str, Form()] = ""
) -> Response:
    sent = _chosen(responses), _chosen(sources)
    if not any(sent):
        raise HTTPException(422, "Choose recordings or sources to upload.")
    if len(jobs.waiting(context.store)) >= MOST_WAITING_JOBS:
        raise HTTPException(429, f"{MOST_WAITING_JOBS} uploads are waiting. Try again when some are done.")
    return start_job(context, uploads.keep(context.store, *sent, prompt.strip()))


@router.post("/score")
def score_again(context: FormContext) -> Response:
    waiting = jobs.waiting(context.store)
    return redirect(f"/jobs/{waiting[-1].number}") if len(waiting) > 1 else start_job(context)


@router.get("/jobs/{number}")
def job_page(context: Context, number: Number) -> Response:
    job = _job_or_404(context, number)
    if job.state == jobs.DONE:
        return redirect(f"/?job={number}")
    return render(context.request, "job.html", job=job)


@router.get("/jobs/{number}/state")
def job_state(context: Context, number: Number) -> Response:
    job = _job_or_404(context, number)
    if job.state != jobs.WAITING:
        return JSONResponse({"then": f"/jobs/{number}"})
    context.services.worker.wake()
    return JSONResponse({"stage": job.stage, "done": job.done, "total": job.total})


def start_job(context: Context, folder: str = "") -> Response:
    number = jobs.add(context.store, context.account.name, folder)
    context.services.worker.wake()
    return redirect(f"/jobs/{number}")


def _chosen(files: list[UploadFile]) -> list[uploads.SentFile]:
    return [uploads.SentFile(file.filename, file.file) for file in files if file.filename]


def _job_or_404(context: Context, number: int) -> jobs.Job:
    job = jobs.find(context.store, number)
    if job is None:
        raise HTTPException(404, f"This run has no job {number}.")
    return job
