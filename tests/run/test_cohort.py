"""Speakers compared with each other, with past sittings, and the banks that grow from that."""

from speechplag.io.banks import read_sources
from speechplag.run import Store
from tests.run.helpers import SOURCES, honest_rows, results, row, run, score, statuses, with_status

CANNED = SOURCES["botanical-garden"]


def test_with_no_bank_clear_needs_another_speaker(tmp_path):
    out = score(tmp_path, [row("a"), row("retake", speaker="p-a")])
    assert set(statuses(out).values()) == {"unscorable"}
    assert "nothing to compare with" in results(out)["a"]["reason"]
    score(tmp_path, [row("b")], "--no-cohort")
    assert set(statuses(out).values()) == {"unscorable"}
    assert run("score", "--out", out) == 0
    assert set(statuses(out).values()) == {"clear"}


def test_a_pair_is_found_across_calls_and_parted_by_a_correction(tmp_path):
    out = score(tmp_path, [*honest_rows(28), row("a", CANNED)], "--no-scripted")
    assert not with_status(out, "shared")
    score(tmp_path, [row("b", CANNED)])
    assert with_status(out, "shared") == {"a", "b"}
    cluster = results(out)["a"]["cluster"]
    assert run("score", "--out", out, "--rescore") == 0
    assert results(out)["b"]["cluster"] == cluster != ""
    score(tmp_path, [row("b")])
    assert set(statuses(out).values()) == {"clear"} and results(out)["a"]["cluster"] == ""


def test_a_prompt_that_many_say_is_reported_once_and_links_nobody(tmp_path, capsys):
    prompt = "success consists of going from failure to failure without loss of enthusiasm"
    rows = [r | {"item": "q1"} for r in honest_rows(40)]
    for r in rows[:20]:
        r["transcript"] = f"{prompt} {r['transcript']}"
    assert not with_status(score(tmp_path, rows), "shared")
    assert capsys.readouterr().out.count("from failure to failure") == 1


def test_past_sittings_are_matched_and_stay_out_of_the_results(tmp_path):
    (january := tmp_path / "january").mkdir()
    old = [row("1", CANNED, speaker="ann"), row("2", SOURCES["baking-bread"], speaker="bo")]
    past = score(january, [*old, *honest_rows(5)])
    new = [row("1", CANNED, speaker="cy"), row("2b", SOURCES["baking-bread"], speaker="bo")]
    out = score(tmp_path, new, "--against", past, "--no-scripted")
    assert statuses(out) == {"1": "shared", "2b": "clear"}
    with Store(out) as store:
        members = store.cluster(results(out)["1"]["cluster"]).members
        assert {response.speaker for response in store.responses(m.id for m in members)} == {"ann", "cy"}
    assert run("score", "--out", out, "--against", "none") == 0
    assert statuses(out) == {"1": "clear", "2b": "clear"}


def test_a_response_does_not_match_itself_in_an_earlier_run(tmp_path):
    (january := tmp_path / "january").mkdir()
    rows = [r | {"speaker": ""} for r in honest_rows(4)]
    assert set(statuses(score(tmp_path, rows, "--against", score(january, rows))).values()) == {"clear"}


def test_a_cluster_becomes_a_source(tmp_path, capsys):
    out = score(tmp_path, [*honest_rows(10), *(row(id, CANNED) for id in "abc")])
    bank, cluster = tmp_path / "bank.csv", results(out)["a"]["cluster"]
    add = ("sources", "add", bank, "--run", out, "--cluster")
    assert run(*add, "c99") == 2 and not bank.exists()
    assert run(*add, cluster, "--id", "garden") == 0
    assert run(*add, cluster, "--id", "garden") == 2
    (source,) = read_sources(bank)
    assert source.speakers == ("p-a", "p-b", "p-c") and f"cluster {cluster}" in source.origin
    assert run("score", "--out", out, "--sources", bank) == 0
    assert with_status(out, "flagged") == set("abc")
    assert (results(out)["a"]["source"], results(out)["a"]["cluster"]) == ("garden", cluster)


def test_documents_are_added_listed_and_removed(tmp_path, capsys):
    bank, one, two = tmp_path / "bank", tmp_path / "garden.txt", tmp_path / "bread.md"
    one.write_text(CANNED)
    two.write_text(SOURCES["baking-bread"])
    assert run("sources", "add", bank, one) == 0
    assert run("sources", "add", bank, two, one) == 2
    assert [source.id for source in read_sources(bank)] == ["garden"]
    assert run("sources", "add", bank, two, "--origin", "a prep book") == 0
    assert run("sources", "remove", bank, "garden") == 0
    capsys.readouterr()
    assert run("sources", "list", bank) == 0
    _, listed = capsys.readouterr().out.splitlines()
    assert listed.startswith("bread\t") and "a prep book" in listed
    assert one.read_text() == CANNED


def test_respelled_ids_change_no_verdict_and_are_shown_as_typed(tmp_path, capsys):
    (january := tmp_path / "january").mkdir()
    past = score(january, [row("1", CANNED, speaker="Ann Lee"), row("own", speaker="", item="Q1")])
    rows = [row("2", CANNED, speaker="cy"), row("own", speaker="", item="q1")]
    out = score(tmp_path, rows, "--against", past)
    assert statuses(out) == {"2": "shared", "own": "clear"}
    capsys.readouterr()
    score(tmp_path, [row("2", CANNED, speaker="Cy")])
    assert "0 scored now" in capsys.readouterr().out
    bank = tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", out, "--cluster", results(out)["2"]["cluster"]) == 0
    assert read_sources(bank)[0].speakers == ("Ann Lee", "Cy")
