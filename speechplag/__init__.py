"""Finds memorized answers in speaking exams, and shows the evidence to a person."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speechplag.errors import SpeechplagError
from speechplag.version import __version__

if TYPE_CHECKING:
    from speechplag.detector import Detector
    from speechplag.evaluation.protocol import evaluate
    from speechplag.frames import to_frame
    from speechplag.records import Passage, Response, Result, Source, Status
    from speechplag.training.train import train

__all__ = [
    "Detector",
    "Passage",
    "Response",
    "Result",
    "Source",
    "SpeechplagError",
    "Status",
    "__version__",
    "evaluate",
    "to_frame",
    "train",
]

_MODULES = {
    "Detector": "detector",
    "evaluate": "evaluation.protocol",
    "to_frame": "frames",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'speechplag' has no attribute {name!r}")
    return getattr(import_module(f"speechplag.{_MODULES.get(name, 'records')}"), name)
