"""How probable each word is in general English, from CMU Sphinx's trigram model."""

import math
from collections.abc import Sequence
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechplag.lm.config import LM

# The model answers in logarithms to this base, and with a huge negative one for a word it lacks.
_LOG_BASE = 1.0001


@cache
def _model() -> Any:
    from pocketsphinx import NGramModel, get_model_path

    path = Path(get_model_path("en-us/en-us.lm.bin"))
    if str(path).isascii():
        return NGramModel.readfile(str(path))
    # pocketsphinx hands C a path in UTF-8, which Windows reads in its legacy code page.
    with chdir(path.parent):
        return NGramModel.readfile(path.name)


def prior_probabilities(words: Sequence[str]) -> NDArray[np.float64]:
    """P(word | the two words before it), for each word."""
    newest_first = zip(words, ["<s>", *words], ["<s>", "<s>", *words], strict=False)
    logs = np.fromiter(map(_model().prob, newest_first), np.float64, len(words))
    return np.maximum(np.exp(logs * math.log(_LOG_BASE)), LM.unknown_word)
