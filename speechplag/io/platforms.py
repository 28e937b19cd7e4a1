"""Reads who handed a file in from the path that Moodle or Canvas gave it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from speechplag.io.files import File, plain_name
from speechplag.records import Response

_MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_")
# What Moodle writes in place of a name when marking is anonymous.
_NO_NAMES = frozenset({"", "Participant"})
_CANVAS_ASSIGNMENT = re.compile(r"(?:^|/)(?P<name>[^/_]+)(?:_(?i:late))?_(?P<number>[1-9]\d*)_[1-9]\d*_[^/]")
_CANVAS_ANONYMOUS = re.compile(r"(?:^|/)(?P<name>)(?:LATE_)?(?P<number>anon_[A-Za-z0-9]{5})_[1-9]\d*_[^/]")
_CANVAS_QUIZ = re.compile(r"(?:^|/)(?P<name>[^/]*?)(?P<number>[1-9]\d*)_question_\d+_\d+_[^/]")


@dataclass(frozen=True, slots=True)
class Student:
    name: str
    #: Moodle's participant number or Canvas's user id.
    number: str
    #: The same in every assignment that the student hands in.
    speaker: str


def find_students(files: Sequence[File]) -> dict[int, Student]:
    """The student behind each file whose path names one, by the file's index."""
    return _canvas_students(files) | _moodle_students(files)


def account_in(id: str) -> str:
    """The platform's own key for the student that a response's id seems to name, or empty.

    Unlike a speaker, it does not change with a name's spelling or with who else is in the download.
    """
    if match := _MOODLE.search(id):
        return f"moodle:{match['name']}:{match['number']}"
    match = _canvas_match(id)
    return f"canvas:{match['number']}" if match else ""


def account_of(response: Response) -> str:
    """As `account_in`, for a response that was read as that student's."""
    account, number = account_in(response.id), response.extra.get("student_id")
    name = response.extra.get("student_name")
    # A table may have these columns too, and its own word on who is who stands.
    is_derived = response.speaker in (name, f"{name}_{number}", number)
    return account if is_derived and account.endswith(f":{number}") else ""


def _moodle_students(files: Sequence[File]) -> dict[int, Student]:
    """Moodle numbers students afresh in each assignment, so the number serves only to part namesakes."""
    downloads: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    for index, file in enumerate(files):
        if match := _MOODLE.search(f"{plain_name(file.root.as_posix())}/{file.name}"):
            downloads[match.string[: match.start()]][index] = match["name"], match["number"]
    students = {}
    for download in downloads.values():
        ambiguous = _namesakes(set(download.values())) | _NO_NAMES
        for index, (name, number) in download.items():
            students[index] = Student(name, number, f"{name}_{number}" if name in ambiguous else name)
    return students


def _namesakes(students: Iterable[tuple[str, str]]) -> set[str]:
    numbers = Counter(name for name, _ in students)
    repeated = {name for name, count in numbers.items() if count > 1}
    # Where most names recur, several assignments were unpacked into one folder.
    return set() if len(repeated) > max(1, len(numbers) / 2) else repeated


def _canvas_match(name: str) -> re.Match[str] | None:
    return _CANVAS_ANONYMOUS.search(name) or _CANVAS_ASSIGNMENT.search(name) or _CANVAS_QUIZ.search(name)


def _canvas_students(files: Sequence[File]) -> dict[int, Student]:
    students: dict[int, Student] = {}
    downloads: dict[tuple[Path, str], dict[int, Student]] = defaultdict(dict)
    for index, file in enumerate(files):
        if match := _canvas_match(file.name):
            # A quiz keeps the separators that an assignment drops.
            is_quiz, number = match.re is _CANVAS_QUIZ, match["number"]
            name = re.sub("[-_]", "", match["name"]) if is_quiz else match["name"]
            found = students if is_quiz else downloads[file.root, file.name[: match.start()]]
            found[index] = Student(name, number, f"{name}_{number}" if name else number)
    for (root, folder), download in downloads.items():
        if _is_canvas(folder or root.name, set(download.values())):
            students |= download
    # The user id says who it is. An assignment spells a name more fully than a quiz, so its spelling wins.
    by_number = {student.number: student for student in students.values()}
    return {index: by_number[student.number] for index, student in students.items()}


def _is_canvas(folder: str, students: set[Student]) -> bool:
    """Tell Canvas's names from the likes of rec_20240105_101500_ana.wav.

    Taking those for one student would hide all copying between them.
    """
    names = {student.name or student.number for student in students}
    if len({student.number for student in students}) < len(students):
        return False
    if "submissions" in folder.rpartition("/")[2].lower():
        return True
    return len(names) > max(1, len(students) / 2)
