"""Answers that read like written text, in a run. Both kinds of text here are model-written."""

from pathlib import Path

import pytest

from speechplag import Detector
from speechplag.run import Store
from speechplag.run.store.facts import Fact
from tests.run.helpers import BANK, SOURCES, results, row, run, score, statuses, with_status

ANSWERS = Path(__file__).parents[2] / "scripts/data/scripted_answers"


def answers(name):
    lines = (ANSWERS / name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#") and len(line.split()) > 50]


SPOKEN, WRITTEN = answers("improvised.txt"), answers("written_stories.txt")


@pytest.fixture(scope="module")
def script():
    """The one that reads most like written text."""
    detector = Detector(None)
    return max(WRITTEN[:20], key=lambda text: detector.check_text(text).scripted)


def rows(texts, prefix):
    return [row(f"{prefix}{i}", text) for i, text in enumerate(texts)]


def threshold(out):
    with Store(out) as store:
        return store.list_fact(Fact.SCRIPTED_THRESHOLD)


def test_one_response_with_no_bank_can_be_scripted_and_keeps_its_evidence(tmp_path, script, capsys):
    out = score(tmp_path, [row("a", script)])
    assert statuses(out) == {"a": "scripted"} and results(out)["a"]["review"] == "1"
    assert "too few answers" in capsys.readouterr().out
    with Store(out) as store:
        assert store.entry("a").result.style == Detector(None).check_text(script).style


def test_scripted_comes_after_matches_in_the_queue_and_in_a_budget(tmp_path, script):
    given = [row("clear", SPOKEN[0]), row("script", script), row("short", " ".join(SPOKEN[1].split()[:30]))]
    given += [row("one", WRITTEN[30]), row("two", WRITTEN[30]), row("reciter", SOURCES["baking-bread"])]
    out = score(tmp_path, given, "--sources", BANK)
    assert list(statuses(out).values()) == ["flagged", "shared", "shared", "scripted", "clear", "clear"]
    assert [id for id, r in results(out).items() if not r["scripted"]] == ["short"]
    for budget in (3, 4):
        assert run("score", "--out", out, "--review-budget", budget) == 0
        assert results(out)["script"]["review"] == str(budget - 3) and results(out)["clear"]["review"] == "0"


def test_no_scripted_is_remembered_until_it_is_taken_back(tmp_path, script, capsys):
    out = score(tmp_path, [row("a", script), row("b", SPOKEN[0])], "--no-scripted")
    score(tmp_path, [row("c", SPOKEN[1])])
    assert {(r["status"], r["scripted"]) for r in results(out).values()} == {("clear", "")}
    assert "--scripted" in capsys.readouterr().out
    assert run("score", "--out", out, "--scripted") == 0
    assert with_status(out, "scripted") == {"a"}


def test_the_threshold_is_frozen_once_there_are_answers_enough(tmp_path, capsys):
    out = score(tmp_path, rows(WRITTEN[:10], "w"))
    cautious, share = threshold(out)
    assert share is None
    score(tmp_path, rows(SPOKEN[:25], "s"))
    frozen, share = threshold(out)
    assert frozen < cautious and 0.15 < share < 0.45
    assert f"from {frozen:.3f}, the threshold for an estimated {share:.0%}" in capsys.readouterr().out
    score(tmp_path, rows(WRITTEN[10:40], "later"))
    assert threshold(out) == [frozen, share]
    for r in results(out).values():
        assert r["status"] == "shared" or (r["status"] == "scripted") == (float(r["scripted"]) >= frozen)
    assert run("score", "--out", out, "--rescore") == 0
    assert threshold(out)[1] > share


def test_another_voice_stays_in_the_reason_whatever_the_status(tmp_path):
    def interview(text):
        return f"Examiner: Please tell me about it, and take your time.\nCandidate: {text}"

    texts = [SPOKEN[0], SOURCES["baking-bread"], SOURCES["baking-bread"]]
    out = score(tmp_path, rows(map(interview, texts), "r"))
    assert statuses(out) == {"r0": "clear", "r1": "shared", "r2": "shared"}
    assert all(r["reason"].count("another voice") == 1 for r in results(out).values())
    with Store(out) as store:
        result = store.entry("r0").result
    assert "take your time" in "".join(result.transcript[slice(*span)] for span in result.other_voices)
