"""Removes the cached indexes that hold a text, and no other bank's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speechplag.alignment.index import InvertedIndex
from speechplag.features.bank import Bank
from speechplag.io.cache import built_folders, remove_built
from speechplag.records import Source
from speechplag.text import tokenize
from speechplag.text.encoding import encode, ngram_keys

_NGRAM = 5


def remove_indexes_of(bank: Sequence[Source], texts: Sequence[Source]) -> None:
    """Remove the indexes of `bank` as it is now, and of each earlier state of it that had one of `texts`.

    The cache knows a bank by its content alone, so earlier states are found by their wording.
    """
    phrases = [ngram_keys(encode(tokenize(source.text).words), _NGRAM) for source in texts]
    folders = built_folders("banks")
    signatures = {Bank(bank).signature, *(_signature(each) for each in folders if _holds(each, phrases))}
    for folder in folders:
        if _signature(folder) in signatures:
            remove_built(folder)


def _signature(folder: Path) -> str:
    return folder.name.partition("-")[0]


def _holds(folder: Path, texts: list[np.ndarray]) -> bool:
    try:
        indexed = ngram_keys(InvertedIndex.load(folder).codes, _NGRAM)
    except OSError, ValueError, EOFError:  # It is another part of an index, or is still being built.
        return False
    # The text may have been corrected since.
    return any(2 * np.isin(text, indexed[np.isin(indexed, text)]).sum() > len(text) for text in texts)
