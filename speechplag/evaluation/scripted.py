"""Who would be called `scripted`, in all and by group."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from speechplag.evaluation.statistics import Share
from speechplag.features.style import StyleModel, scripted_threshold
from speechplag.training.style import Answer


@dataclass(frozen=True)
class Called:
    """Shares of the answers that are long enough to have a style, and that the bank does not flag."""

    honest: Share
    plagiarized: Share

    @classmethod
    def of(cls, answers: Sequence[Answer], threshold: float) -> Self:
        honest, plagiarized = (
            Share.of([each.score >= threshold for each in answers if each.response.label == label])
            for label in (0, 1)
        )
        return cls(honest, plagiarized)


@dataclass(frozen=True)
class Scripted(Called):
    #: As a run of the tested responses would set it.
    threshold: float
    groups: dict[str, Called]


def scripted_of(answers: Sequence[Answer], flagged: Collection[str], model: StyleModel | None) -> Scripted:
    """`flagged` holds the ids that are queued for their wording already."""
    threshold = scripted_threshold([answer.score for answer in answers], model).threshold
    rest = [answer for answer in answers if answer.response.id not in flagged]
    groups: dict[str, list[Answer]] = {}
    for answer in rest:
        groups.setdefault(answer.response.group, []).append(answer)
    by_group = {name: Called.of(own, threshold) for name, own in sorted(groups.items()) if name}
    return Scripted(**vars(Called.of(rest, threshold)), threshold=threshold, groups=by_group)
