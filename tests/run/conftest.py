import os
import secrets

import pytest
import soundfile

from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.io.cache import cache_folder
from speechplag.listening import erase_transcripts, file_hash
from tests.run.helpers import SAMPLES


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, but for WordNet's tables, which are slow to build."""
    (cache := tmp_path / "cache").mkdir()
    (cache / "wordnet").symlink_to(cache_folder("wordnet"))
    monkeypatch.setenv("SPEECHPLAG_CACHE", str(cache))
    return cache


@pytest.fixture
def clip(tmp_path):
    """Cuts a piece out of a sample answer. A random tag makes each file new to the transcript cache."""
    hashes = []

    def cut(name, answer, start=0, seconds=24):
        samples = load_audio(SAMPLES / f"answer{answer:02}.mp3")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
            file.comment = secrets.token_hex(8)
            file.write(samples[start * SAMPLE_RATE : (start + seconds) * SAMPLE_RATE])
        hashes.append(file_hash(path))
        return path

    yield cut
    for audio_hash in hashes:
        erase_transcripts(audio_hash)


@pytest.fixture
def crash_on_poison(tmp_path, monkeypatch):
    """Python processes started from now on die, as in a decoder's fault, when they decode `poison.wav`."""
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def crash(event, arguments):\n"
        "    if event == 'open' and 'av' in sys.modules and str(arguments[0]).endswith('poison.wav'):\n"
        "        if arguments[1] == 'r':\n"
        "            os._exit(139)\n"
        "sys.addaudithook(crash)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
