"""What only supervisors do: upload, score again, set the rules, and take results away."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, HTTPException, Response, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse

from speechplag.review import exports, jobs, reports, security, uploads
from speechplag.review.dependencies import SUPERVISORS_ONLY, Number, Posting, Visit, Visiting, go_to, page
from speechplag.review.jobs import Job
from speechplag.review.routes.rating import found
from speechplag.review.rules import Rules
from speechplag.run import Store

router = APIRouter(dependencies=SUPERVISORS_ONLY)
Files = Annotated[list[UploadFile], File(default_factory=list)]
Ticked = Annotated[bool, Form()]
MOST_WAITING_JOBS = 20
_TABLES: dict[str, Callable[[Store, Path], None]] = {
    "labels": exports.write_labels,
    "history": exports.write_history,
}


@router.get("/upload")
def upload_form(visit: Visiting) -> Response:
    limit, bank = security.LARGEST_BODY["/upload"], visit.store.settings.sources
    return page(visit.request, "upload.html", limit=limit, bank=bank, jobs=jobs.latest(visit.store))


@router.post("/upload")
def upload(visit: Posting, responses: Files, sources: Files, prompt: Annotated[str, Form()] = "") -> Response:
    sent = [[(file.filename, file.file) for file in files if file.filename] for files in (responses, sources)]
    if not any(sent):
        return PlainTextResponse("Choose recordings or sources to upload.", 422)
    if len(jobs.waiting(visit.store)) >= MOST_WAITING_JOBS:
        return PlainTextResponse(
            f"{MOST_WAITING_JOBS} uploads are waiting. Try again when some are done.", 429
        )
    return start_job(visit, uploads.keep(visit.store, sent[0], sent[1], prompt.strip()))


@router.post("/score")
def score_again(visit: Posting) -> Response:
    waiting = jobs.waiting(visit.store)
    return go_to(f"/jobs/{waiting[-1].number}") if len(waiting) > 1 else start_job(visit)


@router.get("/jobs/{number}")
def job_page(visit: Visiting, number: Number) -> Response:
    job = _job(visit, number)
    return go_to(f"/?job={number}") if job.state == jobs.DONE else page(visit.request, "job.html", job=job)


@router.get("/jobs/{number}/state")
def job_state(visit: Visiting, number: Number) -> Response:
    job = _job(visit, number)
    if job.state != jobs.WAITING:
        return JSONResponse({"then": f"/jobs/{number}"})
    visit.worker.wake()
    return JSONResponse({"stage": job.stage, "done": job.done, "total": job.total})


@router.get("/summary")
def summary_page(visit: Visiting) -> Response:
    overview = visit.stores.recent(reports.overview, visit.store)
    return page(visit.request, "summary.html", overview=overview, rules=visit.rules)


@router.post("/rules")
def set_rules(visit: Posting, double_rating: Ticked = False, show_names: Ticked = False) -> Response:
    Rules(double_rating, show_names).save(visit.store)
    return go_to("/summary#rules")


@router.get("/export/report.html")
def run_report(visit: Visiting) -> Response:
    return _download(reports.run_report(visit.store), "report.html")


@router.get("/export/{table}.csv")
def export_table(visit: Visiting, table: Literal["labels", "history"]) -> Response:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{table}.csv")
        _TABLES[table](visit.store, path)
        return _download(path.read_bytes(), path.name)


@router.get("/responses/{number}/appeal.html")
def appeal_file(visit: Visiting, number: Number) -> Response:
    return _download(reports.appeal_file(visit.store, found(visit, number)), f"response-{number}.html")


def start_job(visit: Visit, folder: str = "") -> Response:
    number = jobs.accept(visit.store, visit.account, folder)
    visit.worker.wake()
    return go_to(f"/jobs/{number}")


def _job(visit: Visit, number: int) -> Job:
    job = jobs.find(visit.store, number)
    if job is None:
        raise HTTPException(404, f"This run has no job {number}.")
    return job


def _download(content: str | bytes, name: str) -> Response:
    kind = "text/csv" if name.endswith(".csv") else "text/html"
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)
