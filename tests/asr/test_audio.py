import numpy as np
import pytest

from speechplag import audio
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.errors import AudioError


@pytest.fixture(scope="module")
def clip(answers, ffmpeg, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.wav"
    ffmpeg("-i", answers[0][0], "-t", "5", "-ar", "16000", "-ac", "1", path)
    return path


def likeness(one, other):
    """Correlation of the loudness curves, which survives any codec."""
    length = min(len(one), len(other)) // 1600 * 1600
    return np.corrcoef(*(x[:length].reshape(-1, 1600).std(axis=1) for x in (one, other)))[0, 1]


@pytest.mark.parametrize(
    "options",
    [
        "-c:a libopus -f webm -live 1",
        "-c:a aac -f mp4",
        "-c:a pcm_mulaw -ar 8000 -f wav",
        "-c:a pcm_u8 -ar 11025 -f wav",
        "-c:a pcm_f64le -ar 96000 -f wav",
        "-c:a adpcm_ima_wav -f wav",
        "-c:a wmav2 -b:a 64k -f asf",
        "-c:a alac -f caf",
        "-f flac",
        "-f aiff",
        "-af pan=stereo|c0=c0|c1=-1*c0 -f wav",
        "-af pan=stereo|c1=c0 -f wav",
        "-af pan=5.1|LFE=c0 -f wav",
        "-af pan=7.1|SR=c0 -f flac",
        "-af pan=hexadecagonal|c10=c0 -f wav",
    ],
)
def test_any_format_and_layout_is_read_whatever_the_name_says(clip, ffmpeg, tmp_path, options):
    ffmpeg("-i", clip, *options.split(), tmp_path / "answer.mp3")
    samples, original = load_audio(tmp_path / "answer.mp3"), load_audio(clip)
    assert samples.dtype == np.float32
    assert len(samples) / SAMPLE_RATE == pytest.approx(5, abs=0.15)
    assert likeness(samples, original) > 0.85
    assert samples.std() == pytest.approx(original.std(), rel=0.3)


@pytest.mark.parametrize("joining", ["-filter_complex amerge", "-map 0 -map 1"], ids=["channel", "track"])
def test_a_hissing_channel_or_track_does_not_drown_the_speech(clip, ffmpeg, tmp_path, joining):
    hiss = ["-f", "lavfi", "-i", "anoisesrc=a=0.5:r=16000:d=5"]
    ffmpeg(*hiss, "-i", clip, *joining.split(), "-c:a", "pcm_s16le", tmp_path / "two.mka")
    assert load_audio(tmp_path / "two.mka") == pytest.approx(load_audio(clip), abs=1e-3)


@pytest.mark.parametrize("form", ["mp3", "adts", "ogg"])
def test_rate_and_channels_may_change_midway(clip, ffmpeg, tmp_path, form):
    ffmpeg("-i", clip, "-ar", "44100", "-ac", "2", "-f", form, tmp_path / "first")
    ffmpeg("-i", clip, "-ar", "22050", "-f", form, tmp_path / "second")
    (tmp_path / "joined").write_bytes((tmp_path / "first").read_bytes() + (tmp_path / "second").read_bytes())
    samples = load_audio(tmp_path / "joined")
    assert len(samples) / SAMPLE_RATE == pytest.approx(10, abs=0.35)
    original = load_audio(clip)
    assert max(likeness(samples[start:], original) for start in range(78_000, 86_000, 200)) > 0.95


def test_silence_that_the_recorder_left_out_keeps_later_times_true(clip, ffmpeg, tmp_path):
    ffmpeg("-i", clip, "-af", "asetpts='PTS+gte(T,2)*3/TB'", "-c:a", "pcm_s16le", tmp_path / "gap.mka")
    samples = load_audio(tmp_path / "gap.mka")
    assert len(samples) / SAMPLE_RATE == pytest.approx(8, abs=0.01)
    assert not samples[3 * SAMPLE_RATE : 5 * SAMPLE_RATE].any()


def test_tags_in_an_old_encoding_do_no_harm(clip, ffmpeg, tmp_path):
    path = tmp_path / "tagged.wav"
    ffmpeg("-i", clip, "-metadata", "title=rXponse", path)
    path.write_bytes(path.read_bytes().replace(b"rXponse", b"r\xe9ponse", 1))
    assert np.array_equal(load_audio(path), load_audio(clip))


def test_a_cut_upload_gives_what_arrived(clip, ffmpeg, tmp_path):
    path = tmp_path / "cut.flac"
    ffmpeg("-i", clip, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    samples = load_audio(path)
    assert len(samples) > 2 * SAMPLE_RATE
    assert np.array_equal(samples, load_audio(clip)[: len(samples)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"<html>Please sign in again.</html>", "not a recording"), (None, "cannot be read")],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "answer.mp3").write_bytes(content)
    with pytest.raises(AudioError, match=cause):
        load_audio(tmp_path / "answer.mp3")


def test_a_video_without_sound_says_so(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=64x64:d=1", tmp_path / "mute.mp4")
    with pytest.raises(AudioError, match="no sound track"):
        load_audio(tmp_path / "mute.mp4")


def test_a_playlist_cannot_pull_in_another_file(clip, monkeypatch):
    monkeypatch.chdir(clip.parent)
    clip.with_name("list.wav").write_text(f"ffconcat version 1.0\nfile {clip.name}\n")
    with pytest.raises(AudioError):
        load_audio("list.wav")


def test_overlong_recordings_are_refused(ffmpeg, tmp_path, monkeypatch):
    ffmpeg("-f", "lavfi", "-i", "anullsrc=r=8000:cl=quad", "-t", "90", tmp_path / "long.flac")
    monkeypatch.setattr(audio, "MOST_CHANNEL_MINUTES", 2)
    with pytest.raises(AudioError, match="save it as mono"):
        load_audio(tmp_path / "long.flac")
    monkeypatch.setattr(audio, "LONGEST_MINUTES", 0.5)
    with pytest.raises(AudioError, match=r"longer than 0\.5 minutes"):
        load_audio(tmp_path / "long.flac")


def test_a_track_with_no_decoder_is_passed_over(clip, ffmpeg, tmp_path):
    path = tmp_path / "two.mka"
    ffmpeg("-i", clip, "-map", "0", "-map", "0", "-c:a:0", "flac", "-c:a:1", "pcm_s16le", path)
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_NONE"))
    assert load_audio(path) == pytest.approx(load_audio(clip), abs=1e-3)
    path.write_bytes(path.read_bytes().replace(b"A_PCM/INT/LIT", b"A_NEW/INT/LIT"))
    with pytest.raises(AudioError, match="no sound that can be decoded"):
        load_audio(path)
