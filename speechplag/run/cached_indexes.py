"""Removes the cached indexes that hold a text, and no other bank's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speechplag.alignment.index import InvertedIndex
from speechplag.features.bank import Bank
from speechplag.io.cache import built_folders, is_whole, remove_built
from speechplag.records import Source
from speechplag.text import tokenize
from speechplag.text.encoding import encode, ngram_keys

_NGRAM = 5


def remove_indexes_of(bank: Sequence[Source], texts: Sequence[Source]) -> None:
    """Remove the indexes of `bank` as it is now, and of each earlier state of it that had one of `texts`.

    The cache knows a bank by its content alone, so earlier states are found by their wording. Where the
    index is damaged or missing, nothing tells whose words the other parts hold, so they go too.
    """
    phrases = [ngram_keys(encode(tokenize(source.text).words), _NGRAM) for source in texts]
    folders = built_folders("banks")
    others = {_signature(each) for each in folders if _is_index_without(each, phrases)}
    others.discard(Bank(bank).signature)
    for folder in folders:
        if _signature(folder) not in others:
            remove_built(folder)


def _signature(folder: Path) -> str:
    return folder.name.partition("-")[0]


def _is_index_without(folder: Path, texts: list[np.ndarray]) -> bool:
    if not (folder.name.endswith("-index") and is_whole(folder)):
        return False
    try:
        indexed = ngram_keys(InvertedIndex.load(folder).codes, _NGRAM)
    except FileNotFoundError:  # Another process has removed it just now.
        return False
    # The text may have been corrected since.
    return all(2 * np.isin(text, indexed[np.isin(indexed, text)]).sum() <= len(text) for text in texts)
