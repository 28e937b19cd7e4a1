"""Looking after a run in the app: sources, tasks, allowed words, erasure and accounts."""

import html
import re
import shutil
from dataclasses import replace

import openpyxl
import pytest

from speechplag import run
from speechplag.io.banks import read_items, read_sources
from speechplag.io.item_editing import TextChange
from speechplag.io.writing import write_table
from speechplag.records import Item, ItemKind
from speechplag.run import tasks
from speechplag.run.cluster_sources import written_text
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Role
from speechplag.run.store.decisions import standing_of
from tests.review.conftest import serving
from tests.review.exam import CANNED, CLUSTERED, COPIED, MARKUP, RECITED, SPOKEN, hidden_fields, said, zipped

OWN_WORDS = [SPOKEN[f"answer{number:02}"] for number in (1, 3, 6, 7, 9)]


def box(page):
    return html.unescape(re.search(r'<textarea[^>]*name="text"[^>]*>(.*?)</textarea>', page.text, re.S)[1])


def sitting(folder, rows, **settings):
    """Score rows of (id, speaker, item, transcript), and return their statuses."""
    write_table(table := folder.with_suffix(".csv"), ("id", "speaker", "item", "transcript"), rows)
    run.score(folder, table, settings=run.RunSettings(scripted=False, **settings))
    with run.Store(folder) as store:
        return dict(store.db.execute("SELECT id, status FROM responses").fetchall())


def saying(text, who, item="talk"):
    return [(f"{who}{n}", f"{who}{n}", item, f"{text} {own}") for n, own in enumerate(OWN_WORDS)]


def test_a_cluster_is_corrected_banked_once_and_remembered_when_it_changes(site):
    owner, bank = site.owner(), site.folder / "sources.csv"
    owner.decide(CLUSTERED, "plagiarized")
    path = "/clusters/" + site.store.value("SELECT cluster FROM responses WHERE number = ?", CLUSTERED)
    before = len(read_sources(bank))
    assert box(owner.get(path)) == CANNED
    corrected = CANNED.replace("northern cape", "Northern Cape (sic)")
    assert owner.finish(owner.submit(f"{path}/bank", text=corrected)).url.path == "/"
    assert [source.text for source in read_sources(bank)[before:]] == [corrected]
    assert {5, 6, 7} <= set(owner.listed(status="flagged")) and standing_of(site.store, CLUSTERED).final
    assert "Quux" not in site.signed_in("rater").get(f"/responses/{CLUSTERED}").text

    late = {f"late{n}.txt": f"Number {n}. " + CANNED.replace("noisy", "hungry") for n in range(4)}
    owner.finish(owner.submit("/upload", {"responses": ("late.zip", zipped(late))}))
    page = owner.get(path)
    assert "This text is in the bank" in page.text and "hungry gulls" in page.text and box(page) == corrected
    for text in ("", CANNED):
        owner.finish(owner.submit(f"{path}/bank", text=text))
        assert [source.text for source in read_sources(bank)[before:]] == [text or corrected]


def test_sources_are_added_corrected_and_removed(tmp_path):
    sitting(tmp_path / "run", [("a", "a", "talk", CANNED), ("b", "b", "talk", COPIED)])
    with serving(tmp_path / "run") as site:
        owner = site.owner()
        owner.finish(owner.submit("/sources/new", id="a/b & c", text=f"{CANNED} {MARKUP}"))
        assert owner.listed(status="flagged") == [1]
        refused = owner.submit("/sources/new", id="a/b & c", text=COPIED)
        assert refused.status_code == 422 and box(refused) == COPIED
        listing = owner.get("/sources", params={"search": "BRASS  lantern"})
        assert "<script>d" not in listing.text and "No source fits" in owner.get("/sources?search=zebra").text
        form = hidden_fields(owner.get(re.search(r'href="(/sources/edit[^"]*)"', listing.text)[1]))
        owner.finish(owner.post("/sources/edit", data=form | {"text": COPIED}))
        assert owner.listed(status="flagged") == [2]
        assert "meanwhile" in owner.post("/sources/edit", data=form | {"text": "from an old page"}).text
        assert owner.finish(owner.submit("/sources/remove", id="a/b & c")).url.path == "/"
        assert owner.listed(status="flagged") == [] and site.store.settings.sources is None


def test_a_prompt_and_its_kind_are_edited_in_the_users_own_table(tmp_path):
    items = tmp_path / "items.csv"
    items.write_text(
        'Spring exam\nitem;note;text\ntalk;keep me;Say why.\ntalk;old;Look at this.\nother;;"Hi"\n'
    )
    sitting(tmp_path / "run", saying(CANNED, "s")[:3], items=items)
    with serving(tmp_path / "run") as site:
        owner = site.owner()
        assert len(owner.listed(status="shared")) == 3
        boxes = {"was": ["Say why.", "Look at this.", ""], "text": ["Say why not.", "", CANNED]}
        owner.finish(owner.submit("/items/edit", item="TALK", kind="prepared", **boxes))
        assert read_items(items) == {
            "talk": Item(f"Say why not.\n\n{CANNED}", ItemKind.PREPARED),
            "other": Item("Hi"),
        }
        assert "Spring exam" in items.read_text() and "keep me" in items.read_text()
        assert owner.listed(status="shared") == []
        stale = owner.submit("/items/edit", item="talk", was=["Say why."], text=["My own wording."])
        assert stale.status_code == 422 and "My own wording." in stale.text and "Say why not." in stale.text
        emptied = {"was": ["Say why not.", CANNED], "text": ["", ""]}
        owner.finish(owner.submit("/items/edit", item="talk", kind="read", **emptied))
        assert read_items(items)["talk"] == Item("", ItemKind.READ)
        assert len(owner.listed(status="unscorable")) == 3


def test_a_table_of_prompts_is_uploaded(tmp_path):
    sitting(tmp_path / "run", saying(CANNED, "s")[:3])
    with serving(tmp_path / "run") as site:
        owner = site.owner()
        for content, cause in [(b"a,b\n1,2", "item"), (b"item,kind\ntalk,sung", "sung")]:
            refused = owner.submit("/items", {"table": ("prompts.csv", content)})
            assert refused.status_code == 422 and cause in refused.text
        sheet = f"Item;Text;Kind\ntalk;{CANNED};\ntalk;Say why.;\npoem;;Read aloud\n".encode()
        for _ in range(2):
            owner.finish(owner.submit("/items", {"table": ("prompts.csv", sheet)}))
            assert site.store.items == {
                "talk": Item(f"{CANNED}\n\nSay why."),
                "poem": Item("", ItemKind.READ),
            }
        assert owner.listed() == []


def test_a_table_that_cannot_be_changed_is_copied(tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "text", "sum"], ["talk", "Say why.", "=1+1"]):
        book.active.append(row)
    book.save(items := tmp_path / "items.xlsx")
    before = items.read_bytes()
    with run.Store(tmp_path / "run", create=True) as store:
        store.settings = run.RunSettings(items=items)
        [note] = tasks.allow(store, "*", "in my opinion")
        assert read_items(store.settings.items) == {"talk": Item("Say why."), "*": Item("in my opinion")}
    assert "formulas" in note and items.read_bytes() == before


@pytest.mark.parametrize("banked", [False, True], ids=["cluster", "source"])
def test_a_text_that_nearly_everyone_says_is_named_once_and_allowed_for_good(tmp_path, banked):
    write_table(items := tmp_path / "items.csv", ("item", "text"), [("talk", "Say what you think.")])
    shutil.copy(items, untouched := tmp_path / "untouched.csv")
    write_table(bank := tmp_path / "bank.csv", ("id", "text"), [("a", CANNED if banked else COPIED)])
    rows = [*saying(CANNED, "jan"), ("alone", "alone", "other", SPOKEN["answer10"])]
    sitting(jan := tmp_path / "jan", rows, items=items, sources=bank, cohort=not banked)
    with serving(jan) as site:
        owner = site.owner()
        page = owner.get("/clusters")
        assert page.text.count("Nearly everyone") == 1 and "5 of 5" in page.text
        assert "Nearly everyone" not in site.signed_in("rater").get("/clusters").text
        queue = owner.finish(owner.post("/allow", data=hidden_fields(page) | {"scope": "task"}))
        assert "count for nothing in “talk”" in queue.text and owner.listed() == []
        assert "Nearly everyone" not in owner.get("/clusters").text

    def later(name, **settings):
        rows = [(name, name, "talk", f"{CANNED} {COPIED[:90]}")]
        write_table(bank, ("id", "text"), [("a", CANNED)])
        return sitting(tmp_path / name, rows, sources=bank, **settings)[name]

    assert later("control", items=untouched) == "flagged"
    assert later("same", items=items) == "clear"
    assert later("feb", items=untouched, against=(jan,)) == "clear"
    assert later("mar", against=(tmp_path / "feb",)) == "clear"
    with run.Store(tmp_path / "feb") as feb:
        [allowed] = tasks.tasks_of(feb)["talk"].texts[1:]
        tasks.change(feb, "talk", [TextChange(allowed, "")])
        feb.settings = replace(feb.settings, cohort=False)
        assert run.Scorer(feb).score().counts == {"flagged": 1}


def test_a_phrase_from_a_passage_is_allowed_in_every_task(site):
    owner = site.owner()
    page = owner.get("/allow", params={"response": CLUSTERED, "passage": 1})
    assert box(page) == CANNED.rstrip(".")
    assert owner.submit("/allow", scope="everywhere", text=" … ").status_code == 422
    owner.finish(owner.post("/allow", data=hidden_fields(page) | {"scope": "everywhere", "text": CANNED}))
    assert read_items(site.folder / "items.csv")["*"].text == CANNED
    assert {5, 6, 7}.isdisjoint(owner.listed()) and RECITED in owner.listed()


def test_what_one_speaker_alone_said_is_not_offered_as_the_tasks_text(tmp_path):
    opening, rest = COPIED.split(". ")
    rows = [(name, name, "talk", f"{opening}. I am {name} here. {rest}") for name in ("Wrzesniak", "Okafor")]
    sitting(tmp_path / "run", rows)
    with serving(tmp_path / "run") as site:
        owner = site.owner()
        assert box(owner.get("/allow?response=1&passage=1")) == f"{opening}. I am here. {rest[:-1]}"
        assert owner.get("/allow?response=1&passage=2").status_code == 404


def test_a_rebuilt_text_keeps_the_end_of_a_sentence_whose_last_word_is_left_out(tmp_path):
    endings = {"a": "harbours", "b": "elsewhere"}
    rows = [(id, id, "talk", CANNED.replace("centuries", word)) for id, word in endings.items()]
    sitting(tmp_path / "run", rows)
    with run.Store(tmp_path / "run") as store:
        assert written_text(store, "c1") == CANNED.replace(" centuries", "")


def test_a_page_past_the_end_of_a_list_is_its_last(still):
    owner = still.owner()
    for path in ("/clusters", "/clusters/c1", "/sources", "/items", "/candidates", "/candidates/1"):
        assert owner.get(f"{path}?page=9").text == owner.get(path).text


def test_a_cluster_of_one_speakers_answers_is_called_that(tmp_path):
    rows = [("a1", "a", "one", f"{CANNED} Yes."), ("a2", "a", "two", CANNED), ("b", "b", "one", COPIED)]
    sitting(tmp_path / "run", rows)
    with serving(tmp_path / "run") as site:
        owner = site.owner()
        assert "One speaker's own answers" in said(owner.get("/clusters").text)
        page = owner.get("/clusters/c1").text
        assert "2 of their own answers" in page and "share this wording" not in page


def test_a_candidate_is_erased_and_what_was_not_reached_is_shown_but_not_stored(site):
    owner = site.owner()
    assert "Ana Quuxley_1/talk" in owner.get(f"/erase/{RECITED}").text
    page = owner.finish(owner.submit(f"/erase/{RECITED}"))
    assert "Erased 1 response" in page.text and "answer04.mp3" in page.text
    assert owner.get(f"/responses/{RECITED}").status_code == 404
    for path in (*site.folder.glob("run.sqlite*"), site.folder / "results.csv"):
        assert b"quuxley" not in path.read_bytes().lower(), path


def test_only_the_chosen_namesake_is_erased(empty_site):
    owner = empty_site.owner()
    for number, words in ((11, CANNED), (25, COPIED)):
        download = zipped({f"Li Wei_{number}_assignsubmission_file/a.txt": words})
        owner.finish(owner.submit("/upload", {"responses": ("class.zip", download)}))
    assert owner.submit("/erase/2").status_code == 422
    assert 'value="id:25" checked' in owner.get("/erase/2").text
    owner.finish(owner.submit("/erase/2", student="id:25"))
    assert owner.listed(status="all") == [1]


def test_accounts_are_added_reset_and_removed(site):
    owner, visitor = site.owner(), site.stranger()

    def secret(page):
        return re.search(r'class="secret">(.*?)<', page.text)[1]

    def signs_in(password):
        return visitor.post("/sign-in", data={"name": "Rater 1", "password": password}).status_code == 200

    first = secret(owner.submit("/accounts", name="Rater 1", role="rater"))
    assert signs_in(first) and first not in owner.get("/accounts").text
    assert "is taken" in owner.submit("/accounts", name="rater 1").text
    second = secret(owner.submit("/accounts/reset", name="Rater 1"))
    assert visitor.get("/").url.path == "/sign-in" and not signs_in(first) and signs_in(second)
    owner.submit("/accounts/remove", name="Rater 1")
    assert visitor.get("/").url.path == "/sign-in"
    assert site.signed_in("lead", Role.SUPERVISOR).submit("/accounts/remove", name="LEAD").status_code == 422


def test_a_rater_changes_their_own_password(site):
    old, new = accounts.add(site.store, "rater", Role.RATER), "a much better password"
    here, elsewhere = site.stranger(), site.stranger()
    for visitor in (here, elsewhere):
        visitor.post("/sign-in", data={"name": "rater", "password": old})
    for current, typed, again in [("wrong", new, new), (old, new, "other"), (old, "short", "short")]:
        assert here.submit("/password", current=current, new=typed, again=again).is_client_error
    assert elsewhere.get("/").url.path == "/"
    assert "is changed" in here.submit("/password", current=old, new=new, again=new).text
    assert here.get("/").url.path == "/" and elsewhere.get("/").url.path == "/sign-in"
    assert accounts.with_password(site.store, "rater", new)
