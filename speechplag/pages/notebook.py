"""A result as a notebook shows it."""

from functools import cache

from jinja2 import Template

from speechplag.pages import environment
from speechplag.records import Result


@cache
def _template() -> Template:
    return environment().get_template("notebook.html")


def result_html(result: Result) -> str:
    """A fragment of HTML with the verdict and its evidence. It has no script, and loads nothing."""
    return _template().render(result=result)
