"""A run: responses scored in a batch, kept in one folder, and resumed or extended at any time."""

from speechplag.run.cluster_sources import add_cluster_to_bank
from speechplag.run.erasure import Erasure, forget, remove
from speechplag.run.frames import to_frame
from speechplag.run.namesakes import NamesakesError, Submission, may_be_namesakes, submissions_of
from speechplag.run.scoring import Scorer, score
from speechplag.run.settings import RunSettings
from speechplag.run.steps.intake import Intake, add
from speechplag.run.steps.tables import export
from speechplag.run.store import RunBusy, Store
from speechplag.run.store.rows import PENDING, Entry
from speechplag.run.summary import Summary

__all__ = [
    "PENDING",
    "Entry",
    "Erasure",
    "Intake",
    "NamesakesError",
    "RunBusy",
    "RunSettings",
    "Scorer",
    "Store",
    "Submission",
    "Summary",
    "add",
    "add_cluster_to_bank",
    "export",
    "forget",
    "may_be_namesakes",
    "remove",
    "score",
    "submissions_of",
    "to_frame",
]
