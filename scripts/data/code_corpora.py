"""Reads the corpora that the source-code scripts use. docs/code.md says where to get them."""

from pathlib import Path

from speechplag.code import CodeFile, read_code
from speechplag.code.reuse_training import read_pairs

TRANSLATIONS = Path(__file__).parent / "code_pairs"

Labelled = tuple[list[CodeFile], list[tuple[str, str]]]


def soco(folder: Path, language: str) -> Labelled:
    """One language of the SOCO 2014 training set, with its re-used pairs."""
    names = (folder / f"SOCO14-{language}.qrel").read_text(encoding="utf-8").split()
    return read_code(folder / language).files, list(zip(names[::2], names[1::2], strict=True))


def translations() -> Labelled:
    return read_code(TRANSLATIONS).files, read_pairs(TRANSLATIONS / "pairs.csv")


def dolos_command(home: Path, folder: Path, out: Path, *settings: int) -> list[str]:
    script = Path(__file__).with_name("code_dolos.mjs")
    return ["node", "--max-old-space-size=8000", *map(str, (script, home, folder, out, *settings))]
