"""Sends a file for the browser to save."""

from fastapi import Response


def attachment(content: str | bytes, name: str) -> Response:
    """`name` goes into a header as it is, so it must not hold users' text."""
    kind = "text/csv" if name.endswith(".csv") else "text/html"
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)
