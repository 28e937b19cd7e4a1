import httpx
import pytest

from speechplag.run import Store, add_cluster_to_bank
from speechplag.run.store.candidate_decisions import decide_about
from speechplag.run.store.decisions import Verdict
from tests.candidates.helpers import parsed, report, rule_on, table_rows, version_1_run, words
from tests.candidates.sittings import NEW_FUTURE, SCHOOL_CITY, sitting
from tests.review.conftest import serving
from tests.review.exam import MARKUP
from tests.run.helpers import honest_rows, row, run, score


def trend_of(page, text):
    (cells,) = [
        cells for cells in table_rows(page, "#trends").values() if text[:40].lower() in cells[0].lower()
    ]
    return cells[1:]


def test_two_sittings_by_centre(january, february, tmp_path):
    # The later run is named first, as a shell's * would.
    page = report(tmp_path, february, january, "--by", "CENTRE")
    assert "Sittings, oldest first: january, february." in words(page)
    rates = table_rows(page, "#rates")
    # Someone who recited three answers in two sittings counts once.
    assert rates["Harbour"] == ["Harbour Stands out", "7 of 7", "100%", "65% to 100%", "", "4", "5", "0", "0"]
    assert rates["Market"][:2] == ["Market", "1 of 7"] and rates["All"][1] == "8 of 21"
    assert table_rows(page, "#sittings")["Market"][1:] == ["33% 1 of 3; 6.1% to 79%", "0% 0 of 4; 0% to 49%"]
    assert len(page.select("figure circle")) == 6
    assert trend_of(page, NEW_FUTURE) == ["New", "0 of 9", "2 of 13", "Harbour (2)"]
    assert trend_of(page, SCHOOL_CITY) == ["Not rising", "2 of 9", "1 of 13", "Harbour (1)"]
    assert table_rows(page, "#trends")["Source pottery"][2:] == ["2 of 9", "4 of 13", "Harbour (4)"]
    assert "quux" not in str(page).lower() and not page.select("[src], link[rel=stylesheet]")


def test_a_text_is_followed_by_its_words_from_a_cluster_into_the_bank(january, tmp_path):
    with Store(january) as store:
        add_cluster_to_bank(store, store.entry("Quux-H2/city").cluster, tmp_path / "bank.csv", id="school")
    rows = [row(f"r{n}", SCHOOL_CITY, centre="Hill") for n in range(12)] + honest_rows(2)
    page = report(
        tmp_path, january, score(tmp_path, rows, "--sources", tmp_path / "bank.csv"), "--by", "centre"
    )
    trend = table_rows(page, "#trends")["Source school"]
    assert trend[1:] == ["Rising beyond chance", "2 of 9", "12 of 14", "Hill (12)"]
    assert table_rows(page, "#rates")["Not given"][1].endswith("of 2")


def test_what_people_decided_changes_the_rates(january, tmp_path):
    rule_on(january, "Quux-M1/hobby", "not_plagiarized")
    rule_on(january, "Quux-L1/city", "plagiarized")
    with Store(january) as store:
        decide_about(store, "quux-h1", "supervisor", Verdict.NOT_PLAGIARIZED)
        decide_about(store, "quux-h2", "supervisor", Verdict.PLAGIARIZED)
    rates = table_rows(report(tmp_path, january, "--by", "centre"), "#rates")
    assert {centre: (cells[1], cells[-1]) for centre, cells in rates.items()} == {
        "Harbour": ("2 of 3", "1"),
        "Hill": ("1 of 3", "1"),
        "Market": ("0 of 3", "0"),
        "All": ("3 of 9", "2"),
    }
    assert table_rows(report(tmp_path, january, "--by", "Item"), "#rates")["city"][1] == "3 of 9"


def test_one_run_is_divided_by_its_sitting_column_and_spellings_are_one(tmp_path):
    later = [cells | {"sitting": "Feb 2027", "id": f"f{cells['id']}"} for cells in sitting("february")]
    earlier = [
        cells | {"sitting": "Jan 2027", "Centre": f"{cells['Centre'].upper()} "}
        for cells in sitting("january")
    ]
    earlier[-1]["Centre"] = MARKUP
    page = report(tmp_path, score(tmp_path, later + earlier), "--by", "centre")
    assert "oldest first: Jan 2027, Feb 2027." in words(page)
    assert set(table_rows(page, "#rates")) == {"Harbour", "Hill", "Market", MARKUP, "All"}
    assert trend_of(page, NEW_FUTURE)[0] == "New" and not page.select("script, img")


def test_a_run_of_version_1_is_read_as_it_is(tmp_path):
    old = version_1_run(tmp_path / "old")
    before = (old / "run.sqlite").read_bytes()
    rates = table_rows(report(tmp_path, old, "--by", "centre"), "#rates")
    # Of the five people with a match, a supervisor cleared one.
    assert rates["north"][1] == "1 of 1" and rates["All"][1].startswith("4 of")
    assert (old / "run.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "center"], "Did you mean 'Centre'? The columns are: Centre, form, item."),
        (["--by", "group"], "no response has a value in the column 'group'"),
        (["--by", ""], "no response has a value in the column ''"),
        (["other"], "several runs need --by"),
        (["nowhere", "--by", "centre"], "nowhere is not a run"),
    ],
)
def test_a_mistake_is_named(scored_january, tmp_path, capsys, options, message):
    assert run("report", scored_january, *options, "--out", tmp_path / "out.html") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out.html").exists()


def test_the_summary_has_its_own_rates_and_trends_since_the_past_runs(february):
    with serving(february) as site:
        owner = site.owner()
        page = parsed(owner.get("/summary").text)
        assert table_rows(page, "#rates")["Harbour"][:2] == ["Harbour Stands out", "5 of 5"]
        assert trend_of(page, NEW_FUTURE)[:2] == ["New", "0 of 9"]
        assert all(owner.get(link["href"]).status_code == 200 for link in page.select("#trends a"))
        assert len(owner.listed(**dict(httpx.URL(page.select_one("#rates a")["href"]).params))) == 7
        assert table_rows(parsed(owner.get("/summary?by=ITEM").text), "#rates")["hobby"][1] == "4 of 13"
        assert (
            table_rows(parsed(owner.get("/export/rates.html?by=centre").text), "#rates")["All"][1]
            == "8 of 21"
        )
        unknown = owner.get("/summary?by=room")
        assert unknown.status_code == 422 and "The columns are" in unknown.text
        assert site.signed_in("rater").get("/export/rates.html?by=centre").status_code == 403
