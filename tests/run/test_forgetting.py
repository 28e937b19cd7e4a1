"""After `speechplag forget`, a person's words are in none of the run's files."""

import io
import random
import shutil
import zipfile

import openpyxl
import pytest

from scripts.crash.damage import damage
from speechplag import Detector
from speechplag.io.bank_editing import add_sources
from speechplag.io.banks import read_sources
from speechplag.io.cache import built_folders
from speechplag.records import Source
from speechplag.run import NamesakesError, Store, add_cluster_to_bank, forget, remove, tasks
from speechplag.run.store import allowances, cohort_index
from speechplag.run.store.erasure import Tombstones
from tests.run.helpers import (
    BANK,
    SOURCES,
    TINY,
    files_holding,
    honest,
    honest_rows,
    read_rows,
    results,
    row,
    run,
    score,
    statuses,
    with_status,
    write_rows,
)

CANNED = SOURCES["botanical-garden"]
# Words that only she says, in the middle of a text that others recite too.
HERS = row("quillon-1", CANNED.replace("covers about", "covers zugzwang marzipan about"), speaker="quillon")
TRACES = ("zugzwang", "marzipan", "quillon")


def decide(store, id, note):
    store.db.execute(
        """INSERT INTO decisions
           (response, account, final, verdict, note, status, signature, subject, evidence)
           SELECT number, 'rater', 0, 'unsure', ?, status, '', '', '' FROM responses WHERE id = ?""",
        (note, id),
    )


def test_nothing_of_hers_is_left_and_the_others_are_as_if_she_had_not_sat(tmp_path, capsys):
    rows = [*honest_rows(30), HERS | {"remark": "marzipan"}, row("partner", CANNED)]
    out = score(tmp_path, rows, "--xlsx", "--no-scripted")
    assert with_status(out, "shared") == {"quillon-1", "partner"}
    # A review app that is open keeps the write-ahead log on disk.
    with Store(out) as store:
        decide(store, "quillon-1", "she says zugzwang")
        decide(store, "partner", "but without the marzipan")
        decide(store, "h000", "sat next to Quillon")
        decide(store, "h001", "fine")
        for person in ("quillon", "p-partner"):
            store.execute(
                """INSERT INTO candidate_decisions (person, account, verdict, reason, note, evidence, seen)
                   VALUES (?, 'supervisor', 'plagiarized', '', 'the zugzwang pair', '', '[]')""",
                person,
            )
        assert run("forget", out, "--speaker", "quillon") == 0
        assert store.column("SELECT note FROM decisions ORDER BY number") == [
            "",
            "",
            "fine",
        ]
        assert "quillon" in Tombstones(store) and "p-partner" not in Tombstones(store)
        assert not files_holding(out, *TRACES)
    assert "zugzwang" not in str(list(openpyxl.load_workbook(out / "results.xlsx").active.values))
    assert str(tmp_path / "responses.csv") in capsys.readouterr().out
    assert set(statuses(out).values()) == {"clear"} and len(results(out)) == 31

    score(tmp_path, [*rows, row("new")], "--sources", BANK)
    assert "erased" in capsys.readouterr().out and not files_holding(out, *TRACES)
    assert "background:prior" not in results(out)["new"]["signature"]
    assert run("forget", out, "--speaker", "quillon") == 0


def test_sources_made_from_her_words_are_made_again_or_removed(tmp_path):
    out = score(tmp_path, [*honest_rows(5), HERS, row("a", CANNED), row("b", CANNED)], "--no-scripted")
    with Store(out) as store:
        add_cluster_to_bank(store, results(out)["a"]["cluster"])
    assert run("score", "--out", out) == 0 and len(with_status(out, "flagged")) == 3
    assert run("forget", out, "--speaker", "quillon") == 0
    assert read_sources(out / "bank")[0].speakers == ("p-a", "p-b")
    assert with_status(out, "flagged") == {"a", "b"} and not files_holding(out, *TRACES)
    assert run("forget", out, "--speaker", "p-a") == 0
    assert set(statuses(out).values()) == {"clear"} and len(results(out)) == 6
    assert not files_holding(out / "bank", "botanical")


def test_stored_indexes_are_those_of_runs_that_never_had_her(tmp_path, monkeypatch):
    """They hold her words as numbers, which no search of the files would find."""
    monkeypatch.setattr("speechplag.cohort.cohort._MOST_LATER", 3)

    def sittings(name, rows):
        (january := tmp_path / name / "january").mkdir(parents=True)
        past = score(january, [*rows, *honest_rows(5)])
        return past, score(tmp_path / name, [row("copier", CANNED)], "--against", past)

    def indexed(out):
        with Store(out) as store:
            arrays = cohort_index.load(store)
        return [arrays[name].tobytes() for name in ("codes", "postings")]

    with_her, without = sittings("with", [HERS]), list(map(indexed, sittings("without", [])))
    assert all(indexed(out) != clean for out, clean in zip(with_her, without, strict=True))
    forget(with_her[0], "quillon")
    assert list(map(indexed, with_her)) == without and not files_holding(with_her[1], *TRACES)


def test_a_later_run_that_quotes_her_is_reached(tmp_path):
    (january := tmp_path / "january").mkdir()
    past = score(january, [HERS, *honest_rows(3)])
    out = score(tmp_path, [row("copier", CANNED)], "--against", past, "--no-scripted")
    assert statuses(out) == {"copier": "shared"} and files_holding(out, *TRACES)
    assert run("forget", past, "--speaker", "quillon") == 0
    assert statuses(out) == {"copier": "clear"} and not files_holding(out, *TRACES)


def test_a_mistyped_speaker_erases_nothing_and_other_files_are_listed(tmp_path, capsys):
    out = score(tmp_path, [HERS, row("other")])
    assert run("forget", out, "--speaker", "quillon-1") == 2
    assert "'quillon'" in capsys.readouterr().err and len(results(out)) == 2
    (out / "appeal.html").write_text("zugzwang")
    assert run("forget", out, "--speaker", "quillon") == 0
    assert "appeal.html" in capsys.readouterr().out
    assert statuses(out) == {"other": "unscorable"}


def test_an_earlier_run_that_is_gone_does_not_stand_in_the_way(tmp_path):
    (january := tmp_path / "january").mkdir()
    out = score(tmp_path, [HERS, row("a", CANNED)], "--against", score(january, [row("old", CANNED)]))
    shutil.rmtree(january)
    assert run("forget", out, "--speaker", "quillon") == 0
    assert not files_holding(out, *TRACES) and list(results(out)) == ["a"]


@pytest.mark.parametrize(
    "edit",
    [
        {"origin": "seen in January"},
        {"origin": "", "id": "renamed"},
        {"origin": "", "from_speakers": ""},
        {"origin": "", "text": f"{CANNED} And zugzwang."},
    ],
    ids=lambda edit: "+".join(edit),
)
def test_editing_a_banked_source_does_not_hide_it_from_erasure(tmp_path, edit):
    out, bank = score(tmp_path, [*honest_rows(3), HERS, row("a", CANNED)]), tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", out, "--cluster", results(out)["a"]["cluster"]) == 0
    write_rows(bank, [read_rows(bank)[0] | edit, {"id": "bread", "text": SOURCES["baking-bread"]}])
    assert run("score", "--out", out, "--sources", bank) == 0 and statuses(out)["a"] == "flagged"
    assert run("forget", out, "--speaker", "quillon") == 0
    assert [source.id for source in read_sources(bank)] == ["bread"]
    assert not with_status(out, "flagged") and not files_holding(out, *TRACES)


@pytest.mark.parametrize("moved", [True, False])
def test_a_bank_that_was_moved_is_followed_and_one_that_is_gone_keeps_no_name(
    tmp_path, own_cache, capsys, moved
):
    out, bank = score(tmp_path, [HERS, row("a", CANNED), row("b", CANNED)]), tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", out, "--cluster", results(out)["a"]["cluster"]) == 0
    elsewhere = bank.rename(tmp_path / "elsewhere.csv")
    if moved:
        assert run("score", "--out", out, "--sources", elsewhere) == 0
    capsys.readouterr()
    assert run("forget", out, "--speaker", "quillon") == 0
    said = capsys.readouterr().out
    assert f"the bank {bank}" in said and "the source" not in said and not files_holding(out, *TRACES)
    assert ("quillon" in read_sources(elsewhere)[0].speakers) != moved


@pytest.mark.parametrize("mishap", ["zeroed", "header damaged", "source removed", "bank deleted"])
def test_no_cached_index_of_her_words_outlasts_a_mishap(tmp_path, own_cache, mishap):
    out, bank = score(tmp_path, [HERS, row("a", CANNED)]), tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", out, "--cluster", "c1", "--id", "hers") == 0
    Detector(bank).check_text(CANNED)
    add_sources(bank, [Source("bread", SOURCES["baking-bread"])])
    [index, *_] = cached = built_folders("banks")
    if mishap == "source removed":
        assert run("sources", "remove", bank, "hers") == 0
    elif mishap == "bank deleted":
        bank.unlink()
    elif mishap == "zeroed":
        damage(index / "codes.npy", "zeroed after its header", random.Random(0))
    else:
        (header := index / "bounds.npy").write_bytes(header.read_bytes().replace(b"'shape'", b"'shape&"))
    assert run("forget", out, "--speaker", "quillon") == 0
    assert len(cached) == 2 and not built_folders("banks")


@pytest.mark.parametrize("name", ["quillon", "quilon"])
def test_a_source_made_under_a_mistyped_id_goes_with_either_id(tmp_path, name):
    others, bank = [row("a", CANNED), row("b", CANNED)], tmp_path / "bank.csv"
    out = score(tmp_path, [row("1", CANNED, speaker="quilon"), *others])
    assert run("sources", "add", bank, "--run", out, "--cluster", "c1") == 0
    score(tmp_path, [row("1", CANNED, speaker="quillon")])
    assert run("forget", out, "--speaker", name) == 0
    assert name not in (speakers := read_sources(bank)[0].speakers) and "quilon" not in speakers
    assert not files_holding(out, name, "quilon")


def test_another_source_under_a_banked_id_is_left_and_listed_if_it_names_her(tmp_path, capsys):
    out, bank = score(tmp_path, [HERS, row("a", CANNED)]), tmp_path / "bank.csv"
    cluster = results(out)["a"]["cluster"]
    assert run("sources", "add", bank, "--run", out, "--cluster", cluster, "--id", "x") == 0
    write_rows(bank, [{"id": "x", "text": SOURCES["baking-bread"], "from_speakers": '["QUILLON", "b"]'}])
    assert run("forget", out, "--speaker", "quillon") == 0
    assert read_sources(bank)[0].text == SOURCES["baking-bread"]
    assert "the source x" in capsys.readouterr().out


@pytest.mark.parametrize("names", [("Ana  Ruiz", "ana ruiz", "ANA RUIZ"), ("2000.0", "2000", "2000.00")])
def test_one_person_under_several_spellings_is_one_person(tmp_path, names):
    rows = [row("1", CANNED, speaker=names[0]), row("2", CANNED, speaker=names[1]), *honest_rows(3)]
    out = score(tmp_path, rows)
    assert not with_status(out, "shared")
    score(tmp_path, [row("1", speaker=names[2])])
    assert run("forget", out, "--speaker", names[2]) == 0 and len(results(out)) == 3
    assert len(results(score(tmp_path, rows))) == 3


def test_run_again_after_an_interruption_it_still_names_each_table(tmp_path, capsys, monkeypatch):
    tables = [write_rows(tmp_path / f"{n}.csv", [row(n, speaker="quillon"), row(f"o{n}")]) for n in "ab"]
    assert run("score", *tables, write_rows(tmp_path / "c.csv", [row("c")]), "--out", tmp_path / "run") == 0

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("speechplag.run.steps.tables.export", interrupt)
        assert run("forget", tmp_path / "run", "--speaker", "quillon") == 130
    capsys.readouterr()
    assert run("forget", tmp_path / "run", "--speaker", "Quillon") == 0
    said = capsys.readouterr().out
    assert (
        "Erased 2 responses" in said and all(str(table) in said for table in tables) and "c.csv" not in said
    )
    assert not files_holding(tmp_path / "run", "quillon")


@pytest.mark.parametrize("later_has_bank", [True, False])
def test_a_source_that_is_clean_already_gets_no_warning(tmp_path, capsys, later_has_bank):
    (january := tmp_path / "january").mkdir()
    past, bank = score(january, [HERS, row("a", CANNED), row("b", CANNED)]), tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", past, "--cluster", results(past)["a"]["cluster"]) == 0
    rows = [row("resit", CANNED, speaker="Quillon"), row("c", CANNED)]
    out = score(tmp_path, rows, "--against", past, *(("--sources", bank) if later_has_bank else ()))
    for folder in (past, out):
        assert run("forget", folder, "--speaker", "quillon") == 0
    assert "the source" not in capsys.readouterr().out
    assert not files_holding(past, *TRACES) + files_holding(out, *TRACES)
    assert read_sources(bank)[0].speakers == ("p-a", "p-b")


@pytest.fixture
def two_downloads(tmp_path):
    """The command that scores them into `run`. Each has an Ana Ruiz, and the first of them says zugzwang."""
    paths = {tmp_path / "one.zip": (11, HERS["transcript"]), tmp_path / "two.zip": (21, CANNED)}
    for path, (number, text) in paths.items():
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"Ana Ruiz_{number}_assignsubmission_file/a.txt", text)
            archive.writestr(f"Bo {path.stem}_{number + 1}_assignsubmission_file/a.txt", CANNED)
    assert run("score", *paths, "--out", tmp_path / "run") == 0
    return ("score", *paths, "--out", tmp_path / "run")


def student_ids(out):
    return {found["student_id"] for found in results(out).values()}


def test_namesakes_are_shown_and_only_the_chosen_one_is_erased(tmp_path, two_downloads, capsys):
    out, ana = tmp_path / "run", ("forget", tmp_path / "run", "--speaker", "ana ruiz")
    with Store(out) as store:
        add_cluster_to_bank(store, next(iter(results(out).values()))["cluster"])
    assert run(*ana) == 2 and run(*ana, "--student-id", "12") == 2
    said = capsys.readouterr().err
    assert "student id 11" in said and "two.zip" in said and student_ids(out) == {"11", "12", "21", "22"}

    assert run(*ana, "--student-id", "11") == 0
    said = capsys.readouterr().out
    assert "one.zip" in said and "two.zip" not in said and "the source" not in said
    assert not files_holding(out, "zugzwang") and run(*ana, "--student-id", "11") == 0
    assert run(*two_downloads) == 0 and student_ids(out) == {"12", "21", "22"}
    with pytest.raises(NamesakesError) as doubt:
        forget(out, "Ana Ruiz")
    assert [each.student_id for each in doubt.value.submissions] == ["21"]
    assert run(*ana, "--all") == 0 and not files_holding(out, "ruiz")


@pytest.mark.parametrize(
    ("typed", "left"), [("2", {"11"}), ("All", set()), ("", {"11", "21"}), ("3", {"11", "21"})]
)
def test_a_terminal_is_asked_about_namesakes(tmp_path, two_downloads, monkeypatch, typed, left):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stdin", Terminal(f"{typed}\n"))
    assert run("forget", tmp_path / "run", "--speaker", "Ana Ruiz") == (2 if len(left) == 2 else 0)
    assert student_ids(tmp_path / "run") == left | {"12", "22"}


def test_text_allowed_from_her_answer_keeps_only_what_others_said_too(tmp_path):
    prompt = "please tell me about a place you like"
    rows = [row(id, f"{prompt} {extra} {honest(id)}") for id, extra in (("a", ""), ("her", "zugzwang"))]
    (january := tmp_path / "january").mkdir()
    past = score(january, rows)
    with Store(past) as store:
        tasks.allow(store, "*", f"{prompt} zugzwang")
    assert run("score", "--out", past) == 0
    out = score(tmp_path, [row("b")], "--against", past)
    forget(past, "p-her")
    assert not files_holding(past, "zugzwang") + files_holding(out, "zugzwang")
    with Store(past) as store:
        assert [allowance.text for allowance in allowances.in_force(store)] == [prompt]


def test_a_removed_response_leaves_no_words_and_may_come_back(tmp_path):
    rows = [HERS, row("quillon-2", speaker="quillon"), row("partner", CANNED)]
    out = score(tmp_path, rows)
    assert remove(out, "quillon-1").responses == 1
    assert not files_holding(out, "zugzwang") and set(results(out)) == {"quillon-2", "partner"}
    assert not with_status(out, "shared") and len(results(score(tmp_path, rows))) == 3


def test_a_student_whose_only_file_was_skipped_is_erased_and_stays_out(tmp_path, capsys):
    with zipfile.ZipFile(download := tmp_path / "class.zip", "w") as archive:
        archive.writestr("Ana Ruiz.txt", CANNED)
        archive.writestr("Quillon.png", "")
    out = tmp_path / "run"
    assert run("score", download, "--out", out) == 0 and files_holding(out, "quillon")
    capsys.readouterr()
    assert run("forget", out, "--speaker", "quillon") == 0 and "Quillon.png" in capsys.readouterr().out
    assert not files_holding(out, "quillon")
    assert run("score", download, "--out", out) == 0 and not files_holding(out, "quillon")


def test_her_style_evidence_goes_with_her(tmp_path):
    out = score(tmp_path, [HERS, *honest_rows(3)])
    assert statuses(out)["quillon-1"] == "scripted"
    forget(out, "quillon")
    assert not files_holding(out, *TRACES, "botanical")


def test_a_copy_of_her_recording_no_longer_names_her_answer(tmp_path, clip):
    audio = clip("a.wav", 1, seconds=16)
    (january := tmp_path / "january").mkdir()
    rows = [
        {"id": id, "speaker": id.partition("-")[0], "audio": audio} for id in ("quillon-zugzwang", "copy")
    ]
    past = score(january, rows, *TINY)
    out = score(tmp_path, [{"id": "late", "speaker": "quillon", "audio": audio}], "--against", past, *TINY)
    assert files_holding(out, "zugzwang")
    forget(past, "quillon")
    assert not files_holding(past, *TRACES) + files_holding(out, "zugzwang")
