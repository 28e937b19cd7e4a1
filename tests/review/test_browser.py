"""The app in real Chromium."""

import pytest
from playwright.sync_api import expect

from speechplag.io.banks import read_sources
from speechplag.run.store import accounts, jobs
from speechplag.run.store.accounts import OWNER, Role
from speechplag.run.store.candidate_decisions import decisions_about
from speechplag.run.store.decisions import decisions_on
from tests.review.exam import (
    BROKEN,
    CANNED,
    CLUSTERED,
    HONEST,
    MARKUP,
    PHONE,
    RECITED,
    ROWS,
    SAMPLES,
    SPOKEN,
    VARIED,
    WITH_MARKUP,
    assert_usable,
    table,
    zipped,
)

LEAD_IN = 0.3
#: Where Chromium draws an audio element's button.
PLAY = {"x": 26, "y": 18}


def enter_password(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def sign_in(page, site, name, role):
    password = accounts.add(site.store, name, role)
    page.goto(site.origin)
    enter_password(page, name, password)
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()
    return password


def played_from(page, action):
    """The player's time when, after an action, it has found its place and is playing."""
    audio = page.locator("audio")
    audio.evaluate("a => { a.pause(); a.sought = new Promise(r => a.onseeking = () => r(a.currentTime)) }")
    action()
    start = audio.evaluate("a => a.sought")
    audio.evaluate(
        "(a, start) => new Promise(r => a.ontimeupdate = () => a.currentTime > start + 0.1 && r())", start
    )
    return start


def test_a_rater_listens_and_decides_by_keyboard_and_a_supervisor_adjudicates_and_exports(page, site):
    entry = site.store.entry(ROWS[RECITED - 1][0])
    passage, word = entry.result.passages[0], entry.response.heard.words[-8]
    assert passage.start_time > 5
    sign_in(page, site, "rater", Role.RATER)
    page.get_by_role("link", name=f"Response {RECITED}", exact=True).click()
    page.wait_for_load_state()

    at_passage = pytest.approx(passage.start_time - LEAD_IN, abs=0.05)
    assert played_from(page, lambda: page.keyboard.press("p")) == at_passage
    page.locator("audio").evaluate("(a, time) => a.currentTime = time", passage.end_time - 0.3)
    expect(page.locator("audio")).to_have_js_property("paused", True)
    assert page.locator("audio").evaluate("a => a.currentTime") == pytest.approx(passage.end_time, abs=1.5)
    assert played_from(page, page.locator(".source mark").first.click) == at_passage
    assert played_from(page, page.locator("[data-at]").nth(-8).click) == pytest.approx(
        word.start - LEAD_IN, abs=0.05
    )
    middle = pytest.approx(entry.response.heard.duration / 2, abs=0.3)
    assert played_from(page, page.locator(".waveform").click) == middle

    page.keyboard.press("Enter")
    page.keyboard.type("21n")
    page.keyboard.type("sounds 3 times as fluent")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).not_to_contain_text(f"Response {RECITED} ")
    expect(page.get_by_role("status")).to_have_text(f"Saved: response {RECITED}, plagiarized")
    decided = [(d.account, d.verdict, d.note, d.part) for d in decisions_on(site.store, RECITED)]
    assert decided == [("rater", "plagiarized", "sounds 3 times as fluent", "rating")]
    page.get_by_role("button", name="Sign out").click()

    sign_in(page, site, "supervisor", Role.SUPERVISOR)
    page.get_by_role("button", name="Review the next").click()
    expect(page.locator("#decisions")).to_contain_text("sounds 3 times as fluent")
    page.wait_for_load_state()
    page.keyboard.press("2")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.get_by_role("link", name="Summary").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Decided responses").click()
    rows = table(download.value.path().read_bytes())
    assert [(row["id"], row["label"], row["decided"]) for row in rows] == [(ROWS[0][0], "0", "final")]


def opened(page, site, number):
    page.goto(site.link)
    page.goto(f"{site.origin}/responses/{number}")


def save_by_enter(page, site, number):
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return decisions_on(site.store, number)[-1]


def test_arrows_scroll_and_leave_the_verdict_alone(page, site):
    def scroll_and_save():
        for key in ("ArrowDown", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator("html")).not_to_have_js_property("scrollTop", 0)
        page.keyboard.type("rtem")
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.set_viewport_size({"width": 1000, "height": 400})
    opened(page, site, RECITED)
    page.keyboard.press("1")
    scroll_and_save()
    page.goto(f"{site.origin}/candidates/{RECITED}")
    page.locator("[value=plagiarized]").click()
    scroll_and_save()
    decisions = [*decisions_on(site.store, RECITED), *decisions_about(site.store, ROWS[0][1].lower())]
    assert [(each.verdict, each.reason) for each in decisions] == [("plagiarized", "template")] * 2


def test_the_keys_work_after_clicks_on_the_player_and_the_speed_is_kept(page, site):
    opened(page, site, RECITED)
    audio = page.locator("audio")
    page.get_by_label("Speed").select_option("1.5")
    for click in (page.get_by_role("button", name="Passage 1").click, lambda: audio.click(position=PLAY)):
        click()
        expect(audio).to_have_js_property("paused", False)
        page.keyboard.press("Space")
        expect(audio).to_have_js_property("paused", True)
    page.keyboard.press("2")
    assert save_by_enter(page, site, RECITED).verdict == "not_plagiarized"
    page.goto(f"{site.origin}/responses/{HONEST}")
    played_from(page, page.locator(".waveform").click)
    expect(audio).to_have_js_property("playbackRate", 1.5)


@pytest.mark.parametrize("subject", ["responses", "candidates"])
def test_a_note_is_kept_through_signing_in_again_and_is_never_cut(page, site, subject):
    password = sign_in(page, site, "lead", Role.SUPERVISOR)
    page.goto(f"{site.origin}/{subject}/{CLUSTERED}")
    note = page.get_by_label("Note")
    page.keyboard.type("1n")
    page.keyboard.insert_text("x" * 5010)
    expect(page.get_by_text("this one has 10 too many")).to_be_visible()
    expect(note).to_have_value("x" * 5010)
    note.fill("an hour of listening")
    site.store.db.execute("UPDATE tokens SET expires = 0")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Sign in again").click()
    enter_password(page, "lead", password)
    expect(note).to_have_value("an hour of listening")
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    [decision] = decisions_on(site.store, CLUSTERED) + decisions_about(
        site.store, ROWS[CLUSTERED - 1][1].lower()
    )
    assert (decision.verdict, decision.note) == ("plagiarized", "an hour of listening")
    page.wait_for_load_state()
    assert page.evaluate("sessionStorage.length") == 0


def test_other_forms_wait_with_what_was_typed_while_another_tab_signs_in(page, site):
    password = sign_in(page, site, "lead", Role.SUPERVISOR)
    page.goto(f"{site.origin}/allow?response={CLUSTERED}&passage=1")
    page.get_by_label("Words").fill("as my teacher always says")
    site.store.db.execute("UPDATE tokens SET expires = 0")
    allow = page.get_by_role("button", name="Allow this phrase")
    allow.click()
    with page.context.expect_page() as opening:
        page.get_by_role("link", name="Sign in again").click()
    other = opening.value
    other.goto(site.link)
    allow.click()
    expect(page.get_by_role("alert")).to_contain_text("Another class or account")
    other.goto(f"{site.origin}/sign-in")
    with other.expect_navigation():
        enter_password(other, "lead", password)
    allow.click()
    expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=120_000)
    assert site.store.items["*"].text == "as my teacher always says"

    site.store.db.execute("UPDATE tokens SET expires = 0")
    page.get_by_role("button", name="Review the next").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_page_that_was_open_while_the_run_was_scored_again_saves_nothing_unseen(page, site):
    page.goto(site.link)
    unchanged, supervising = page.context.new_page(), page.context.new_page()
    page.goto(f"{site.origin}/responses/{CLUSTERED}")
    unchanged.goto(f"{site.origin}/responses/{RECITED}")
    page.keyboard.type("1nheard it twice")

    cluster = site.store.value("SELECT cluster FROM responses WHERE number = ?", CLUSTERED)
    supervising.goto(f"{site.origin}/clusters/{cluster}")
    supervising.get_by_label("The common text, rebuilt").fill(f"{CANNED}\nThe End.")
    supervising.get_by_role("button", name="Add to the bank").click()
    expect(supervising.get_by_role("heading", name="Queue")).to_be_visible(timeout=120_000)
    assert read_sources(site.folder / "sources.csv")[-1].text == f"{CANNED}\nThe End."

    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("scored again meanwhile")
    expect(page.locator("[name=note]")).to_have_value("heard it twice")
    assert decisions_on(site.store, CLUSTERED) == []
    for tab, number in ((page, CLUSTERED), (unchanged, RECITED)):
        tab.wait_for_load_state()
        tab.locator("[value=plagiarized]").check()
        with tab.expect_navigation():
            tab.locator("[name=note]").press("Enter")
        assert len(decisions_on(site.store, number)) == 1


def test_on_a_phone_the_verdicts_are_in_view_and_the_player_has_room(page, still):
    page.set_viewport_size(PHONE)
    opened(page, still, RECITED)
    for control in (page.get_by_role("radio", name="Unsure"), page.get_by_role("button", name="Save")):
        expect(control).to_be_in_viewport(ratio=1)
    assert page.locator("audio").bounding_box()["width"] > 0.8 * PHONE["width"]


def test_written_sentences_and_both_copies_of_a_recording_can_be_played(page, varied):
    opened(page, varied, VARIED["written"])
    sentences = varied.store.entry("written").result.style.sentences
    start = played_from(page, page.get_by_role("button", name=f"Sentence {len(sentences)}").click)
    assert start == pytest.approx(max(0, sentences[-1].start_time - LEAD_IN), abs=0.05)
    page.goto(f"{varied.origin}/responses/{VARIED['copy']}")
    for playing, resting in ((0, 1), (1, 0)):
        page.locator(".waveform").nth(playing).click()
        expect(page.locator("audio").nth(playing)).to_have_js_property("readyState", 4)
        expect(page.locator("audio").nth(playing)).to_have_js_property("paused", False)
        expect(page.locator("audio").nth(resting)).to_have_js_property("paused", True)


def test_a_teacher_uploads_a_zip_and_lands_in_the_queue(page, empty_site, tmp_path):
    files = {
        "Ana Quuxley_101_assignsubmission_file/talk.mp3": (SAMPLES / "answer04.mp3").read_bytes(),
        "Bo Quuxson_102_assignsubmission_file/talk.txt": SPOKEN["answer03"],
        "<img src=x onerror=alert(1)>.png": "a picture",
    }
    (tmp_path / "class.zip").write_bytes(zipped(files))
    page.goto(empty_site.link)
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose recordings")
    page.locator("[name=responses]").set_input_files(tmp_path / "class.zip")
    page.locator("[name=sources]").set_input_files(SAMPLES / "sources.csv")
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("heading", name="Queue")).to_be_visible(timeout=300_000)
    expect(page.get_by_role("status")).to_contain_text("<img src=x onerror=alert(1)>.png")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text("Ana Quuxley")
    page.locator("tbody a").click()
    page.wait_for_load_state()
    assert played_from(page, page.get_by_role("button", name="Passage 1").click) > 5


def test_an_appeal_file_plays_and_prints_with_no_server_and_keeps_markup_as_text(page, site, tmp_path):
    owner = site.owner()
    for number in (WITH_MARKUP, RECITED):
        owner.decide(number, "unsure", MARKUP)
        (tmp_path / f"{number}.html").write_bytes(
            owner.get(f"/responses/{number}/appeal.html?note=1&note=2").content
        )
    page.goto(site.link)
    saved = [(tmp_path / f"{number}.html").as_uri() for number in (WITH_MARKUP, RECITED)]
    for address in (f"{site.origin}/responses/{WITH_MARKUP}", *saved):
        page.goto(address)
        expect(page.locator(".history .verbatim")).to_have_text(MARKUP)
        assert page.title() != "ran" and page.locator("main img").count() == 0
    start = site.store.entry(ROWS[0][0]).result.passages[0].start_time
    assert played_from(page, page.get_by_role("button", name="Passage 1").click) == pytest.approx(
        start - LEAD_IN, abs=0.05
    )
    assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 2


def test_every_page_passes_axe_and_fits_the_screen(page, site, varied, tmp_path):
    """The candidates' pages and the reports on them are checked in tests/candidates/test_month.py."""
    owner = site.owner()
    site.signed_in("rater").decide(RECITED, "unsure", "a note")
    owner.decide(RECITED, "plagiarized")
    site.store.db.execute(
        "INSERT INTO jobs (account, folder, state, message) VALUES ('', '', 'failed', 'why')"
    )
    cluster = site.store.value("SELECT id FROM clusters")
    paths = ["/?status=all&item=place", "/clusters", f"/clusters/{cluster}", "/upload", "/jobs/1", "/docs"]
    paths += ["/sources", "/sources/edit?id=baking-bread", "/items", "/items/edit?item=place", "/accounts"]
    paths += ["/erase/1", "/allow?response=1&passage=1", f"/responses/{BROKEN}/replace", "/sign-in"]
    paths += [f"/responses/{number}" for number in (RECITED, BROKEN)]
    (tmp_path / "report.html").write_bytes(owner.get("/export/report.html").content)
    addresses = [site.origin + path for path in paths] + [(tmp_path / "report.html").as_uri()]
    addresses += [f"{varied.origin}/responses/{VARIED[name]}" for name in ("written", "copy", "reciting")]
    page.goto(varied.link)
    page.goto(site.link)
    with site.store.sole_writer():
        job = jobs.add(site.store, OWNER.name, jobs.JobKind.SCORE)
        for address in [*addresses, f"{site.origin}/jobs/{job}"]:
            assert page.goto(address).ok, address
            assert_usable(page)
