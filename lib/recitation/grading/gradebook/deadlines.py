"""Due dates, extensions and the late policy."""

from datetime import datetime, timedelta

from nbgrader import api

from recitation.course import Course
from recitation.errors import Refusal
from recitation.grading.gradebook import marks, register
from recitation.grading.gradebook.tables import Setting, opened, setting


def set_due(course: Course, lesson: str, due: datetime, percent_a_day: float | None) -> float:
    """Set the due date, in UTC, and return the penalty that now holds."""
    with course.locked(), opened(course) as db:
        assignment = register.assignment(db, lesson)
        for handed in assignment.submissions if assignment.duedate else []:
            if handed.extension:  # nbgrader stores a length, but a student was promised a date
                handed.extension = max(assignment.duedate + handed.extension - due, timedelta())
        assignment.duedate = due
        if percent_a_day is not None:
            db.merge(Setting(key=f"penalty/{lesson}", value=percent_a_day))
        db.commit()
        return setting(db, f"penalty/{lesson}", 0.0)


def extend(course: Course, lesson: str, student: str, until: datetime) -> None:
    with course.locked(), opened(course) as db:
        assignment = register.assignment(db, lesson)
        if not assignment.duedate:
            raise Refusal(f"{lesson} has no due date to extend. Set one with `recitation due`.")
        if until < assignment.duedate:
            raise Refusal(f"That is before {lesson} is due, so it is no extension.")
        if not db.get(api.Student, student) and student not in course.students(lesson):
            raise Refusal(
                f"There is no student {student!r}. Use the name of their folder in submitted/."
            )
        marks.submission(db, assignment, student).extension = until - assignment.duedate
        db.commit()
