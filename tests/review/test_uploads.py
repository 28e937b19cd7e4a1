import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.io.banks import read_sources
from speechplag.review import uploads
from speechplag.review.jobs import uploads_folder
from speechplag.review.worker import JobRunner
from speechplag.run import Store
from speechplag.run.store import jobs
from speechplag.run.store.accounts import OWNER
from speechplag.run.store.decisions import standing_of
from tests.review.exam import CANNED, CLUSTERED, SAMPLES, SPOKEN, zipped


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "new", create=True) as store:
        yield store


def upload(store, responses, sources=(), prompt=""):
    """Do an upload's work in this process."""
    sent = [[(name, io.BytesIO(content)) for name, content in files] for files in (responses, sources)]
    number = jobs.add(store, OWNER.name, uploads.keep(store, *sent, prompt))
    JobRunner(store).work()
    assert not any(uploads_folder(store).iterdir())
    return jobs.find(store, number)


def statuses(store):
    return dict(store.db.execute("SELECT id, status FROM responses").fetchall())


def test_a_second_upload_neither_doubles_nor_replaces_responses(store):
    first = zipped({"a.txt": SPOKEN["answer01"], "b.txt": SPOKEN["answer02"], "photo.png": "x"})
    assert "photo.png" in upload(store, [("class.zip", first)]).message
    second = zipped({"a.txt": SPOKEN["answer01"], "b.txt": SPOKEN["answer03"]})
    bank = [("sources.csv", (SAMPLES / "sources.csv").read_bytes())]
    for _ in range(2):
        assert upload(store, [("class.zip", second)], bank).state == jobs.DONE
        assert statuses(store) == {"a": "clear", "b": "flagged", "b (2)": "clear"}
        assert len(read_sources(store.settings.sources)) == len(read_sources(SAMPLES / "sources.csv"))


def test_the_question_that_is_typed_in_counts_against_nobody(store):
    answers = [(f"{id}.txt", f"{CANNED} {SPOKEN[id]}".encode()) for id in ("answer01", "answer03")]
    upload(store, answers, [("model.txt", CANNED.encode())])
    assert set(statuses(store).values()) == {"flagged"}
    upload(store, answers, prompt=CANNED)
    assert set(statuses(store).values()) == {"clear"}


def test_a_table_cannot_name_the_servers_other_files(store):
    upload(store, [("exam.csv", f"id,audio\na,{SAMPLES / 'answer01.mp3'}\n".encode())])
    assert not store.value("SELECT audio FROM responses")
    assert "clear" not in statuses(store).values()


def test_recordings_sent_with_a_table_are_each_read_once(store):
    sheet = b"id,audio,speaker\nrow 1,named.mp3,s1\nrow 2,named.mp3,s2\n"
    sent = [
        (name, io.BytesIO(data))
        for name, data in [("a.csv", sheet), ("named.mp3", b"1"), ("other.mp3", b"2")]
    ]
    folder = uploads_folder(store) / uploads.keep(store, sent, [], "")
    for _ in range(2):
        uploads.take_in(store, folder)
        kept = store.responses(statuses(store))
        assert {r.id: r.audio.read_bytes() for r in kept} == {"row 1": b"1", "row 2": b"1", "other": b"2"}


def test_a_bad_upload_says_why_and_stops_no_later_one(store):
    failed = upload(store, [("class.zip", b"not a zip")])
    assert failed.state == jobs.FAILED
    assert "class.zip" in failed.message and str(store.folder) not in failed.message
    assert upload(store, [("a.txt", SPOKEN["answer01"].encode())]).state == jobs.DONE


def test_an_upload_that_keeps_killing_the_worker_is_given_up(store):
    number = jobs.add(store, OWNER.name, "")
    store.db.execute("UPDATE jobs SET attempts = 5")
    JobRunner(store).work()
    assert jobs.find(store, number).state == jobs.FAILED


def test_posted_responses_wait_out_a_missing_bank(site):
    site.store.settings = replace(site.store.settings, sources=site.folder / "gone.csv")
    answer = site.platform().post("/api/transcripts", json={"id": "a", "transcript": SPOKEN["answer10"]})
    assert answer.status_code == 202 and "gone.csv" in answer.json()["reason"]
    (site.folder / "sources.csv").rename(site.folder / "gone.csv")
    owner = site.owner()
    owner.finish(owner.submit("/score"))
    assert statuses(site.store)["a"] == "flagged"


@given(
    st.text(max_size=400) | st.sampled_from(["../../x", "C:\\x\\y.mp3", "/etc/x", "..", "é" * 300 + ".mp3"])
)
def test_a_file_stays_in_its_folder_whatever_its_name(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp() / "uploaded"
    paths = [uploads.save(folder, name, io.BytesIO(content)) for content in (b"1", b"2")]
    assert [(path.resolve().parent, path.read_bytes()) for path in paths] == [(folder, b"1"), (folder, b"2")]


def test_adding_a_cluster_to_the_bank_flags_its_members_and_keeps_decisions(site):
    owner = site.owner()
    owner.decide(CLUSTERED, "plagiarized")
    id = site.store.value("SELECT cluster FROM responses WHERE number = ?", CLUSTERED)
    before = len(read_sources(site.folder / "sources.csv"))
    for _ in range(2):
        assert owner.finish(owner.submit(f"/clusters/{id}/bank")).url.path == "/"
    assert len(read_sources(site.folder / "sources.csv")) == before + 1
    assert {5, 6, 7} <= set(owner.listed(status="flagged"))
    assert standing_of(site.store, CLUSTERED).final
    assert "Quux" not in site.signed_in("rater").get(f"/responses/{CLUSTERED}").text
