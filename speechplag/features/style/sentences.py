"""Finds the sentences of an answer that read as written."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from speechplag.features.style.model import probability
from speechplag.records import WrittenSentence
from speechplag.text import Tokens, tokenize

#: A shorter sentence is joined to the next. A longer one, as in a transcript with no punctuation, is cut.
SHORTEST, LONGEST = 6, 32
#: One sentence is little to go on, so half of its score comes from it and this many words on each side.
CONTEXT = 12
#: More words than this between two judged words were left out on purpose, and are not a restart.
LONGEST_GAP = 3

_SENTENCE_END = re.compile(r"[.?!…][\"'”’)]*(?=\s|$)")
_CLAUSE_OPENERS = frozenset({"and", "but", "so", "because", "while", "when", "then", "i", "it", "there"})


def written_sentences(text: str, tokens: Tokens, evidence: Sequence[float]) -> dict[range, WrittenSentence]:
    """The sentences that read as written, or else the one that comes nearest, by their places in `tokens`."""
    log_odds = {}
    for places in _sentences(text, tokens):
        around = evidence[max(0, places.start - CONTEXT) : places.stop + CONTEXT]
        log_odds[places] = (fmean(evidence[places.start : places.stop]) + fmean(around)) / 2
    least = min(0.0, max(log_odds.values()))
    marked = {}
    for places, value in log_odds.items():
        if value >= least:
            start, end = tokens.spans[places[0]][0], tokens.spans[places[-1]][1]
            if full_stop := _SENTENCE_END.match(text, end):
                end = full_stop.end()
            marked[places] = WrittenSentence(start, end, text[start:end], probability(value))
    return marked


def _sentences(text: str, tokens: Tokens) -> Iterator[range]:
    start = 0
    for place, ((_, end), (following, _)) in enumerate(pairwise(tokens.spans), 1):
        between = text[end:following]
        if len(between) < 2:
            continue
        is_gap = len(between) > 2 * LONGEST_GAP and len(tokenize(between)) > LONGEST_GAP
        if is_gap or (place - start >= SHORTEST and _SENTENCE_END.search(between)):
            yield from _clauses(tokens, start, place)
            start = place
    yield from _clauses(tokens, start, len(tokens))


def _clauses(tokens: Tokens, start: int, stop: int) -> Iterator[range]:
    """Cut a long run of words, where a clause seems to begin if there is such a place."""
    while stop - start > LONGEST:
        places = range(start + 2 * SHORTEST, start + LONGEST - SHORTEST)
        # The words of "it's" or "21" share a span, and stay together.
        between_words = [i for i in places if tokens.spans[i] != tokens.spans[i - 1]]
        cut = next((i for i in between_words if tokens.words[i] in _CLAUSE_OPENERS), None)
        cut = cut or (between_words or places)[-1]
        yield range(start, cut)
        start = cut
    yield range(start, stop)
