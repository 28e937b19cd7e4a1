"""A page that shows the best pairs side by side. It is one file, and loads nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from speechplag.code.comparison import Pair, RankedPairs
from speechplag.code.groups import group_files
from speechplag.code.matches import LineMatch
from speechplag.code.pairs import FEATURES
from speechplag.pages import environment, write_page

#: The page shows the pairs marked as re-used up to the first number, and others up to the second.
MOST_SHOWN, FEWEST_SHOWN = 200, 10
_MOST_LINES = 400
_LONGEST_LINE = 400


@dataclass(frozen=True, slots=True)
class Excerpt:
    """One match, with the numbered lines of each side."""

    match: LineMatch
    a: list[tuple[int, str]]
    b: list[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class ShownPair:
    pair: Pair
    excerpts: list[Excerpt]
    #: The shortest matches, for which the page had no room.
    left_out: int


def write_report(path: str | os.PathLike[str], comparison: RankedPairs) -> None:
    """Write the page of `comparison`, as `compare` returned it, to the HTML file `path`."""
    texts = {file.id: file.text for file in comparison.folder.files}
    links, groups = _linked(comparison)
    unmarked = (pair for pair in comparison if not pair.reused)
    chosen = [*links, *islice(unmarked, max(FEWEST_SHOWN - len(links), 0))]
    shown = [_shown(pair, comparison.matches(pair), texts) for pair in chosen]
    template = environment("speechplag.code").get_template("code.html")
    page = template.render(comparison=comparison, shown=shown, groups=groups, meanings=FEATURES)
    write_page(Path(path), page)


def _linked(comparison: RankedPairs) -> tuple[list[Pair], list[list[str]]]:
    """The marked pairs that stand for the groups of files, highest first, and the groups.

    Thirty copies of one program make 435 pairs, which would crowd every other pair off the page.
    """

    def marked() -> Iterator[Pair]:
        high = takewhile(lambda pair: pair.score >= comparison.model.threshold, comparison)
        return (pair for pair in high if pair.reused)

    groups, places = group_files([(pair.a, pair.b) for pair in marked()])
    shown = set(places[:MOST_SHOWN])
    return [pair for place, pair in enumerate(marked()) if place in shown], groups


def _shown(pair: Pair, matches: list[LineMatch], texts: dict[str, str]) -> ShownPair:
    a, b = texts[pair.a].split("\n"), texts[pair.b].split("\n")
    excerpts, room = [], _MOST_LINES
    for match in sorted(matches, key=lambda match: -match.tokens):
        if room <= 0:
            break
        excerpts.append(Excerpt(match, _numbered(a, match.a_lines), _numbered(b, match.b_lines)))
        room -= max(len(excerpts[-1].a), len(excerpts[-1].b))
    excerpts.sort(key=lambda excerpt: excerpt.match.a_lines)
    return ShownPair(pair, excerpts, len(matches) - len(excerpts))


def _numbered(lines: list[str], span: tuple[int, int]) -> list[tuple[int, str]]:
    numbers = range(span[0], min(span[1] + 1, span[0] + _MOST_LINES))
    filled = ((number, lines[number - 1].rstrip()) for number in numbers if lines[number - 1].strip())
    return [(number, line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE)) for number, line in filled]
