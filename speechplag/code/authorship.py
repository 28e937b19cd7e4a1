"""Learns how known authors write Java, and names the likeliest author of new files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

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


@dataclass(frozen=True, slots=True)
class Attribution:
    file: str
    #: The best of the known authors, who is named even when the file fits none.
    author: str
    #: Likeness from 0 to 1, not a probability.
    score: float
    fits: bool
    #: The next best authors, with their scores.
    runners_up: tuple[tuple[str, float], ...]


def train_authors(code: Code, *, method: str = "ngrams") -> AuthorModel:
    """Learn from Java files laid out as `<author>/**/*.java`."""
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
        scorer, convincing = (
            NetworkStyle.fit(metric_table(files), authors, swarm=method == "psobp"),
            CONVINCING,
        )
    return AuthorModel(authors=names.tolist(), convincing=convincing, scorer=scorer)


def author_of(file: CodeFile) -> str:
    author, slash, _ = file.id.partition("/")
    if not slash:
        raise InputError(f"{file.id} is in no author's folder; lay the files out as <author>/**/*.java")
    return author


def attribute(code: Code, model: AuthorModel | str | os.PathLike[str]) -> list[Attribution]:
    """One attribution for each Java file, in order. File names play no part."""
    known = model if isinstance(model, AuthorModel) else AuthorModel.load(os.fspath(model))
    files = read_code(code).java().files
    attributions = []
    for file, scores in zip(files, known.scorer.score(files), strict=True):
        order = np.argsort(-scores, kind="stable")[: 1 + RUNNERS_UP]
        (author, score), *rest = ((known.authors[i], round(float(scores[i].clip(0, 1)), 4)) for i in order)
        fits = score >= known.convincing and rest[0][1] <= CLOSEST_RIVAL * score and bool(file.text.strip())
        attributions.append(Attribution(file.id, author, score, fits, tuple(rest)))
    return attributions


def write_attributions(path: str | os.PathLike[str], attributions: Sequence[Attribution]) -> None:
    further = [f"{column}_{rank}" for rank in range(2, 2 + RUNNERS_UP) for column in ("author", "score")]

    def row(found: Attribution) -> list[object]:
        others = [cell for runner_up in found.runners_up for cell in runner_up]
        return [
            found.file,
            found.author,
            found.score,
            found.fits,
            *others,
            *[None] * (len(further) - len(others)),
        ]

    write_table(path, ["file", "author", "score", "fits", *further], map(row, attributions))
