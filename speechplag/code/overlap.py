"""Pair features that count what files share by how rare it is among the files compared."""

from collections.abc import Iterable, Sequence

import numpy as np

from speechplag.code.coverage import Coverage
from speechplag.code.grams import Cosines, count_matrix, holders, padded_count, spelling_ngrams
from speechplag.code.shapes import shape_of
from speechplag.code.syntax import HEADERS, Syntax

FEATURES = {
    "logic": "runs of tokens shared up to renaming",
    "wording": "spelling shared in names, strings and comments",
    "coverage": "code that lies in long shared stretches",
}
LOGIC_RUN = 8
_WORDING_RUN = 5
# Files of a few lines agree by chance. Each is treated as holding this many more n-grams, shared with none.
_SLACK = {"logic": 10, "wording": 30}


def overlap_measures(files: Sequence[Syntax]) -> dict[str, Cosines | Coverage]:
    shapes = [shape_of(file) for file in files]
    return {
        "logic": _weighted_by_rarity((shape.renamed_ngrams(LOGIC_RUN) for shape in shapes), _SLACK["logic"]),
        "wording": _weighted_by_rarity(map(wording_ngrams, files), _SLACK["wording"]),
        "coverage": Coverage(shapes),
    }


def wording_ngrams(file: Syntax) -> np.ndarray:
    text = "".join(token for token, kind in zip(file.tokens, file.kinds, strict=True) if kind not in HEADERS)
    return spelling_ngrams(text, _WORDING_RUN)


def _weighted_by_rarity(documents: Iterable[np.ndarray], slack: float) -> Cosines:
    """Shared weight over the geometric mean of the two files' weights."""
    matrix, _ = count_matrix(documents)
    files = padded_count(matrix.shape[0])
    # An n-gram that only two files hold weighs 1. The weight enters once, not squared as in tf-idf:
    # that is enough to discount boilerplate, yet a solution copied by a third of a class still shows.
    weights = np.log(files / holders(matrix)) / np.log(files / 2)
    matrix.data = np.sqrt(weights, dtype=np.float32)[matrix.indices]
    return Cosines(matrix, slack)
