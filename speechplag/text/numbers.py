"""Spells numbers as they are said, so that "105" and "a hundred and five" compare as equal."""

import re

from speechplag.text.tokens import Tokens

UNITS = {"$": "dollar", "£": "pound", "€": "euro"}
SCALES = frozenset({"hundred", "thousand", "million", "billion", "hundredth", "thousandth", "millionth"})
TEEN_OF = {
    "one": "eleven", "two": "twelve", "three": "thirteen", "four": "fourteen", "five": "fifteen",
    "six": "sixteen", "seven": "seventeen", "eight": "eighteen", "nine": "nineteen",
}  # fmt: skip
FROM_TEN = frozenset(
    {"ten", *TEEN_OF.values(), "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
)
_NUMBER_WORD = re.compile("|".join([*TEEN_OF, *FROM_TEN, "first|second|third|[a-z]+(if|[nrxe]|igh)th"]))
_LONGEST_NUMBER = 15


def with_plain_numbers(tokens: Tokens) -> Tokens:
    """Make "a hundred and five" read as 105 does, and "two thousand and ten" as 2010 does."""
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    for word, span in zip(tokens.words, tokens.spans, strict=True):
        if word in SCALES and words[-1:] == ["a"]:
            words[-1] = "one"
        elif len(words) > 1 and words[-1] == "and" and words[-2] in SCALES and _NUMBER_WORD.fullmatch(word):
            del words[-1], spans[-1]
        if word == "hundred" or word in FROM_TEN:
            _shorten_to_year(words, spans, word)
        words.append(word)
        spans.append(span)
    return Tokens(words, spans)


def _shorten_to_year(words: list[str], spans: list[tuple[int, int]], following: str) -> None:
    """Digits do not tell a year from an amount, so every number from 1100 to 2099 is said as a year."""
    if following == "hundred":
        if words[-3:-1] != ["one", "thousand"] or words[-1] not in TEEN_OF:
            return
        count, short = 3, TEEN_OF[words[-1]]
    elif words[-2:] == ["two", "thousand"]:
        count, short = 2, "twenty"
    elif len(words) > 1 and words[-1] == "hundred" and words[-2] in TEEN_OF.values():
        count, short = 2, words[-2]
    else:
        return
    if len(words) > count and words[-count - 1] in FROM_TEN | {"hundred"}:
        return  # The end of a larger number, as in "forty two thousand ten".
    words[-count:] = [short]
    spans[-count:] = [spans[-count]]


def number_words(written: str) -> tuple[str, ...]:
    hour, colon, minute = written.partition(":")
    if colon:
        minutes = number_words(minute) if int(minute) else ()
        return (*number_words(hour), *(("oh",) if 0 < int(minute) < 10 else ()), *minutes)
    amount, _, scale = written.partition(" ")
    whole, _, fraction = re.sub(r"[^\d.]", "", amount).partition(".")
    spoken = _whole_number(whole, amount)
    unit = UNITS.get(amount[0]) or UNITS.get(amount[-1], "")
    if unit and len(fraction) == 2 and not scale:
        cents = _whole_number(fraction, "") if int(fraction) else ""
        spoken += f" {unit}{'s' * (spoken != 'one')} {cents}"
    else:
        spoken += f" point {_digits(fraction)}" * bool(fraction) + f" {scale}" * bool(scale)
        spoken += f" {unit}{'s' * (spoken != 'one')}" * bool(unit)
    if amount.endswith("s"):
        spoken = re.sub("x$", "xe", re.sub("y$", "ie", spoken)) + "s"
    return tuple(word for word in re.findall("[a-z]+", spoken) if word != "and")


def _whole_number(digits: str, written: str) -> str:
    from num2words import num2words

    if len(digits) > _LONGEST_NUMBER:
        return _digits(digits)
    if written.endswith(("st", "nd", "rd", "th")):
        return num2words(int(digits), to="ordinal")
    is_year = len(digits) == 4 and written.startswith(digits) and 1100 <= int(digits) < 2100
    return num2words(int(digits), to="year" if is_year else "cardinal")


def _digits(digits: str) -> str:
    names = ("zero", *TEEN_OF)
    return " ".join(names[int(digit)] for digit in digits)
