import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag import run
from speechplag.cli import main
from speechplag.listening import file_hash
from speechplag.records import Response
from speechplag.review.anonymity import BLOT, Names
from tests.review.exam import CLUSTERED, PAIRED, RECITED, ROWS, SAMPLES, SPOKEN, TO_REVIEW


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
        "fluent in the middle only",
    ]
    assert all(part in text for part in [*wanted, signature, "Final call", "Source: baking-bread"])


def test_no_appeal_file_identifies_another_candidate(site, tmp_path):
    owner = site.owner()
    owner.decide(PAIRED, "plagiarized", "Same as ZOE quuxmann_8/talk; ask Quuxby, or quux0@example.org.")
    owner.decide(CLUSTERED, "plagiarized", "Ed Quuxby sat beside Gus.")
    texts = {number: report(site, tmp_path, "--id", row[0]) for number, row in enumerate(ROWS, 1)}
    for number, text in texts.items():
        own = re.search(r"Quux[a-z]+", ROWS[number - 1][0])[0]
        assert set(re.findall(r"(?i)quux[a-z]*", re.sub(r'"data:[^"]*"', "", text))) == {own}
    assert "pigeons" in texts[PAIRED] and "Xyzzyville" not in texts[PAIRED] and "ZOE" not in texts[PAIRED]
    assert f"Ed Quuxby sat beside {BLOT * 3}." in texts[CLUSTERED]


def test_a_retyped_item_has_its_prompt_and_a_retyped_speaker_is_no_stranger(site, tmp_path):
    again = Response("Xylo", transcript=SPOKEN["answer10"], speaker="ANA  QUUXLEY_1", item="Skill")
    run.add(site.store, [again])
    site.owner().decide(RECITED, "plagiarized", "See Xylo too.")
    assert "See Xylo too." in report(site, tmp_path, "--id", ROWS[0][0])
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


def test_ordinary_words_are_not_taken_for_names():
    names = Names(["Will Quux_77/answer", "2", "s1043"])
    assert names.blot("Will said he will answer 2, like S1043") == "████ said he will answer 2, like █████"


@given(st.text(max_size=40), st.text(max_size=40))
def test_blotting_keeps_every_place(before, after):
    text = f"{before} Zoë Quuxmann {after}"
    blotted = Names(["Zoe Quuxmann_8"]).blot(text)
    assert all(new in (old, BLOT) for old, new in zip(text, blotted, strict=True))
    assert "Quuxmann" not in blotted
