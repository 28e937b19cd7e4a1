"""When two ids, typed by different people or saved by different programs, name the same thing."""

import re
import unicodedata
from functools import lru_cache

# Spreadsheets and data frames turn a column of whole numbers into 2000.0.
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")


@lru_cache(maxsize=1 << 16)
def id_key(name: str) -> str:
    """A speaker's or an item's id in the form that is compared: "Ana  Ruiz" is "ana ruiz", "7.0" is "7"."""
    key = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else key


def same_item(one: str, other: str) -> bool:
    """Whether two responses may answer the same item. An unnamed item may be any."""
    return not one or not other or id_key(one) == id_key(other)
