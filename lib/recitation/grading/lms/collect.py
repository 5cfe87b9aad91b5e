"""From an LMS download to submitted/<student>/<lesson>/. Every original is kept in collected/."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy.orm import Session

from recitation import files
from recitation.course import Course
from recitation.errors import Refusal
from recitation.grading import lesson, reading, repair, times
from recitation.grading.gradebook.tables import HandIn, opened, row_for
from recitation.grading.lesson import Lesson, Notebook
from recitation.grading.lms import roster
from recitation.grading.lms.directory import Directory
from recitation.grading.lms.download import DAMAGE, Download, Parcel
from recitation.grading.lms.roster import Person
from recitation.grading.lms.sheet import Sheet, folded
from recitation.grading.submission import TIMESTAMP, files_digest


@dataclass
class Collected:
    kind: str
    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)


def collect(course: Course, name: str, archive: Path, roster_file: Path | None = None) -> Collected:
    source = lesson.load(course, name)
    listed = list(roster.people(Sheet(roster_file)).values()) if roster_file else []
    with course.locked(), Download(archive, name, course.lessons()) as download:
        parcels = list(download.parcels.values())
        if not parcels:
            raise Refusal(
                f"{archive.name} holds no file named by Canvas or Moodle, and no student's folder."
            )
        collected = Collected(download.kind, unplaced=download.unplaced)
        with opened(course) as db:
            directory = Directory(db, name)
            on_roster = dict(zip(directory.enrol(listed), listed, strict=True))
            ids = directory.enrol([parcel.person for parcel in parcels])
            db.commit()  # an id is never given out twice, even if we are killed
            for student, parcel in zip(ids, parcels, strict=True):
                if student not in on_roster and listed:
                    collected.notes.append(f"{student} is not on the roster")
                elif (
                    not listed
                    and parcel.person.participant
                    and directory.has_namesake(parcel.person)
                ):
                    collected.notes.append(
                        f"{student} shares a name; give --roster to keep their id across lessons"
                    )
                try:
                    _place(
                        db,
                        course,
                        source,
                        student,
                        parcel,
                        on_roster.get(student, Person()),
                        collected,
                    )
                except DAMAGE as error:
                    collected.unplaced.append(f"the files of {student} cannot be unpacked: {error}")
            db.commit()
    collected.missing = sorted(set(on_roster) - set(course.students(name)))
    return collected


def _place(
    db: Session,
    course: Course,
    source: Lesson,
    student: str,
    parcel: Parcel,
    listed: Person,
    collected: Collected,
) -> None:
    store = course.root / "collected" / source.name / student
    folder = course.folder("submitted", student, source.name)
    originals, seen_before = _keep_originals(store, parcel)
    hand_in = row_for(db, HandIn, lesson=source.name, student=student)
    time = _time(listed, student, collected)
    is_older = 0 < parcel.attempt < hand_in.attempt
    # What was seen before leaves the folder alone: it holds that, a later attempt, or a TA's fix.
    if folder.is_dir() and (is_older or (seen_before and parcel.attempt <= hand_in.attempt)):
        collected.unchanged.append(student)
    else:
        _replace(folder, store, _arranged(originals, source, student, collected))
        hand_in.late = False
        collected.new.append(student)
    if not is_older:
        hand_in.attempt, hand_in.prefix = parcel.attempt, parcel.prefix
        hand_in.late = hand_in.late or parcel.person.late or listed.late
        if time:
            files.write(folder / TIMESTAMP, f"{time.replace(tzinfo=UTC):%Y-%m-%d %H:%M:%S %Z}")
    if hand_in.late:
        collected.late.append(student)


def _time(listed: Person, student: str, collected: Collected) -> datetime | None:
    try:
        return times.read(listed.time) if listed.time else None
    except ValueError as error:
        collected.notes.append(f"{student} has no time of handing in: {error}")
        return None


def _keep_originals(store: Path, parcel: Parcel) -> tuple[dict[str, Path], bool]:
    """Unpack under a name made from the contents. Returns the files, newest first."""
    incoming, names = store / ".incoming", list[str]()
    shutil.rmtree(incoming, ignore_errors=True)
    for n, entry in enumerate(sorted(parcel.entries, key=lambda e: e.age, reverse=True)):
        name = re.sub(r'[<>:"|?*\x00-\x1f]|(?<![^/])\.', "_", entry.name)
        names.append(name := f"earlier-{n}/{name}" if name in names else name)
        (incoming / name).parent.mkdir(parents=True, exist_ok=True)
        with entry.open() as original, (incoming / name).open("wb") as copy:
            shutil.copyfileobj(original, copy)
    kept = store / files_digest(files.visible_files(incoming))[:12]
    if seen_before := kept.exists():
        shutil.rmtree(incoming)
    else:
        incoming.rename(kept)
    return {name: kept / name for name in names}, seen_before


def _arranged(
    originals: Mapping[str, Path], source: Lesson, student: str, collected: Collected
) -> dict[str, Path]:
    """The latest version of each notebook under its proper name, and the other files."""
    notebooks = [name for name in originals if ".ipynb" in name.lower()]
    # A student must not be the one to say when they handed in.
    others = {
        n: path
        for n, path in originals.items()
        if n not in notebooks and (n != TIMESTAMP or collected.kind not in ("Canvas", "Moodle"))
    }
    if not notebooks:
        collected.notes.append(f"{student} handed in no notebook, only {', '.join(others)}")
    chosen = {}
    for notebook in source.notebooks:
        is_only = len(notebooks) == len(source.notebooks) == 1
        versions = [
            n for n in notebooks if is_only or _is_version(n, originals[n], notebook, source)
        ]
        if versions:
            chosen[f"{notebook.name}.ipynb"] = originals[versions[0]]
        if len(versions) > 1:
            collected.notes.append(f"{student}: took {versions[0]}, the latest of {len(versions)}")
    if len(chosen) < len(source.notebooks):  # grading will say what is wrong with them
        chosen = {
            n: originals[n] for n in notebooks if originals[n] not in chosen.values()
        } | chosen
    return others | chosen


def _is_version(name: str, path: Path, notebook: Notebook, source: Lesson) -> bool:
    stem = folded(name.rpartition("/")[2])
    named = [book for book in source.notebooks if stem.startswith(folded(book.name))]
    if named:
        return notebook is max(named, key=lambda book: len(book.name))
    try:
        return bool(repair.repair(reading.read(path), notebook))
    except reading.Unreadable:
        return False


def _replace(folder: Path, store: Path, contents: Mapping[str, Path]) -> None:
    fresh = store / ".fresh"
    shutil.rmtree(fresh, ignore_errors=True)
    fresh.mkdir()
    for name, path in contents.items():
        (fresh / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, fresh / name)
    if folder.exists():  # it may hold changes made by hand
        shutil.move(folder, store / f"replaced-{datetime.now():%Y%m%d-%H%M%S-%f}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(fresh, folder)
