"""The words whose style is judged: what any transcriber or recognizer would have written down alike."""

from collections.abc import Sequence

from speechplag.text import Tokens, tokenize
from speechplag.text.loops import without_loops

#: A shorter answer gets no score.
FEWEST_WORDS = 40
#: A phrase of up to this many words, said again at once, counts once. Whisper keeps some and drops others.
LONGEST_RESTART = 3


def judged_words(text: str, ignored: Sequence[tuple[int, int]] = ()) -> Tokens | None:
    """The words outside the `ignored` character spans, or None if there are too few to judge."""
    tokens = tokenize(text)
    if ignored:
        is_ignored = bytearray(len(text))
        for start, end in ignored:
            is_ignored[start:end] = b"\1" * len(is_ignored[start:end])
        tokens = tokens.select([i for i, (start, _) in enumerate(tokens.spans) if not is_ignored[start]])
    tokens = without_loops(tokens)
    # "Don't" is two tokens with one span, and one word to whoever counts them.
    if len(set(tokens.spans)) < FEWEST_WORDS:
        return None
    return _without_restarts(tokens)


def _without_restarts(tokens: Tokens) -> Tokens:
    places: list[int] = []
    kept: list[str] = []
    for place, word in enumerate(tokens.words):
        places.append(place)
        kept.append(word)
        for length in range(1, min(LONGEST_RESTART, len(kept) // 2) + 1):
            if kept[-1 - length] == word and kept[-2 * length : -length] == kept[-length:]:
                del places[-length:], kept[-length:]
                break
    return tokens.select(places)
