"""The server as it is really run: over HTTPS, behind a proxy, with no argument, and when things fail."""

import mimetypes
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from speechplag import run
from speechplag.cli import main
from speechplag.io.cache import cache_root
from speechplag.run.store import accounts, jobs
from speechplag.run.store.accounts import Role
from speechplag.run.store.decisions import decisions_on
from tests.review.conftest import serving
from tests.review.exam import CANNED, COPIED, RECITED, ROWS, SAMPLES, SPOKEN, Visitor, table, zipped


@contextmanager
def command(*arguments, **environment):
    """Run `speechplag serve` until Ctrl-C, and yield the link that it prints."""
    line = [sys.executable, "-m", "speechplag", "serve", *map(str, arguments), "--port", "0"]
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(line.strip() for line in server.stdout if "://" in line)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@contextmanager
def listening(handler, tls=None):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("no openssl on PATH")
    pem = tmp_path_factory.mktemp("tls") / "server.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem.with_suffix(".key"), "-out", pem]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    return pem, pem.with_suffix(".key")


def signs_in_and_decides(browser, origin, folder):
    with run.Store(folder) as store, browser.new_context(ignore_https_errors=True) as context:
        password, page = accounts.add(store, "rater", Role.RATER), context.new_page()
        page.goto(f"{origin}/responses/{RECITED}?status=all")
        page.get_by_label("Name").fill("rater")
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{origin}/responses/{RECITED}?status=all")
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in context.cookies()] == [(True, True)]
        page.keyboard.press("1")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert page.url.startswith(f"{origin}/responses/")
        assert [(each.account, each.verdict) for each in decisions_on(store, RECITED)] == [
            ("rater", "plagiarized")
        ]


def test_a_rater_signs_in_and_decides_over_https(browser, folder, certificate):
    with command(
        folder, "--no-link", "--certificate", certificate[0], "--private-key", certificate[1]
    ) as link:
        trusted = ssl.create_default_context(cafile=certificate[0])
        eventually(lambda: httpx.get(f"{link}sign-in", verify=trusted, timeout=60).is_success)
        signs_in_and_decides(browser, link.rstrip("/"), folder)


def test_a_rater_signs_in_and_decides_behind_a_proxy_that_encrypts(browser, site, certificate):
    backend = site.stranger()

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = dict(self.headers) | {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}
            request = httpx.Request(self.command, site.origin + self.path, headers=headers, content=body)
            answer = backend.send(request, follow_redirects=False)
            self.send_response_only(answer.status_code)
            for name, value in answer.headers.multi_items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.content)

        def do_POST(self):
            self.do_GET()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    with listening(Proxy, tls) as port:
        signs_in_and_decides(browser, f"https://127.0.0.1:{port}", site.folder)


def test_behind_a_proxy_one_persons_wrong_passwords_lock_nobody_else_out(site):
    def attempt(client):
        fields = {"name": "rater", "password": "guess"}
        return site.stranger().post("/sign-in", data=fields, headers={"X-Forwarded-For": client}).status_code

    assert [attempt("192.0.2.7") for _ in range(11)][-1] == 429
    assert attempt("192.0.2.8") == 401


def test_scripts_have_their_type_whatever_the_system_says(folder):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    with serving(folder) as site:
        kinds = [
            site.stranger().get(f"/static/{name}").headers["content-type"]
            for name in ("keys.js", "review.css")
        ]
    assert [kind.partition(";")[0] for kind in kinds] == ["text/javascript", "text/css"]


def test_the_tables_follow_decisions_while_the_server_runs_and_when_it_stops(folder):
    def decided():
        return {row["id"] for row in table((folder / "results.csv").read_bytes()) if row["decision"]}

    with serving(folder, own_process=True) as site:
        owner = site.owner()
        owner.decide(1, "plagiarized")
        eventually(lambda: decided() == {ROWS[0][0]})
        owner.decide(3, "not_plagiarized")
    assert decided() == {ROWS[0][0], ROWS[2][0]}


def test_a_first_download_that_fails_is_explained_and_loses_no_recording(page, scored, tmp_path, monkeypatch):
    class Refusal(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

    with run.Store(scored) as first, run.Store(tmp_path / "new", create=True) as store:
        store.settings = run.RunSettings(asr=first.settings.asr)
    usual_cache = cache_root()
    with listening(Refusal) as port:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("SPEECHPLAG_CACHE", str(tmp_path / "cache"))
        with serving(tmp_path / "new", own_process=True) as site:
            page.goto(site.link)
            page.locator("[name=responses]").set_input_files(SAMPLES / "answer04.mp3")
            page.get_by_role("button", name="Upload and score").click()
            expect(page.get_by_role("heading", name="Scoring stopped")).to_be_visible(timeout=120_000)
            expect(page.get_by_role("status")).to_contain_text("Whisper tiny.en is not on this machine")
            expect(page.locator("main")).to_contain_text("The run keeps 1 response")
            for part in usual_cache.glob("*/"):
                shutil.rmtree(tmp_path / "cache" / part.name, ignore_errors=True)
                (tmp_path / "cache" / part.name).symlink_to(part)
            page.get_by_role("button", name="Try again").click()
            expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=120_000)
            assert len(site.store.responses(["answer04"])[0].text.split()) > 30


def test_the_job_page_says_when_the_server_is_down(page, folder):
    with run.Store(folder) as store, store.sole_writer():
        with serving(folder, own_process=True) as site:
            page.goto(site.link)
            page.goto(f"{site.origin}/jobs/{jobs.add(store, 'owner', jobs.JobKind.SCORE)}")
            expect(page.get_by_text("the work goes on")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
        expect(page.get_by_text("the work goes on")).to_be_hidden()


def test_with_no_argument_the_browser_opens_on_classes_that_share_sources_and_rulings(page, tmp_path):
    opened, program = tmp_path / "opened", tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part" && mv "{opened}.part" "{opened}"\n')
    program.chmod(0o700)
    (tmp_path / "model.txt").write_text(f"{CANNED}\n\n{COPIED}")

    def start(name, answers, sources=(), against=()):
        page.get_by_label("Name of a new class").fill(name)
        for earlier in against:
            page.get_by_role("checkbox", name=earlier).check()
        page.get_by_role("button", name="Start a new class").click()
        (tmp_path / "class.zip").write_bytes(zipped(answers))
        page.locator("[name=responses]").set_input_files(tmp_path / "class.zip")
        page.locator("[name=sources]").set_input_files(sources)
        page.get_by_role("button", name="Upload and score").click()
        expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=120_000)

    def status(name, id):
        with run.Store(tmp_path / "data/speechplag/classes" / name) as store:
            return store.entry(id).result.status

    with command(BROWSER=program, XDG_DATA_HOME=tmp_path / "data") as link:
        eventually(opened.exists)
        page.goto(opened.read_text().strip())
        with Visitor(origin := "http://" + urlsplit(link).netloc) as stranger:
            assert stranger.get(opened.read_text().strip()).status_code == 403
            assert stranger.get("/").status_code == 403 and stranger.post("/classes/new").status_code == 401
        start("Année 1", {"a.txt": CANNED, "b.txt": SPOKEN["answer03"]}, [tmp_path / "model.txt"])
        assert status("Année 1", "a") == "flagged"
        page.goto(f"{origin}/allow?response=1&passage=1")
        page.get_by_role("button", name="Allow this phrase").click()
        expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=120_000)
        old_token = page.locator("[name=token]").first.input_value()

        page.get_by_role("link", name="Année 1").click()
        page.get_by_label("Name of a new class").fill("../année 1")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("name has up to 60 letters")
        second = {"c.txt": CANNED, "d.txt": COPIED, "e.txt": f"So. {SPOKEN['answer03']}"}
        start("Année 2", second, against=["Année 1"])
        assert [status("Année 2", id) for id in "de"] == ["flagged", "shared"]
        assert status("Année 2", "c") != "flagged"
        assert page.request.post(f"{origin}/erase/1", form={"token": old_token}).status == 403

    with command("--no-browser", XDG_DATA_HOME=tmp_path / "data") as link:
        page.goto(link)
        page.get_by_role("button", name="Année 1").click()
        page.goto(re.sub("/classes.*", "/?status=all", link))
        expect(page.locator("tbody tr")).to_have_count(2)
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in")
        assert page.goto(link.partition("/enter")[0]).status == 403


def test_the_classes_are_not_served_to_a_network(capsys):
    for arguments in (["--host", "0.0.0.0", "--allow-http"], ["--no-link"]):
        assert main(["serve", *arguments]) == 2
        assert "name" in capsys.readouterr().err
