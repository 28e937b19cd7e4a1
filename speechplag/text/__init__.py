"""Turns text into comparable words, each remembering where it stood.

Case, punctuation, accents, contractions, digits, British spelling, fillers and time stamps
make no difference.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median

FILLERS = frozenset({
    "uh", "uhh", "uhhh", "uhm", "um", "umm", "ummm", "er", "erm", "ah", "ahh", "eh", "ehm",
    "hm", "hmm", "hmmm", "mm", "mmm", "mhm",
})  # fmt: skip

# Text copied from the web brings entities, and UTF-8 that was once read as Windows-1252.
_APOSTROPHE = r"(?:['’‘ʼ`´′]|&(?:apos|rsquo|#0?39|#x27|#8217);|â€™)"
_LETTER = r"(?:(?!â€™)[^\W\d_ʼ])"
# Combining accents, soft hyphens and zero-width joiners sit inside words.
_INSIDE = r"[\u0300-\u036f\u00ad\u200c\u200d\u2060]"
_LETTERS = rf"{_LETTER}[a-zA-Z]*(?:(?:{_LETTER}|{_INSIDE})[a-zA-Z]*)*"
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_MARKUP = r"</?[a-zA-Z][a-zA-Z0-9]*(?: [a-z-]+=[^<>\n]{0,300})? ?/?>|&#?\w{2,8};|\x1b\[[\d;]*m"
# Transcription tools add times, speaker labels and notes. Everyone's are alike, and nobody said them.
_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,3})?"
_NOISES = (
    "inaudible|unintelligible|indistinct|unclear|crosstalk|blank_audio|silence|pause|music|applause|noise"
    "|background noise|laughs|laughter|laughing|coughs?|coughing|sighs?|clears throat"
)
_UNSPOKEN = "|".join(
    [
        rf"(?:\d{{1,5}}\s{{1,3}})?{_CLOCK} ?--> ?{_CLOCK}",  # A subtitle's number and times.
        r"\d\d?:[0-5]\d(?::[0-5]\d(?:[.,]\d{1,3})?|\.\d{2,3})(?!\d)|0?0:[0-5]\d(?!\d)",
        rf"(?m:^{_CLOCK}(?=[ \t\r]{{0,8}}\n))",
        rf"[\[(] ?(?:(?i:{_NOISES})(?: {_CLOCK})?|{_CLOCK}(?: ?[-–] ?{_CLOCK})?) ?[\])]",
        rf"(?:Speaker|SPEAKER)[ _]\d\d?(?:\s{{1,4}}{_CLOCK}|(?=[:\]]| ?\(\d))|WEBVTT",
    ]
)
_TOKEN = re.compile(
    "|".join(
        [
            rf"(?=[\d\[(SW])(?P<unspoken>{_UNSPOKEN})",
            r"(?i:per\s{1,3}cent\b|e-mail[a-z]*|co-(?:op|ord|work)[a-z]*|on-line\b|wi-fi\b)",
            r"[a-zA-Z]+(?=[ ,])",  # Most words end here, at a fraction of the cost of what follows.
            r"(?:[A-Z](?:\.[A-Z])+|[a-z](?:\.[a-z])+)(?![\w'’])",
            rf"{_LETTERS}(?:{_APOSTROPHE}{_LETTERS})*",
            r"\d\d?:[0-5]\d(?!\d)",
            rf"[$£€]{_NUMBER}(?: (?i:thousand|million|billion)\b)?",
            rf"{_NUMBER}(?:(?i:st|nd|rd|th|['’]?s)\b|[$£€](?!\d))?",
            _MARKUP,
            "[%&]",
        ]
    )
)
_UNITS = {"$": "dollar", "£": "pound", "€": "euro"}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_ENDING = re.compile(f"({'|'.join(_ENDINGS)})$")
_TAKES_IS = ["it", "he", "she", "that", "there", "here", "what", "who", "where", "how"]
# Transcribers often leave the apostrophe out. "well", "were" and "ill" are words, so they stay.
_TYPED_BARE = (
    "don't doesn't didn't isn't aren't wasn't weren't haven't hasn't hadn't wouldn't couldn't shouldn't "
    "mustn't needn't i'm i've you're you've you'll you'd they're they've they'll they'd we've it'll he'd"
)
_SPELLED_OUT = {
    "cant": "can not", "cannot": "can not", "wont": "will not", "shant": "shall not", "aint": "is not",
    "lets": "let us", "gonna": "going to", "wanna": "want to", "gotta": "got to", "ok": "okay",
    "mr": "mister", "mrs": "missus", "dr": "doctor", "alright": "all right",
} | {f"{word}s": f"{word} is" for word in _TAKES_IS}  # fmt: skip
_RESTORED = {word.replace("'", ""): word for word in _TYPED_BARE.split()}
_SYMBOLS = {"%": ("percent",), "&": ("and",), "&amp;": ("and",)}
_MORE_AMERICAN = {
    "learnt": "learned", "spelt": "spelled", "burnt": "burned", "dreamt": "dreamed", "spoilt": "spoiled",
    "mum": "mom", "mums": "moms", "maths": "math", "whilst": "while", "amongst": "among",
}  # fmt: skip
_SCALES = frozenset({"hundred", "thousand", "million", "billion", "hundredth", "thousandth", "millionth"})
_TEEN_OF = {
    "one": "eleven", "two": "twelve", "three": "thirteen", "four": "fourteen", "five": "fifteen",
    "six": "sixteen", "seven": "seventeen", "eight": "eighteen", "nine": "nineteen",
}  # fmt: skip
_FROM_TEN = frozenset(
    {"ten", *_TEEN_OF.values(), "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
)
_NUMBER_WORD = re.compile("|".join([*_TEEN_OF, *_FROM_TEN, "first|second|third|[a-z]+(if|[nrxe]|igh)th"]))
_LONGEST_NUMBER = 15

#: A phrase of up to this many words, said three times in a row, is taken for a recognizer's loop.
LONGEST_LOOP = 30
_LOOP = re.compile(rf"(.{{1,{LONGEST_LOOP}}}?)\1\1+", re.DOTALL)
# A loop whose turns differ is known by its echoes: three-word phrases that were said just before.
_ECHO_WORDS, _FEWEST_ECHOES, _LONGEST_SLIP = 3, 20, 8
_COUNTING = frozenset({*_TEEN_OF, *_FROM_TEN, *_SCALES, "zero"})


@dataclass(frozen=True, slots=True)
class Tokens:
    """Normalized words, and the character span of each in the original text.

    The words that one written form stands for ("don't", "21") share its span.
    """

    words: list[str]
    spans: list[tuple[int, int]]

    def __len__(self) -> int:
        return len(self.words)

    def select(self, places: list[int]) -> "Tokens":
        return Tokens([self.words[i] for i in places], [self.spans[i] for i in places])


def tokenize(text: str) -> Tokens:
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    for match in _TOKEN.finditer(text):
        for word in () if match.lastgroup else _spoken_words(match[0]):
            words.append(word)
            spans.append(match.span())
    tokens = Tokens(words, spans)
    return tokens if _SCALES.isdisjoint(words) else _with_plain_numbers(tokens)


def normalize(text: str) -> str:
    """The text as it is compared: normalized words with one space between them."""
    return " ".join(tokenize(text).words)


def _with_plain_numbers(tokens: Tokens) -> Tokens:
    """Make "a hundred and five" read as 105 does, and "two thousand and ten" as 2010 does."""
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    for word, span in zip(tokens.words, tokens.spans, strict=True):
        if word in _SCALES and words[-1:] == ["a"]:
            words[-1] = "one"
        elif len(words) > 1 and words[-1] == "and" and words[-2] in _SCALES and _NUMBER_WORD.fullmatch(word):
            del words[-1], spans[-1]
        if word == "hundred" or word in _FROM_TEN:
            _shorten_to_year(words, spans, word)
        words.append(word)
        spans.append(span)
    return Tokens(words, spans)


def _shorten_to_year(words: list[str], spans: list[tuple[int, int]], following: str) -> None:
    """Digits do not tell a year from an amount, so every number from 1100 to 2099 is said as a year."""
    if following == "hundred":
        if words[-3:-1] != ["one", "thousand"] or words[-1] not in _TEEN_OF:
            return
        count, short = 3, _TEEN_OF[words[-1]]
    elif words[-2:] == ["two", "thousand"]:
        count, short = 2, "twenty"
    elif len(words) > 1 and words[-1] == "hundred" and words[-2] in _TEEN_OF.values():
        count, short = 2, words[-2]
    else:
        return
    if len(words) > count and words[-count - 1] in _FROM_TEN | {"hundred"}:
        return  # The end of a larger number, as in "forty two thousand ten".
    words[-count:] = [short]
    spans[-count:] = [spans[-count]]


@lru_cache(maxsize=200_000)
def _spoken_words(written: str) -> tuple[str, ...]:
    if written[0].isdecimal() or written[0] in _UNITS:
        return _number_words(written.lower())
    if written[0] in "%&<\x1b":
        return _SYMBOLS.get(written, ())
    plain = unicodedata.normalize("NFKD", re.sub(_APOSTROPHE, "'", written).casefold()).casefold()
    plain = "".join(letter for letter in plain if (letter.isalpha() and letter != "ʼ") or letter == "'")
    endings: list[str] = []
    while ending := _ENDING.search(plain, max(1, len(plain) - 3)):
        if plain.replace("'", "") in _SPELLED_OUT or len(endings) == 3:
            break
        plain = plain[: ending.start()]
        endings.insert(0, _ENDINGS[ending[0]])
    return (*_plain_words(plain), *endings)


def _plain_words(plain: str) -> tuple[str, ...]:
    bare = plain.replace("'", "")
    if bare in _SPELLED_OUT:
        return tuple(_SPELLED_OUT[bare].split())
    if bare in _RESTORED:
        return _spoken_words(_RESTORED[bare])
    if not bare or bare in FILLERS:
        return ()
    american = _american_spellings()
    if bare not in american and plain.endswith("'s"):
        return (american.get(bare[:-1], bare[:-1]) + "s",)
    return (american.get(bare, bare),)


def _number_words(written: str) -> tuple[str, ...]:
    hour, colon, minute = written.partition(":")
    if colon:
        minutes = _number_words(minute) if int(minute) else ()
        return (*_number_words(hour), *(("oh",) if 0 < int(minute) < 10 else ()), *minutes)
    amount, _, scale = written.partition(" ")
    whole, _, fraction = re.sub(r"[^\d.]", "", amount).partition(".")
    spoken = _whole_number(whole, amount)
    unit = _UNITS.get(amount[0]) or _UNITS.get(amount[-1], "")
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
    names = ("zero", *_TEEN_OF)
    return " ".join(names[int(digit)] for digit in digits)


@cache
def _american_spellings() -> dict[str, str]:
    # Read as a file: importing whisper would load torch.
    whisper = find_spec("whisper")
    assert whisper is not None and whisper.origin is not None
    table = json.loads((Path(whisper.origin).parent / "normalizers" / "english.json").read_bytes())
    return {british: american.removesuffix("</span>") for british, american in table.items()} | _MORE_AMERICAN


def without_loops(tokens: Tokens) -> Tokens:
    """Keep one turn of every loop, whether its turns are the same or nearly so."""
    looped = {place for stretch in _drifting_loops(tokens.words) for place in stretch}
    if looped:
        tokens = tokens.select([place for place in range(len(tokens)) if place not in looped])
    return without_exact_loops(tokens)


def _drifting_loops(words: list[str]) -> Iterator[range]:
    """The places after the first turn of each long loop. A recognizer may slip, or count, as it loops."""
    alike = ["#" if word in _COUNTING else word for word in words]
    phrases = list(zip(*(alike[k:] for k in range(_ECHO_WORDS)), strict=False))
    if len(phrases) - len(set(phrases)) < _FEWEST_ECHOES:
        return
    for echoes in _runs_of_echoes(phrases):
        stretch, turn = range(min(echoes), max(echoes) + _ECHO_WORDS), median(echoes.values())
        is_dense = len(echoes) >= max(_FEWEST_ECHOES, len(stretch) / 2)
        if is_dense and turn <= LONGEST_LOOP and len(stretch) >= 2 * turn:
            yield stretch


def _runs_of_echoes(phrases: list[tuple[str, ...]]) -> list[dict[int, int]]:
    """For each run, the place of each echo and how many words earlier it was last said."""
    runs: list[dict[int, int]] = []
    last_said: dict[tuple[str, ...], int] = {}
    for place, phrase in enumerate(phrases):
        if 0 < (since := place - last_said.get(phrase, place)) <= 3 * LONGEST_LOOP:
            if not runs or place - next(reversed(runs[-1])) > _LONGEST_SLIP:
                runs.append({})
            runs[-1][place] = since
        last_said[phrase] = place
    return runs


def without_exact_loops(tokens: Tokens) -> Tokens:
    """Keep one copy of any phrase that comes three or more times in a row."""
    while True:
        # With one character for each word, a loop is something a regular expression can find.
        letters = {word: chr(number) for number, word in enumerate(dict.fromkeys(tokens.words))}
        kept: list[int] = []
        start = 0
        for loop in _LOOP.finditer("".join(map(letters.__getitem__, tokens.words))):
            kept += range(start, loop.end(1))
            start = loop.end()
        if not start:
            return tokens
        tokens = tokens.select([*kept, *range(start, len(tokens))])
