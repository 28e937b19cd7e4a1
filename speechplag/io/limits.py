"""How much input is accepted. Each limit is far above real use, and checked before the work is done."""

import re
from itertools import islice

from speechplag.errors import InputError

MB = 1_000_000

TABLE_BYTES = 500 * MB
ROWS = 1_000_000
CELLS = 20_000_000
LINE_CHARACTERS = 20_000_000
RESPONSE_WORDS = 20_000
SOURCE_WORDS = 500_000
DOCUMENT_BYTES = 100 * MB
PDF_PAGES = 2_000
#: An HTML parser looks through all open tags for each closing one.
OPEN_TIMES_CLOSING_TAGS = 2_000_000_000
#: All ZIPs of one call together.
UNPACKED_BYTES = 20_000 * MB
MEMBER_BYTES = 4_000 * MB
ARCHIVE_FILES = 500_000
ARCHIVE_DEPTH = 3
#: Recordings hardly compress, and text about fivefold. Below `ANY_RATIO_BYTES`, silence may do as it likes.
ARCHIVE_RATIO = 100
ANY_RATIO_BYTES = 500 * MB

_CHARACTERS_PER_WORD = 20


class LimitError(InputError):
    """An input is larger than speechplag accepts."""


def check_size(size: int, limit: int, what: object) -> None:
    if size > limit:
        raise LimitError(f"{what} is {size / MB:,.0f} MB, over the limit of {limit // MB:,} MB")


def check_count(count: int, limit: int, things: str, what: object) -> None:
    if count > limit:
        raise LimitError(f"{what} has more than {limit:,} {things}, which is the limit")


def check_words(text: str, limit: int, what: object) -> None:
    if len(text) > 2 * limit:
        check_count(sum(1 for _ in islice(re.finditer(r"[\w'’]+", text), limit + 1)), limit, "words", what)
        check_count(len(text), limit * _CHARACTERS_PER_WORD, "characters", what)
