"""Finds the turns of a transcript that its role labels give to someone other than the candidate."""

import re
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from speechplag.records import Span

_CANDIDATE = (
    r"candidate|student|interviewee|examinee|test[ -]?taker|learner|pupil|participant|respondent|applicant"
)
_OTHER = (
    r"examiner|interviewer|interlocutor|assessor|rater|tester|proctor|invigilator|teacher|instructor|tutor"
    r"|moderator|administrator|narrator|neighbou?r|(?:other|background) (?:voice|speaker)"
)
_ROLE = rf"(?:(?P<candidate>{_CANDIDATE})|(?P<other>{_OTHER}))(?: ?[A-Z\d]\b)?"
_TIME = r"(?: ?[\[(]?\d[\d:.,]{2,11}[\])]?)?"
# A label opens a line or a sentence. With a capital it may stand anywhere, as line ends get lost.
_OPENING = r"(?:^[ \t*>-]*|(?<=[.?!\"”\])] )|(?<= )(?=(?-i:[A-Z])))"
_ROLE_LABEL = re.compile(
    rf"{_OPENING}{_ROLE}{_TIME}\**(?: ?\([^()\n]{{1,40}}\))? ?[:：]", re.IGNORECASE | re.MULTILINE
)
_BRACKETED_ROLE = re.compile(rf"(?:[\[(]|<v ){_ROLE}[\])>]:?", re.IGNORECASE)
_ROLE_ALONE = re.compile(rf"^[ \t]*{_ROLE}{_TIME}(?:[ \t]*\r?$| [-–—] |\t)", re.IGNORECASE | re.MULTILINE)
# Names, initials and "Speaker 2" say nothing of a role, so they count only at the start of a line.
_NAME_LABEL = re.compile(
    rf"^{_TIME} ?\[?(?P<name>[A-Z][\w.]*(?:[ _][A-Z\d][\w.]*){{0,2}})\]?{_TIME}:", re.MULTILINE
)
#: Of two unnamed speakers, the examiner asks a question in this much more of their turns.
_MORE_QUESTIONS = 0.5


class _Label(NamedTuple):
    start: int
    end: int
    name: str
    #: None when the label does not say.
    is_candidate: bool | None


class Turns(NamedTuple):
    labels: list[Span]
    #: What others say, with their labels.
    others: list[Span]


def find_turns(text: str) -> Turns:
    labels = _labels(text)
    ends = [label.start for label in labels[1:]] + [len(text)] * bool(labels)
    turns = list(zip(labels, ends, strict=True))
    # Someone who says "teacher:" once, in the middle of an answer, has not labelled a transcript.
    if len({label.name for label in labels}) < 2:
        return Turns([], [])
    others = {label.name for label in labels if label.is_candidate is False}
    if not others:
        others = _examiner_by_questions(text, turns)
    if not others or {label.name for label in labels} == others:
        return Turns([], [])
    return Turns(
        [Span(label.start, label.end) for label in labels],
        [Span(label.start, end) for label, end in turns if label.name in others],
    )


def _labels(text: str) -> list[_Label]:
    found = {}
    if ":" in text:
        found = {m.end(): _Label(*m.span(), m["name"].casefold(), None) for m in _NAME_LABEL.finditer(text)}
    if re.search(f"{_CANDIDATE}|{_OTHER}", text.casefold()):
        for pattern in (_ROLE_LABEL, _BRACKETED_ROLE, _ROLE_ALONE):
            for match in pattern.finditer(text):
                name = (match["candidate"] or match["other"]).casefold()
                found[match.end()] = _Label(*match.span(), name, bool(match["candidate"]))
    return sorted(found.values(), key=lambda label: label.start)


def _examiner_by_questions(text: str, turns: list[tuple[_Label, int]]) -> set[str]:
    asks = defaultdict(list)
    for label, end in turns:
        asks[label.name].append("?" in text[label.end : end])
    if len(asks) != 2:
        return set()
    candidate, examiner = sorted(asks, key=lambda name: fmean(asks[name]))
    is_named_candidate = any(label.is_candidate for label, _ in turns if label.name == examiner)
    asks_more = fmean(asks[examiner]) - fmean(asks[candidate]) >= _MORE_QUESTIONS
    return {examiner} if asks_more and not is_named_candidate else set()
