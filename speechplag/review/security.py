"""What every request passes before its body is read: origin, sign-in, role and size.

A path is closed unless it is named here, so a new route is private from the start.
"""

import hmac
import time
from collections import Counter
from threading import Lock
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from speechplag.review import accounts
from speechplag.review.accounts import Account
from speechplag.review.database import Stores

MEGABYTE = 2**20
LARGEST_BODY = {"/upload": 4096 * MEGABYTE, "/api/recordings": 500 * MEGABYTE}
LARGEST_OTHER_BODY = MEGABYTE

_OPEN_PATHS = {"/enter", "/sign-in", "/docs", "/openapi.json"}
_HEADERS = {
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


class Gate:
    def __init__(self, app: ASGIApp, stores: Stores, link_token: str | None) -> None:
        self.app = app
        self.stores = stores
        self.link_token = link_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        limit = LARGEST_BODY.get(scope["path"], LARGEST_OTHER_BODY)
        answer = self._refusal(Request(scope), limit) or RequestBodyLimitMiddleware(self.app, limit)
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request, limit: int) -> Response | None:
        path = request.scope["path"]
        request.state.account = account = self._account(request)
        if request.method not in ("GET", "HEAD") and _from_elsewhere(request):
            return _refuse(path, 403, "A request sent by another site was refused.")
        if account is None and path not in _OPEN_PATHS and not path.startswith("/static/"):
            return _ask_to_sign_in(request)
        if path == "/upload" and not (account and account.supervises):
            return _refuse(path, 403, "Only a supervisor can upload.")
        if float(request.headers.get("content-length", 0)) > limit:
            return _refuse(path, 413, f"The request is larger than the limit of {limit // MEGABYTE:,} MB.")
        return None

    def _account(self, request: Request) -> Account | None:
        with self.stores.borrowed() as store:
            if not is_api(request.scope["path"]):
                account = accounts.with_token(store, "session", session_of(request))
                return None if account is accounts.OWNER and self.link_token is None else account
            # The API ignores cookies, so no page can make a browser use it.
            scheme, _, key = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                return None
            if same_secret(key, self.link_token):
                return accounts.OWNER
            return accounts.with_token(store, "key", key)


class Throttle:
    """Allows so many failed attempts per key in each period."""

    def __init__(self, allowed: int, seconds: int) -> None:
        self.allowed = allowed
        self.seconds = seconds
        self._counts: Counter[str] = Counter()
        self._since = time.monotonic()
        self._lock = Lock()

    def attempt(self, key: str) -> bool:
        """Count an attempt as failed before it is made, so that parallel ones count too."""
        with self._lock:
            if time.monotonic() - self._since > self.seconds:
                self._counts.clear()
                self._since = time.monotonic()
            self._counts[key] += 1
            return self._counts[key] <= self.allowed

    def succeeded(self, key: str) -> None:
        with self._lock:
            self._counts[key] -= 1


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two runs may be served side by side.
    return f"speechplag-{request.scope['server'][1]}"


def session_of(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def form_token(request: Request) -> str:
    """What a form must send back to prove that it came from this session's own page."""
    return hmac.new(session_of(request).encode(), b"form", "sha256").hexdigest()


def same_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())


def _from_elsewhere(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _ask_to_sign_in(request: Request) -> Response:
    path = request.scope["path"]
    if is_api(path):
        refusal = _refuse(path, 401, "Send a key in the header 'Authorization: Bearer KEY'.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal
    if request.method == "GET":
        return RedirectResponse("/sign-in?" + urlencode({"then": path}), 303)
    return _refuse(path, 401, "You are signed out, so nothing was saved. Go back, copy any note, and reload.")


def _refuse(path: str, status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status) if is_api(path) else PlainTextResponse(message, status)
