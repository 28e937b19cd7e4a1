"""Runs the app on a socket."""

import ipaddress
import os
import secrets
import socket
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from speechplag.errors import InputError
from speechplag.review.app import create_app, warm_up
from speechplag.review.lobby import Lobby
from speechplag.run import Store

USUAL_PORT = 8000


@dataclass(frozen=True, slots=True)
class Address:
    host: str = "127.0.0.1"
    #: None is the usual port or, if that is taken, any other.
    port: int | None = None
    certificate: Path | None = None
    private_key: Path | None = None
    #: Permits plain HTTP beyond this machine, for when a proxy encrypts.
    allow_http: bool = False


def serve(folder: Path, address: Address, *, link: bool, announce: Callable[[str], object]) -> None:
    """Serve a run until interrupted. `announce` is given the address to open, once that can be opened."""
    if folder.is_dir() and not Store.exists(folder) and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files and is not a run. Name a run, or a new folder for one.")
    token = secrets.token_urlsafe(32) if link else None
    app = create_app(folder, token)
    with _served(app, address) as origin:
        Store(folder, create=True).close()
        warm_up(app.state.services)
        announce(f"{origin}/enter?token={token}" if token else f"{origin}/")


def serve_classes(address: Address, *, browser: bool, announce: Callable[[str], object]) -> None:
    """As `serve`, for the runs in the user's data folder. With `browser`, that opens at the list of them."""
    if not _is_loopback(address.host):
        raise InputError("name the run to serve on a network: the list of classes is for this machine only")
    lobby = Lobby(secrets.token_urlsafe(32))
    with _served(lobby, address) as origin:
        announce(f"{origin}/classes/enter?token={lobby.link_token}")
        if browser:
            # Some browsers are waited for until they are closed.
            Thread(
                target=webbrowser.open, args=[f"{origin}/classes/enter?token={lobby.ticket}"], daemon=True
            ).start()


@contextmanager
def _served(app: ASGIApp, address: Address) -> Iterator[str]:
    """Listen, give the origin to the block, and after it answer requests until interrupted."""
    if not (_is_loopback(address.host) or address.certificate or address.allow_http):
        raise InputError(
            f"on {address.host}, passwords and recordings would cross the network unencrypted: "
            "give --certificate, or --allow-http if a proxy in front encrypts them"
        )
    config = uvicorn.Config(
        app,
        # An access log would hold the link's token, ids and searches.
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=3,
        ssl_certfile=address.certificate,
        ssl_keyfile=address.private_key,
    )
    try:
        config.load()
    except OSError as error:
        message = f"the certificate {address.certificate} or its key cannot be used: {error}"
        raise InputError(message) from error
    with _listening(address) as listener:
        yield _origin(address, port=listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _origin(address: Address, port: int) -> str:
    host = socket.gethostname() if address.host in ("0.0.0.0", "::") else address.host
    scheme = "https" if address.certificate else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listening(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    for port in (USUAL_PORT, 0) if address.port is None else (address.port,):
        try:
            listener = socket.create_server((address.host, port), family=family)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        else:
            # Inherited by each connection. Without it, a page's body waits 40 ms behind its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"cannot listen on {address.host}, port {port}: {cause}")
