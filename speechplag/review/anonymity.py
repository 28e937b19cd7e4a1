"""Keeps other candidates out of an appeal file, and out of the texts that go into one.

No list of names finds every name in speech. So of another speaker, only the words are kept that the appellant
said too.
"""

import re
from dataclasses import replace

from speechplag.records import Passage, WordMatch
from speechplag.run.store.evidence import ResponseEvidence
from speechplag.text import tokenize

GAP = "[…]"


def anonymous(evidence: ResponseEvidence) -> ResponseEvidence:
    """The evidence with nothing that only another candidate said."""
    # Even the speaker's other answer may be a namesake's.
    withheld = {id for id, other in evidence.others.items() if other.spoken}
    others = {
        id: replace(other, text="") if id in withheld else other for id, other in evidence.others.items()
    }
    passages = tuple(said_by_both(each) if each.source in withheld else each for each in evidence.passages)
    return replace(evidence, others=others, passages=passages)


def said_by_both(passage: Passage) -> Passage:
    """The passage with a gap in its other side wherever the response does not have the very same word."""
    text, reached = "", passage.source_start
    matches: list[WordMatch] = []
    for match in passage.matches:
        start, end, source_start, source_end = match
        theirs = _other_side(passage, source_start, source_end)
        is_new = source_start >= reached and _is_same(passage, match)
        if is_new:
            skipped = any(map(str.isalnum, _other_side(passage, reached, source_start)))
            text += f" {GAP} {theirs}" if skipped else f" {theirs}"
            reached = source_end
        # The response's side keeps its marks either way.
        matches.append(WordMatch(start, end, len(text) - len(theirs) if is_new else len(text), len(text)))
    if reached < passage.source_end:
        text += f" {GAP}"
    return replace(passage, source_text=text, source_start=0, source_end=len(text), matches=tuple(matches))


def words_in_common(passage: Passage) -> str:
    """The words of a passage that its other side has too, as the response writes them."""
    same = [match for match in passage.matches if _is_same(passage, match)]
    kept = {at - passage.start for match in same for at in range(match.start, match.end)}
    differs = [letter.isalnum() and at not in kept for at, letter in enumerate(passage.text)]
    words = re.finditer(r"\S+", passage.text)
    return " ".join(word[0] for word in words if not any(differs[word.start() : word.end()]))


def _is_same(passage: Passage, match: WordMatch) -> bool:
    """An aligned word may be only a near match, and "don't" may stand against "do" and "not"."""
    said = passage.text[match.start - passage.start : match.end - passage.start]
    theirs = tokenize(_other_side(passage, match.source_start, match.source_end)).words
    return bool(theirs) and set(theirs) <= set(tokenize(said).words)


def _other_side(passage: Passage, start: int, end: int) -> str:
    return passage.source_text[start - passage.source_start : end - passage.source_start]
