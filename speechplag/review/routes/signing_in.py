"""Signing in, by password or by the link that `serve` prints, and signing out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Response

from speechplag.review import accounts, security
from speechplag.review.accounts import Account
from speechplag.review.dependencies import Posting, Visit, Visiting, go_to, page

router = APIRouter()
_OWN_PAGE = re.compile(r"(/[\w-]+)+")


@router.get("/enter")
def enter(visit: Visiting, token: str = "") -> Response:
    if security.same_secret(token, visit.request.app.state.link_token):
        return _admit(visit, accounts.OWNER, "/")
    return _form(
        visit, 403, problem="That link is no longer valid. The server prints a new one at each start."
    )


@router.get("/sign-in")
def sign_in_form(visit: Visiting, then: str = "/") -> Response:
    return _form(visit, 200, then=then)


@router.post("/sign-in")
def sign_in(
    visit: Visiting,
    name: Annotated[str, Form(max_length=200)] = "",
    password: Annotated[str, Form(max_length=1000)] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    state, name = visit.request.app.state, name.strip()
    sender = visit.request.client.host if visit.request.client else ""
    limits = ((state.tries_by_sender, sender), (state.tries_by_name, f"{sender} {name.casefold()}"))
    if not all(throttle.attempt(key) for throttle, key in limits):
        return _form(visit, 429, name, then, "There have been too many attempts. Try again in five minutes.")
    account = accounts.with_password(visit.store, name, password)
    if account is None:
        return _form(visit, 401, name, then, "That name and password do not match.")
    for throttle, key in limits:
        throttle.succeeded(key)
    return _admit(visit, account, then if _OWN_PAGE.fullmatch(then) else "/")


@router.post("/sign-out")
def sign_out(visit: Posting) -> Response:
    accounts.close_session(visit.store, visit.account, security.session_of(visit.request))
    answer = go_to("/sign-in")
    answer.delete_cookie(security.cookie_name(visit.request))
    return answer


def _form(visit: Visit, status: int, name: str = "", then: str = "/", problem: str = "") -> Response:
    return page(visit.request, "sign_in.html", status, name=name, then=then, problem=problem)


def _admit(visit: Visit, account: Account, then: str) -> Response:
    answer = go_to(then)
    answer.set_cookie(
        security.cookie_name(visit.request),
        accounts.open_session(visit.store, account),
        httponly=True,
        samesite="lax",
        secure=visit.request.url.scheme == "https",
    )
    return answer
