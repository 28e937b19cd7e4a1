"""Language models of what candidates are given to say: a task's own text, and formulas that courses teach."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path

from speechplag.lm.background import Background
from speechplag.lm.config import LM
from speechplag.text.encoding import Codes, encode


def model_of(texts: Iterable[Codes]) -> Background:
    """A model under which the words of these texts are likely, and their phrases nearly certain."""
    repeated = [*texts] * LM.given_weight
    return Background.of([], repeated, [""] * len(repeated))


@cache
def taught_phrases() -> Background:
    lines = Path(__file__).with_name("taught_phrases.txt").read_text("utf-8").splitlines()
    trigrams: set[tuple[str, ...]] = set()
    for line in lines:
        slots = [] if line.startswith("#") else [slot.split("|") for slot in line.split()]
        for start in range(max(1, len(slots) - 2)):
            trigrams.update(product(*slots[start : start + 3]))
    return model_of(encode(trigram) for trigram in sorted(trigrams) if trigram)
