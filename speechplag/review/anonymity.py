"""Keeps other candidates out of an appeal file.

No list of names finds every name in speech. So of another speaker, only the words are kept that the appellant
said too.
"""

from dataclasses import replace

from speechplag.records import Passage, WordMatch
from speechplag.run.store.evidence import ResponseEvidence, TextKind
from speechplag.text import tokenize

GAP = "[…]"
_SHOWN_WHOLE = (TextKind.SOURCE, TextKind.OWN_ANSWER)


def anonymous(evidence: ResponseEvidence) -> ResponseEvidence:
    """The evidence with nothing that only another candidate said."""
    withheld = {id for id, other in evidence.others.items() if other.kind not in _SHOWN_WHOLE}
    others = {
        id: replace(other, text="") if id in withheld else other for id, other in evidence.others.items()
    }
    passages = tuple(said_by_both(each) if each.source in withheld else each for each in evidence.passages)
    return replace(evidence, others=others, passages=passages)


def said_by_both(passage: Passage) -> Passage:
    """The passage with a gap in its other side wherever the response does not have the very same word."""
    text, reached = "", passage.source_start
    matches: list[WordMatch] = []
    for start, end, source_start, source_end in passage.matches:
        said = passage.text[start - passage.start : end - passage.start]
        theirs = _other_side(passage, source_start, source_end)
        # An aligned word may be only a near match, and "don't" may stand against two words.
        is_new = source_start >= reached and tokenize(said).words == tokenize(theirs).words
        if is_new:
            skipped = any(map(str.isalnum, _other_side(passage, reached, source_start)))
            text += f" {GAP} {theirs}" if skipped else f" {theirs}"
            reached = source_end
        # The response's side keeps its marks either way.
        matches.append(WordMatch(start, end, len(text) - len(theirs) if is_new else len(text), len(text)))
    if reached < passage.source_end:
        text += f" {GAP}"
    return replace(passage, source_text=text, source_start=0, source_end=len(text), matches=tuple(matches))


def _other_side(passage: Passage, start: int, end: int) -> str:
    return passage.source_text[start - passage.source_start : end - passage.source_start]
