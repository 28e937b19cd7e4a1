import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.asr import AsrSettings
from speechplag.io.banks import read_sources
from speechplag.records import Response
from speechplag.review import upload_intake, uploads
from speechplag.review.worker import JobRunner
from speechplag.run import RunSettings, Store, add, forget, score
from speechplag.run.store import jobs
from speechplag.run.store.accounts import OWNER
from speechplag.run.store.decisions import standing_of
from speechplag.run.store.jobs import JobKind
from speechplag.run.uploads import uploads_folder
from tests.review.exam import BROKEN, CANNED, RECITED, SAMPLES, SPOKEN, zipped


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "new", create=True) as store:
        store.settings = RunSettings(asr=AsrSettings("tiny.en"), scripted=False)
        yield store


def upload(store, responses, sources=(), prompt=""):
    """Do an upload's work in this process."""
    sent = [[(name, io.BytesIO(content)) for name, content in files] for files in (responses, sources)]
    number = jobs.add(store, OWNER.name, JobKind.UPLOAD, folder=uploads.keep(store, *sent, prompt))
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


def test_a_question_can_follow_by_itself_and_one_that_is_refused_costs_no_recording(store):
    answers = [(f"{id}.txt", f"{CANNED} {SPOKEN[id]}".encode()) for id in ("answer01", "answer03")]
    job = upload(store, answers, [("model.txt", CANNED.encode())], prompt="why " * 30_000)
    assert "The question was not kept" in job.message and set(statuses(store).values()) == {"flagged"}
    assert "The question is kept" in upload(store, [], prompt=CANNED).message
    assert set(statuses(store).values()) == {"clear"}


def test_a_table_that_comes_again_with_its_speakers_mended_is_not_doubled(store):
    def sheet(*names):
        rows = [b'%d,%b,"%b"' % (id, name.encode(), WORDS[id]) for id, name in enumerate(names)]
        return [("exam.csv", b"\n".join([b"id,speaker,transcript", *rows]))]

    for names in (["", "", ""], ["Ana", "Bo", "Cy"], ["Anna", "Bo", "Cy"]):
        upload(store, sheet(*names))
        assert list(speakers(store).values()) == names and set(statuses(store).values()) == {"clear"}
    upload(store, sheet("Di"))
    assert (statuses(store)["0"], speakers(store)["0 (2)"]) == ("shared", "Di")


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
        upload_intake.take_in(store, folder)
        kept = store.responses(statuses(store))
        assert {r.id: r.audio.read_bytes() for r in kept} == {"row 1": b"1", "row 2": b"1", "other": b"2"}


def test_a_bad_upload_says_why_and_stops_no_later_one(store):
    failed = upload(store, [("class.zip", b"not a zip")])
    assert failed.state == jobs.FAILED
    assert "class.zip" in failed.message and str(store.folder) not in failed.message
    assert upload(store, [("a.txt", SPOKEN["answer01"].encode())]).state == jobs.DONE


def test_an_upload_that_keeps_killing_the_worker_is_given_up(store):
    number = jobs.add(store, OWNER.name, JobKind.SCORE)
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


WORDS = [SPOKEN[f"answer{number:02}"].encode() for number in (1, 3, 6, 7, 9)]
NOT_AUDIO = b"not a recording"


def speakers(store):
    return dict(store.db.execute("SELECT id, speaker FROM responses").fetchall())


def moodle(student, file="talk.txt"):
    return f"{student}_assignsubmission_file/{file}"


@pytest.mark.parametrize(
    ("other", "broken", "mended"),
    [
        (moodle("Bo Reed_12"), moodle("Ann Quill_11", "a.mp3"), "Ann Quill_11_assignsubmission_file_b.txt"),
        ("reedbo_12_901_a.txt", "quillann_11_902_a.mp3", "quillann_LATE_11_977_again.txt"),
    ],
    ids=["moodle", "canvas"],
)
def test_a_mended_file_goes_to_the_student_whom_the_platform_names(store, other, broken, mended):
    download = [("class.zip", zipped({other: WORDS[0], broken: NOT_AUDIO}))]
    upload(store, download, prompt="Describe a place that you like.")
    before = speakers(store)
    assert "error" in statuses(store).values()
    # Neither the mended file nor the old download does harm by coming again.
    for files in ([(mended, WORDS[1])], [(mended, WORDS[1])], download):
        upload(store, files)
        assert speakers(store) == before and set(statuses(store).values()) == {"clear"}
        assert store.column("SELECT DISTINCT item FROM responses") == ["Task 1"]


def test_a_late_answer_in_a_download_that_is_sent_again_gets_its_question(store):
    first = {moodle("Bo Reed_12"): WORDS[0], moodle("Ann Quill_11"): WORDS[1]}
    upload(store, [("class.zip", zipped(first))], prompt="Describe a place.")
    upload(store, [("class.zip", zipped(first | {moodle("Cy Late_13"): WORDS[2]}))])
    upload(store, [("other.zip", zipped({moodle("Di Else_40"): WORDS[3]}))])
    assert store.column("SELECT item FROM responses ORDER BY number") == ["Task 1"] * 3 + [""]


def test_another_assignments_answer_mends_nothing(store):
    upload(store, [("1.zip", zipped({"reedbo_12_901_a.txt": WORDS[0], "quillann_11_902_a.mp3": NOT_AUDIO}))])
    upload(store, [("2.zip", zipped({"reedbo_12_951_a.txt": WORDS[1], "quillann_11_952_a.txt": WORDS[2]}))])
    assert len(statuses(store)) == 4 and statuses(store)["quillann_11_902_a"] == "error"


def test_a_file_that_names_nobody_mends_only_as_part_of_the_same_download(store):
    upload(store, [("a.zip", zipped({"01.mp3": NOT_AUDIO, "02.txt": WORDS[0]}))], prompt="Describe a place.")
    job = upload(store, [("01.txt", WORDS[1])])
    assert statuses(store) == {"01": "error", "02": "clear", "01 (2)": "clear"}
    assert "Replace this recording" in job.message
    upload(store, [("b.zip", zipped({"01.txt": WORDS[2], "02.txt": WORDS[3]}))])
    assert statuses(store)["01"] == "error" and len(statuses(store)) == 5
    upload(store, [("a.zip", zipped({"01.txt": WORDS[4], "02.txt": WORDS[0]}))])
    assert statuses(store)["01"] == "clear" and len(statuses(store)) == 5
    assert store.responses(["01"])[0].item == "Task 1"


def test_a_namesake_neither_doubles_a_student_nor_brings_an_erased_one_back(store):
    first = {moodle("Li Wei_102"): WORDS[0], moodle("Bo Reed_12"): WORDS[1]}
    later = [("class.zip", zipped(first | {moodle("Li Wei_103"): WORDS[2]}))]
    upload(store, [("class.zip", zipped(first))])
    upload(store, later)
    assert sorted(speakers(store).values()) == ["Bo Reed", "Li Wei", "Li Wei_103"]
    assert set(statuses(store).values()) == {"clear"}
    forget(store.folder, "Li Wei")
    assert "erased: 1 response" in upload(store, later).message
    assert sorted(speakers(store).values()) == ["Bo Reed", "Li Wei_103"]


@pytest.mark.parametrize("through", ["the app", "score"])
def test_canvas_students_whom_the_first_release_read_otherwise_are_not_doubled(store, tmp_path, through):
    # The speakers are those that the first release gave.
    old = {
        "ruizana_4411_90001_a": "ruizana_4411",
        "o-neil4413_question_77_90004_a": "o-neil_4413",
        "li_wei4412_question_77_90002_a": "",
        "LATE_anon_aB3xZ_90003_a": "",
    }
    files = dict(zip(old, WORDS, strict=False))
    extras = {
        id: dict(zip(("student_name", "student_id"), old[id].split("_"), strict=True))
        for id in old
        if old[id]
    }
    add(
        store,
        [
            Response(id, transcript=files[id].decode(), speaker=old[id], extra=extras.get(id, {}))
            for id in old
        ],
    )
    (tmp_path / "submissions.zip").write_bytes(zipped({f"{id}.txt": words for id, words in files.items()}))
    if through == "score":
        score(store.folder, tmp_path / "submissions.zip")
    else:
        upload(store, [("submissions.zip", (tmp_path / "submissions.zip").read_bytes())])
    assert list(speakers(store)) == list(old)
    assert list(speakers(store).values()) == ["ruizana_4411", "o-neil_4413", "liwei_4412", "anon_aB3xZ"]


def test_a_canvas_student_is_not_matched_with_themself_under_another_spelling(store):
    upload(
        store, [("submissions.zip", zipped({"núñezjosé_4414_90006_a.txt": CANNED, "b_7_9_a.txt": WORDS[0]}))]
    )
    upload(store, [("nez_jos4414_question_77_90007_a.txt", f"Well then. {CANNED}".encode())])
    assert sorted(speakers(store).values()) == ["b_7", "núñezjosé_4414", "núñezjosé_4414"]
    assert set(statuses(store).values()) == {"clear"}


@pytest.mark.parametrize(
    ("cells", "members"),
    [
        (["a.mp3", "b.mp3"], ["class/a.mp3", "class/B.MP3"]),
        (["audio/a.mp3", "C:\\exam\\audio\\b.mp3"], ["a.mp3", "b.mp3"]),
        (["one/a.mp3", "two/a.mp3"], ["all/one/a.mp3", "all/two/a.mp3"]),
    ],
)
def test_a_table_finds_its_recordings_in_a_zip(store, cells, members):
    sheet = ("exam.csv", f"id,audio\nr1,{cells[0]}\nr2,{cells[1]}\n".encode())
    upload(store, [sheet])
    assert statuses(store) == {"r1": "error", "r2": "error"}
    upload(store, [sheet, ("audio.zip", zipped(dict(zip(members, (b"1", b"2"), strict=True))))])
    assert {r.id: r.audio.read_bytes() for r in store.responses(statuses(store))} == {"r1": b"1", "r2": b"2"}


def test_two_rows_are_not_given_one_recording_by_its_name_alone(store):
    sheet = ("exam.csv", b"id,audio\nr1,one/a.mp3\nr2,two/a.mp3\n")
    upload(store, [sheet, ("audio.zip", zipped({"a.mp3": b"1"}))])
    assert {r.id: bool(r.audio) for r in store.responses(statuses(store))} == {
        "r1": False,
        "r2": False,
        "a": True,
    }


def test_a_bad_source_or_table_costs_only_itself(store):
    sources = [("bank.zip", zipped({"good.txt": CANNED, "torn.docx": b"PK torn"}))]
    job = upload(store, [("a.txt", CANNED.encode()), ("marks.csv", b"name,mark\nAnn,3")], sources, "Why?")
    assert job.state == jobs.DONE and statuses(store) == {"a": "flagged"}
    assert store.items["Task 1"].text == "Why?"
    for said in ("Added 1 response", "Added 1 source", "torn.docx", "marks.csv"):
        assert said in job.message
    assert str(store.folder) not in job.message


def test_a_bank_that_comes_alone_is_reported_on(empty_site):
    owner = empty_site.owner()
    rejected = owner.finish(owner.submit("/upload", {"sources": ("bank.csv", b"title,essay\na,some words")}))
    assert "No source was added" in rejected.text and "“id” and “text”" in rejected.text
    assert "Failed" in owner.get("/upload").text
    good = owner.finish(owner.submit("/upload", {"sources": ("bank.csv", f'id,text\na,"{CANNED}"'.encode())}))
    assert "Added 1 source to the bank" in good.text and "Added 1 source" in owner.get("/upload").text


def test_a_recording_is_replaced_or_removed_on_its_own_page(site):
    owner, store = site.owner(), site.store
    [broken] = store.responses(store.column("SELECT id FROM responses WHERE number = ?", BROKEN))
    owner.decide(RECITED, "plagiarized")
    page = owner.finish(owner.submit(f"/responses/{RECITED}/replace", {"recording": ("x.mp3", NOT_AUDIO)}))
    assert "That did not work" in page.text and standing_of(store, RECITED).final
    # It is larger than any other form may be.
    recording = (SAMPLES / "answer03.mp3").read_bytes() + bytes(2**20)
    owner.finish(owner.submit(f"/responses/{BROKEN}/replace", {"recording": ("mended.mp3", recording)}))
    [mended] = store.responses([broken.id])
    assert len(mended.text.split()) > 30 and statuses(store)[broken.id] != "error"
    assert (mended.speaker, mended.item, mended.extra) == (broken.speaker, broken.item, broken.extra)

    assert "with 1 decision" in owner.get(f"/responses/{RECITED}/remove").text
    before = len(statuses(store))
    assert "was removed" in owner.finish(owner.submit(f"/responses/{BROKEN}/remove")).text
    assert len(statuses(store)) == before - 1 and not mended.audio.exists()
