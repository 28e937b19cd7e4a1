"""Runs of real recordings, heard by real Whisper."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import soundfile

from speechplag.listening import erase_transcripts, file_hash
from speechplag.run import Store
from tests.run.helpers import (
    BANK,
    SOURCES,
    TINY,
    cache_entries,
    read_rows,
    results,
    run,
    statuses,
    write_rows,
)


def test_a_folder_is_scored_and_nothing_is_heard_twice(tmp_path, clip, capsys):
    recited, honest = clip("in/recited.wav", 2), clip("in/sub/honest.flac", 1)
    (tmp_path / "in/broken.wav").write_bytes(b"RIFF, and then nothing of use")
    soundfile.write(tmp_path / "in/silent.wav", [0.0] * 32000, 16000)
    out = tmp_path / "run"
    assert run("score", tmp_path / "in", "--sources", BANK, *TINY, "--out", out) == 1
    expected = {"recited": "flagged", "sub/honest": "clear", "silent": "unscorable", "broken": "error"}
    assert statuses(out) == expected
    assert (
        float(results(out)["recited"]["passage_start"])
        < 2
        < 9
        < float(results(out)["recited"]["passage_end"])
    )
    assert 1.5 < float({r["id"]: r for r in read_rows(out / "features.csv")}["recited"]["speech_rate"]) < 4

    entries = cache_entries(recited, honest)
    assert run("transcribe", tmp_path / "in", *TINY, "--out", tmp_path / "words.csv") == 1
    words = {r["id"]: r["transcript"] for r in read_rows(tmp_path / "words.csv")}
    assert words == {id: r["transcript"] for id, r in results(out).items()}
    assert cache_entries(recited, honest) == entries and len(entries) == 2

    # The store alone is enough for another bank, even when the files' times have changed.
    for path in (recited, honest):
        erase_transcripts(file_hash(path))
        path.touch()
    bank = write_rows(tmp_path / "bank.csv", [{"id": "bread", "text": SOURCES["baking-bread"]}])
    assert run("score", tmp_path / "in", "--sources", bank, "--no-scripted", "--out", out) == 1
    assert statuses(out) == expected | {"recited": "clear"} and not cache_entries(recited, honest)

    clip("in/broken.wav", 3)
    assert run("score", tmp_path / "in", "--out", out) == 0 and statuses(out)["broken"] == "clear"

    clip("tuesday/recited.wav", 7, seconds=1)
    assert run("score", tmp_path / "tuesday", "--out", out) == 2
    assert "--replace" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf8_is_scored(tmp_path, clip):
    recording = clip("a.wav", 2).rename(tmp_path / os.fsdecode(b"Jos\xe9.wav"))
    for _ in range(2):
        assert run("score", recording, "--sources", BANK, *TINY, "--out", tmp_path / "run") == 0
        assert list(statuses(tmp_path / "run").values()) == ["flagged"]


def test_an_archived_recording_keeps_its_result(tmp_path, clip):
    recording = clip("a.wav", 2)
    table = write_rows(tmp_path / "t.csv", [{"id": "a", "audio": "a.wav"}])
    command = ("score", table, "--sources", BANK, *TINY, "--out", tmp_path / "run")
    assert run(*command) == 0
    recording.unlink()
    assert run(*command, "--rescore") == 0 and statuses(tmp_path / "run") == {"a": "flagged"}


def test_one_recording_twice_is_a_duplicate_and_not_sharing(tmp_path, clip):
    first = clip("in/a.wav", 1, seconds=15)
    shutil.copy(first, tmp_path / "in/b.wav")
    soundfile.write(tmp_path / "in/c.mp3", [0.0] * 53_000 + list(soundfile.read(first)[0]), 16_000)
    # The same words from a lower voice at a slower pace: two speakers who share wording.
    samples, rate = soundfile.read(clip("in/d.wav", 2, seconds=15))
    soundfile.write(tmp_path / "in/e.wav", samples, int(rate * 0.92))
    shutil.copy(tmp_path / "in/d.wav", tmp_path / "in/f.wav")
    out = tmp_path / "run"
    assert run("score", tmp_path / "in", *TINY, "--out", out) == 0
    assert {id: (r["status"], r["duplicate_of"]) for id, r in results(out).items()} == {
        "a": ("clear", ""), "b": ("clear", "a"), "c": ("clear", "a"),
        "d": ("shared", ""), "e": ("shared", ""), "f": ("shared", "d"),
    }  # fmt: skip
    with Store(out) as store:
        passages = {m.id: m.shared[0] for m in store.cluster(results(out)["d"]["cluster"]).members}
    assert passages["e"].end_time > passages["e"].source_end_time > 10

    later = tmp_path / "later"
    assert run("score", tmp_path / "in/c.mp3", *TINY, "--against", out, "--out", later) == 0
    assert results(later)["c"]["status"] == "clear" and results(later)["c"]["duplicate_of"].endswith("/a")

    assert run("forget", out, "--speaker", "d") == 0
    assert (results(out)["f"]["status"], results(out)["f"]["duplicate_of"]) == ("shared", "")


def test_a_zips_recordings_are_kept_until_their_speaker_is_forgotten(tmp_path, clip, capsys):
    recordings = {"Ann Quill_11": clip("1.wav", 2), "Bo Reed_12": clip("2.wav", 1)}
    with zipfile.ZipFile(upload := tmp_path / "class.zip", "w") as archive:
        for student, path in recordings.items():
            archive.write(path, f"{student}_assignsubmission_file/answer.wav")
    out = tmp_path / "run"
    command = ("score", upload, "--sources", BANK, *TINY, "--out", out)

    def kept():
        return {file_hash(path) for path in out.rglob("*.wav")}

    assert run(*command) == 0 and kept() == set(map(file_hash, recordings.values()))
    assert run("forget", out, "--speaker", "Ann Quill") == 0
    assert str(upload) in capsys.readouterr().out
    for _ in range(2):
        assert kept() == {file_hash(recordings["Bo Reed_12"])}
        assert [r["speaker"] for r in results(out).values()] == ["Bo Reed"]
        assert not cache_entries(recordings["Ann Quill_11"]) and cache_entries(recordings["Bo Reed_12"])
        assert run(*command) == 0


def test_listening_works_from_a_script_with_no_main_guard(tmp_path, clip):
    (script := tmp_path / "plain.py").write_text(
        "import sys\nfrom speechplag import Detector\nprint('started')\n"
        "print(Detector(sys.argv[1], asr_model='tiny.en').check(sys.argv[2]).source)\n"
    )
    done = subprocess.run([sys.executable, script, BANK, clip("a.wav", 2)], capture_output=True, text=True)
    assert done.stdout.split() == ["started", "riverside-library"], done.stderr


def test_transcribe_does_not_write_over_its_input(tmp_path):
    table = write_rows(tmp_path / "t.csv", [{"id": "a", "transcript": "some words", "centre": "x"}])
    before = table.read_bytes()
    assert run("transcribe", table, "--out", table) == 2 and table.read_bytes() == before
