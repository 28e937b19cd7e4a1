"""Turns results into a pandas DataFrame. pandas is optional, and is imported only when one is asked for."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from speechplag.errors import InputError, SpeechplagError
from speechplag.records import Result

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = (
    "id", "status", "score", "scripted", "source", "reason", "transcript", "coverage",
    "passage", "matched_text", "passage_start", "passage_end", "steps", "signature",
)  # fmt: skip
_NUMBERS = ("score", "scripted", "coverage", "passage_start", "passage_end")


def to_frame(results: Result | Iterable[Result], *, features: bool = False) -> DataFrame:
    """A DataFrame with a row for each result, in order, and columns named as in results.csv.

    Args:
        results: What a `Detector` returned.
        features: Add a column for each feature.

    Returns:
        The DataFrame. The passage is the result's first, which is of its strongest source.

    Raises:
        SpeechplagError: pandas is not installed, or these are not results.
    """
    given = [results] if isinstance(results, Result) else list(results)
    if not all(isinstance(result, Result) for result in given):
        raise InputError("give the results of a Detector; for a run's folder, use speechplag.run.to_frame")
    names = list(dict.fromkeys(name for result in given for name in result.features)) if features else []
    rows = ([*_cells(result), *map(result.features.get, names)] for result in given)
    return frame_of([*_COLUMNS, *names], rows)


def frame_of(header: Sequence[str], rows: Iterable[Sequence[object]]) -> DataFrame:
    """Rows of results as a DataFrame. A column of scores holds numbers even if all are missing."""
    try:
        import pandas
    except ImportError as error:
        raise SpeechplagError("DataFrames need pandas: pip install pandas") from error
    frame = pandas.DataFrame(list(rows), columns=list(header))
    return frame.astype({name: float for name in _NUMBERS if name in header})


def _cells(result: Result) -> list[object]:
    evidence: list[object] = ["", "", None, None]
    if result.passages:
        first = result.passages[0]
        evidence = [first.text, first.source_text, first.start_time, first.end_time]
    return [
        result.id,
        str(result.status),
        result.score,
        result.scripted,
        result.source,
        result.reason,
        result.transcript,
        None if result.score is None else result.coverage,
        *evidence,
        "; ".join(result.path),
        result.signature,
    ]
