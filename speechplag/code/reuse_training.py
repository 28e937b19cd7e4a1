"""Fits a re-use model to files whose re-used pairs are known."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from speechplag.classifier import Tree
from speechplag.code import overlap, paper_features
from speechplag.code.files import Code, CodeFile, read_code
from speechplag.code.pairs import PairTable, measure_pairs, own_code
from speechplag.code.reuse_model import METHODS, Forest, Logistic, ReuseModel, as_one_language
from speechplag.errors import InputError
from speechplag.io.columns import Columns, yes_or_no
from speechplag.io.files import plain_name
from speechplag.io.tables import read_table

TRAINABLE = METHODS[:3]
FEWEST_PAIRS = 5
#: Beyond this many, the other pairs are sampled and weighted to stand for all.
_MOST_OTHER_PAIRS = 200_000


def train_reuse(
    code: Code,
    reused: str | os.PathLike[str] | Iterable[tuple[str, str]],
    *,
    method: str = "overlap",
    starter: Code | None = None,
) -> ReuseModel:
    """Fit a model for `compare`.

    Args:
        code: A folder or ZIP, or files that are already read.
        reused: The re-used pairs of file ids, or a table (a, b) of them. Every other pair is independent.
        method: "overlap", or the paper's "monolingual" or "crosslingual" forest, fitted to such pairs.
        starter: Code that everyone was given, which counts for nothing.

    Returns:
        The model, which `save` writes to a file.

    Raises:
        InputError: The input cannot be read, a pair names no file, or either class has under five pairs.
    """
    if method not in TRAINABLE:
        raise InputError(f"the method {method!r} cannot be trained; choose among {', '.join(TRAINABLE)}")
    files = read_code(code, starter=starter).files
    known = read_pairs(Path(reused)) if isinstance(reused, str | os.PathLike) else reused
    features = tuple(overlap.FEATURES if method == "overlap" else paper_features.FEATURES)
    pairs, labels, weights = _examples(files, _pair_keys(known, files), features, method, starter)
    copies, others = int(labels.sum()), round(weights[~labels].sum())
    if min(copies, others) < FEWEST_PAIRS:
        raise InputError(
            f"{method} training needs {FEWEST_PAIRS} re-used pairs and {FEWEST_PAIRS} others; "
            f"it found {copies} and {others}"
        )
    if method == "crosslingual":
        # As in the paper: pairs far less alike than the rest are taken for mislabelled.
        lexical = pairs.features[:, features.index("lexical")]
        weights[labels & (lexical < lexical[labels].mean() - lexical[labels].std())] = 0
    scorer = (
        _fit_logistic(as_one_language(pairs), labels, weights, len(files))
        if method == "overlap"
        else _fit_forest(pairs.features, labels, weights)
    )
    note = f"Method {method}, trained on {copies:,} re-used pairs and {others:,} others."
    return ReuseModel(note=note, features=features, threshold=0.5, scorer=scorer)


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """The rows of a table with columns `a` and `b`, but for those that a column `reused` marks 0."""
    pairs = []
    for row in read_table(path, Columns((("a",), ("b",)), optional=("reused",))).rows:
        mark = row.cells.get("reused", "1")
        if (is_reused := yes_or_no(mark)) is None:
            raise InputError(f"{path}, row {row.number}: reused must be 0 or 1, not {mark[:40]!r}")
        if is_reused:
            pairs.append((row.cells.get("a", ""), row.cells.get("b", "")))
    return pairs


def _pair_keys(pairs: Iterable[tuple[str, str]], files: Sequence[CodeFile]) -> list[int]:
    numbers = {file.id: number for number, file in enumerate(files)}

    def number_of(name: str) -> int:
        name = name if name in numbers else plain_name(name).replace("\\", "/").removeprefix("./")
        if name not in numbers:
            raise InputError(f"a pair names {name!r}, which is not among the files (such as {files[0].id!r})")
        return numbers[name]

    return [a * len(files) + b for a, b in (sorted(map(number_of, pair)) for pair in pairs)]


def _examples(
    files: Sequence[CodeFile], keys: list[int], features: Sequence[str], method: str, starter: Code | None
) -> tuple[PairTable, np.ndarray, np.ndarray]:
    """The pairs that `method` learns from, with their labels and weights."""
    share = min(2 * _MOST_OTHER_PAIRS / max(len(files) * (len(files) - 1), 1), 1)
    random = np.random.default_rng(0)

    def labels_of(table: PairTable) -> np.ndarray:
        return np.isin(table.files @ [len(files), 1], keys)

    blocks = []
    for block in measure_pairs(own_code(files, starter), features):
        kept = labels_of(block) | (random.random(len(block)) < share)
        if method != "overlap":
            kept &= block.across == (method == "crosslingual")
        blocks.append(block.take(kept))
    table = PairTable.joined(blocks)
    labels = labels_of(table)
    return table, labels, np.where(labels, 1, 1 / share)


def _fit_logistic(table: np.ndarray, labels: np.ndarray, weights: np.ndarray, files: int) -> Logistic:
    from sklearn.linear_model import LogisticRegression

    # Known pairs are seldom disguised, so a free fit leans on wording and then misses a renamed copy.
    # Fitting the sum and shrunken differences keeps the weights close unless the data insist.
    mix = np.array([[1, 0.1, 0.1], [1, -0.1, 0.1], [1, 0, -0.2]])
    fitted = LogisticRegression(alpha=1 / 30, tol=1e-8, max_iter=1000).fit(table @ mix, labels, weights)
    coefficients = (mix @ fitted.coef_[0]).round(3).tolist()
    return Logistic(weights=coefficients, intercept=fitted.intercept_[0].round(3), files=files)


def _fit_forest(table: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Forest:
    from sklearn.ensemble import RandomForestClassifier

    # Weka's defaults, which the paper used: 100 trees, and floor(log2(5)) + 1 features tried at a split.
    forest = RandomForestClassifier(100, criterion="entropy", max_features=3, random_state=0)
    fitted = forest.fit(table, labels, weights).estimators_
    return Forest(trees=tuple(Tree.from_sklearn(estimator.tree_) for estimator in fitted))
