"""Spares the encoder most of the silence that fills a short window up to 30 s.

Whisper cannot do without that silence: cut it off, and it loops and invents words. But neighbouring
silent positions are nearly alike. So one in every few is kept, and attention counts it for all of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from speechplag.asr.checkpoint import POSITION_SECONDS, POSITIONS

# Positions next to the speech and at the window's end are unlike the others, and all are kept.
_AFTER_SPEECH, _AT_END = 24, 8
_FEWEST_STANDING_IN = 32
# OpenVINO keeps compiled code for each length that it meets.
_LENGTH_STEP = 64


def row_edges(seconds: float) -> NDArray[np.int32]:
    """For this much sound: the first position of each row to encode, and the window's end."""
    whole = math.ceil(seconds / POSITION_SECONDS) + _AFTER_SPEECH
    length = math.ceil((whole + _FEWEST_STANDING_IN + _AT_END) / _LENGTH_STEP) * _LENGTH_STEP
    edges = np.arange(POSITIONS + 1)
    if length < POSITIONS:
        end = POSITIONS - _AT_END
        thinned = np.linspace(whole, end, length - whole - _AT_END, endpoint=False).astype(int)
        edges = np.concatenate([edges[:whole], thinned, edges[end:]])
    return edges.astype(np.int32)
