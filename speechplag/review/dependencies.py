"""FastAPI dependencies: the request context that routes are given, and the CSRF and role checks."""

import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from speechplag.review import security
from speechplag.review.connections import ConnectionPool
from speechplag.review.decoder import Decoder
from speechplag.review.jobs import WorkerProcess
from speechplag.review.templating import fingerprint, templates
from speechplag.run import Store
from speechplag.run.store.accounts import Account
from speechplag.run.store.filters import Filters

#: A response's or a job's number, within what SQLite can hold.
Number = Annotated[int, Path(ge=1, lt=2**63)]
FilterQuery = Annotated[Filters, Query()]
_TOKEN_FIELD = Markup('<input type="hidden" name="token" value="{}">')


@dataclass(frozen=True)
class Services:
    """What all requests share. The app keeps it as `state.services`."""

    connections: ConnectionPool
    worker: WorkerProcess
    link_token: str | None
    decoder: Decoder = field(default_factory=Decoder)
    rate_limiter: security.SignInRateLimiter = field(default_factory=security.SignInRateLimiter)


@dataclass(frozen=True)
class RequestContext:
    request: Request
    account: Account
    store: Store
    services: Services

    def cached[Value](self, figure: Callable[[Store], Value]) -> Value:
        return self.services.connections.cached(figure, self.store)


def session_name(request: Request) -> str:
    """Whose page this is, and of which class. A form is sent only to the session that has its name."""
    account = request.state.account
    # A class's name is its sitting's, which raters are not shown.
    return f"{fingerprint(request.app.state.class_name)}/{account.name}" if account else ""


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    html = templates.get_template(template).render(
        account=request.state.account,
        session_name=session_name(request),
        token_field=_TOKEN_FIELD.format(security.csrf_token(request)),
        path=request.scope["path"],
        class_name=request.app.state.class_name,
        stylesheet_url="/static/style.css",
        **values,
    )
    return HTMLResponse(html, status)


def redirect(url: str) -> RedirectResponse:
    return RedirectResponse(url, 303)


def download(content: str | bytes, name: str) -> Response:
    """A table or a page that the browser saves as a file."""
    kind = "text/csv" if name.endswith(".csv") else "text/html"
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)


def query_number(context: RequestContext, name: str) -> int:
    """The number of what the previous page has just done, or 0."""
    number = context.request.query_params.get(name, "")
    return int(number) if re.fullmatch(r"[0-9]{1,15}", number) else 0


async def _context(request: Request) -> AsyncIterator[RequestContext]:
    services = request.app.state.services
    with services.connections.borrowed() as store:
        yield RequestContext(request, request.state.account, store, services)


Context = Annotated[RequestContext, Depends(_context, scope="function")]


async def check_csrf(request: Request, token: Annotated[str, Form()] = "") -> None:
    if not security.same_secret(token, security.csrf_token(request)):
        raise HTTPException(403, "That form is from another session, so nothing was saved. Reload its page.")


async def _form_context(context: Context, _: Annotated[None, Depends(check_csrf)]) -> RequestContext:
    return context


#: The context of a posted form whose CSRF token is right.
FormContext = Annotated[RequestContext, Depends(_form_context)]


async def require_supervisor(request: Request) -> None:
    if not request.state.account.supervises:
        raise HTTPException(403, "Only a supervisor can do that.")
