"""What all HTML pages share. The Jinja environment escapes everything, so that users' text stays text."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from speechplag.io.atomic_write import atomic_write
from speechplag.pages.comparison import response_stretches, source_stretches
from speechplag.version import __version__


@cache
def stylesheet() -> Markup:
    return Markup(files(__package__).joinpath("style.css").read_text(encoding="utf-8"))


def percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}"


def thousands(count: float) -> str:
    return f"{count:,.0f}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def runs_of(things: Iterable[object], attribute: str) -> list[tuple[object, list[object]]]:
    """Neighbours that are alike in an attribute. Jinja's own `groupby` would sort them first."""
    return [(value, list(run)) for value, run in groupby(things, attrgetter(attribute))]


def environment(*packages: str) -> Environment:
    """An environment that finds templates in each package's `templates` folder, then among the shared."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "speechplag.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(percent=percent, thousands=thousands, clock=clock, runs_of=runs_of)
    pages.globals.update(stylesheet=stylesheet, version=__version__)
    pages.globals.update(response_stretches=response_stretches, source_stretches=source_stretches)
    return pages


def write_page(path: Path, text: str) -> None:
    """Write a page whole or not at all."""
    with atomic_write(path) as partial:
        partial.write_bytes(text.encode(errors="replace"))
