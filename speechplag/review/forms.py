"""The kinds of field that the pages' forms share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Form, Query
from pydantic import AfterValidator

from speechplag.run.store.decisions import LONGEST_NOTE, DecisionReason, Verdict

Field = Annotated[str, Form()]
#: All the values that a form has under one name.
Fields = Annotated[list[str], Form(default_factory=list)]
#: The numbers of the decisions whose notes were ticked.
TickedNotes = Annotated[list[int], Query(alias="note", default_factory=list)]


def as_typed(text: str) -> str:
    """A browser sends each line end as two characters."""
    return text.replace("\r\n", "\n").replace("\0", "").strip()


#: What someone typed into a box.
Typed = Annotated[str, AfterValidator(as_typed), Form()]


@dataclass(frozen=True)
class DecisionForm:
    """A decision on a response or about a candidate, as it was sent."""

    verdict: Annotated[Verdict, Form()]
    #: The digest of what the page showed.
    evidence: Field
    reason: Annotated[DecisionReason, Form()] = DecisionReason.NONE
    note: Typed = ""

    def refusal(self, digest: str | None, changed: str) -> tuple[int, str] | None:
        """The status and the cause, if it cannot be saved. `changed` says that `digest` is another by now."""
        if len(self.note) > LONGEST_NOTE:
            return 422, f"a note can have {LONGEST_NOTE:,} characters, and this one has {len(self.note):,}."
        if self.evidence != digest:
            return 409, f"{changed} meanwhile. Please look again, and then save."
        return None


SentDecision = Annotated[DecisionForm, Depends()]
