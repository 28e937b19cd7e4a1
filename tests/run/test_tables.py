"""The tables that a run leaves, which copy what they can from their last edition."""

import random
import zipfile

from speechplag.io.writing import write_table
from speechplag.run import Store, export, forget
from speechplag.run.incremental_csv import rewrite
from speechplag.run.steps import tables
from tests.run.helpers import (
    BANK,
    SOURCES,
    files_holding,
    honest,
    honest_rows,
    read_rows,
    results,
    row,
    run,
    score,
)

CANNED = SOURCES["botanical-garden"]


def test_a_rewritten_file_is_what_writing_it_whole_gives(tmp_path):
    generator, path, whole = random.Random(5), tmp_path / "a.csv", tmp_path / "whole.csv"
    rows, edition, asked = {}, None, []

    def fetch(numbers):
        asked[:] = numbers
        return [rows[number][1:] for number in numbers]

    for turn in range(60):
        changed = generator.sample(range(40), generator.randrange(6))
        for number in changed:
            text = "".join(generator.choices('=é,"\r\n a', k=generator.randrange(9)))
            rows[number] = [generator.random(), text, generator.choice([None, -1.5, 3])]
        rows.pop(generator.randrange(40), None)
        header, order = ["text", f"number{turn // 25}"], sorted(rows, key=rows.get)
        if is_edited := turn % 20 == 19:
            path.write_text("edited in a spreadsheet")
        edition = rewrite(path, header, order, fetch, edition, changed, turn)
        write_table(whole, header, [rows[number][1:] for number in order])
        assert path.read_bytes() == whole.read_bytes()
        assert is_edited or turn % 25 == 0 or set(asked) <= set(changed)


def test_every_kind_of_change_reaches_the_tables(tmp_path):
    def check():
        copied = {path: path.read_bytes() for path in out.glob("*.csv")}
        for path in copied:
            path.unlink()
        with Store(out) as store:
            assert not tables.are_stale(store)
            export(store)
            write_table(tmp_path / "whole.csv", *tables.candidates_table(store))
        assert (tmp_path / "whole.csv").read_bytes() == copied[out / "candidates.csv"]
        assert {path: path.read_bytes() for path in out.glob("*.csv")} == copied

    out = score(tmp_path, [*honest_rows(22), row("a", CANNED, centre="north")])
    for rows, options in [
        ([row("b", CANNED[40:], Centre="south")], ()),
        ([row("c", CANNED)], ()),
        ([row("a", CANNED, centre="west", label="1", form="B", speaker="P-A")], ()),
        ([row("e", speaker="p-h002"), row("h003", speaker="p-h002")], ()),
        ([row("e", speaker="p-h004")], ()),
        ([row("h001")], ("--review-budget", "9")),
        ([row("c", honest("corrected"))], ("--no-cohort",)),
        ([row("d", room="7")], ("--sources", BANK)),
    ]:
        score(tmp_path, rows, *options)
        check()
    assert [results(out)[id]["centre"] for id in "ab"] == ["west", "south"]
    assert run("forget", out, "--speaker", "p-b") == 0
    check()


def test_candidates_are_written_but_never_over_a_list_of_the_users(tmp_path, capsys):
    out = score(tmp_path, [row("a", CANNED, centre="north"), row("b", CANNED), row("c", speaker="P-A")])
    listed = [
        (r["speaker"], r["responses"], r["shared"], r["centre"]) for r in read_rows(out / "candidates.csv")
    ]
    assert listed == [("p-a", "2", "1", "north"), ("p-b", "1", "1", "")]
    assert not any("candidates.csv" in copy for copy in forget(out, "p-b").not_reached)
    (out / "candidates.csv").write_text("speaker,seat\np-a,1\n")
    score(tmp_path, [row("d")])
    assert (out / "candidates.csv").read_text() == "speaker,seat\np-a,1\n"
    assert "a file of your own" in capsys.readouterr().out
    assert any("candidates.csv" in copy for copy in forget(out, "p-d").not_reached)


def test_the_class_list_has_students_whose_file_was_skipped_until_they_are_erased(tmp_path):
    files = {
        "Ann Lee_1_assignsubmission_file/one.txt": CANNED,
        "Ann Lee_1_assignsubmission_file/two.txt": honest("two"),
        "Ann Lee_1_assignsubmission_file/notes.pdf": "notes",
        "Bo Quuxworth_2_assignsubmission_file/essay.docx": "an essay",
        "grades.xlsx": "no student's",
    }
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    out = tmp_path / "run"

    def listed():
        assert run("score", tmp_path / "class.zip", "--sources", BANK, "--out", out) == 0
        with Store(out) as store:
            header, rows = tables.class_table(store)
            return [dict(zip(header, cells, strict=True)) for cells in rows]

    ann, bo = listed()
    assert (ann["speaker"], ann["status"], ann["responses"], ann["student_id"]) == (
        "Ann Lee",
        "flagged",
        2,
        "1",
    )
    assert (bo["speaker"], bo["status"], bo["responses"], bo["student_id"]) == (
        "Bo Quuxworth",
        "skipped",
        0,
        "2",
    )
    assert ann["skipped_files"].endswith("notes.pdf") and "not a recording" in bo["reason"]
    assert run("forget", out, "--speaker", "bo quuxworth") == 0
    assert listed() == [ann] and not files_holding(out, "quuxworth")
