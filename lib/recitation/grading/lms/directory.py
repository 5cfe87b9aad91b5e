"""Gives each person one student id, for good, however an LMS names them this week."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import Session

from recitation.grading.gradebook.tables import Alias
from recitation.grading.lms.roster import Person
from recitation.grading.lms.sheet import folded


def name_key(name: str) -> str:
    """The same for "Doe, Jane" and "jane doe"."""
    return " ".join(sorted(filter(None, map(folded, re.split(r"[\s,_]+", name)))))


class Directory:
    def __init__(self, db: Session, lesson: str) -> None:
        self.db, self.lesson = db, lesson
        self.students = {student.id: student for student in db.scalars(select(api.Student))}
        self._ids = {id.casefold() for id in self.students}  # some file systems ignore case
        self._aliases: dict[str, str] = {}
        self._kinds: dict[str, set[str]] = defaultdict(set)
        self._named: dict[str, set[str]] = defaultdict(set)
        for id, student in self.students.items():
            self._index(student)
            self._aliases |= dict.fromkeys(
                Person(email=student.email or "", login=id).keys(lesson), id
            )
        for alias in db.scalars(select(Alias).where(Alias.student.in_(select(api.Student.id)))):
            self._link(alias.key, alias.student)

    def find(self, people: Sequence[Person]) -> list[str | None]:
        """Each person's student id: by an id of theirs, else by a name that no one else has."""
        namesakes = Counter(name_key(person.name) for person in people)
        return [
            self._by_id(person)
            or (self._by_name(person) if namesakes[name_key(person.name)] == 1 else None)
            for person in people
        ]

    def _by_id(self, person: Person) -> str | None:
        keys = person.keys(self.lesson)
        return next((self._aliases[key] for key in keys if key in self._aliases), None)

    def _by_name(self, person: Person) -> str | None:
        named = self._named[name_key(person.name)] if name_key(person.name) else set()
        kinds = {key.partition(":")[0] for key in person.keys(self.lesson)}
        # One who has another id of the same kind is someone else.
        return min(named) if len(named) == 1 and not kinds & self._kinds[min(named)] else None

    def enrol(self, people: Sequence[Person]) -> list[str]:
        """Each person's student id. New people get one, and new ids of known people are kept."""
        ids = []
        for person, found in zip(people, self.find(people), strict=True):
            ids.append(id := found or self._by_id(person) or self._new(person))
            student = self.students[id]
            last, comma, first = person.name.partition(",")
            if person.name and (comma or " " in person.name or not student.last_name):
                first, _, last = (first, comma, last) if comma else person.name.rpartition(" ")
                student.first_name, student.last_name = first.strip(), last.strip()
                self._index(student)
            student.email = person.email or student.email
            student.lms_user_id = person.canvas or student.lms_user_id
            for key in person.keys(self.lesson):
                is_new_kind = key.partition(":")[0] not in self._kinds[id]
                if is_new_kind and self._aliases.get(key, id) == id:
                    self.db.merge(Alias(key=key, student=id))
                    self._link(key, id)
        return ids

    def has_namesake(self, person: Person) -> bool:
        return bool(name_key(person.name)) and len(self._named[name_key(person.name)]) > 1

    def _index(self, student: Any) -> None:
        first, last = student.first_name or "", student.last_name or ""
        for spelling in (f"{first} {last}", folded(last + first)):  # the second is Canvas's
            self._named[name_key(spelling)].add(student.id)

    def _link(self, key: str, id: str) -> None:
        self._aliases[key] = id
        self._kinds[id].add(key.partition(":")[0])

    def _new(self, person: Person) -> str:
        number = person.canvas or person.participant
        login = person.login or person.email.partition("@")[0]
        name = _safe(person.name).lower()
        named = f"{name}-{number}" if name and person.canvas else name
        stem = _safe(login) or named or f"participant-{number}"
        choices = chain([stem, f"{stem}-{number}".rstrip("-")], (f"{stem}-{n}" for n in count(2)))
        id = next(choice for choice in choices if choice.casefold() not in self._ids)
        self._ids.add(id.casefold())
        self.students[id] = api.Student(id=id)
        self.db.add(self.students[id])
        return id


def _safe(text: str) -> str:
    """Fit to be a folder's name on any system."""
    kept = "".join(
        c if unicodedata.category(c)[0] in "LMN" or c in "._" else "-"
        for c in unicodedata.normalize("NFC", text)
    )
    return re.sub("-+", "-", kept)[:60].strip("-.")
