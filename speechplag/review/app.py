"""Puts the server together."""

import mimetypes
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Lifespan

from speechplag.errors import InputError, SpeechplagError
from speechplag.io.limits import LimitError
from speechplag.pages import stylesheet
from speechplag.review import delivery_stats, security
from speechplag.review.connections import ConnectionPool
from speechplag.review.dependencies import Services, render
from speechplag.review.jobs import WorkerProcess
from speechplag.review.routes import routers
from speechplag.review.table_keeper import TableKeeper
from speechplag.review.templating import templates
from speechplag.run import Store
from speechplag.run.store import jobs
from speechplag.run.store.accounts import Account
from speechplag.run.store.facts import Fact
from speechplag.run.store.figures import sampled_features
from speechplag.run.uploads import discard_abandoned_uploads
from speechplag.text import tokenize
from speechplag.version import __version__


def create_app(folder: Path, link_token: str | None = None, *, class_name: str = "") -> FastAPI:
    """The app for the run in `folder`. Whoever knows `link_token` is a supervisor.

    With `class_name`, it is one of several classes, and its pages link to the list of them.
    """
    connections = ConnectionPool(folder)
    authenticate = partial(security.account_in_run, connections, link_token)
    app = bare_app(_lifespan, authenticate, ["/sign-in", "/enter", "/docs", "/openapi.json"], "speechplag")
    app.state.services = Services(connections, WorkerProcess(folder.resolve()), link_token)
    app.state.class_name = class_name
    for router in routers():
        app.include_router(router, include_in_schema=security.is_api(f"{router.prefix}/"))
    app.add_api_route("/docs", _api_docs, include_in_schema=False)
    return app


def bare_app(
    lifespan: Lifespan[FastAPI],
    authenticate: Callable[[Request], Account | None],
    public_paths: Sequence[str],
    cookie_prefix: str,
) -> FastAPI:
    """An app with the static files and the security middleware, and no pages."""
    app = FastAPI(
        title="speechplag",
        version=__version__,
        lifespan=lifespan,
        # The stock documentation pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.cookie_prefix, app.state.class_name = cookie_prefix, ""
    for kind in (HTTPException, RequestValidationError, SpeechplagError, OSError):
        app.add_exception_handler(kind, _error_response)
    # On Windows the types come from the registry, where a script may be plain text, which no browser runs.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.add_api_route("/static/style.css", _stylesheet, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(security.SecurityMiddleware, authenticate, public_paths)
    return app


def warm_up(services: Services) -> None:
    """Do now what the first raters would otherwise all wait for."""
    with services.connections.borrowed() as store:
        if sampled_features(store, 1):
            services.decoder.start()
        for figure in (Store.counts, delivery_stats.spreads):
            services.connections.cached(figure, store)
    for name in templates.list_templates():
        templates.get_template(name)
    tokenize("1 colour")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    with services.connections.borrowed() as store:
        discard_abandoned_uploads(store)
        if jobs.waiting(store) or store.fact(Fact.LATEST_POSTED):
            services.worker.wake()
    tables = TableKeeper(services.connections, services.worker.write_tables)
    tables.start()
    yield
    tables.stop()
    services.worker.stop()
    tables.write_what_is_left()
    services.decoder.close()
    services.connections.close()


def _api_docs(request: Request) -> Response:
    return render(request, "api.html", spec=request.app.openapi(), base_url=request.base_url)


async def _stylesheet() -> Response:
    return Response(stylesheet(), media_type="text/css")


async def _error_response(request: Request, error: Exception) -> Response:
    path, status, message, headers = request.scope["path"], 503, str(error), None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        faults = [{name: fault[name] for name in ("loc", "msg", "type")} for fault in error.errors()]
        if security.is_api(path):
            return JSONResponse({"detail": faults}, 422)
        status, message = 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in faults)
    elif isinstance(error, InputError):
        status = 413 if isinstance(error, LimitError) else 422
    if security.is_api(path) or "text/html" not in request.headers.get("accept", ""):
        return security.refusal(path, status, message, headers)
    return render(request, "problem.html", status, missing=status == 404, message=message)
