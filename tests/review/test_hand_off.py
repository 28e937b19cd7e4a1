"""What a platform or a supervisor takes away: decisions, partners and their own fields."""

import csv
import io
import json

import pytest

from speechplag import run
from speechplag.identity import id_key
from speechplag.review.routes import api
from speechplag.run.steps import tables
from speechplag.run.store.accounts import Account, Role
from speechplag.run.store.candidate_decisions import decide_about
from speechplag.run.store.decisions import DecisionReason, Verdict, decide
from speechplag.run.store.evidence import evidence_of, number_of
from tests.review.exam import PAIRED, ROWS, SAMPLES
from tests.run.helpers import results

PAIRED_ID, PAIRED_SPEAKER = ROWS[PAIRED - 1][:2]


def downloaded(visitor, name):
    answer = visitor.get(f"/download/{name}.csv")
    assert answer.status_code == 200 and name in answer.headers["content-disposition"]
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"), newline="")))


def feed(platform, cursor=0):
    listed, more = [], True
    while more:
        page = platform.get("/api/changes", params={"cursor": cursor, "limit": 3}).json()
        listed, cursor, more = listed + page["changes"], page["cursor"], page["more"]
    return listed, cursor


def test_a_decision_reaches_the_feed_the_downloads_and_the_tables(site):
    platform, owner = site.platform(), site.owner()
    listed, cursor = feed(platform)
    assert sorted(change["id"] for change in listed) == sorted(row[0] for row in ROWS)
    assert feed(platform, cursor) == ([], cursor) and not tables.are_stale(site.store)

    site.signed_in("rater").decide(PAIRED, "plagiarized")
    [change], cursor = feed(platform, cursor)
    assert (change["id"], change["rating"], change["decision"]) == (PAIRED_ID, "plagiarized", None)
    supervisor, evidence = Account("boss", Role.SUPERVISOR), evidence_of(site.store, PAIRED)
    decide(site.store, supervisor, evidence, Verdict.NOT_PLAGIARIZED, "", reason=DecisionReason.TAUGHT_PHRASE)
    [change], cursor = feed(platform, cursor)
    assert (change["decision"], change["decision_reason"]) == ("not_plagiarized", "taught phrase")
    assert change.items() <= platform.get(f"/api/responses/{PAIRED_ID}").json().items()

    rows = {row["id"]: row for row in downloaded(owner, "results")}
    cells = [rows[PAIRED_ID][name] for name in ("status", "decision", "decision_reason", "decided", "email")]
    assert cells == ["shared", "not_plagiarized", "taught phrase", "final", change["extra"]["email"]]
    assert change["partners"] == {rows[PAIRED_ID]["partners"]: "wording"}
    run.export(site.store)
    assert results(site.folder) == rows
    students = {row["speaker"]: row for row in downloaded(owner, "class")}
    assert students[PAIRED_SPEAKER]["decision"] == "not_plagiarized" and students[PAIRED_SPEAKER]["email"]

    decide_about(site.store, id_key(PAIRED_SPEAKER), "boss", Verdict.PLAGIARIZED, DecisionReason.TEMPLATE)
    assert platform.get(f"/api/responses/{PAIRED_ID}").json()["candidate_decision"] == "plagiarized"
    for name in ("class", "candidates"):
        student = next(row for row in downloaded(owner, name) if row["speaker"] == PAIRED_SPEAKER)
        assert (student["decision"], student["decision_reason"]) == ("plagiarized", "template")


@pytest.mark.parametrize("name", ["results", "class", "candidates"])
def test_raters_download_nothing(still, name):
    assert still.signed_in(f"rater of {name}").get(f"/download/{name}.csv").status_code == 403


def test_an_erased_person_leaves_the_feed_and_their_partner_changes(site):
    platform = site.platform()
    [partner] = platform.get(f"/api/responses/{PAIRED_ID}").json()["partners"]
    _, cursor = feed(platform)
    run.forget(site.folder, PAIRED_SPEAKER)
    assert {change["id"]: change["partners"] for change in feed(platform, cursor)[0]}[partner] == {}
    assert PAIRED_ID not in json.dumps(feed(platform)) and PAIRED_SPEAKER not in json.dumps(feed(platform))
    body = {"transcript": "back again", "speaker": PAIRED_SPEAKER.swapcase()}
    assert platform.post("/api/transcripts", json=body).status_code == 410
    assert platform.get("/api/changes?cursor=99999").status_code == 422


def test_posts_take_the_users_own_fields(site, monkeypatch):
    platform = site.platform()
    body = {"id": "own", "transcript": "some words", "extra": {"centre": "=Leeds", "seat": 12, "EMAIL": "x"}}

    def post(**changes):
        return platform.post("/api/transcripts?wait=0", json=body | changes)

    with site.store.sole_writer():
        assert (
            post().json()["extra"]
            == post().json()["extra"]
            == {"centre": "=Leeds", "seat": "12", "email": "x"}
        )
        assert post(extra={"centre": "York"}).status_code == 409
        for bad in ({"": "a"}, {"a": ["b"]}, {"a": "b" * 501}, {str(i): "" for i in range(51)}, "centre"):
            assert post(id="bad", extra=bad).status_code == 422
        files = {"audio": ("a.mp3", (SAMPLES / "answer01.mp3").read_bytes())}
        for extra, status in (("York", 422), ('{"centre": "York", "seat": 3}', 202)):
            answer = platform.post("/api/recordings?wait=0", files=files, data={"extra": extra})
            assert answer.status_code == status
        assert answer.json()["extra"] == {"centre": "York", "seat": "3"}
        monkeypatch.setattr(api, "MOST_COLUMNS", 3)
        assert post(id="wide", extra={"fourth": "column"}).status_code == 422
    assert number_of(site.store, "bad") is number_of(site.store, "wide") is None
    assert platform.get("/api/responses/own?wait=120").status_code == 200
    assert {row["id"]: row["centre"] for row in downloaded(site.owner(), "results")}["own"] == "'=Leeds"
