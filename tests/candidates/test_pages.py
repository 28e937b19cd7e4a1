"""The list of candidates, a candidate's page, decisions about people, and candidates.csv."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from speechplag import run
from speechplag.run.steps import tables
from speechplag.run.store import candidates
from speechplag.run.store.accounts import Role
from speechplag.run.store.candidate_decisions import decide_about, decisions_about
from speechplag.run.store.decisions import LONGEST_NOTE, DecisionReason, Verdict
from speechplag.run.store.past_findings import PastFindings
from tests.candidates.helpers import RATER, parsed, rule_on, table_rows, version_1_run, words
from tests.candidates.sittings import BANK, PAIR, RETAKER, SCHOOL_CITY, SCHOOL_TEACHER, TASKS
from tests.review.conftest import serving
from tests.review.exam import MARKUP, hidden_fields
from tests.run.helpers import honest_rows, read_rows, row, score


def address(site, speaker):
    return f"/candidates/{candidates.candidate_named(site.store, speaker).number}"


def listed(visitor, **query):
    return table_rows(parsed(visitor.get("/candidates", params=query).text), ".listing")


def by_speaker(folder):
    return {cells["speaker"]: cells for cells in read_rows(folder / "candidates.csv")}


def test_the_table_has_a_row_for_each_speaker_strongest_first(scored_january):
    rows = by_speaker(scored_january)
    assert list(rows[RETAKER])[:6] == ["speaker", "responses", "flagged", "shared", "scripted", "decision"]
    assert len(rows) == 9 and list(rows)[:4] in ([RETAKER, *pair, "Quux-M1"] for pair in (PAIR, PAIR[::-1]))
    wanted = {
        "responses": "5",
        "flagged": "0",
        "shared": "2",
        "repeat_partners": PAIR[1],
        "Centre": "Harbour",
    }
    assert wanted.items() <= rows[PAIR[0]].items()
    # They recite one source, which makes them partners on one item only.
    assert rows[RETAKER]["repeat_partners"] == rows["Quux-M1"]["repeat_partners"] == ""


def test_the_table_joins_spellings_and_keeps_clashing_columns_apart(tmp_path):
    rows = [
        row("a", speaker="Ana Ruiz", room="1", decision="=pass"),
        row("b", speaker="ana ruiz", room="2", decision="=PASS"),
        row("nameless", speaker=""),
    ]
    table = by_speaker(score(tmp_path, rows))
    assert set(table) == {"Ana Ruiz", "nameless"}
    ana = table["Ana Ruiz"]
    assert (ana["responses"], ana["room"], ana["decision"], ana["input_decision"]) == (
        "2",
        "1; 2",
        "",
        "'=pass",
    )


def test_a_supervisor_decides_about_a_candidate(january):
    with serving(january) as site:
        owner, path = site.owner(), address(site, PAIR[0])
        assert set(listed(owner)) == {RETAKER, *PAIR, "Quux-M1"}
        assert set(listed(owner, search="harbour")) == {RETAKER, *PAIR}
        page = owner.get(path)
        answers = table_rows(parsed(page.text), "#answers")
        assert set(answers) == set(TASKS) and set(list(answers)[:2]) == {"city", "teacher"}
        partners = parsed(page.text).select_one("#partners li")
        assert words(partners) == f"{PAIR[1]} on city, teacher"
        assert parsed(owner.get(partners.a["href"]).text).h1.bdi.string == PAIR[1]

        form = hidden_fields(page) | {"verdict": "plagiarized", "reason": "template", "note": MARKUP}
        for _ in range(2):
            saved = parsed(owner.post(f"{path}/decisions", data=form).text)
        assert words(saved.select_one("[role=status]")) == f"Saved: plagiarized. Go on to {RETAKER}"
        assert [note.string for note in saved.select(".history .verbatim")] == [MARKUP]
        assert PAIR[0] not in listed(owner) and list(listed(owner, among="decided")) == [PAIR[0]]
        assert tables.are_stale(site.store) or by_speaker(january)[PAIR[0]]["decision"]
        tables.export(site.store)
        assert by_speaker(january)[PAIR[0]]["decision_reason"] == "template"

        owner.post(f"{path}/decisions", data=form | {"verdict": "unsure", "reason": ""})
        assert PAIR[0] in listed(owner)
        assert [each.verdict for each in decisions_about(site.store, "quux-h2")] == ["plagiarized", "unsure"]


@pytest.mark.parametrize(
    ("change", "status"),
    [({"evidence": "stale"}, 409), ({"note": "n" * (LONGEST_NOTE + 1)}, 422)],
    ids=["changed answers", "long note"],
)
def test_a_refused_decision_keeps_what_was_typed(january, change, status):
    with serving(january) as site:
        owner, path = site.owner(), address(site, RETAKER)
        form = (
            hidden_fields(owner.get(path))
            | {"verdict": "unsure", "reason": "recited", "note": "mine"}
            | change
        )
        answer = owner.post(f"{path}/decisions", data=form)
        page = parsed(answer.text)
        assert answer.status_code == status and page.textarea.string == form["note"]
        kept = [field["value"] for field in page.select("#decision :is([checked], [selected])")]
        assert kept == ["unsure"] * (status == 422) + ["recited"]
        assert not decisions_about(site.store, "quux-h1")


def test_raters_stay_blind(january):
    with serving(january) as site:
        rater, path = site.signed_in("rater"), address(site, RETAKER)
        decide_about(site.store, "quux-h1", "supervisor", Verdict.PLAGIARIZED, note="zugzwang")
        for address_ in ("/candidates", path, f"{path}/appeal.html", "/download/candidates.csv"):
            refusal = rater.get(address_)
            assert refusal.status_code == 403 and "quux" not in refusal.text.lower()
        page = rater.get(path.replace("candidates", "responses"))
        assert not any(word in page.text.lower() for word in ("quux", "zugzwang", "/candidates"))
        assert rater.listed(candidate=1) == rater.listed() != site.owner().listed(candidate=1)
        form = hidden_fields(page) | {"verdict": "unsure"}
        assert rater.post(f"{path}/decisions", data=form).status_code == 403
        assert site.signed_in("second", Role.SUPERVISOR).get(path).status_code == 200


def test_lists_are_searched_and_paged(tmp_path):
    rows = honest_rows(60) + [row(f"long{n}", speaker=MARKUP) for n in range(55)]
    with serving(score(tmp_path, rows, "--no-scripted")) as site:
        owner = site.owner()
        first, second = listed(owner, among="all"), listed(owner, among="all", page=2)
        assert (len(first), len(first | second)) == (50, 61) and listed(owner, among="all", page=9) == second
        assert list(listed(owner, among="all", search=" P-H01")) == [f"p-h01{n}" for n in range(10)]
        assert list(listed(owner, among="all", search="long7")) == [MARKUP]
        assert not listed(owner, among="all", search="%") and not listed(owner)
        page = parsed(owner.get(address(site, MARKUP)).text)
        later = parsed(owner.get(page.select_one("[rel=next]")["href"]).text)
        assert len(table_rows(page, "#answers") | table_rows(later, "#answers")) == 55
        assert not page.select("main script, main img") and owner.get("/candidates/999").status_code == 404


def test_a_partner_in_a_past_sitting_is_named_with_it(january, tmp_path):
    rows = [
        row("a", SCHOOL_CITY, speaker="Newcomer", item="city"),
        row("b", SCHOOL_TEACHER, speaker="Newcomer", item="teacher"),
    ]
    folder = score(tmp_path, rows, "--against", january)
    with serving(folder) as site:
        owner = site.owner()
        partners = [words(each) for each in parsed(owner.get("/candidates/1").text).select("#partners li")]
        assert partners == [f"{name} (in january) on city, teacher" for name in PAIR]
        rule_on(folder, "b", "not_plagiarized")
        assert not parsed(owner.get("/candidates/1").text).select("#partners li")


def past_of(folder, speaker):
    with run.Store(folder) as store:
        found = PastFindings(store).of(candidates.candidate_named(store, speaker))
    return [(finding.run, finding.items, finding.about_person) for finding in found]


def test_past_findings_follow_the_past_run(january, february):
    def age():
        os.utime(january / "run.sqlite", (0, (january / "run.sqlite").stat().st_mtime - 60))

    rule_on(january, f"{RETAKER}/journey", "plagiarized", RATER)
    age()
    assert past_of(february, RETAKER) == []
    rule_on(january, f"{RETAKER}/hobby", "plagiarized")
    age()
    assert past_of(february, RETAKER) == [("january", ["hobby"], False)]
    with run.Store(february) as store:
        run.export(store)
    assert [each["past_findings"] for each in by_speaker(february).values()].count("january") == 1
    with run.Store(january) as store:
        decide_about(store, "quux-h1", "supervisor", Verdict.PLAGIARIZED, DecisionReason.RECITED)
        assert past_of(february, RETAKER) == [("january", ["hobby"], True)]
        decide_about(store, "quux-h1", "supervisor", Verdict.NOT_PLAGIARIZED)
        assert past_of(february, RETAKER) == []
    shutil.rmtree(january)
    with serving(february) as site:
        assert "january are missing here" in site.owner().get(address(site, RETAKER)).text


def test_findings_in_a_read_only_run_of_version_1(tmp_path, monkeypatch):
    old = version_1_run(tmp_path / "old")
    with closing(sqlite3.connect(old / "run.sqlite")) as db, db:
        # As that release stores a supervisor's call on "bread", whose speaker is "2000.0".
        db.execute("UPDATE standings SET final = 1 WHERE verdict = 'plagiarized'")
    before, access = (old / "run.sqlite").read_bytes(), os.access
    # Root may write anywhere.
    monkeypatch.setattr(
        os, "access", lambda path, mode: not str(path).startswith(str(old)) and access(path, mode)
    )
    rows = [row("a", BANK["ferry"], speaker="2000"), row("b", speaker="P2"), *honest_rows(2)]
    table = by_speaker(score(tmp_path, rows, "--against", old))
    assert (table["2000"]["past_findings"], table["P2"]["past_findings"]) == ("old", "")
    assert (old / "run.sqlite").read_bytes() == before


def test_a_response_without_a_speaker_has_no_past(january, tmp_path):
    rule_on(january, f"{RETAKER}/hobby", "plagiarized")
    assert past_of(score(tmp_path, [row(RETAKER, speaker="")], "--against", january), RETAKER) == []
