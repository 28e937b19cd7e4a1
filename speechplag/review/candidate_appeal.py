"""One appeal file for all of a candidate's answers. It names and quotes nobody else."""

from collections.abc import Container

from speechplag.errors import InputError
from speechplag.review.reports import appeal_part, notes_on
from speechplag.review.standalone import standalone_page
from speechplag.run import Store, Submission, submissions_of
from speechplag.run.store import candidates
from speechplag.run.store.candidate_decisions import decisions_about
from speechplag.run.store.candidates import Candidate
from speechplag.run.store.decisions import Decision
from speechplag.run.store.evidence import evidence_of
from speechplag.run.store.past_findings import PastFindings
from speechplag.run.store.repeat_partners import repeat_partners


def candidate_appeal_file(
    store: Store,
    candidate: Candidate,
    notes: Container[int] = (),
    candidate_notes: Container[int] = (),
    *,
    is_one_person: bool = False,
) -> str:
    """A note may name anyone, so only those go out that a supervisor has chosen.

    Args:
        store: The run.
        candidate: Whose file it is.
        notes: The numbers of the decisions on responses whose notes are shown.
        candidate_notes: The same for decisions about the candidate.
        is_one_person: Someone has confirmed that answers with different student ids are not by namesakes.

    Raises:
        InputError: The file could hold a namesake's answers.
    """
    person = candidate.person
    if not is_one_person and (submissions := possible_namesakes(store, candidate)):
        raise InputError(
            f"{candidate.speaker!r} may be more than one person, so no file was made. If these are all the "
            f"same person's, confirm it (--all); if not, make a file for each answer (--id): "
            f"{'; '.join(map(str, submissions))}"
        )
    answers = (evidence_of(store, answer.number) for answer in candidates.answers_of(store, person))
    return standalone_page(
        "candidate_appeal.html",
        candidate=candidate,
        digest=candidates.evidence_digest(store, person),
        parts=[appeal_part(store, evidence, notes) for evidence in answers if evidence],
        decisions=decisions_about(store, person),
        notes=candidate_notes,
        # Of each partner, the template gets only the candidate's own items.
        shared_items=[partner.items for partner in repeat_partners(store, [person]).get(person, [])],
        past_findings=PastFindings(store).of(candidate),
    )


def possible_namesakes(store: Store, candidate: Candidate) -> list[Submission]:
    """The candidate's answers by student id, if they have more than one. Else it is empty."""
    submissions = submissions_of(store, candidate.speaker)
    return submissions if sum(bool(each.student_id) for each in submissions) > 1 else []


def notes_on_answers(store: Store, person: str) -> list[Decision]:
    """The decisions on a person's responses that have a note."""
    return [
        decision for number in candidates.noted_answers(store, person) for decision in notes_on(store, number)
    ]
