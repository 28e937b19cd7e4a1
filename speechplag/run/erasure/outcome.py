"""What an erasure has to tell the person who asked for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from speechplag.errors import SpeechplagError


@dataclass(slots=True)
class Erasure:
    responses: int
    cache_entries: int = 0
    #: Sources that were rebuilt without the person, or removed.
    sources: tuple[str, ...] = ()
    #: Copies that were left, for the user to deal with.
    not_reached: tuple[str, ...] = ()
    #: Why other people's responses, whose evidence involved the person, are not scored again yet.
    unfinished: str = ""
    #: How many allowed texts were cut down to the words that others said too.
    allowed_texts: int = 0

    @classmethod
    def resumed(cls, report: dict[str, Any]) -> Erasure:
        """From the `asdict` that an interrupted erasure kept."""
        return replace(cls(**report), sources=(), not_reached=tuple(report["not_reached"]))

    @contextmanager
    def listing_if_it_fails(self, copy: str) -> Iterator[None]:
        """One copy that cannot be reached must not keep the others from being erased."""
        try:
            yield
        except SpeechplagError as error:
            self.not_reached += (f"{copy} ({error})",)
