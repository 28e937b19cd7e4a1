"""The templates, and the words that they show for the store's values."""

import zlib

from speechplag import pages
from speechplag.records import ItemKind
from speechplag.run.store.decisions import LONGEST_NOTE, DecisionPart, DecisionReason
from speechplag.run.store.partners import Sharing
from speechplag.run.summary import counted

STATUSES = {
    "flagged": "Matches a source",
    "shared": "Shares wording",
    "scripted": "Reads as written",
    "clear": "Clear",
    "unscorable": "Not assessed",
    "error": "Unreadable",
    "pending": "Not yet scored",
}
VERDICTS = {
    "plagiarized": "Plagiarized",
    "not_plagiarized": "Not plagiarized",
    "unsure": "Unsure",
    "disputed": "Raters differ",
}
#: A rating that counts, and a supervisor's "unsure", need no badge.
DECISION_PARTS = {
    DecisionPart.CALL: "Final call",
    DecisionPart.REPLACED: "Changed later",
    DecisionPart.OVERRULED: "Overruled",
    DecisionPart.WITHDRAWN: "Withdrawn",
    DecisionPart.AFTER_THE_CALL: "After the call, so not counted",
}
SHARINGS = {
    Sharing.WORDING: "The same wording",
    Sharing.RECORDING: "The same recording",
    Sharing.OWN_ANSWER: "The speaker's own answer to another item",
}
ITEM_KINDS = {ItemKind.OPEN: "Open", ItemKind.PREPARED: "Prepared", ItemKind.READ: "Read aloud"}


def moment(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC"


def chance(score: float) -> str:
    """A score in a form that never claims certainty."""
    return "over 99%" if score > 0.99 else "under 1%" if score < 0.01 else f"{score:.0%}"


def rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 2) + 0.0:.3g}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def column_title(name: str) -> str:
    return upper_first(name.replace("_", " "))


def fingerprint(text: str) -> int:
    """For element ids that differ when their content does."""
    return zlib.crc32(text.encode())


templates = pages.environment("speechplag.review")
templates.auto_reload = False
templates.globals.update(statuses=STATUSES, verdicts=VERDICTS, sharings=SHARINGS, item_kinds=ITEM_KINDS)
templates.globals.update(
    decision_parts=DECISION_PARTS, decision_reasons=list(DecisionReason), longest_note=LONGEST_NOTE
)
templates.filters.update(
    moment=moment,
    chance=chance,
    rounded=rounded,
    upper_first=upper_first,
    column_title=column_title,
    counted=counted,
    fingerprint=fingerprint,
)
