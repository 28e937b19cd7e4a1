"""The cache of what was heard, keyed by a recording's bytes and the recognizer's settings."""

import hashlib
import secrets
import shutil
from functools import cached_property
from pathlib import Path

from speechplag.asr import AsrSettings
from speechplag.io.cache import cache_folder
from speechplag.listening.encoding import heard_from_json, heard_to_json
from speechplag.records import Heard

_FORMAT = 1


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listening_key(settings: AsrSettings) -> str:
    """Changes whenever the words or the delivery measures of a recording would."""
    from speechplag.features import delivery

    return hashlib.sha256(f"{_FORMAT} {delivery.VERSION} {settings.signature}".encode()).hexdigest()[:16]


class TranscriptCache:
    """One small file an entry, so that any number of processes can share it and erasure leaves nothing."""

    def __init__(self, settings: AsrSettings) -> None:
        self._settings = settings

    @cached_property
    def _name(self) -> str:
        return f"{listening_key(self._settings)}.json"

    def get(self, audio_hash: str) -> Heard | None:
        try:
            return heard_from_json((_folder(audio_hash) / self._name).read_text("ascii"))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            # A power cut can leave a damaged entry, which is simply made again.
            return None

    def put(self, heard: Heard) -> None:
        if heard.error:
            return  # An error may pass (a crash, a full disk), so it is never remembered.
        folder = _folder(heard.audio_hash)
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{secrets.token_hex(4)}.partial"
        try:
            partial.write_text(heard_to_json(heard), "ascii")
            partial.replace(folder / self._name)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise OSError(error.errno, error.strerror, str(folder.parents[1])) from error


def erase_transcripts(audio_hash: str) -> int:
    """Delete what any recognizer heard in a recording, and return the number of entries."""
    folder = _folder(audio_hash)
    if not folder.is_dir():
        return 0
    entries = len(list(folder.iterdir()))
    shutil.rmtree(folder)
    return entries


def _folder(audio_hash: str) -> Path:
    return cache_folder("transcripts") / audio_hash[:2] / audio_hash
