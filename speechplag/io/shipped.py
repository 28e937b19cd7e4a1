"""Finds the models that come with the package."""

from pathlib import Path


def shipped(name: str) -> Path:
    """A file of `models/`, which lies inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "models"
    return (installed if installed.is_dir() else package.parent / "models") / name
