"""Turns text into comparable words, each remembering where it stood.

Case, punctuation, accents, contractions, digits, British spelling, fillers and time stamps
make no difference.
"""

import json
import re
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from speechplag.text.numbers import SCALES, UNITS, number_words, with_plain_numbers
from speechplag.text.tokens import Tokens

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


def tokenize(text: str) -> Tokens:
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    for match in _TOKEN.finditer(text):
        for word in () if match.lastgroup else _spoken_words(match[0]):
            words.append(word)
            spans.append(match.span())
    tokens = Tokens(words, spans)
    return tokens if SCALES.isdisjoint(words) else with_plain_numbers(tokens)


def normalize(text: str) -> str:
    """The text as it is compared: normalized words with one space between them."""
    return " ".join(tokenize(text).words)


@lru_cache(maxsize=200_000)
def _spoken_words(written: str) -> tuple[str, ...]:
    if written[0].isdecimal() or written[0] in UNITS:
        return number_words(written.lower())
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


@cache
def _american_spellings() -> dict[str, str]:
    # Read as a file: importing whisper would load torch.
    whisper = find_spec("whisper")
    assert whisper is not None and whisper.origin is not None
    table = json.loads((Path(whisper.origin).parent / "normalizers" / "english.json").read_bytes())
    return {british: american.removesuffix("</span>") for british, american in table.items()} | _MORE_AMERICAN
