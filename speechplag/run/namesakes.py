"""Tells when one name may be several people, so that an erasure takes only the right person's answers.

Moodle knows a student by name, and numbers them afresh in each assignment. Two numbers under one name may
thus be one student or two, and only a person can say which.
"""

from collections.abc import Collection
from dataclasses import dataclass

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.run.store import Store, erasure

_OPENING_WORDS = 12


@dataclass(frozen=True, slots=True)
class Submission:
    """The answers that came under one name and one student id."""

    #: Empty for answers that came with none.
    student_id: str
    response_ids: tuple[str, ...]
    #: The tables, ZIPs or files that they were read from.
    inputs: tuple[str, ...]
    #: The first words of the first answer.
    opening: str

    def __str__(self) -> str:
        place = f" in {', '.join(self.inputs)}" if self.inputs else ""
        answers = ", ".join(self.response_ids)
        return f'student id {self.student_id or "(none)"}: {answers}{place} ("{self.opening} ...")'


class NamesakesError(InputError):
    """A name may be several people, and nothing was erased. `submissions` is what to choose from."""

    def __init__(self, speaker: str, submissions: list[Submission]) -> None:
        super().__init__(
            f"{speaker!r} may be more than one person, so nothing was erased. Choose with --student-id, or "
            f"give --all if these are all the same person's: {'; '.join(map(str, submissions))}"
        )
        self.submissions = submissions


def submissions_of(store: Store, speaker: str) -> list[Submission]:
    """All that the run has under a speaker's name, by student id. It is empty for an unknown name."""
    by_student: dict[str, list[str]] = {}
    for response in store.responses(erasure.responses_by(store, speaker)):
        by_student.setdefault(erasure.student_id_of(response), []).append(response.id)
    submissions = []
    for student_id, ids in by_student.items():
        opening = " ".join(store.responses(ids[:1])[0].text.split()[:_OPENING_WORDS])
        inputs = tuple(map(str, erasure.inputs_of(store, ids)))
        submissions.append(Submission(student_id, tuple(ids), inputs, opening))
    return submissions


def may_be_namesakes(store: Store, speaker: str) -> bool:
    """Whether `forget` has to be told which of `submissions_of` to erase."""
    submissions = submissions_of(store, speaker)
    # Whoever is left after a namesake was erased must not go just because the command is repeated.
    if submissions and erasure.Tombstones(store).has_namesake_of(speaker):
        return True
    return sum(bool(submission.student_id) for submission in submissions) > 1


def chosen_responses(store: Store, speaker: str, student_ids: Collection[str]) -> list[str]:
    """Raises `InputError` for a student id that the run has never had under this name."""
    known = {each.student_id: each.response_ids for each in submissions_of(store, speaker)}
    tombstones, wanted = erasure.Tombstones(store), dict.fromkeys(map(id_key, student_ids))
    if not wanted:
        raise InputError(f"none of the answers of {speaker!r} was chosen, so nothing was erased")
    for student_id in wanted:
        if student_id not in known and not tombstones.has_submission(speaker, student_id):
            others = f" (it has {', '.join(map(repr, known))})" if known else ""
            raise InputError(f"the run has no student id {student_id!r} under {speaker!r}{others}")
    return [id for student_id in wanted for id in known.get(student_id, ())]
