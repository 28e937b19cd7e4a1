"""What every page is given: the run, who is asking, and a way to answer."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from speechplag.review import security
from speechplag.review.accounts import Account
from speechplag.review.database import Stores
from speechplag.review.decoder import Decoder
from speechplag.review.jobs import WorkerProcess
from speechplag.review.rules import Rules
from speechplag.review.templating import templates
from speechplag.run import Store

#: A response's or a job's number, within what SQLite can hold.
Number = Annotated[int, Path(ge=1, lt=2**63)]


@dataclass
class Visit:
    request: Request
    store: Store

    @property
    def account(self) -> Account:
        return self.request.state.account

    @property
    def stores(self) -> Stores:
        return self.request.app.state.stores

    @property
    def worker(self) -> WorkerProcess:
        return self.request.app.state.worker

    @property
    def decoder(self) -> Decoder:
        return self.request.app.state.decoder

    @cached_property
    def rules(self) -> Rules:
        return Rules.of(self.store)

    @property
    def sees_names(self) -> bool:
        return self.account.supervises or self.rules.show_names


def page(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    html = templates.get_template(template).render(
        account=request.state.account,
        token=security.form_token(request),
        path=request.scope["path"],
        stylesheet_url="/static/style.css",
        **context,
    )
    return HTMLResponse(html, status)


def go_to(address: str) -> RedirectResponse:
    return RedirectResponse(address, 303)


async def _visit(request: Request) -> AsyncIterator[Visit]:
    with request.app.state.stores.borrowed() as store:
        yield Visit(request, store)


Visiting = Annotated[Visit, Depends(_visit, scope="function")]


async def _posting(visit: Visiting, token: Annotated[str, Form()] = "") -> Visit:
    if not security.same_secret(token, security.form_token(visit.request)):
        raise HTTPException(
            403, "That form was not from this session, so nothing was saved. Reload its page."
        )
    return visit


Posting = Annotated[Visit, Depends(_posting)]


async def _supervisor(request: Request) -> None:
    if not request.state.account.supervises:
        raise HTTPException(403, "Only a supervisor can do that.")


SUPERVISORS_ONLY = [Depends(_supervisor)]
