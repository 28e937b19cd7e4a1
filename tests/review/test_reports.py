import os
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from speechplag import run
from speechplag.cli import main
from speechplag.listening import file_hash
from speechplag.records import Passage, Response, WordMatch
from speechplag.review.anonymity import GAP, said_by_both
from speechplag.review.reports import appeal_file
from speechplag.run.cluster_sources import add_cluster_to_bank
from speechplag.run.store.decisions import decisions_on
from speechplag.run.store.evidence import evidence_of
from tests.review.exam import (
    CLUSTERED,
    COPIED,
    PAIRED,
    RECITED,
    ROWS,
    SAMPLES,
    SPOKEN,
    TO_REVIEW,
    said,
    zipped,
)


def report(site, tmp_path, *options):
    assert main(["report", str(site.folder), *options, "--out", str(tmp_path / "file.html")]) == 0
    text = (tmp_path / "file.html").read_text("utf-8")
    assert not re.search(r'<[^>]+ (src|href)="(?!data:|#)', text)
    return text


def test_an_appeal_file_holds_the_audio_the_decisions_and_every_version(site, tmp_path):
    site.signed_in("Rater One").decide(RECITED, "unsure", "fluent in the middle only")
    site.owner().decide(RECITED, "plagiarized")
    text = report(site, tmp_path, "--id", ROWS[0][0])
    signature = site.store.entry(ROWS[0][0]).result.signature
    wanted = [
        "data:audio/mpeg",
        file_hash(SAMPLES / "answer04.mp3"),
        "Rater One",
        "Its note is not in this file",
    ]
    assert all(part in text for part in [*wanted, signature, "Final call", "Source: baking-bread"])


def test_no_appeal_file_identifies_another_candidate(site, tmp_path):
    owner = site.owner()
    owner.decide(PAIRED, "plagiarized", "Same as ZOE quuxmann_8/talk; ask Quuxby, or quux0@example.org.")
    texts = {number: report(site, tmp_path, "--id", row[0]) for number, row in enumerate(ROWS, 1)}
    for number, text in texts.items():
        own = re.search(r"Quux[a-z]+", ROWS[number - 1][0])[0]
        assert set(re.findall(r"(?i)quux[a-z]*", re.sub(r'"data:[^"]*"', "", text))) == {own}
    assert "pigeons" in texts[PAIRED] and "Xyzzyville" not in texts[PAIRED] and "ZOE" not in texts[PAIRED]


@pytest.mark.parametrize("name", ["Marta Wrzesniak", "jose nunez", "我是王小明同学"])
def test_a_name_said_inside_a_shared_passage_stays_out_of_the_others_file(tmp_path, name):
    opening, rest = COPIED.split(". ")
    files = {
        f"{login}_{number}_9000{number}_answer.txt": f"{opening}. My name is {spoken}. {rest}"
        for number, login, spoken in [(1, "okaforada", "Ada Okafor"), (2, "other", name)]
    }
    (tmp_path / "class.zip").write_bytes(zipped(files))
    run.score(tmp_path / "run", tmp_path / "class.zip")
    with run.Store(tmp_path / "run") as store:
        evidence = evidence_of(store, store.value("SELECT number FROM responses WHERE id LIKE 'okafor%'"))
        assert any(name in passage.source_text for passage in evidence.passages)
        text = appeal_file(store, evidence)
    assert f"My name is {GAP} Each autumn" in said(text) and "Ada Okafor" in said(text)
    assert not any(word in text for word in name.split())


def test_only_the_notes_that_were_ticked_go_out_and_those_go_whole(site):
    owner = site.owner()
    site.signed_in("rater").decide(PAIRED, "plagiarized", "Sat beside 4414.")
    owner.decide(PAIRED, "plagiarized", "So he gave an identical answer.")
    first, second = (decision.number for decision in decisions_on(site.store, PAIRED))
    offered = BeautifulSoup(owner.get(f"/responses/{PAIRED}").text, "html.parser").select(".choices input")
    assert [(int(box["value"]), box.has_attr("checked")) for box in offered] == [
        (first, False),
        (second, False),
    ]
    text = owner.get(f"/responses/{PAIRED}/appeal.html", params={"note": second}).text
    assert "So he gave an identical answer." in text and "4414." not in said(text)


def test_a_match_with_a_text_rebuilt_from_oneself_keeps_the_cautions_of_shared_wording(site, tmp_path):
    add_cluster_to_bank(site.store, site.store.entry(ROWS[CLUSTERED - 1][0]).cluster, id="from-Quuxwell")
    run.score(site.folder)
    assert site.store.entry(ROWS[CLUSTERED - 1][0]).result.status == "flagged"
    appeal, owner = report(site, tmp_path, "--id", ROWS[CLUSTERED - 1][0]), site.owner()
    for text in map(said, (appeal, owner.get(f"/responses/{CLUSTERED}").text)):
        assert "chance of recitation" not in text and "Matches a source" not in text
        assert "this speaker's among them" in text and "does not say who had the words first" in text
    assert "Quuxwell" not in appeal
    listed = said(owner.get("/", params={"source": "from-Quuxwell"}).text, ".queue")
    assert "99%" not in listed and listed.count("rebuilt from candidates' responses") == 3
    assert "rebuilt from candidates' responses" in said(owner.get(f"/candidates/{CLUSTERED}").text)
    assert "rebuilt" not in said(owner.get(f"/candidates/{RECITED}").text)


def test_a_withdrawn_call_is_marked_as_that(site, tmp_path):
    owner = site.owner()
    owner.decide(RECITED, "plagiarized")
    owner.decide(RECITED, "unsure")
    page = BeautifulSoup(report(site, tmp_path, "--id", ROWS[0][0]), "html.parser")
    assert [badge.text for badge in page.select(".history .badge")] == ["Withdrawn"]


def test_a_retyped_item_has_its_prompt(site, tmp_path):
    run.add(site.store, [Response("Xylo", transcript=SPOKEN["answer10"], item="Skill")])
    assert "<strong>Prompt</strong>" in report(site, tmp_path, "--id", "Xylo")


@pytest.mark.parametrize("options", [[], ["--id", ROWS[0][0]], ["--labels"], ["--history"]])
def test_a_report_writes_nothing_to_a_read_only_run(folder, tmp_path, monkeypatch, options):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    # Permissions do not bind a superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK and str(folder) in str(path)))
    before, out = contents(), tmp_path / ("a.csv" if len(options) == 1 else "a.html")
    assert main(["report", str(folder), *options, "--out", str(out)]) == 0
    assert out.stat().st_size and contents() == before


def test_the_summary_lists_what_is_to_be_reviewed(still, tmp_path):
    text = report(still, tmp_path)
    assert {number for number, row in enumerate(ROWS, 1) if row[0] in text} == TO_REVIEW


@pytest.mark.parametrize("options", [["--id", "nobody", "--out", "a.html"], ["--labels", "--out", "a.html"]])
def test_a_mistaken_report_writes_nothing(scored, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    assert main(["report", str(scored), *options]) == 2
    assert not any(tmp_path.iterdir())


@given(st.lists(st.tuples(st.sampled_from(["ann", "anna", "bo"]), st.booleans()), min_size=1, max_size=8))
def test_nothing_is_kept_of_the_other_side_but_the_very_same_words(pairs):
    ours, theirs, matches = "", "zed ", []
    for word, is_aligned in pairs:
        if is_aligned:
            matches.append(WordMatch(len(ours), len(ours) + 3, len(theirs), len(theirs) + len(word)))
        ours, theirs = f"{ours}ann ", f"{theirs}{word} "
    passage = Passage("other", 0, len(ours), 4, len(theirs), ours, theirs[4:], 1.0, tuple(matches))
    kept = said_by_both(passage).source_text.replace(GAP, "").split()
    assert kept == ["ann"] * pairs.count(("ann", True))
