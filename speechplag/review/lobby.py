"""What `speechplag serve` runs when it is given no run: a page of classes, and the app of the open one."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from speechplag.errors import SpeechplagError
from speechplag.review import security
from speechplag.review.app import bare_app, create_app, warm_up
from speechplag.review.dependencies import check_csrf, redirect, render
from speechplag.review.forms import Field, Fields
from speechplag.run import Store, classes
from speechplag.run.store.accounts import OWNER, Account

_router = APIRouter(prefix="/classes")


class Lobby:
    """An ASGI app. A class that has been open goes on scoring until the server stops."""

    def __init__(self, link_token: str) -> None:
        self.link_token, self.session = link_token, secrets.token_urlsafe(32)
        #: It works once, for the link that is handed to the browser, where other programs can see it.
        self.ticket: str | None = secrets.token_urlsafe(32)
        self._apps: dict[Path, FastAPI] = {}
        self._open: FastAPI | None = None
        self._running = AsyncExitStack()
        self._own = bare_app(
            self._lifespan, self._account, ["/classes", "/classes/enter"], security.CLASSES_COOKIE
        )
        self._own.include_router(_router)
        self._own.add_api_route("/{path:path}", _to_classes)
        self._own.state.lobby = self

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_own = scope["type"] != "http" or scope["path"].split("/")[1] == "classes"
        await (self._own if is_own or self._open is None else self._open)(scope, receive, send)

    async def open(self, folder: Path) -> Response:
        """Serve this class from now on, and lead the browser into it."""
        await run_in_threadpool(_prepare, folder)
        if folder not in self._apps:
            app = self._apps[folder] = create_app(folder, self.link_token, class_name=folder.name)
            await self._running.enter_async_context(app.router.lifespan_context(app))
            await run_in_threadpool(warm_up, app.state.services)
        self._open = self._apps[folder]
        # Each class has its own sessions, so a form that was left open in another cannot change this one.
        return redirect(f"/enter?token={self.link_token}")

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        async with self._running:
            yield

    def _account(self, request: Request) -> Account | None:
        return OWNER if security.same_secret(security.session_token(request), self.session) else None


def _prepare(folder: Path) -> None:
    with Store(folder) as store:
        classes.use_shared_files(store)


async def _lobby(request: Request) -> Lobby:
    lobby: Lobby = request.app.state.lobby
    return lobby


TheLobby = Annotated[Lobby, Depends(_lobby)]


@_router.get("/enter")
async def enter(request: Request, lobby: TheLobby, token: str = "") -> Response:
    if security.same_secret(token, lobby.ticket):
        lobby.ticket = None
    elif not (request.state.account or security.same_secret(token, lobby.link_token)):
        return _page(request, 403)
    response = redirect("/classes")
    security.set_session_cookie(request, response, lobby.session)
    return response


@_router.get("")
def class_list(request: Request) -> Response:
    return _page(request, 200 if request.state.account else 403)


@_router.post("/new", dependencies=[Depends(check_csrf)])
async def new_class(request: Request, lobby: TheLobby, against: Fields, name: Field = "") -> Response:
    try:
        return await lobby.open(await run_in_threadpool(classes.create, name, against))
    except SpeechplagError as error:
        return _page(request, 422, typed=name, problem=str(error))


@_router.post("/open", dependencies=[Depends(check_csrf)])
async def open_class(request: Request, lobby: TheLobby, name: Field = "") -> Response:
    try:
        return await lobby.open(classes.named(name))
    except SpeechplagError as error:
        return _page(request, 422, problem=str(error))


def _to_classes() -> Response:
    return redirect("/classes")


def _page(request: Request, status: int, typed: str = "", problem: str = "") -> Response:
    listed = classes.listed() if request.state.account else {}
    return render(
        request,
        "classes.html",
        status,
        classes={folder.name: datetime.fromtimestamp(at, UTC).isoformat() for folder, at in listed.items()},
        folder=classes.classes_folder(),
        typed=typed,
        problem=problem,
    )
