"""Renders HTML files that hold all that they need, and load nothing."""

from datetime import UTC, datetime
from importlib.resources import files

from markupsafe import Markup

from speechplag.review.templating import templates


def standalone_page(template: str, **context: object) -> str:
    """Render a template that extends `standalone.html`."""
    made = datetime.now(UTC).isoformat()
    styles, script = static_text("review.css"), static_text("player.js")
    return templates.get_template(template).render(styles=styles, script=script, made=made, **context)


def static_text(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text("utf-8"))
