import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from speechplag import run
from speechplag.review.routes import api
from tests.review.exam import PAIRED, ROWS, SAMPLES, SPOKEN, Visitor, zipped


def test_posts_are_scored_once_however_often_they_are_retried(site):
    platform = site.platform()
    body = {"id": "day 2/007?", "speaker": 17, "item": "skill", "transcript": SPOKEN["answer10"]}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: platform.post("/api/transcripts?wait=0", json=body), range(4)))
    assert {answer.status_code for answer in answers} == {202}
    result = platform.get(answers[0].headers["location"], params={"wait": 120}).json()
    assert (result["id"], result["status"], result["source"]) == (body["id"], "flagged", "repairing-bicycles")
    passage = result["passages"][0]
    assert result["transcript"][passage["start"] : passage["end"]] == passage["text"]

    files = {"audio": ("../x.wav", (SAMPLES / "answer06.mp3").read_bytes())}
    heard = platform.post("/api/recordings?wait=120", files=files, data={"item": "study"}).json()
    assert (heard["status"], heard["source"]) == ("flagged", "studying-alone")
    assert 0 <= heard["passages"][0]["start_time"] < heard["passages"][0]["end_time"]
    # With scoring locked out, only a stored result can come back.
    with site.store.sole_writer(wait=True):
        assert platform.post("/api/recordings?wait=0", files=files, data={"item": "study"}).json() == heard
        for retyped in ({}, {"speaker": "17.0", "item": "Skill"}):
            assert platform.post("/api/transcripts?wait=0", json=body | retyped).json() == result
    assert site.store.value("SELECT count(*) FROM responses") == len(ROWS) + 2
    kept = [path.read_bytes() for path in site.folder.rglob("*") if path.suffix in (".wav", ".mp3")]
    assert kept.count(files["audio"][1]) == 1

    for other in ({"transcript": "something else"}, {"speaker": "18"}, {"item": "place"}):
        assert platform.post("/api/transcripts", json=body | other).status_code == 409
    owner = site.owner()
    assert owner.get(heard["page"] + "/audio.wav").status_code == 200
    owner.decide(int(heard["page"].split("/")[-1]), "not_plagiarized")
    assert platform.get(f"/api/responses/{heard['id']}").json()["decision"] == "not_plagiarized"
    broken = platform.post("/api/recordings?wait=120", files={"audio": ("x.mp3", b"<html>")}).json()
    assert broken["status"] == "error" and str(site.folder) not in broken["reason"]
    assert platform.post("/api/recordings?wait=0", files={"audio": ("y.mp3", b"<html>")}).json() == broken


@pytest.fixture(scope="module")
def platform(still):
    return still.platform()


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ("{}", 422),
        ("not json", 422),
        ('{"transcript": "a", "speeker": "b"}', 422),
        ('{"transcript": "a", "id": "two\\nlines"}', 422),
        ('{"transcript": "\\ud800"}', 422),
        pytest.param('{"transcript": "' + "a " * 20_001 + '"}', 413, id="long"),
        pytest.param("[" * 100_000, 400, id="deep"),
    ],
)
def test_bad_posts_are_refused_with_a_reason(still, platform, content, status):
    answer = platform.post("/api/transcripts", content=content, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and answer.json()["detail"]
    assert still.store.value("SELECT count(*) FROM responses") == len(ROWS)


def test_a_backlog_is_limited(platform, monkeypatch):
    monkeypatch.setattr(api, "MOST_UNSCORED", 0)
    answer = platform.post("/api/transcripts", json={"transcript": "a"})
    assert answer.status_code == 429 and answer.headers["retry-after"]


def test_a_shared_response_comes_with_its_evidence(platform):
    result = platform.get(f"/api/responses/{ROWS[PAIRED - 1][0]}").json()
    assert result["status"] == "shared" and "pigeons" in result["passages"][0]["source_text"]


def test_an_erased_speaker_is_not_taken_in_again(site):
    run.forget(site.folder, ROWS[3][1])
    files, data = {"audio": ("x.mp3", b"a voice")}, {"speaker": ROWS[3][1]}
    assert site.platform().post("/api/recordings", files=files, data=data).status_code == 410
    assert not list(site.folder.rglob("x.mp3"))


def test_the_documentation_shows_every_operation(still):
    stranger = still.stranger()
    document = stranger.get("/openapi.json").json()
    paths = document["paths"]
    assert {"Result", "Passage", "Transcript", "Recording"} <= set(document["components"]["schemas"])
    assert set(paths) == {"/api/transcripts", "/api/recordings", "/api/responses/{id}", "/api/changes"}
    assert list(paths["/api/recordings"]["post"]["requestBody"]["content"]) == ["multipart/form-data"]
    assert all(f"<code>{path}</code>" in stranger.get("/docs").text for path in paths)


@contextmanager
def served_until_killed(folder):
    command = [sys.executable, "-m", "speechplag", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout if "http" in line)
            origin, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/enter\?token=(.{40,})", link).groups()
            with Visitor(origin, headers={"Authorization": f"Bearer {token}"}) as owner:
                owner.get(link)
                yield owner
        finally:
            server.kill()
            # This ends only when the scoring process, which shares the pipe, has ended too.
            server.stdout.read()


def test_accepted_work_survives_a_kill(tmp_path):
    folder = tmp_path / "not there yet"
    with served_until_killed(folder) as owner:
        assert owner.get("/").url.path == "/upload"
        files = [
            ("responses", ("class.zip", zipped({"uploaded.txt": SPOKEN["answer02"]}))),
            ("sources", ("sources.csv", (SAMPLES / "sources.csv").read_bytes())),
        ]
        assert owner.submit("/upload", files).url.path == "/jobs/1"
        body = {"id": "posted", "transcript": SPOKEN["answer10"]}
        assert owner.post("/api/transcripts?wait=0", json=body).status_code == 202
    with served_until_killed(folder) as owner:
        owner.finish(owner.get("/jobs/1"))
        for id in ("posted", "uploaded"):
            assert owner.get(f"/api/responses/{id}?wait=120").json()["status"] == "flagged"
