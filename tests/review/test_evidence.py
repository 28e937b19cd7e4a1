"""Each kind of evidence, on a response's page and in its appeal file."""

import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from speechplag.review import delivery_stats
from speechplag.review.reports import appeal_file
from speechplag.run.store.evidence import evidence_of
from tests.review.conftest import serving
from tests.review.exam import CANNED, EXAMINER, QUESTION, VARIED, said, table
from tests.run.helpers import row, score


@pytest.fixture(scope="module")
def owner(varied):
    return varied.owner()


@pytest.fixture(params=["", "/appeal.html"], ids=["page", "appeal"])
def shown(owner, request):
    return lambda name: owner.get(f"/responses/{VARIED[name]}{request.param}").text


def test_a_scripted_answer_shows_its_sentences_its_reasons_and_how_weak_style_is(varied, shown):
    style, page = varied.store.entry("written").result.style, shown("written")
    assert said(page, ".words .reads-written") == " ".join(sentence.text for sentence in style.sentences)
    text = said(page)
    assert style.reasons and all(reason[1:] in text for reason in style.reasons)
    assert "Style is weaker evidence than a match, and does not say who wrote the text." in text
    assert "Delivery" in said(page, "h2") and not re.search(r"\bAI\b|chance of recitation", text)


def test_a_scripted_answers_delivery_stands_beside_the_cohorts(varied, monkeypatch):
    monkeypatch.setattr(delivery_stats, "_FEWEST", 3)
    assert "Median" in said(
        appeal_file(varied.store, evidence_of(varied.store, VARIED["written"])), ".measures"
    )


def test_scripted_answers_have_a_tab(owner):
    assert owner.listed(status="scripted") == [VARIED["written"]] == owner.listed()[-1:]
    assert "Reads as written 1" in said(owner.get("/").text, ".tabs")


def test_the_tasks_words_are_marked_and_the_reasons_are_sentences(shown):
    page = shown("quoting")
    assert "some students prefer to study for an important examination alone" in said(page, ".task-word")
    assert "They do not count" in said(page, ".key")
    assert "No stretch of it follows a source" in said(page) and "bits" not in said(page)


def test_a_prompt_that_the_source_quotes_too_does_not_differ(shown):
    page = shown("reciting")
    assert QUESTION in said(page, ".response .task-word") and QUESTION in said(page, ".source .task-word")
    assert said(page, ".words .differs") == ""
    assert "(bits)" in said(page, "details") and said(page).count("bits") == said(page, "details").count(
        "bits"
    )


def test_another_voice_is_reported_and_set_aside(shown):
    page = shown("examined")
    assert EXAMINER in said(page, ".words .other-voice")
    assert "Another voice speaks in this response" in said(page)
    assert "No stretch of the candidate's own speech follows a source" in said(page)


def test_coverage_is_the_figure_in_the_results(varied, owner, shown):
    (cells,) = (
        each for each in table((varied.folder / "results.csv").read_bytes()) if each["id"] == "reciting"
    )
    share = f"{float(cells['coverage']):.0%}"
    assert set(re.findall(r"words \((\d+%)\) agree", said(shown("reciting")))) == {share}
    assert f"{share} of its words agree" in owner.get("/").text


def test_a_speakers_own_answer_is_called_that(shown):
    text = said(shown("second item"))
    assert "The same speaker's answer to another item" in text
    assert "Another speaker" not in text and "independent speakers" not in text


def test_a_passage_on_one_channel_says_so(varied):
    evidence = evidence_of(varied.store, VARIED["reciting"])
    assert "channel" not in said(appeal_file(varied.store, evidence))
    evidence = replace(evidence, passages=(replace(evidence.passages[0], channel=2),))
    assert "Passage 1 is on channel 2" in said(appeal_file(varied.store, evidence))


def test_partners_and_their_sittings_are_named_only_to_those_who_may_see_names(varied, owner):
    rater = varied.signed_in("rater")
    for name, named, blind in [
        ("inherited", "Old Quuxhand, in the sitting autumn", "A response, in an earlier sitting"),
        ("original", "Cal Quuxford, response 3, in this sitting", "Response 3, in this sitting"),
    ]:
        path = f"/responses/{VARIED[name]}"
        assert named in said(owner.get(path).text) and f"/candidates/{VARIED[name]}" in owner.get(path).text
        assert blind in said(rater.get(path).text)
        assert not re.search("Quux|autumn|/candidates", rater.get(path).text)
        assert named.split(",")[0] not in owner.get(f"{path}/appeal.html").text


def test_a_column_of_sittings_tells_which_one_a_partner_is_in(tmp_path):
    rows = [row(id, CANNED, Sitting=month) for id, month in (("a", "May"), ("b", "may"), ("c", "June"))]
    with serving(score(tmp_path, rows)) as site:
        named, blind = (said(each.get("/responses/1").text) for each in (site.owner(), site.signed_in("r")))
    assert "response 2, in this sitting" in named and "response 3, in the sitting June" in named
    assert "Response 3, in another sitting" in blind and "June" not in blind


def test_only_a_repeated_recording_has_a_copy_to_play(owner):
    assert owner.get(f"/responses/{VARIED['original']}/audio.wav?copy=true").content.startswith(b"RIFF")
    assert owner.get(f"/responses/{VARIED['written']}/audio.wav?copy=true").status_code == 410


def test_every_link_that_a_person_is_offered_opens(varied, owner):
    rater = varied.signed_in("follower")
    for person in (owner, rater):
        pages = [person.get(path).text for path in ("/", f"/responses/{VARIED['reciting']}")]
        links = {link["href"] for page in pages for link in BeautifulSoup(page, "html.parser").select("a")}
        assert any(link.startswith("/allow?") for link in links) == (person is owner)
        assert {link: status for link in links if (status := person.get(link).status_code) != 200} == {}
