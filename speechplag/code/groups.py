"""Groups of files in which every two are a marked pair."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class _Group:
    files: list[str]
    #: Sets of files, one bit for each: the group's own, and those marked with every one of its own.
    members: int
    partners: int = 0


def group_files(marked: Sequence[tuple[str, str]]) -> tuple[list[list[str]], list[int]]:
    """The groups, largest first, and the places in `marked` of the pairs that stand for them.

    `marked` runs from the highest score down, and so does the merging. Two groups merge only if all pairs
    across them are marked: else a few chance marks would chain a whole class together. The pairs that stand
    for the groups are those that merged two, and the highest pair of each file that is left alone.
    """
    names = dict.fromkeys(name for pair in marked for name in pair)
    group_of = {name: _Group([name], 1 << number) for number, name in enumerate(names)}
    highest: dict[str, int] = {}
    for place, (a, b) in enumerate(marked):
        for name, other in ((a, b), (b, a)):
            group_of[name].partners |= group_of[other].members
            highest.setdefault(name, place)

    links = set()
    for place, pair in enumerate(marked):
        smaller, larger = sorted((group_of[name] for name in pair), key=lambda group: len(group.files))
        if smaller is not larger and not smaller.members & ~larger.partners:
            links.add(place)
            larger.files += smaller.files
            larger.members |= smaller.members
            larger.partners &= smaller.partners
            group_of |= dict.fromkeys(smaller.files, larger)
    groups = [sorted(group.files) for group in dict.fromkeys(group_of.values())]
    links |= {highest[files[0]] for files in groups if len(files) == 1}
    return sorted((files for files in groups if len(files) > 1), key=len, reverse=True), sorted(links)
