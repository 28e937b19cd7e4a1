"""After `speechplag forget`, a person's words are in none of the run's files."""

import shutil

import openpyxl
import pytest

from speechplag.io.banks import read_sources
from speechplag.run import Store, add_cluster_to_bank
from speechplag.run.store.erasure import Tombstones
from tests.run.helpers import (
    BANK,
    SOURCES,
    files_holding,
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
