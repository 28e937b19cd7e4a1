"""Rebuilds the text that several speakers recite, by letting them vote word by word on a draft."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from speechplag.alignment.matching import Match, align
from speechplag.cohort.config import CLUSTERING
from speechplag.lm.utterance import Utterance
from speechplag.text.encoding import encode


@dataclass(slots=True)
class _Ballot:
    """The votes on one word of the draft."""

    words: Counter[str] = field(default_factory=Counter)
    #: Speakers who went past without saying anything for it.
    silent: int = 0
    #: What each speaker said between this word and the next.
    after: list[list[str]] = field(default_factory=list)


def rebuild(seed: list[str], speakers: Sequence[Utterance]) -> list[str]:
    """The words that the speakers have in common, starting from a first draft. One wording a speaker."""
    draft = seed
    for rounds_left in reversed(range(CLUSTERING.voting_rounds)):
        codes = encode(draft)
        aligned = [
            (utterance, match) for utterance in speakers if (match := align(utterance, codes)).agrees.any()
        ]
        ballots = _ballots(len(draft), aligned)
        start, end = _common_stretch(ballots, [match for _, match in aligned])
        if start == end:
            return []
        draft = _winners(draft[start:end], ballots[start:end], is_final=not rounds_left)
        if rounds_left > 1:
            before, after = _overhangs(aligned, start, end)
            draft = (_most_typical(before) + draft + _most_typical(after))[: CLUSTERING.max_text]
    return draft


def _ballots(length: int, aligned: list[tuple[Utterance, Match]]) -> list[_Ballot]:
    ballots = [_Ballot() for _ in range(length)]
    for utterance, match in aligned:
        words, place = utterance.tokens.words, match.place.tolist()
        # A speaker who repeats a phrase still has one vote on it.
        voiced = sorted({place[i]: i for i in np.flatnonzero(match.place >= 0).tolist()}.values())
        for i in voiced:
            ballots[place[i]].words[words[i]] += 1
        for i, following in pairwise(voiced):
            if match.passage[i] == match.passage[following]:
                ballots[place[i]].after.append(words[i + 1 : following])
                for missed in range(place[i] + 1, place[following]):
                    ballots[missed].silent += 1
    return ballots


def _common_stretch(ballots: list[_Ballot], matches: list[Match]) -> tuple[int, int]:
    """The part of the draft that speakers share, without joining two texts that one speaker said in a row."""
    agreed = np.array([max(ballot.words.values(), default=0) for ballot in ballots])
    # Speakers agree on a stray word now and then, the more so in a crowd.
    common = agreed >= max(2, agreed.max() / 6)
    shared = np.flatnonzero(common & (np.convolve(common, np.ones(5))[2:-2] >= 3))
    if not len(shared):
        return 0, 0
    start, end = int(shared[0]), int(shared[-1]) + 1
    spans = np.array([(match.stretch[0], match.stretch[-1]) for match in matches])
    for cut in range(start + CLUSTERING.bridge, end - CLUSTERING.bridge):
        left, right = spans[:, 0] < cut - CLUSTERING.bridge, spans[:, 1] > cut + CLUSTERING.bridge
        alone = min((left & ~right).sum(), (right & ~left).sum())
        if (left & right).sum() <= alone / 3 and alone >= 3:
            edge = min(cut + CLUSTERING.bridge, end)
            return (start, edge) if left.sum() >= right.sum() else (edge, end)
    return start, end


def _winners(draft: list[str], ballots: list[_Ballot], *, is_final: bool) -> list[str]:
    """A draft keeps one version of a doubtful stretch, for others to vote on. The final text does not."""
    words: list[str] = []
    doubtful: list[str] = []
    for drafted, ballot in zip(draft, ballots, strict=True):
        word = max([drafted, *ballot.words], key=ballot.words.__getitem__)
        most_add = 2 * sum(bool(said) for said in ballot.after) > len(ballot.after)
        added = _most_typical(ballot.after) if most_add and not is_final else []
        if ballot.words[word] >= 2 and ballot.silent <= ballot.words.total():
            words += [*(doubtful if len(doubtful) <= CLUSTERING.max_doubt else []), word, *added]
            doubtful = []
        elif ballot.silent < ballot.words.total() and not is_final:
            doubtful += [word, *added]
    return words


def _overhangs(
    aligned: list[tuple[Utterance, Match]], start: int, end: int
) -> tuple[list[list[str]], list[list[str]]]:
    """What speakers say before and after the common stretch: there may be more of the text."""
    before, after = [], []
    for utterance, match in aligned:
        inside = np.flatnonzero(match.agrees & (match.place >= start) & (match.place < end))
        if not len(inside):
            continue
        # What stands in for a misheard first or last word is a rival to it, not more of the text.
        missed_before, missed_after = match.place[inside[0]] - start, end - 1 - match.place[inside[-1]]
        words = utterance.tokens.words
        if missed_before < 2 * CLUSTERING.bridge:
            before.append(words[: max(0, inside[0] - missed_before)][-CLUSTERING.max_overhang :])
        if missed_after < 2 * CLUSTERING.bridge:
            after.append(words[inside[-1] + 1 + missed_after :][: CLUSTERING.max_overhang])
    return before, after


def _most_typical(pieces: list[list[str]]) -> list[str]:
    """The piece that the others bear out best, or nothing if they bear out none."""
    grams = [{*piece, *pairwise(piece)} for piece in pieces]
    said = Counter(gram for piece in grams for gram in piece)
    support = [sum((said[gram] - 1) * (3 if isinstance(gram, tuple) else 1) for gram in g) for g in grams]
    return pieces[int(np.argmax(support))] if any(support) else []
