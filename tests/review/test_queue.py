import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag import run
from speechplag.records import Response
from speechplag.run.store import queue
from speechplag.run.store.queue import Filters
from tests.review.exam import ROWS, TO_REVIEW, said, table


@pytest.fixture(scope="module")
def owner(still):
    return still.owner()


def test_the_queue_has_the_order_of_the_results_table(still, owner):
    ids = [row["id"] for row in table((still.folder / "results.csv").read_bytes())]
    assert [ROWS[number - 1][0] for number in owner.listed(status="all")] == ids
    assert set(owner.listed()) == TO_REVIEW


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({"status": "flagged"}, {1, 3, 4}),
        ({"status": "clear", "form": "B", "item": "study"}, {10}),
        ({"item": "skill"}, {1, 8, 9}),
        ({"item": " SKILL"}, {1, 8, 9}),
        ({"item": "none"}, set()),
        ({"search": "ZOË"}, {8}),
        ({"source": "baking-bread"}, {1}),
        ({"search": "Racing, PIGEONS"}, {8, 9}),
        ({"search": "pigeons racing"}, set()),
        ({"search": "quuxby"}, {5}),
        ({"search": "%"}, set()),
        ({"search": "#4"}, {4}),
        ({"search": "#2"}, {2}),
        ({"search": "response 10", "status": "flagged"}, {10}),
        ({"search": "pigeon"}, {8, 9}),
        ({"search": "wicker baskets"}, {8, 9}),
        ({"search": "QUUX3@"}, {4}),
        ({"column": "email", "value": " Quux4@example.org"}, {5}),
        ({"value": "quux4@example.org"}, {5}),
        ({"column": "centre", "value": "quux4@example.org"}, set()),
        ({"search": "#" + "9" * 30}, set()),
        ({"decided": "yes"}, set()),
        ({"decided": "no"}, TO_REVIEW),
    ],
)
def test_filters(owner, filters, numbers):
    assert set(owner.listed(**filters)) == numbers


def test_a_search_with_many_hits_finds_the_same(owner, monkeypatch):
    few = owner.listed(status="all", search="the")
    monkeypatch.setattr("speechplag.run.store.filters._FEW_HITS", 1)
    assert owner.listed(column="email", value="quux4@example.org") == [5]
    assert len(few) > 2
    assert owner.listed(status="all", search="the") == few


@given(st.text(max_size=20) | st.text('"*():^-+ ANDORNEAR#²\0%_!', max_size=12))
def test_any_search_is_only_text(still, search):
    rows = queue.page_of(still.store, Filters(search=search), by_name=True).rows
    assert {row.number for row in rows} <= TO_REVIEW | {Filters(search=search).number}


def test_a_rater_finds_a_response_by_its_number_but_not_by_the_inputs_columns(still):
    rater = still.signed_in("blind")
    assert rater.listed(search="2") == [2]
    assert rater.listed(search="quux3@") == []
    assert set(rater.listed(column="email", value="quux4@example.org")) == TO_REVIEW
    assert "quux" not in rater.get("/").text.lower()


def test_a_changed_cell_is_found_by_its_new_value(site):
    (response,) = site.store.responses([ROWS[3][0]])
    run.add(site.store, [replace(response, extra={"centre": "Leeds"})], replace=True)
    owner = site.owner()
    assert owner.listed(status="all", column="centre", value="leeds") == [4]
    assert owner.listed(status="all", search="quux3@") == []


def test_the_tabs_count_what_fits_the_filters(owner, monkeypatch):
    tabs = said(owner.get("/", params={"item": "skill"}).text, ".tabs")
    assert tabs.startswith("To review 3 Matches a source 1 Shares wording 2 ") and tabs.endswith("All 3")
    monkeypatch.setattr(queue, "MOST_TALLIED", 2)
    assert not re.search(r"\d", said(owner.get("/", params={"item": "skill"}).text, ".tabs"))


def test_a_page_past_the_end_says_so(owner):
    assert "This list ends before page 3" in owner.get("/?page=3").text


def test_a_response_leads_back_to_its_list_and_is_titled_by_name_where_names_are_seen(still, owner):
    page = owner.get("/responses/4?status=all&item=study&page=2").text
    assert '<a href="/?status=all&amp;item=study&amp;page=2">Back to the list' in page
    assert said(page, "h1").startswith("Di Quuxham_4")
    assert said(still.signed_in("nameless").get("/responses/4").text, "h1").startswith("Response 4")


def test_the_queue_says_when_there_is_no_bank(empty_site, owner):
    run.add(empty_site.store, [Response("one", transcript=ROWS[3][3])])
    assert "There is no bank" in empty_site.owner().get("/").text
    assert "There is no bank" not in owner.get("/").text


def test_pages_cover_the_queue_once(still, owner):
    filters = [Filters(status="all", page=page) for page in (1, 2, 3)]
    pages = [queue.page_of(still.store, each, by_name=True, size=5) for each in filters]
    assert [row.number for page in pages for row in page.rows] == owner.listed(status="all")
    assert {page.total for page in pages} == {len(ROWS)}


def test_a_cluster_page_shows_its_members_against_the_rebuilt_text(still, owner):
    id = still.store.value("SELECT cluster FROM responses WHERE number = 5")
    page = owner.get(f"/clusters/{id}").text
    assert set(re.findall(r'href="/responses/(\d+)', page)) == {"5", "6", "7"}
    assert len(re.findall(r"<mark[^>]*>lighthouse</mark>", page)) == 6
    assert "Ed Quuxby_5" in page
    assert set(owner.listed(cluster=id)) == {5, 6, 7}


@pytest.mark.parametrize(
    ("path", "status"),
    [("/responses/99", 404), ("/responses/" + "9" * 30, 422), ("/clusters/x", 404), ("/?page=0", 422)],
)
def test_wrong_addresses_get_a_page_that_says_so(owner, path, status):
    page = owner.get(path, headers={"Accept": "text/html"})
    assert page.status_code == status
    assert "Back to the queue" in page.text
