"""Puts the server together."""

import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from speechplag.errors import InputError, SpeechplagError
from speechplag.io.limits import LimitError
from speechplag.pages import stylesheet
from speechplag.review import delivery_stats, jobs, security
from speechplag.review.database import Stores
from speechplag.review.decoder import Decoder
from speechplag.review.dependencies import page
from speechplag.review.routes import api, clusters, rating, signing_in, supervising
from speechplag.review.templating import templates
from speechplag.run import Store
from speechplag.text import tokenize
from speechplag.version import __version__

_ABANDONED_SECONDS = 3600


def create_app(folder: Path, link_token: str | None = None) -> FastAPI:
    """The app for the run in `folder`. Whoever knows `link_token` is a supervisor."""
    app = FastAPI(
        title="speechplag",
        version=__version__,
        lifespan=_lifespan,
        # The stock documentation pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.stores = Stores(folder)
    app.state.worker = jobs.WorkerProcess(folder.resolve())
    app.state.decoder = Decoder()
    app.state.link_token = link_token
    app.state.tries_by_name = security.Throttle(10, seconds=300)
    app.state.tries_by_sender = security.Throttle(100, seconds=300)
    for part in (rating, clusters, supervising, signing_in):
        app.include_router(part.router, include_in_schema=False)
    app.include_router(api.router)
    app.add_api_route("/docs", _api_docs, include_in_schema=False)
    app.add_api_route("/static/style.css", _stylesheet, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (HTTPException, RequestValidationError, SpeechplagError, OSError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(security.Gate, stores=app.state.stores, link_token=link_token)
    return app


def warm_up(app: FastAPI) -> None:
    """Do now what the first raters would otherwise all wait for."""
    with app.state.stores.borrowed() as store:
        if store.value("SELECT 1 FROM responses WHERE audio_hash != ''"):
            app.state.decoder.start()
        for figures in (Store.counts, delivery_stats.spreads):
            app.state.stores.recent(figures, store)
    for name in templates.list_templates():
        templates.get_template(name)
    tokenize("1 colour")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.stores.borrowed() as store:
        _discard_abandoned_uploads(store)
        if jobs.waiting(store) or store.fact(jobs.POSTED):
            app.state.worker.wake()
    yield
    app.state.worker.stop()
    app.state.decoder.close()
    app.state.stores.close()


def _discard_abandoned_uploads(store: Store) -> None:
    """Those that a killed server was still receiving."""
    wanted = {job.folder for job in jobs.waiting(store)}
    for folder in jobs.uploads_folder(store).glob("*/"):
        if folder.name not in wanted and folder.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _api_docs(request: Request) -> Response:
    return page(request, "api.html", spec=request.app.openapi(), origin=str(request.base_url).rstrip("/"))


async def _stylesheet() -> Response:
    return Response(stylesheet(), media_type="text/css")


async def _explain(request: Request, error: Exception) -> Response:
    headers: Any = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        faults = [{name: fault[name] for name in ("loc", "msg", "type")} for fault in error.errors()]
        if security.is_api(request.scope["path"]):
            return JSONResponse({"detail": faults}, 422)
        status, message = 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in faults)
    else:
        status = 413 if isinstance(error, LimitError) else 422 if isinstance(error, InputError) else 503
        message = str(error)
    if security.is_api(request.scope["path"]):
        return JSONResponse({"detail": message}, status, headers)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message, status, headers)
    return page(request, "problem.html", status, missing=status == 404, message=message)
