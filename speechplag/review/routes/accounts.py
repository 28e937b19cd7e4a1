"""Accounts, for supervisors, and changing one's own password."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Response

from speechplag.errors import InputError
from speechplag.review.dependencies import Context, FormContext, render, require_supervisor
from speechplag.review.forms import Field, Typed
from speechplag.review.routes.sessions import TOO_MANY_ATTEMPTS, client_of, start_session
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Role

router = APIRouter()
Password = Annotated[str, Form(max_length=1000)]


@router.get("/accounts", dependencies=[Depends(require_supervisor)])
def account_list(context: Context) -> Response:
    return _list(context)


@router.post("/accounts", dependencies=[Depends(require_supervisor)])
def add_account(
    context: FormContext, name: Typed = "", role: Annotated[Role, Form()] = Role.RATER
) -> Response:
    try:
        secret = accounts.add(context.store, name, role)
    except InputError as error:
        return _list(context, 422, typed=name, problem=str(error))
    return _list(context, changed=name, secret=secret)


@router.post("/accounts/reset", dependencies=[Depends(require_supervisor)])
def reset_account(context: FormContext, name: Field) -> Response:
    return _list(context, changed=name, secret=accounts.reset(context.store, _someone_else(context, name)))


@router.post("/accounts/remove", dependencies=[Depends(require_supervisor)])
def remove_account(context: FormContext, name: Field) -> Response:
    accounts.remove(context.store, _someone_else(context, name))
    return _list(context, changed=name)


@router.get("/password")
def password_form(context: Context, changed: bool = False) -> Response:
    return _password_form(context, changed=changed)


@router.post("/password")
def change_password(
    context: FormContext, current: Password = "", new: Password = "", again: Password = ""
) -> Response:
    store, name, limiter = context.store, context.account.name, context.services.rate_limiter
    if new != again:
        return _password_form(context, 422, "The two new passwords differ.")
    # Whoever finds a session open must not get to guess freely.
    if not limiter.allows(client_of(context), name.casefold()):
        return _password_form(context, 429, TOO_MANY_ATTEMPTS)
    if accounts.with_password(store, name, current) is None:
        return _password_form(context, 403, "That is not your current password.")
    limiter.succeeded(client_of(context), name.casefold())
    try:
        accounts.reset(store, name, new)
    except InputError as error:
        return _password_form(context, 422, f"{error}.")
    return start_session(context, context.account, "/password?changed=1")


def _someone_else(context: Context, name: str) -> str:
    if name.casefold() == context.account.name.casefold():
        raise HTTPException(422, "That would sign you out. Another supervisor can do it.")
    return name


def _list(context: Context, status: int = 200, **said: str) -> Response:
    return render(
        context.request, "accounts.html", status, accounts=accounts.listed(context.store), said=said
    )


def _password_form(
    context: Context, status: int = 200, problem: str = "", *, changed: bool = False
) -> Response:
    return render(
        context.request,
        "password.html",
        status,
        problem=problem,
        changed=changed,
        has_password=context.account is not accounts.OWNER,
        shortest=accounts.SHORTEST_PASSWORD,
    )
