"""Learns how known authors write Java, and names the likeliest author of new files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from speechplag.code.files import Code, CodeFile, read_code
from speechplag.code.linear_style import LinearStyle
from speechplag.code.network_style import CONVINCING, NetworkStyle, metric_table
from speechplag.code.style_grams import without_labels
from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.modelfile import ModelFile
from speechplag.io.writing import write_table

#: The default, the paper's method, and the paper's baseline.
AUTHOR_METHODS = ("ngrams", "psobp", "bp")
MOST_AUTHORS = 2_000
RUNNERS_UP = 2
#: A file fits no one if the next author has more than this share of the best score.
CLOSEST_RIVAL = 2 / 3


class AuthorModel(ModelFile):
    FORMAT: ClassVar[str] = "speechplag code authors"

    authors: tuple[str, ...] = Field(min_length=2)
    #: The score from which a file fits its best author.
    convincing: float
    scorer: Annotated[LinearStyle | NetworkStyle, Field(discriminator="kind")]

    @model_validator(mode="after")
    def _fits_its_authors(self) -> Self:
        if not self.scorer.is_for(len(self.authors)):
            raise ValueError("the weights do not fit the list of authors")
        return self


class AuthorScore(NamedTuple):
    author: str
    score: float


@dataclass(frozen=True, slots=True)
class Attribution:
    file: str
    #: The best of the known authors, who is named even when the file fits none.
    author: str
    #: Likeness from 0 to 1, not a probability.
    score: float
    fits: bool
    runners_up: tuple[AuthorScore, ...]


def train_authors(code: Code, *, method: str = "ngrams") -> AuthorModel:
    """Learn how each known author writes Java.

    Args:
        code: A folder, ZIP or list of files laid out as `<author>/**/*.java`.
        method: "ngrams", or the paper's network with its particle swarm ("psobp") or without ("bp").

    Returns:
        The model for `attribute`, which `save` writes to a file.

    Raises:
        InputError: The method is unknown, or the files cannot be read or are not of two or more authors.
    """
    if method not in AUTHOR_METHODS:
        raise InputError(f"there is no method {method!r}; choose among {', '.join(AUTHOR_METHODS)}")
    files = read_code(code).java().files
    names, authors = np.unique([author_of(file) for file in files], return_inverse=True)
    if len(names) < 2:
        raise InputError(
            f"training needs a folder for each of two or more authors; only {names[0]} has Java "
            f"(if the authors' folders are inside it, train on that folder)"
        )
    limits.check_count(len(names), MOST_AUTHORS, "authors", "the input")
    texts = [file.text for file in files]
    if not any(map(without_labels, texts)):
        raise InputError("the Java files hold no code, so there is nothing to learn from")
    scorer: LinearStyle | NetworkStyle
    if method == "ngrams":
        scorer, convincing = LinearStyle.fit(texts, authors)
    else:
        scorer = NetworkStyle.fit(metric_table(files), authors, swarm=method == "psobp")
        convincing = CONVINCING
    return AuthorModel(authors=names.tolist(), convincing=convincing, scorer=scorer)


def author_of(file: CodeFile) -> str:
    author, slash, _ = file.id.partition("/")
    if not slash:
        raise InputError(f"{file.id} is in no author's folder; lay the files out as <author>/**/*.java")
    return author


def attribute(code: Code, model: AuthorModel | str | os.PathLike[str]) -> list[Attribution]:
    """Name the likeliest author of each Java file. File names play no part.

    Args:
        code: A folder or ZIP, or files that are already read.
        model: A model from `train_authors`, or its file.

    Returns:
        One attribution for each Java file, in order.

    Raises:
        InputError: No Java file can be read.
        ModelError: The model cannot be read.
    """
    known = model if isinstance(model, AuthorModel) else AuthorModel.load(os.fspath(model))
    files = read_code(code).java().files
    attributions = []
    for file, scores in zip(files, known.scorer.score(files), strict=True):
        order = np.argsort(-scores, kind="stable")[: 1 + RUNNERS_UP]
        best, *rest = (AuthorScore(known.authors[i], round(float(scores[i].clip(0, 1)), 4)) for i in order)
        fits = best.score >= known.convincing and rest[0].score <= CLOSEST_RIVAL * best.score
        attributions.append(Attribution(file.id, *best, fits and bool(file.text.strip()), tuple(rest)))
    return attributions


def write_attributions(path: str | os.PathLike[str], attributions: Sequence[Attribution]) -> None:
    """Write a row for each of `attributions` to a CSV, TSV or Excel file, by the ending of `path`."""
    further = [f"{column}_{rank}" for rank in range(2, 2 + RUNNERS_UP) for column in AuthorScore._fields]
    header = ["file", "author", "score", "fits", *further]
    rows = ([one.file, one.author, one.score, one.fits, *chain(*one.runners_up)] for one in attributions)
    write_table(path, header, (row + [None] * (len(header) - len(row)) for row in rows))
