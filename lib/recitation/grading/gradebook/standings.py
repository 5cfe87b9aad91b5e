"""Reads a whole class's standing in a few queries."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import Session

from recitation.grading.gradebook.tables import HandIn, Result, setting
from recitation.grading.lesson import Lesson, Role
from recitation.grading.standing import Mark, Standing, Status
from recitation.grading.verdict import Verdict


def standings(db: Session, lesson: Lesson) -> dict[str, Standing]:
    """Every student whom the gradebook knows, in order of id."""
    everyone = {
        s.id: Standing(s.id, " ".join(filter(None, [s.first_name, s.last_name])), s.email or "")
        for s in db.scalars(select(api.Student).order_by(api.Student.id))
    }
    grades = _by_student(db, lesson, api.Grade, "auto_score", "manual_score", "extra_credit")
    comments = _by_student(db, lesson, api.Comment, "manual_comment")
    for result in db.scalars(select(Result).filter_by(lesson=lesson.name)):
        if standing := everyone.get(result.student):  # nbgrader may have removed the student
            standing.status = Status.FAILED if result.cause else Status.GRADED
            standing.cause, standing.fingerprint = result.cause, result.fingerprint
            standing.repairs, standing.incidents = result.repairs, result.incidents
            if not result.cause:
                standing.marks = _marks(lesson, grades[result.student], result.verdicts)
                standing.comments = {
                    key: text for key, (text,) in comments[result.student].items() if text
                }
    _add_lateness(db, lesson.name, everyone)
    return everyone


def _by_student(
    db: Session, lesson: Lesson, table: Any, *columns: str
) -> dict[str, dict[tuple[str, str], Any]]:
    handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = (
        select(
            handed.student_id,
            api.Notebook.name,
            api.BaseCell.name,
            *(getattr(table, c) for c in columns),
        )
        .select_from(table)
        .join(api.BaseCell, api.BaseCell.id == table.cell_id)
        .join(notebook, notebook.id == table.notebook_id)
        .join(api.Notebook, api.Notebook.id == notebook.notebook_id)
        .join(handed, handed.id == notebook.assignment_id)
        .join(api.Assignment, api.Assignment.id == handed.assignment_id)
        .where(api.Assignment.name == lesson.name)
    )
    found: dict[str, dict[tuple[str, str], Any]] = defaultdict(dict)
    for student, notebook_name, cell, *values in db.execute(query):
        found[student][notebook_name, cell] = values
    return found


def _marks(
    lesson: Lesson, grades: dict[tuple[str, str], Any], verdicts: dict[str, Any]
) -> list[Mark]:
    marks = []
    for notebook in lesson.notebooks:
        for cell in notebook.cells:
            if cell.scored and (notebook.name, cell.name) in grades:
                auto, manual, extra = grades[notebook.name, cell.name]
                points = auto if manual is None else manual
                verdict = verdicts.get(f"{notebook.name}/{cell.name}")
                marks.append(
                    Mark(
                        notebook.name,
                        cell.name,
                        cell.points,
                        by_person=cell.role is not Role.CHECK,
                        points=None if points is None else points + (extra or 0),
                        overridden=manual is not None,
                        verdict=Verdict(**verdict) if verdict else None,
                    )
                )
    return marks


def _add_lateness(db: Session, lesson: str, everyone: dict[str, Standing]) -> None:
    for hand_in in db.scalars(select(HandIn).filter_by(lesson=lesson)):
        if hand_in.student in everyone:
            everyone[hand_in.student].marked_late = hand_in.late
    if assignment := db.scalar(select(api.Assignment).filter_by(name=lesson)):
        percent = setting(db, f"penalty/{lesson}", 0.0)
        for handed in db.scalars(
            select(api.SubmittedAssignment).filter_by(assignment_id=assignment.id)
        ):
            standing = everyone[handed.student_id]
            standing.handed_in, standing.percent_a_day = handed.timestamp, percent
            standing.due = assignment.duedate and assignment.duedate + (
                handed.extension or timedelta()
            )
