import io
import zipfile
from pathlib import Path

import pytest

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses

WAV = b"RIFF\0\0\0\0WAVEfmt "
SAMPLES = Path(__file__).parents[2] / "sample_audio"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def by_id(batch):
    return {response.id: response for response in batch.responses}


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def read(files, name="class"):
        if request.param == "folder":
            return read_responses([fill(tmp_path / name, files)], unpack_to=tmp_path / "audio")
        fill(tmp_path, {f"{name}.zip": zipped(files)})
        return read_responses([tmp_path / f"{name}.zip"], unpack_to=tmp_path / "audio")

    return read


def test_ids_keep_the_extension_only_where_two_would_collide(read):
    names = ["007.wav", "day 1/a.wav", "day 1/a.MP3", "day 1/a.wav.ogg", "Zoe\u0308.m4a", "blob", "odd.xyz"]
    responses = by_id(read({name: name.encode() for name in names}))
    ids = ["007", "day 1/a.wav", "day 1/a.MP3", "day 1/a.wav.ogg", "Zoë", "blob", "odd"]
    assert len(responses) == len(names)
    found = {response.audio.read_bytes().decode(): id for id, response in responses.items()}
    assert found == dict(zip(names, ids, strict=True))


def test_litter_is_passed_over_and_the_rest_is_listed(read):
    litter = dict.fromkeys(["__MACOSX/x/a.wav", ".DS_Store", "._a.wav", "x/Thumbs.db"], b"")
    others = dict.fromkeys(["notes.pdf", "photo.JPG", "grades.csv", "more.rar", ".draft.wav"], b"x")
    batch = read({"a.wav": WAV, "b.pdf": WAV, "c.txt": WAV} | litter | others)
    assert [response.id for response in batch.responses if response.audio] == ["a", "b", "c"]
    assert {skipped.name for skipped in batch.skipped} == set(others)


def test_one_bad_file_is_one_error(read):
    files = {"a.txt": "It’s\r\nfine".encode("cp1252"), "b.txt": bytes(range(256)), "c.txt": b"so " * 30_000}
    responses = by_id(read(files | {"d.zip": b"cut short", "e.txt": b""}))
    assert (responses["a"].text, responses["e"].text, responses["e"].error) == ("It’s\nfine", "", "")
    assert "not a text file" in responses["b"].error
    assert "20,000 words" in responses["c"].error
    assert "cannot be read as a ZIP" in responses["d"].error


def test_rich_text_named_txt_is_not_read_as_words(read):
    [response] = read({"a.txt": rb"{\rtf1\ansi{\fonttbl\f0\fswiss Helvetica;} hello}"}).responses
    assert "rich text" in response.error


def test_moodle_names_the_speaker(read):
    speakers = {
        "José Núñez_101_assignsubmission_file/take 1.mp3": "José Núñez",
        "José Núñez_101_assignsubmission_file/more/take 2.mp3": "José Núñez",
        "Li Wei_102_assignsubmission_file_/a.mp3": "Li Wei_102",
        "Li Wei_103_assignsubmission_file_a.mp3": "Li Wei_103",
    }
    inner = {"Ann_104_assignsubmission_file/work.zip": zipped({"a.mp3": WAV})}
    responses = by_id(read(dict.fromkeys(speakers, WAV) | inner))
    assert responses.pop("Ann_104_assignsubmission_file/work/a").extra == {
        "student_name": "Ann",
        "student_id": "104",
    }
    assert {f"{id}.mp3": response.speaker for id, response in responses.items()} == speakers


def test_a_moodle_student_is_one_speaker_in_every_assignment(tmp_path):
    def download(*students):
        return {f"{student}_assignsubmission_file/a.txt": b"words" for student in students}

    def speakers(*paths):
        return {r.extra["student_id"]: r.speaker for r in read_responses(paths).responses}

    first, second = download("Ann Quill_11", "Bo Reed_12"), download("Ann Quill_25", "Bo Reed_24")
    fill(tmp_path, {"1.zip": zipped(first), "2.zip": zipped(second)})
    fill(tmp_path / "mixed", first | second)
    expected = {"11": "Ann Quill", "12": "Bo Reed", "25": "Ann Quill", "24": "Bo Reed"}
    assert speakers(tmp_path / "1.zip", tmp_path / "2.zip") == expected
    assert speakers(tmp_path / "1.zip") | speakers(tmp_path / "2.zip") == expected
    assert speakers(tmp_path / "mixed") == expected
    assert speakers(*tmp_path.glob("mixed/*")) == expected
    assert speakers(*tmp_path.glob("mixed/*/*.txt")) == expected


@pytest.mark.parametrize(
    "students", [["Participant_7"], ["Teilnehmer_7", "Teilnehmer_8"], ["Li Wei_7", "Li Wei_8", "Li Wei_9"]]
)
def test_moodle_students_with_no_name_of_their_own_keep_their_numbers(read, students):
    batch = read({f"{student}_assignsubmission_file/a.mp3": WAV for student in students})
    assert sorted(response.speaker for response in batch.responses) == students


def test_canvas_names_the_speaker(read):
    speakers = {
        "ruizana_4411_90001_part_1_2_a.m4a": "ruizana_4411",
        "ruizana_4411_90002_part 2-1.m4a": "ruizana_4411",
        "liwei_LATE_4412_90003_answer.m4a": "liwei_4412",
        "o-neil_sam4413_question_77_90004_a.m4a": "oneilsam_4413",
        "nez_jos4414_question_77_90005_a.m4a": "núñezjosé_4414",
        "núñezjosé_4414_90006_a.m4a": "núñezjosé_4414",
        "_4415_question_77_90007_a.m4a": "4415",
        "anon_aB3xZ_90008_a.m4a": "anon_aB3xZ",
        "LATE_anon_aB3xZ_90009_b.m4a": "anon_aB3xZ",
        "LATE_anon_12345_90010_b.m4a": "anon_12345",
    }
    responses = read(dict.fromkeys(speakers, WAV)).responses
    assert {f"{response.id}.m4a": response.speaker for response in responses} == speakers


@pytest.mark.parametrize(
    "pattern", ["rec_20270105_1015{0}_{0}.wav", "name{0}_20270105_101500_a.wav", "anon_class_1{0}_a.wav"]
)
def test_dated_names_are_not_taken_for_canvas(read, pattern):
    assert [r.speaker for r in read({pattern.format(i): WAV for i in range(3)}).responses] == [""] * 3


def test_several_inputs_never_share_an_id(tmp_path):
    fill(tmp_path, {"mon/1.txt": b"a", "tue/1.txt": b"b", "tue/2.txt": b"c", "t.csv": b"id,transcript\n2,d"})
    batch = read_responses([tmp_path / name for name in ["mon", "tue", "tue/2.txt", "mon", "t.csv"]])
    assert {r.id: r.text for r in batch.responses} == {"mon/1": "a", "tue/1": "b", "2.txt": "c", "2": "d"}


def test_the_run_inside_an_input_folder_is_not_input(tmp_path):
    fill(
        tmp_path,
        {
            "class.zip": zipped({"a.wav": WAV}),
            "run/store": b"",
            "old/run.sqlite": b"",
            "old/a.wav": WAV,
            "bank/s.txt": b"a",
        },
    )
    options = {"unpack_to": tmp_path / "copies", "exclude": [tmp_path / "run", tmp_path / "bank"]}
    first = read_responses(tmp_path, **options)
    assert list(by_id(first)) == ["class/a"]
    assert read_responses(tmp_path, **options) == first


def test_links_neither_loop_nor_stop_the_batch(tmp_path):
    fill(tmp_path, {"a.wav": WAV})
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "gone.wav").symlink_to("nowhere")
    assert {r.id: bool(r.error) for r in read_responses(tmp_path).responses} == {"a": False, "gone": True}


def test_an_archive_writes_only_inside_its_folder(tmp_path):
    names = ["../up.wav", "a/../../up.wav", "..\\up.wav", str(tmp_path / "absolute.wav"), "x" * 400 + ".wav"]
    fill(tmp_path, {"in.zip": zipped(dict.fromkeys(names, WAV))})
    batch = read_responses(tmp_path / "in.zip", unpack_to=tmp_path / "run" / "audio")
    assert (len(batch.responses), len(batch.skipped)) == (2, 3)
    assert {path.parent for path in tmp_path.rglob("*.wav")} == {tmp_path / "run" / "audio"}


def test_a_new_upload_replaces_its_copy(tmp_path):
    def unpack(content):
        fill(tmp_path, {"in.zip": zipped({"a.wav": content})})
        return read_responses(tmp_path / "in.zip", unpack_to=tmp_path / "audio").responses[0].audio

    assert unpack(b"one").read_bytes() == b"one"
    unpack(b"two")
    assert [path.read_bytes() for path in (tmp_path / "audio").iterdir()] == [b"two"]


def test_a_damaged_member_spares_the_others(tmp_path):
    data = zipped({"a.wav": b"first", "b.wav": b"second"}, zipfile.ZIP_STORED).replace(b"first", b"fiRst")
    damaged, sound = read_responses(fill(tmp_path, {"in.zip": data}) / "in.zip").responses
    assert "damaged" in damaged.error and sound.audio.read_bytes() == b"second"


def test_archive_limits(tmp_path, monkeypatch):
    data = zipped({"a.wav": WAV})
    for _ in range(limits.ARCHIVE_DEPTH):
        data = zipped({"in.zip": data})
    fill(tmp_path, {"deep.zip": data, "zeros.zip": zipped({"a.wav": bytes(2 * limits.MB)})})
    assert "nested past the limit" in read_responses(tmp_path / "deep.zip").responses[0].error
    for limit in ("ANY_RATIO_BYTES", "UNPACKED_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="over the limit"):
            patch.setattr(limits, limit, limits.MB)
            read_responses(tmp_path / "zeros.zip", unpack_to=tmp_path / "audio")
    assert not (tmp_path / "audio").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "does not exist"),
        ("cut.zip", "as a ZIP"),
        ("docs", "no recordings.*a.pdf"),
        ("t.ods", "save it as"),
    ],
)
def test_a_call_with_nothing_to_read_is_refused(tmp_path, name, message):
    fill(tmp_path, {"cut.zip": b"PK", "docs/a.pdf": b"", "t.ods": b""})
    with pytest.raises(InputError, match=message):
        read_responses(tmp_path / name)


def test_the_sample_audio_is_whole_and_small():
    responses = read_responses(SAMPLES / "responses.csv", labelled=True).responses
    assert len(responses) == 12 and sum(r.audio.stat().st_size for r in responses) < 5 * limits.MB
    recited = {r.extra["true_source"] for r in responses if r.label} - {""}
    assert recited < {source.id for source in read_sources(SAMPLES / "sources.csv")}
