"""When two ids, typed by different people or saved by different programs, name the same thing."""

import re
import unicodedata
from functools import lru_cache

# Spreadsheets and data frames turn a column of whole numbers into 2000.0. But 2.000 may be two thousand.
_WHOLE_NUMBER = re.compile(r"(?!\d{1,3}[.,]000$)(\d+)[.,]0+")
# Word and phones curl an apostrophe, and text that was pasted brings invisible marks.
_AS_TYPED = str.maketrans("’‘", "''", "\u200b\u200e\u200f\ufeff")


@lru_cache(maxsize=1 << 16)
def id_key(name: str) -> str:
    """A speaker's or an item's id in the form that is compared: "Ana  Ruiz" is "ana ruiz", "7.0" is "7"."""
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.translate(_AS_TYPED)).casefold()
        name = unicodedata.normalize("NFKC", name).translate(_AS_TYPED)
    key = " ".join(name.casefold().split())
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else key


def same_item(one: str, other: str) -> bool:
    """Whether two responses may answer the same item. An unnamed item may be any."""
    return not one or not other or id_key(one) == id_key(other)
