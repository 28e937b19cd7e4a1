"""A testing body's month in real Chromium: two sittings, from upload to the hand-off files."""

import pytest
from playwright.sync_api import expect

from speechplag.review.lobby import Lobby
from speechplag.run.classes import classes_folder
from tests.candidates.helpers import parsed, table_rows, words
from tests.candidates.sittings import NEW_FUTURE, PAIR, RETAKER, TASKS
from tests.review.conftest import TOKEN, on_loopback
from tests.review.exam import assert_usable
from tests.run.helpers import read_rows


@pytest.fixture
def link(tmp_path, monkeypatch):
    """Into what `speechplag serve` runs when it is given no run."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    if not classes_folder().is_relative_to(tmp_path.resolve()):
        pytest.skip("the user's data folder cannot be moved on this system")
    with on_loopback(Lobby(TOKEN)) as port:
        yield f"http://127.0.0.1:{port}/classes/enter?token={TOKEN}"


def upload(page, link, responses, *, bank=None, against=None):
    page.goto(link)
    if against:
        assert_usable(page)
    page.get_by_label("Name of a new class").fill(responses.stem)
    if against:
        page.get_by_role("checkbox", name=against).check()
    page.get_by_role("button", name="Start a new class").click()
    page.get_by_label("Recordings").set_input_files(responses)
    if bank:
        page.get_by_label("Sources").set_input_files(bank)
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=300_000)


def go_to(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()


def decide(page, verdict, reason, note=""):
    page.get_by_role("radio", name=verdict).first.check()
    page.get_by_label("Reason").select_option(reason)
    page.get_by_label("Note", exact=True).fill(note)
    with page.expect_navigation():
        page.locator("#decision .primary").click()
    expect(page.get_by_role("status").first).to_contain_text("aved")


def downloaded(page, control, path):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path)
    return path


def decide_on_january(page):
    go_to(page, "Candidates")
    expect(page.locator(".listing tbody tr")).to_have_count(4)
    assert_usable(page)
    page.get_by_role("link", name=RETAKER).click()
    expect(page.locator("#answers tbody tr")).to_have_count(len(TASKS))
    page.get_by_role("link", name="journey").click()
    decide(page, "Plagiarized", "recited")
    # Their other alert comes next.
    expect(page.locator("h1")).to_contain_text(RETAKER)
    page.get_by_role("link", name="Back to the candidate").click()
    decide(page, "Plagiarized", "recited", "Two model answers, as with Quux-M1.")
    page.get_by_role("link", name="Go on to").click()
    expect(page.locator("#partners")).to_contain_text("on city, teacher")
    decide(page, "Not plagiarized", "taught phrase")


def decide_on_february(page):
    go_to(page, "Candidates")
    expect(page.get_by_role("row", name=RETAKER)).to_contain_text("Confirmed in january")
    page.get_by_role("link", name=RETAKER).click()
    expect(page.locator("#past")).to_contain_text("(journey)")
    page.get_by_role("link", name="hobby").click()
    decide(page, "Plagiarized", "recited")
    # It was their only alert, so this is their own page again.
    decide(page, "Plagiarized", "recited", "A second time.")
    assert_usable(page)


def test_two_sittings_from_upload_to_hand_off(page, link, inputs, tmp_path):
    upload(page, link, inputs / "january.csv", bank=inputs / "bank.csv")
    decide_on_january(page)
    upload(page, link, inputs / "february.csv", against="january")
    decide_on_february(page)
    page.get_by_role("checkbox", name="A second time.").check()
    appeal = downloaded(page, page.get_by_role("button", name="appeal file"), tmp_path / "appeal.html")
    go_to(page, "Summary")
    assert_usable(page)
    files = {"Download this report": "centres.html", "Results": "results.csv", "Candidate list": "people.csv"}
    centres, results, people = (
        downloaded(page, page.locator("main").get_by_role("link", name=title), tmp_path / name)
        for title, name in files.items()
    )

    page.goto(appeal.as_uri())
    assert_usable(page)
    text = page.content()
    assert "A second time." in text and "quux" not in text.lower().replace(RETAKER.lower(), "")

    page.goto(centres.as_uri())
    assert_usable(page)
    report = parsed(page.content())
    # One of January's pair was cleared.
    assert table_rows(report, "#rates")["Harbour"][:2] == ["Harbour Stands out", "6 of 7"]
    (new,) = [row for row in report.select("#trends tbody tr") if "New" in row.stripped_strings]
    assert NEW_FUTURE[:30].lower() in words(new).lower() and "Harbour (2)" in words(new)

    rows = {row["id"]: row for row in read_rows(results)}
    handed_on = {"decision": "plagiarized", "decision_reason": "recited", "Centre": "Harbour"}
    assert len(rows) == 65 and handed_on.items() <= rows[f"{RETAKER}/hobby"].items()
    assert rows["Quux-H4/city"]["status"] == "shared" and PAIR[0] in rows["Quux-H4/city"]["partners"]
    (decided,) = [row for row in read_rows(people) if row["decision"]]
    assert (handed_on | {"speaker": RETAKER, "past_findings": "january"}).items() <= decided.items()
