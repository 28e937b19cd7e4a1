import csv

import pytest

from speechplag.features.similarity import SimilarityFeatures
from speechplag.text import tokenize


@pytest.fixture(scope="session")
def bank(tmp_path_factory):
    def build(documents, **options):
        folder = tmp_path_factory.mktemp("paper")
        SimilarityFeatures.build(documents, folder, **options)
        return SimilarityFeatures(folder)

    return build


@pytest.fixture(scope="session")
def sources():
    texts = [
        "My favourite teacher taught us history, and she walked with the children to the old museum.",
        "I would rather live in a big city, because a city offers jobs, theatres and good hospitals.",
        "Dogs make loyal pets. They run in the park, guard the house and eat whatever we cook.",
        "Students who travel learn languages quickly, and they meet people from other countries.",
        "Water, bread and coffee were all that the farmer bought at the market.",
    ]
    return [tokenize(text).words for text in texts]


@pytest.fixture(scope="session")
def responses():
    texts = [
        "my favorite teacher taught us history and she walked with the kids to an old museum",
        "a big town offers work and a city offers doctors so i would rather live in a big city",
        "the geese flew while men were drinking tea",
        "cats cats cats sleep",
        "nurse",
    ]
    return [tokenize(text).words for text in texts]


@pytest.fixture(scope="session")
def exam(shared):
    """The exam's sources, and its responses with the plagiarized ones first."""

    def rows(name):
        with (shared / "data" / "exam" / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    answers = sorted(rows("responses.csv"), key=lambda row: row["label"], reverse=True)[:400]
    return (
        [tokenize(row["text"]).words for row in rows("sources.csv")],
        [tokenize(row["transcript"]).words for row in answers],
    )
