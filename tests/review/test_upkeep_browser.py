"""The upkeep pages in real Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from speechplag.io.banks import read_sources
from speechplag.run.store.decisions import decisions_on
from tests.review.exam import BROKEN, CANNED, CLUSTERED, RECITED
from tests.review.test_browser import LAPTOP, PHONE, browser, page  # noqa: F401

# ruff: noqa: F811


def test_a_page_that_was_open_while_the_run_was_scored_again_saves_nothing_unseen(browser, page, site):
    page.goto(site.link)
    other = browser.new_context(storage_state=page.context.storage_state())
    unchanged, supervising = other.new_page(), other.new_page()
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


@pytest.mark.parametrize(("size", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")], ids=["laptop", "phone"])
def test_the_upkeep_pages_pass_axe_and_fit_the_screen(page, still, size, scheme):
    still.signed_in(f"rater {scheme}")
    source = read_sources(still.folder / "sources.csv")[0].id
    paths = ["/sources", f"/sources/edit?id={source}", "/items", "/items/edit?item=place", "/accounts"]
    paths += ["/erase/1", "/allow?response=1&start=0&end=99", f"/responses/{BROKEN}/replace"]
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    page.goto(still.link)
    for path in paths:
        assert page.goto(still.origin + path).ok, path
        assert [(v["id"], v["nodes"][0]["html"]) for v in Axe().run(page).response["violations"]] == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], path
