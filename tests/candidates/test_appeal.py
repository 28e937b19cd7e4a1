"""One appeal file for a candidate."""

import pytest

from speechplag.run import Store
from speechplag.run.store.candidate_decisions import decide_about
from speechplag.run.store.decisions import DecisionReason, Verdict
from tests.candidates.helpers import parsed, report, rule_on, table_rows, words
from tests.candidates.sittings import NEW_FUTURE, PAIR, RETAKER, SCHOOL_CITY, SCHOOL_TEACHER, TASKS, sitting
from tests.review.conftest import serving
from tests.run.helpers import row, run, score


def test_it_has_every_answer_the_decision_and_the_past(january, february, tmp_path):
    rule_on(january, f"{RETAKER}/journey", "plagiarized")
    with Store(february) as store:
        decide_about(store, "quux-h1", "supervisor", Verdict.PLAGIARIZED, DecisionReason.RECITED, "zugzwang")
    page = report(tmp_path, february, "--speaker", " quux-h1")
    text = words(page)
    assert set(table_rows(page, "#answers")) == set(TASKS) and "Plagiarized (recited)" in text
    assert all(
        cells["transcript"] in text
        for cells in sitting("february")
        if cells["speaker"] == RETAKER and cells["item"] != "hobby"
    )
    assert "january: 1 answer had the final call “Plagiarized” (journey)." in text
    assert "zugzwang" not in str(page) and "quux" not in str(page).lower().replace("quux-h1", "")
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids))


def test_it_neither_names_nor_quotes_a_partner(tmp_path):
    def answers(speaker, opening):
        texts = {
            "city": SCHOOL_CITY,
            "teacher": SCHOOL_TEACHER.replace("a tortoise", f"a {opening} tortoise"),
        }
        return [
            row(
                f"{speaker}/{item}",
                f"My name is {opening}. {text}",
                speaker=speaker,
                item=item,
                beside="Xyzzy",
            )
            for item, text in texts.items()
        ]

    folder = score(tmp_path, answers("Ana", "Ana") + answers("Xyzzy Plugh", "Frobnitz"))
    page = report(tmp_path, folder, "--speaker", "Ana")
    assert "1 other candidate on city, teacher" in words(page)
    assert not any(word in str(page).lower() for word in ("xyzzy", "plugh", "frobnitz"))


def test_answers_that_may_be_a_namesakes_go_out_only_when_someone_confirms_them(tmp_path, capsys):
    rows = [
        row(id, text, speaker="Li Wei", student_id=id)
        for id, text in (("11", SCHOOL_CITY), ("25", NEW_FUTURE))
    ]
    folder = score(tmp_path, rows)
    assert run("report", folder, "--speaker", "Li Wei", "--out", tmp_path / "out.html") == 2
    assert "student id 25" in capsys.readouterr().err and not (tmp_path / "out.html").exists()
    assert NEW_FUTURE in words(report(tmp_path, folder, "--speaker", "Li Wei", "--all"))
    with serving(folder) as site:
        owner = site.owner()
        form = parsed(owner.get("/candidates/1").text).select_one("#appeal")
        assert "Student id 25" in words(form) and owner.get(form["action"]).status_code == 422
        assert (
            "orchard" in owner.get(form["action"], params={form.select_one("[required]")["name"]: "on"}).text
        )


def test_only_the_notes_that_a_supervisor_chooses_go_out(january, tmp_path):
    rule_on(january, f"{PAIR[0]}/city", "plagiarized", note="on the answer")
    rule_on(january, f"{PAIR[1]}/city", "plagiarized", note="on the partner")
    with serving(january) as site:
        decide_about(site.store, "quux-h2", "supervisor", Verdict.PLAGIARIZED, note="on the person")
        owner = site.owner()
        form = parsed(owner.get("/candidates/6").text).select_one("#appeal")
        boxes = {
            box.find_next("q").string: (box["name"], box["value"]) for box in form.select("[type=checkbox]")
        }
        assert set(boxes) == {"on the answer", "on the person"}

        def notes(*ticked):
            text = owner.get(form["action"], params=ticked).text
            return {note for note in (*boxes, "on the partner") if note in text}

        assert notes() == notes(("note", 2)) == set()
        assert all(notes(box) == {note} for note, box in boxes.items())
    asked = words(report(tmp_path, january, "--speaker", PAIR[0], "--notes"))
    assert all(note in asked for note in boxes) and "on the partner" not in asked
    assert "on the answer" in words(report(tmp_path, january, "--id", f"{PAIR[0]}/city", "--notes"))


@pytest.mark.parametrize(
    ("speaker", "message"), [("Quux-H", "Did you mean 'Quux-H1'"), ("nobody", "no speaker 'nobody'")]
)
def test_an_unknown_speaker_is_named(scored_january, tmp_path, capsys, speaker, message):
    assert run("report", scored_january, "--speaker", speaker, "--out", tmp_path / "out.html") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out.html").exists()
