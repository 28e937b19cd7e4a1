"""The middleware that each request passes before its body is read: origin, session, role and size.

A path is closed unless it is named as public, so a new route is private from the start.
"""

import hmac
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from speechplag.review.connections import ConnectionPool
from speechplag.run.store import accounts

MEGABYTE = 2**20
LARGEST_BODY = {"/upload": 4096 * MEGABYTE, "/api/recordings": 500 * MEGABYTE}
LARGEST_OTHER_BODY = MEGABYTE
#: The list of classes has a session of its own, under a cookie that starts so.
CLASSES_COOKIE = "speechplag-classes"
SIGNED_OUT = "You were signed out, so nothing was saved."

_UPLOADS = re.compile(r"/upload|/responses/\d+/replace")
_WINDOW_SECONDS = 300
_FAILURES_A_CLIENT = 100
_FAILURES_A_NAME = 10
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    # Nothing of a candidate's may stay in a browser's cache, where `forget` cannot reach it.
    "Cache-Control": "no-store",
}


@dataclass
class SecurityMiddleware:
    app: ASGIApp
    authenticate: Callable[[Request], accounts.Account | None]
    #: The first is where strangers are sent.
    public_paths: Sequence[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        path = "/upload" if _UPLOADS.fullmatch(scope["path"]) else scope["path"]
        limit = LARGEST_BODY.get(path, LARGEST_OTHER_BODY)
        answer = self._check(Request(scope), limit) or RequestBodyLimitMiddleware(self.app, limit)
        return await answer(scope, receive, send_with_headers)

    def _check(self, request: Request, limit: int) -> Response | None:
        path = request.scope["path"]
        request.state.account = account = self.authenticate(request)
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return refusal(path, 403, "A request sent by another site was refused.")
        if account is None and path not in self.public_paths and not path.startswith("/static/"):
            return _ask_to_sign_in(request, self.public_paths[0])
        if _UPLOADS.fullmatch(path) and not (account and account.supervises):
            return refusal(path, 403, "Only a supervisor can upload.")
        if float(request.headers.get("content-length", 0)) > limit:
            return refusal(path, 413, f"The request is larger than the limit of {limit // MEGABYTE:,} MB.")
        return None


def account_in_run(
    connections: ConnectionPool, link_token: str | None, request: Request
) -> accounts.Account | None:
    with connections.borrowed() as store:
        if not is_api(request.scope["path"]):
            account = accounts.with_token(store, "session", session_token(request))
            return None if account is accounts.OWNER and link_token is None else account
        # The API ignores cookies, so no page can make a browser use it.
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if same_secret(key, link_token):
            return accounts.OWNER
        return accounts.with_token(store, "key", key)


class SignInRateLimiter:
    """Limits failed sign-ins in a fixed window, for each client and for each name that it tries."""

    def __init__(self) -> None:
        self._failures: Counter[object] = Counter()
        self._since = time.monotonic()
        self._lock = Lock()

    def allows(self, client: str, name: str) -> bool:
        """Count an attempt as failed before it is made, so that parallel ones count too."""
        with self._lock:
            if time.monotonic() - self._since > _WINDOW_SECONDS:
                self._failures.clear()
                self._since = time.monotonic()
            for key, allowed in ((client, _FAILURES_A_CLIENT), ((client, name), _FAILURES_A_NAME)):
                self._failures[key] += 1
                if self._failures[key] > allowed:
                    return False
            return True

    def succeeded(self, client: str, name: str) -> None:
        with self._lock:
            self._failures.subtract([client, (client, name)])


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def session_cookie(request: Request, prefix: str = "") -> str:
    # Browsers share cookies between ports, and two runs may be served side by side.
    return f"{prefix or request.app.state.cookie_prefix}-{request.scope['server'][1]}"


def session_token(request: Request) -> str:
    return request.cookies.get(session_cookie(request), "")


def set_session_cookie(request: Request, response: Response, token: str) -> None:
    is_encrypted = request.url.scheme == "https"
    response.set_cookie(session_cookie(request), token, httponly=True, samesite="lax", secure=is_encrypted)


def csrf_token(request: Request) -> str:
    """What a form must send back to prove that it came from this session's own page."""
    return hmac.new(session_token(request).encode(), b"form", "sha256").hexdigest()


def same_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())


def _is_cross_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _ask_to_sign_in(request: Request, entrance: str) -> Response:
    path = request.scope["path"]
    if is_api(path):
        message = "Send a key in the header 'Authorization: Bearer KEY'."
        return refusal(path, 401, message, {"WWW-Authenticate": "Bearer"})
    if request.method == "GET":
        query = {"then": f"{path}?{request.url.query}".removesuffix("?")}
    elif "text/html" in request.headers.get("accept", ""):
        page = urlsplit(request.headers.get("referer", "/"))
        query = {"then": f"{page.path}?{page.query}".removesuffix("?"), "unsaved": "1"}
    else:
        return refusal(path, 401, SIGNED_OUT)
    return RedirectResponse(f"{entrance}?{urlencode(query)}", 303)


def refusal(path: str, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if is_api(path):
        return JSONResponse({"detail": message}, status, headers)
    return PlainTextResponse(message, status, headers)
