"""Takes out of each file the code that everyone was given."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from speechplag.code.grams import ngrams, word_codes
from speechplag.code.shapes import shape_of
from speechplag.code.syntax import COMMENTS, HEADERS, Syntax

#: A run of tokens is the starter's when this many agree as written, or this many after renaming.
_WRITTEN_RUN, _RENAMED_RUN = 6, 20


def without_starter(files: Iterable[Syntax], starter: Sequence[Syntax]) -> Iterator[Syntax]:
    """Each file without the starter's tokens. Every remaining token keeps its line."""
    shapes = [shape_of(file) for file in starter]
    given_written = np.concatenate([ngrams(shape.written, _WRITTEN_RUN) for shape in shapes])
    given_renamed = np.concatenate([shape.renamed_ngrams(_RENAMED_RUN) for shape in shapes])
    given_notes = np.concatenate([_notes(file)[1] for file in starter])
    for file in files:
        shape, (places, notes) = shape_of(file), _notes(file)
        written = _covered(np.isin(ngrams(shape.written, _WRITTEN_RUN), given_written), _WRITTEN_RUN)
        renamed = _covered(np.isin(shape.renamed_ngrams(_RENAMED_RUN), given_renamed), _RENAMED_RUN)
        given_code = shape.places[np.append(written, renamed)]
        yield file.without(np.append(given_code, places[np.isin(notes, given_notes)]))


def _notes(file: Syntax) -> tuple[np.ndarray, np.ndarray]:
    """The places and codes of the comments and header lines, whatever their spacing."""
    places = [place for place, kind in enumerate(file.kinds) if kind in COMMENTS or kind in HEADERS]
    return np.array(places, np.intp), word_codes("".join(file.tokens[place].split()) for place in places)


def _covered(starts: np.ndarray, length: int) -> np.ndarray:
    """The positions inside any run of `length` that begins where `starts` is true."""
    return (np.flatnonzero(starts)[:, None] + np.arange(length)).ravel()
