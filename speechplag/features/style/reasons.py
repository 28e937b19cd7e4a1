"""Says in plain words what reads as written. Each reason can be checked against the transcript."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from speechplag.features.style.cues import FIRST_UNCOMMON_BAND, UNKNOWN, echoes
from speechplag.features.style.model import StyleModel
from speechplag.text import Tokens

MOST_REASONS = 3
MOST_WORDS, MOST_PHRASES, PHRASE_LENGTH = 4, 2, 5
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
    text: str, tokens: Tokens, cues: Sequence[Sequence[str]], marked: Collection[range], model: StyleModel
) -> tuple[str, ...]:
    """Two or three sentences about the `marked` places in `tokens`."""
    words = [tokens.words[i] for places in marked for i in places]
    reasons = []
    if len(bookish := _bookish_words(text, tokens, marked, model)) >= 2:
        reasons.append(
            f"It uses words that are more usual in writing than in speech, such as {_list(bookish)}."
        )
    phrases = _written_phrases(text, tokens, cues, marked, model)
    reasons.append(f"Its phrases are built as in written prose, such as {_list(phrases)}.")
    for count, per_100_words, what in (
        (
            count_talk_words(words),
            model.norms.talk_words,
            "small words of talk, such as “so”, “just” and “I think”",
        ),
        (count_echoed_pairs(words), model.norms.echoed_pairs, "pairs of words that were said shortly before"),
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
    weights = {}
    for i in (i for places in marked for i in places):
        word = tokens.words[i]
        weight = model.weights.get(f"={word}", 0.0)
        if weight > 0 and (model.classes.get(word, UNKNOWN).band or 0) >= FIRST_UNCOMMON_BAND:
            weights[text[slice(*tokens.spans[i])].lower()] = weight
    return sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_WORDS]


def _written_phrases(
    text: str, tokens: Tokens, cues: Sequence[Sequence[str]], marked: Collection[range], model: StyleModel
) -> list[str]:
    """The phrase whose word order weighs most in each sentence, for the best few sentences."""
    phrases = []
    for places in marked:
        weights = [
            sum([model.weights.get(cue, 0.0) for cue in cues[i] if " " in cue and cue[0] != "#"])
            for i in places
        ]
        # A word's cues look back, so those of a phrase's first word are about what came before it.
        weight, first = max(
            (sum(weights[k + 1 : k + PHRASE_LENGTH]), k)
            for k in range(max(1, len(places) - PHRASE_LENGTH + 1))
        )
        phrase = places[first : first + PHRASE_LENGTH]
        phrases.append((weight, text[tokens.spans[phrase[0]][0] : tokens.spans[phrase[-1]][1]]))
    return [" ".join(phrase.split()) for _, phrase in sorted(phrases, reverse=True)[:MOST_PHRASES]]


def _list(quotes: Sequence[str]) -> str:
    *others, last = (f"“{quote}”" for quote in quotes)
    return f"{', '.join(others)} and {last}" if others else last
