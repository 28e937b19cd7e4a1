"""Checks programming work: re-use within and across Java and C, and the authorship of Java files."""

from speechplag.code.authorship import Attribution, AuthorModel, attribute, train_authors, write_attributions
from speechplag.code.comparison import Pair, RankedPairs, compare
from speechplag.code.files import CodeFile, CodeFolder, read_code
from speechplag.code.matches import LineMatch
from speechplag.code.report import write_report
from speechplag.code.reuse_model import ReuseModel
from speechplag.code.reuse_training import train_reuse

__all__ = [
    "Attribution",
    "AuthorModel",
    "CodeFile",
    "CodeFolder",
    "LineMatch",
    "Pair",
    "RankedPairs",
    "ReuseModel",
    "attribute",
    "compare",
    "read_code",
    "train_authors",
    "train_reuse",
    "write_attributions",
    "write_report",
]
