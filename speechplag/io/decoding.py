"""Turns the bytes of a text file into text."""

import logging
import re

from speechplag.errors import InputError

_CONTROLS = re.compile("[\0-\x08\x0e-\x19]")


def decode(data: bytes, name: object) -> tuple[str, str]:
    """The text, without any byte order mark, and the encoding it was in."""
    if not data.strip(b"\xef\xbb\xbf\xff\xfe"):
        return "", "utf-8"  # UnicodeDammit takes an empty text for a failure.
    try:
        text, encoding = data.decode("utf-8-sig"), "utf-8"
    except UnicodeDecodeError:
        text, encoding = _guessed(data)
    # Some programs pad a file with zeros, or end it with Ctrl-Z.
    text = text.rstrip("\0\x1a")
    start = text[:10_000]
    if len(_CONTROLS.findall(start)) > 1 + len(start) // 50 or (data.startswith(b"\0") and not text):
        raise InputError(f"{name} is not a text file; save it as UTF-8 text")
    return text.replace("\0", " "), encoding


def _guessed(data: bytes) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Its warnings name no file.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
