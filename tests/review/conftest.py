import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from speechplag import run
from speechplag.asr import AsrSettings
from speechplag.io.writing import write_table
from speechplag.review.app import create_app
from speechplag.review.decoder import Decoder
from speechplag.review.jobs import WorkerProcess
from speechplag.review.worker import JobRunner
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Account, Role
from tests.review.exam import CANNED, LAPTOP, ROWS, SAMPLES, VARIED_ROWS, VARIED_SOURCES, Visitor

TOKEN = "the-secret-in-the-link"


class Site:
    """A run, served on loopback."""

    def __init__(self, folder, port, closing):
        self.folder, self.port, self._closing = folder, port, closing
        self.origin = f"http://127.0.0.1:{port}"
        self.link = f"{self.origin}/enter?token={TOKEN}"
        self.store = closing.enter_context(run.Store(folder))

    def stranger(self, **options):
        visitor = Visitor(self.origin, **options)
        self._closing.callback(visitor.close)
        return visitor

    def owner(self):
        visitor = self.stranger()
        visitor.get(self.link)
        return visitor

    def signed_in(self, name, role=Role.RATER):
        """Without a password, whose hash is slow on purpose."""
        self.store.db.execute("INSERT INTO accounts (name, role) VALUES (?, ?)", (name, role))
        session = accounts.open_session(self.store, Account(name, role))
        return self.stranger(cookies={f"speechplag-{self.port}": session})

    def platform(self):
        key = accounts.add(self.store, "platform", Role.PLATFORM)
        return self.stranger(headers={"Authorization": f"Bearer {key}"})


class WorkerThread(WorkerProcess):
    """Does the scoring process's work in this process, which has everything imported and compiled."""

    def __init__(self, folder):
        self._folder, self._pool = folder, ThreadPoolExecutor(1)
        self._runner, self._calls = JobRunner(run.Store(folder)), []

    def wake(self):
        self._calls.append(self._pool.submit(self._runner.work))

    def stop(self):
        self._pool.shutdown()
        self._runner.store.close()
        for call in self._calls:
            call.result()


class LastingDecoder(Decoder):
    """One for all sites. Its processes end with this one."""

    def close(self):
        pass


DECODER = LastingDecoder()


@contextmanager
def on_loopback(app):
    """Serve an app, and give its port."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(folder, *, own_process=False, class_name=""):
    app = create_app(folder, TOKEN, class_name=class_name)
    if not own_process:
        app.state.services = replace(app.state.services, worker=WorkerThread(folder), decoder=DECODER)
    with on_loopback(app) as port, ExitStack() as closing:
        site = Site(folder, port, closing)
        site.stranger().get("/sign-in")
        yield site


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("no chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, or on anything that the page's policy blocks."""
    with browser.new_context(viewport=LAPTOP) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


@pytest.fixture(scope="session")
def scored(tmp_path_factory):
    """The exam, scored once with real Whisper. Its bank and recordings lie inside the run."""
    folder = tmp_path_factory.mktemp("review") / "run"
    run.Store(folder, create=True).close()
    for name in ("sources.csv", "items.csv", "answer01.mp3", "answer04.mp3"):
        shutil.copy(SAMPLES / name, folder)
    (folder / "Quuxworth.mp3").write_text("not a recording")
    header = ("id", "speaker", "audio", "transcript", "item", "form", "group", "email")
    rows = [(*row, "AB"[place % 2], "Plugh", f"quux{place}@example.org") for place, row in enumerate(ROWS)]
    write_table(folder / "exam.csv", header, rows)
    settings = run.RunSettings(folder / "sources.csv", folder / "items.csv", asr=AsrSettings("tiny.en"))
    run.score(folder, folder / "exam.csv", settings=settings)
    return folder


@pytest.fixture
def folder(scored, tmp_path):
    return shutil.copytree(scored, tmp_path / "run")


@pytest.fixture
def site(folder):
    with serving(folder) as site:
        yield site


@pytest.fixture(scope="module")
def still(scored, tmp_path_factory):
    """One site for a module's tests that change nothing."""
    with serving(shutil.copytree(scored, tmp_path_factory.mktemp("still") / "run")) as site:
        yield site


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """A site with every kind of evidence that the exam lacks, for tests that decide nothing."""
    folder = tmp_path_factory.mktemp("varied")
    write_table(folder / "past.csv", ("id", "speaker", "transcript"), [("old", "Old Quuxhand", CANNED)])
    run.score(folder / "autumn", folder / "past.csv")
    write_table(folder / "bank.csv", ("id", "text"), VARIED_SOURCES.items())
    rows = [(name, *row) for name, row in VARIED_ROWS.items()]
    write_table(folder / "exam.csv", ("id", "speaker", "item", "audio", "transcript"), rows)
    settings = run.RunSettings(
        folder / "bank.csv", SAMPLES / "items.csv", asr=AsrSettings("tiny.en"), against=(folder / "autumn",)
    )
    run.score(folder / "run", folder / "exam.csv", settings=settings)
    with serving(folder / "run") as site:
        yield site


@pytest.fixture
def empty_site(tmp_path):
    with run.Store(tmp_path / "new", create=True) as store:
        store.settings = run.RunSettings(asr=AsrSettings("tiny.en"))
    with serving(tmp_path / "new") as site:
        yield site
