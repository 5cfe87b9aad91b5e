"""Who the rows of a sheet are: Canvas's gradebook, Moodle's worksheet, or a plain class list."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from recitation.errors import Refusal
from recitation.grading.lms.sheet import Row, Sheet, amount

PARTICIPANT = re.compile(r"[^\W\d]\D{2,}?(\d+)")  # "Participant 12", in the site's language
EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


@dataclass
class Person:
    """What one source knows of a student. Any part may be blank."""

    name: str = ""
    email: str = ""
    login: str = ""
    canvas: str = ""  # Canvas's user id
    participant: str = ""  # Moodle's id, which holds for one assignment only
    time: str = ""  # when they handed in
    late: bool = False

    def keys(self, lesson: str) -> list[str]:
        """Their unique ids, the surest first."""
        ids = {
            f"moodle/{lesson}": self.participant,
            "canvas": self.canvas,
            "email": self.email,
            "login": self.login,
        }
        return [f"{kind}:{id.casefold()}" for kind, id in ids.items() if id]


def is_canvas(sheet: Sheet) -> bool:
    return sheet.column("SIS User ID", "SIS Login ID", "Section") is not None and None not in (
        sheet.column("ID"),
        sheet.column("Student"),
    )


def identifier_column(sheet: Sheet) -> int | None:
    """Moodle's first column. Its title is in the site's language, so go by what it holds too."""
    if (column := sheet.column("Identifier")) is None:
        if len(sheet.header) < 8 or is_canvas(sheet):
            return None
        column = next(n for n, title in enumerate(sheet.header) if title)
    matching = sum(bool(PARTICIPANT.fullmatch(row[column])) for row in sheet.rows)
    return column if 2 * matching > len(sheet.rows) else None


def maximum_column(sheet: Sheet, rows: Collection[Row]) -> int | None:
    """Moodle's "Maximum Grade": the last column that holds one and the same number throughout."""
    if (named := sheet.column("Maximum Grade")) is not None:
        return named
    for column in reversed(range(3, len(sheet.header))):
        values = {amount(row[column]) for row in rows}
        if len(values) == 1 and values.pop():
            return column
    return None


def people(sheet: Sheet) -> dict[Row, Person]:
    canvas, identifier = is_canvas(sheet), identifier_column(sheet)
    email = next(
        (c for c in range(len(sheet.header)) if any(EMAIL.fullmatch(row[c]) for row in sheet.rows)),
        None,
    )
    name = sheet.column("Full name", "Name", "Student name", "Student")
    first, last = sheet.column("First name", "Given name"), sheet.column("Last name", "Surname")
    login = sheet.column(
        "SIS Login ID", "Login", "Username", "Student ID", *([] if canvas else ["ID"])
    )
    time = sheet.column("Last modified (submission)", "Submitted at", "Submitted", "Timestamp")
    status, user = sheet.column("Status"), sheet.column("ID") if canvas else None
    if identifier is not None and name is None and email == identifier + 2:
        name = identifier + 1
    if (identifier, email, name, last, login) == (None,) * 5:
        raise Refusal(
            f"{sheet.name} has no column of ids, names or email addresses. "
            f"It has: {', '.join(sheet.header)}."
        )
    found = {
        row: Person(
            name=row[name] or f"{row[first]} {row[last]}".strip(),
            email=row[email] if EMAIL.fullmatch(row[email]) else "",
            login=row[login],
            canvas=row[user].removesuffix(".0"),
            participant=match[1] if (match := PARTICIPANT.fullmatch(row[identifier])) else "",
            time=row[time].strip("-"),
            late=bool(re.search(r"\blate\b", row[status], re.IGNORECASE)),
        )
        for row in sheet.rows
        # "Points Possible" and a row of totals are no one.
        if (row[user] or not canvas)
        and (identifier is None or PARTICIPANT.fullmatch(row[identifier]))
    }
    return {row: person for row, person in found.items() if person.name or person.keys("")}
