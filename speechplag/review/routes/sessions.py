"""Signing in, by password or by the link that `serve` prints, and signing out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from speechplag.review import security
from speechplag.review.dependencies import Context, FormContext, redirect, render, session_name
from speechplag.run.store import accounts

router = APIRouter()
TOO_MANY_ATTEMPTS = "There have been too many attempts. Try again in five minutes."
_OWN_PAGE = re.compile(r"(/|(/[\w-]+)+)(\?[!-~]*)?")


@router.get("/enter")
def enter(context: Context, token: str = "") -> Response:
    if security.same_secret(token, context.services.link_token):
        return start_session(context, accounts.OWNER, "/")
    problem = "That link is no longer valid. The server prints a new one at each start."
    return _form(context, 403, problem=problem)


@router.get("/sign-in")
def sign_in_form(context: Context, then: str = "/", unsaved: bool = False) -> Response:
    return _form(context, 200, then=then, problem=security.SIGNED_OUT if unsaved else "")


@router.post("/sign-in")
def sign_in(
    context: Context,
    name: Annotated[str, Form(max_length=200)] = "",
    password: Annotated[str, Form(max_length=1000)] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    limiter, name = context.services.rate_limiter, name.strip()
    client = client_of(context)
    if not limiter.allows(client, name.casefold()):
        return _form(context, 429, name, then, TOO_MANY_ATTEMPTS)
    account = accounts.with_password(context.store, name, password)
    if account is None:
        return _form(context, 401, name, then, "That name and password do not match.")
    limiter.succeeded(client, name.casefold())
    return start_session(context, account, then if _OWN_PAGE.fullmatch(then) else "/")


@router.get("/signed-in")
def signed_in(request: Request) -> dict[str, str]:
    """A page asks before it sends a form, so that it need not be left if the session has ended."""
    return {"session": session_name(request), "token": security.csrf_token(request)}


@router.post("/sign-out")
def sign_out(context: FormContext) -> Response:
    accounts.close_session(context.store, context.account, security.session_token(context.request))
    response = redirect("/sign-in")
    response.delete_cookie(security.session_cookie(context.request))
    # Whoever uses this browser next could otherwise come in through the list of classes.
    response.delete_cookie(security.session_cookie(context.request, security.CLASSES_COOKIE))
    return response


def client_of(context: Context) -> str:
    return context.request.client.host if context.request.client else ""


def _form(context: Context, status: int, name: str = "", then: str = "/", problem: str = "") -> Response:
    return render(context.request, "sign_in.html", status, name=name, then=then, problem=problem)


def start_session(context: Context, account: accounts.Account, then: str) -> Response:
    response = redirect(then)
    security.set_session_cookie(context.request, response, accounts.open_session(context.store, account))
    return response
