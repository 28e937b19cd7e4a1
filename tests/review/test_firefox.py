"""Playing and deciding in real Firefox, which Playwright cannot drive unless it is its own build."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from speechplag.run.store.decisions import decisions_on
from tests.review.exam import RECITED, ROWS


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("no firefox on PATH")
    driver = Marionette(bin=program, port=0, headless=True, gecko_log=str(tmp_path), workspace=str(tmp_path))
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


def test_a_passage_is_played_and_decided_on_by_keyboard(firefox, site):
    def press(*keys):
        typing = firefox.actions.sequence("key", "keyboard")
        for key in keys:
            typing.key_down(key).key_up(key)
        typing.perform()

    def player(name):
        return firefox.find_element(By.TAG_NAME, "audio").get_property(name)

    def until(condition):
        Wait(firefox, timeout=60).until(lambda _: condition())

    entry = site.store.entry(ROWS[RECITED - 1][0])
    start = entry.result.passages[0].start_time
    firefox.navigate(site.link)
    firefox.navigate(f"{site.origin}/responses/{RECITED}")
    press("p")
    until(lambda: player("currentTime") > start + 0.2)
    assert player("duration") == pytest.approx(entry.response.heard.duration, abs=0.1)
    played_from = firefox.execute_script("return document.querySelector('audio').played.start(0)")
    assert start > 5 and start - 0.5 < played_from <= start
    press(" ")
    until(lambda: player("paused"))

    press("2", "1", Keys.ARROW_DOWN, "n", *"in firefox", Keys.ENTER)
    until(lambda: decisions_on(site.store, RECITED))
    assert [(each.verdict, each.note) for each in decisions_on(site.store, RECITED)] == [
        ("plagiarized", "in firefox")
    ]
