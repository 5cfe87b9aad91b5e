"""A lesson's results as they stand, for the commands that come after grading."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from recitation.course import Course
from recitation.errors import Refusal
from recitation.grading.batch import source_digest, submitted_digest
from recitation.grading.gradebook.standings import standings
from recitation.grading.lesson import Lesson
from recitation.grading.standing import Standing, Status


def current(db: Session, course: Course, lesson: Lesson) -> list[Standing]:
    """Everyone's standing. It refuses to pass on a score for work that has since changed."""
    everyone, version = standings(db, lesson), source_digest(lesson)
    handed_in = dict.fromkeys(course.students(lesson.name))
    again = f"Run `recitation grade {lesson.name}` first."
    if all(standing.status is Status.MISSING for standing in everyone.values()):
        raise Refusal(f"{lesson.name} has not been graded. {again}")
    stale = [
        student
        for student in handed_in
        if student not in everyone
        or everyone[student].fingerprint[:2]
        != [submitted_digest(course, student, lesson.name), version]
    ]
    if stale:
        raise Refusal(
            f"The lesson or the work has changed since grading for {some(stale)}. {again}"
        )
    # Work that the TA has taken out of submitted/ no longer counts. Its marks stay stored.
    return [
        s if s.student in handed_in or not handed_in else Standing(s.student, s.name, s.email)
        for s in everyone.values()
    ]


def some(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
