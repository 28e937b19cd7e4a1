"""Says in plain words what reads as written. Each reason can be checked against the transcript."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from speechplag.features.style.cues import UNKNOWN, echoes
from speechplag.features.style.model import StyleModel
from speechplag.text import Tokens

MOST_REASONS = 3
MOST_WORDS, MOST_PHRASES, PHRASE_LENGTH = 4, 2, 5
#: A word that is quoted as bookish is at least seven times commoner in written than in spoken text.
LEAST_BOOKISHNESS = 3
#: A count is worth a mention when it is at most this share of what is usual in speech.
NOTABLY_FEW = 0.5

_TALK_WORDS = frozenset({
    "so", "because", "just", "really", "actually", "basically", "maybe", "probably", "okay", "yeah", "oh",
    "thing", "things", "stuff", "lot",
})  # fmt: skip
_TALK_PAIRS = frozenset({("i", "think"), ("i", "mean"), ("i", "guess"), ("you", "know"), ("kind", "of")})


def count_talk_words(words: Sequence[str]) -> int:
    """How many of the small words and phrases of talk there are."""
    return sum(word in _TALK_WORDS for word in words) + sum(pair in _TALK_PAIRS for pair in pairwise(words))


def count_echoed_pairs(words: Sequence[str]) -> int:
    """How many pairs of words were also said shortly before."""
    return len(echoes(words, 2))


def give_reasons(
    text: str, tokens: Tokens, evidence: Sequence[float], marked: Collection[range], model: StyleModel
) -> tuple[str, ...]:
    """Two or three sentences about the `marked` places in `tokens`."""
    words = [tokens.words[i] for places in marked for i in places]
    reasons = []
    if len(bookish := _bookish_words(text, tokens, marked, model)) >= 2:
        reasons.append(
            f"It uses words that are more usual in writing than in speech, such as {_list(bookish)}."
        )
    phrases = _written_phrases(text, tokens, evidence, marked, model)
    reasons.append(f"It has phrases that are built as in written prose, such as {_list(phrases)}.")
    for count, per_100_words, what in (
        (
            count_talk_words(words),
            model.norms.talk_words,
            "small words of talk, such as “so”, “just” and “I think”",
        ),
        (count_echoed_pairs(words), model.norms.echoed_pairs, "repeated pairs of words"),
    ):
        usual = round(per_100_words * len(words) / 100)
        if usual >= 2 and count <= NOTABLY_FEW * usual:
            reasons.append(
                f"The marked sentences have few {what}: {count or 'none'} in {len(words)} words, "
                f"where unprepared speech has about {usual}."
            )
    reasons.append(
        f"The marked sentences make up {len(words) / len(tokens):.0%} of the words that were judged."
    )
    return tuple(reasons[:MOST_REASONS])


def _bookish_words(text: str, tokens: Tokens, marked: Collection[range], model: StyleModel) -> list[str]:
    found = {}
    for i in (i for places in marked for i in places):
        part, _, bookishness = model.classes.get(tokens.words[i], UNKNOWN)
        if bookishness is not None and bookishness >= LEAST_BOOKISHNESS:
            # A noun may be rare in talk only because its topic is, so others come first.
            found[text[slice(*tokens.spans[i])].lower()] = (not part.startswith("NOUN"), bookishness)
    return sorted(found, key=found.__getitem__, reverse=True)[:MOST_WORDS]


def _written_phrases(
    text: str, tokens: Tokens, evidence: Sequence[float], marked: Collection[range], model: StyleModel
) -> list[str]:
    """The phrase that weighs most in each sentence, for the best few sentences."""
    is_content = [model.classes.get(word, UNKNOWN).band is not None for word in tokens.words]

    def merit(phrase: range) -> tuple[bool, float]:
        # A quotation that begins or ends with "of the" is hard to judge.
        return is_content[phrase[0]] and is_content[phrase[-1]], sum(evidence[phrase.start : phrase.stop])

    best = [
        max(
            (places[k : k + PHRASE_LENGTH] for k in range(max(1, len(places) - PHRASE_LENGTH + 1))), key=merit
        )
        for places in marked
    ]
    quotes = (
        " ".join(text[tokens.spans[phrase[0]][0] : tokens.spans[phrase[-1]][1]].split())
        for phrase in sorted(best, key=merit, reverse=True)
    )
    return list(dict.fromkeys(quotes))[:MOST_PHRASES]


def _list(quotes: Sequence[str]) -> str:
    *others, last = (f"“{quote}”" for quote in quotes)
    return f"{', '.join(others)} and {last}" if others else last
