"""Starting work in the scoring process, and following it."""

from collections.abc import Sequence

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import JSONResponse

from speechplag.review.dependencies import Context, FormContext, Number, redirect, render, require_supervisor
from speechplag.run import Store
from speechplag.run.store import jobs
from speechplag.run.store.jobs import JobKind

router = APIRouter(dependencies=[Depends(require_supervisor)])


@router.post("/score")
def score_again(context: FormContext) -> Response:
    waiting = jobs.waiting(context.store)
    if len(waiting) > 1 and waiting[-1].kind == JobKind.SCORE:
        return redirect(f"/jobs/{waiting[-1].number}")
    return start_job(context, notes=["The run was scored again."])


@router.get("/jobs/{number}")
def job_page(context: Context, number: Number) -> Response:
    job = _job_or_404(context, number)
    if job.state != jobs.WAITING:
        context.services.connections.drop_cached()
    if job.state == jobs.DONE and job.kind == JobKind.ERASE:
        return render(
            context.request, "erased.html", job=job, erasure=context.services.worker.erasure_of(number)
        )
    counts = Store.counts(context.store)
    if job.state == jobs.DONE and counts:
        return redirect(f"/?job={number}")
    return render(context.request, "job.html", job=job, unscored=counts.get("pending", 0))


@router.get("/jobs/{number}/state")
def job_state(context: Context, number: Number) -> Response:
    job = _job_or_404(context, number)
    if job.state != jobs.WAITING:
        return JSONResponse({"then": f"/jobs/{number}"})
    context.services.worker.wake()
    return JSONResponse({"stage": job.stage, "done": job.done, "total": job.total})


def start_job(
    context: Context,
    kind: JobKind = JobKind.SCORE,
    *,
    folder: str = "",
    subject: str = "",
    notes: Sequence[str] = (),
) -> Response:
    """Queue the job, and lead to its page. `notes` are shown when it ends."""
    message = "\n".join(" ".join(note.split()) for note in notes)
    number = jobs.add(
        context.store, context.account.name, kind, folder=folder, subject=subject, message=message
    )
    context.services.worker.wake()
    return redirect(f"/jobs/{number}")


def _job_or_404(context: Context, number: int) -> jobs.Job:
    job = jobs.find(context.store, number)
    if job is None:
        raise HTTPException(404, f"This run has no job {number}.")
    return job
