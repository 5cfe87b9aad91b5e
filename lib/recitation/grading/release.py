"""From source/ to release/: the notebook without its secrets, and what its checks need to know."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recitation import files
from recitation.course import PACKAGE, Course
from recitation.grading import catalogue, lesson
from recitation.grading.key import Key
from recitation.grading.lesson import Cell, Lesson, Notebook, Role
from recitation.kit import recorded
from recitation.kit.values import close, plain, rounded


def release(course: Course, name: str, folder: Path | None = None) -> Path:
    """Write a lesson as students get it. Grades are not touched, so it is safe at any time."""
    source = lesson.load(course, name)
    folder = folder or course.root / "release" / name
    kept = {*source.data, *(f"{notebook.name}.ipynb" for notebook in source.notebooks)}
    if source.judged and _store_recording(course, source, folder):
        kept.add(recorded.beside_notebook(name))
    _write(source, folder)
    for file, path in files.visible_files(folder).items():
        if file not in kept:
            path.unlink()
    return folder


def release_as_shipped(course: Course) -> None:
    """Fill a new course's release/. `kit` has the recordings already, which saves making them."""
    for name in course.lessons():
        _write(lesson.load(course, name), course.root / "release" / name)


def _write(source: Lesson, folder: Path) -> None:
    for notebook in source.notebooks:
        files.write_notebook(folder / f"{notebook.name}.ipynb", released(notebook))
    for file, path in source.data.items():
        files.write(folder / file, path.read_bytes())


def released(notebook: Notebook) -> dict[str, Any]:
    return filled_in(notebook, {})


def filled_in(notebook: Notebook, answers: Mapping[Cell, str]) -> dict[str, Any]:
    """The released notebook, with these texts in place of its own."""
    cells = [released_cell(c) | {"source": answers.get(c, c.released)} for c in notebook.cells]
    return lesson.document(cells, notebook.metadata)


def released_cell(cell: Cell) -> dict[str, Any]:
    metadata = {key: value for key, value in cell.raw["metadata"].items() if key != "recitation"}
    is_answer = cell.role in (Role.ANSWER, Role.WRITTEN)
    if cell.name and (is_answer or is_locked(cell)):
        stamp = {"cell_type": cell.kind, "checksum": checksum(cell, cell.released)}
        metadata |= {"nbgrader": metadata["nbgrader"] | stamp, "deletable": False}
        metadata |= {} if is_answer else {"editable": False}
    result = lesson.cell_json(cell.kind, cell.id, cell.released, metadata)
    # A picture that only the model answer shows must not come along.
    attached = {k: v for k, v in cell.raw.get("attachments", {}).items() if k in cell.released}
    return result | {"attachments": attached} if attached else result


def is_locked(cell: Cell) -> bool:
    flags = cell.raw["metadata"].get("nbgrader", {})
    return not flags.get("solution") and bool(flags.get("grade") or flags.get("locked"))


def checksum(cell: Cell, text: str) -> str:
    """nbgrader's checksum of a cell, worked out here because importing nbgrader takes seconds."""
    flags = cell.raw["metadata"]["nbgrader"]
    grade, solution = flags.get("grade", False), flags.get("solution", False)
    parts = [
        text,
        cell.kind,
        grade,
        solution,
        is_locked(cell),
        cell.name,
        cell.points if grade else "",
    ]
    return hashlib.md5("".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()


def record(source: Lesson) -> dict[str, Any]:
    """What `kit.recorded` reads: right outputs, the mistakes' symptoms, and data for pictures."""
    entries = catalogue.load(source.catalogue)
    keys = [
        Key(book, e, entries.entry(e.name)) for book in source.notebooks for e in book.exercises
    ]
    exercises = {
        key.exercise.name: {"expected": key.expected, "mistakes": key.shown_mistakes}
        for key in keys
        if not key.exercise.by_hand
    }
    data = {name: compute() for name, compute in entries.data.items()}
    return rounded(plain({"exercises": exercises, "data": data}), 12)


def packaged_is_current(name: str, recording: dict[str, Any]) -> bool:
    path = recorded.PACKAGED / f"{name}.json"
    return path.exists() and close(json.loads(path.read_bytes()), recording)


def _store_recording(course: Course, source: Lesson, folder: Path) -> bool:
    """Store the recording unless `kit` has it. True if it went beside the notebook."""
    recording = record(source)
    if packaged_is_current(source.name, recording):
        return False
    in_checkout = course.root / "lib" / "recitation" == PACKAGE
    path = (
        recorded.PACKAGED / f"{source.name}.json"
        if in_checkout
        else folder / recorded.beside_notebook(source.name)
    )
    files.write(path, json.dumps(recording, ensure_ascii=False, separators=(",", ":")) + "\n")
    return not in_checkout
