"""The cache of what was heard, keyed by a recording's bytes and the recognizer's settings."""

import hashlib
import secrets
import shutil
from functools import cached_property
from pathlib import Path

import xxhash

from speechplag.asr import AsrSettings
from speechplag.io import retention
from speechplag.io.cache import cache_folder
from speechplag.io.private import flush_to_disk, make_private_folder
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
    """One small file an entry, so that any number of processes can share it and erasure leaves nothing.

    An entry is a line of JSON and its checksum. The first release wrote no checksum.
    """

    def __init__(self, settings: AsrSettings) -> None:
        self._settings = settings
        retention.expire()

    @cached_property
    def _name(self) -> str:
        return f"{listening_key(self._settings)}.json"

    def get(self, audio_hash: str) -> Heard | None:
        """None if the entry is missing, too old or damaged."""
        path = _folder(audio_hash) / self._name
        try:
            text, _, checksum = path.read_bytes().partition(b"\n")
            if retention.has_expired(path) or checksum not in (b"", _checksum(text)):
                return None
            return heard_from_json(text.decode("ascii"))
        except OSError, ValueError, KeyError, TypeError:
            return None

    def put(self, heard: Heard) -> None:
        if heard.error:
            return  # An error may pass (a crash, a full disk), so it is never remembered.
        folder = _folder(heard.audio_hash)
        make_private_folder(folder)
        text = heard_to_json(heard).encode("ascii")
        partial = folder / f"{secrets.token_hex(4)}.partial"
        try:
            partial.touch(mode=0o600)
            partial.write_bytes(text + b"\n" + _checksum(text))
            flush_to_disk(partial)
            partial.replace(folder / self._name)
        except FileNotFoundError:
            pass  # The cache was cleared meanwhile.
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


def _checksum(text: bytes) -> bytes:
    return xxhash.xxh3_64_hexdigest(text).encode()


def _folder(audio_hash: str) -> Path:
    return cache_folder("transcripts") / audio_hash[:2] / audio_hash
