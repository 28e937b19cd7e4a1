"""Removes the repetition loops that a recognizer falls into."""

import re
from collections.abc import Iterator
from statistics import median

from speechplag.text.numbers import FROM_TEN, SCALES, TEEN_OF
from speechplag.text.tokens import Tokens

#: A phrase of up to this many words, said three times in a row, is taken for a recognizer's loop.
LONGEST_LOOP = 30
_LOOP = re.compile(rf"(.{{1,{LONGEST_LOOP}}}?)\1\1+", re.DOTALL)
# A loop whose turns differ is known by its echoes: three-word phrases that were said just before.
_ECHO_WORDS, _FEWEST_ECHOES, _LONGEST_SLIP = 3, 20, 8
_COUNTING = frozenset({*TEEN_OF, *FROM_TEN, *SCALES, "zero"})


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
