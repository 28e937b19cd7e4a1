"""Tells written prose from speech composed on the spot, with no source and no other speaker to compare."""

from speechplag.features.style.fitting import fit_to_exam
from speechplag.features.style.model import StyleModel, load_style_model
from speechplag.features.style.scoring import measure_style
from speechplag.features.style.threshold import ScriptedThreshold, scripted_threshold
from speechplag.features.style.words import FEWEST_WORDS

__all__ = [
    "FEWEST_WORDS",
    "ScriptedThreshold",
    "StyleModel",
    "fit_to_exam",
    "load_style_model",
    "measure_style",
    "scripted_threshold",
]
