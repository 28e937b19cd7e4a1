"""Kills `serve` while a platform posts answers and a supervisor decides."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import httpx
from lxml import html

from scripts.crash.scenarios import TEXTS, Scenario, Score, honest, require, run, select, write_exam
from scripts.crash.victim import Victim

POSTS = {f"post{number}": honest(f"post{number}") for number in range(8)}
POSTS |= {f"recited{number}": text for number, text in enumerate(list(TEXTS.values())[2:4])}
VERDICTS = {f"h{number}-1": "not_plagiarized" for number in range(6)}
VERDICTS |= dict.fromkeys(("r0-1", "r1-1"), "plagiarized")
_PATIENCE = 600


class Serve(Scenario):
    #: Scores what the last server left, and writes the tables.
    command = ("score", "--out", "run")

    def prepare(self) -> None:
        write_exam()
        run(*Score.command)

    def begin_round(self) -> None:
        self._acknowledged: set[str] = set()

    def is_served(self) -> bool:
        return len(self._acknowledged) == len(POSTS) + len(VERDICTS)

    def serve(self, log: Path, chance: Random | None) -> None:
        """Send all that was not acknowledged yet. With `chance`, the server is killed in the middle."""
        start = log.stat().st_size
        server = Victim(("serve", "run", "--port", "0"), log)
        # Plain HTTP needs no certificates, and loading them is slow.
        client = httpx.Client(timeout=_PATIENCE, trust_env=False, verify=False)
        with ThreadPoolExecutor(2) as senders, client:
            try:
                client.base_url, token = _announced(server, log, start)
                client.get("/enter", params={"token": token})
                # Waiting for a result has the kill fall in the scoring, which is slow to start.
                wait = 120 if chance and chance.random() < 0.1 else 0
                enough = len(self._acknowledged) + (chance.randrange(5) if chance else 1000)
                sending = [
                    senders.submit(self._send, POSTS, partial(_post, client, token, wait)),
                    senders.submit(self._send, VERDICTS, partial(_decide, client)),
                ]
                while len(self._acknowledged) < enough and not all(each.done() for each in sending):
                    time.sleep(0.002)
                time.sleep(chance.uniform(0, 3 if wait else 0.03) if chance else 0)
            finally:
                status = server.kill()
            for each in sending:
                each.result()
        require(status < 0, f"the server ended by itself with {status}")

    def _send(self, requests: dict[str, str], send: Callable[[str, str], httpx.Response]) -> None:
        for id, content in requests.items():
            if id not in self._acknowledged:
                try:
                    reply = send(id, content)
                except httpx.TransportError:
                    return
                require(reply.status_code < 400, f"{id} was answered with {reply.status_code}")
                self._acknowledged.add(id)

    def check_after_kill(self) -> None:
        stored = select("SELECT id, text FROM responses JOIN texts USING (number)") + self._decisions()
        for id in self._acknowledged:
            require((id, (POSTS | VERDICTS)[id]) in stored, f"{id} was acknowledged, and then lost")

    def outcome(self) -> dict[str, object]:
        return super().outcome() | {"decisions": self._decisions()}

    def _decisions(self) -> list[tuple]:
        return select("SELECT id, verdict FROM decisions JOIN responses r ON r.number = response ORDER BY id")


def _announced(server: Victim, log: Path, start: int) -> tuple[str, str]:
    """The server's own address on this machine, and its token."""
    while not (
        link := re.search(rb"(http://127\.0\.0\.1:\d+)/enter\?token=(\S+)\n", log.read_bytes()[start:])
    ):
        require(server.is_alive(), "the server did not start")
        time.sleep(0.01)
    return link[1].decode(), link[2].decode()


def _post(client: httpx.Client, token: str, wait: int, id: str, text: str) -> httpx.Response:
    body, key = {"id": id, "speaker": id, "transcript": text}, {"Authorization": f"Bearer {token}"}
    return client.post("/api/transcripts", params={"wait": wait}, json=body, headers=key)


def _decide(client: httpx.Client, id: str, verdict: str) -> httpx.Response:
    [(number,)] = select(f"SELECT number FROM responses WHERE id = '{id}'")
    page, action = html.fromstring(client.get(f"/responses/{number}").text), f"/responses/{number}/decisions"
    hidden = page.xpath(f'//form[starts-with(@action, "{action}")]//input[@type="hidden"]')
    return client.post(action, data={field.name: field.value for field in hidden} | {"verdict": verdict})
