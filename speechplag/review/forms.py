"""The kinds of field that the upkeep pages share."""

from typing import Annotated

from fastapi import Form, Query
from pydantic import AfterValidator

PageNumber = Annotated[int, Query(ge=1, le=10**6)]
Field = Annotated[str, Form()]
#: All the values that a form has under one name.
Fields = Annotated[list[str], Form(default_factory=list)]


def as_typed(text: str) -> str:
    """A browser sends each line end as two characters."""
    return text.replace("\r\n", "\n").replace("\0", "").strip()


#: What someone typed into a box.
Typed = Annotated[str, AfterValidator(as_typed), Form()]
