"""Reads who handed a file in from the path that Moodle or Canvas gave it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from speechplag.io.files import File, plain_name

_MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_")
# What Moodle writes in place of a name when marking is anonymous.
_NO_NAMES = frozenset({"", "Participant"})
_CANVAS = re.compile(
    r"(?:^|/)(?P<name>[^/_]+?)(?:_(?i:late))?"
    r"(?:_(?P<number>[1-9]\d*)_[1-9]\d*|_?(?P<quiz_number>[1-9]\d*)_question_\d+_\d+)_[^/]"
)


@dataclass(frozen=True, slots=True)
class Student:
    name: str
    #: Moodle's participant number or Canvas's user id.
    number: str
    #: The same in every assignment that the student hands in.
    speaker: str


def find_students(files: Sequence[File]) -> list[Student | None]:
    return [one or other for one, other in zip(_moodle_students(files), _canvas_students(files), strict=True)]


def _moodle_students(files: Sequence[File]) -> Iterator[Student | None]:
    """Moodle numbers students afresh in each assignment, so the number serves only to part namesakes."""
    matches = [_MOODLE.search(f"{plain_name(file.root.as_posix())}/{file.name}") for file in files]
    downloads: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for found in filter(None, matches):
        downloads[found.string[: found.start()]].add((found["name"], found["number"]))
    ambiguous = {download: _namesakes(students) | _NO_NAMES for download, students in downloads.items()}
    for match in matches:
        if match is None:
            yield None
            continue
        name, number = match["name"], match["number"]
        needs_number = name in ambiguous[match.string[: match.start()]]
        yield Student(name, number, f"{name}_{number}" if needs_number else name)


def _namesakes(students: Iterable[tuple[str, str]]) -> set[str]:
    numbers = Counter(name for name, _ in students)
    repeated = {name for name, count in numbers.items() if count > 1}
    # Where most names recur, several assignments were unpacked into one folder.
    return set() if len(repeated) > max(1, len(numbers) / 2) else repeated


def _canvas_students(files: Sequence[File]) -> list[Student | None]:
    matches = [_CANVAS.search(file.name) for file in files]
    downloads: dict[tuple[Path, str], list[Student]] = defaultdict(list)
    for file, match in zip(files, matches, strict=True):
        if match:
            downloads[_download(file, match)].append(_canvas_student(match))
    genuine = {download for download, students in downloads.items() if _is_canvas(download, students)}
    return [
        _canvas_student(match) if match and _download(file, match) in genuine else None
        for file, match in zip(files, matches, strict=True)
    ]


def _canvas_student(match: re.Match[str]) -> Student:
    name, number = match["name"], match["number"] or match["quiz_number"]
    return Student(name, number, f"{name}_{number}")


def _download(file: File, match: re.Match[str]) -> tuple[Path, str]:
    return file.root, file.name[: match.start()]


def _is_canvas(download: tuple[Path, str], students: Iterable[Student]) -> bool:
    """Tell Canvas's names from the likes of rec_20240105_101500_ana.wav.

    Taking those for one student would hide all copying between them.
    """
    students = set(students)
    names = {student.name for student in students}
    if len({student.number for student in students}) < len(students):
        return False
    root, folder = download
    if (folder or root.name).rpartition("/")[2].lower().startswith("submissions"):
        return True
    return len(names) > max(1, len(students) / 2)
