"""What a user waits for where there is no peer.

`python -m benchmarks.waits [PART…]` runs these parts, or all of them:

    commands lessons explorers copies marks update export first-cell gradescope

`term` stands for the last six. `explorers:04` times one lesson's; `marks:50,500` sets class sizes.
"""

import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import nbformat
import psutil
from nbclient import NotebookClient

from benchmarks import latency, term
from recitation import files
from recitation.course import SHIPPED, Course
from recitation.grading import lesson
from recitation.grading.authoring.demo import hand_in
from recitation.grading.authoring.handout import handout
from recitation.grading.judging import repair
from recitation.grading.judging.grader import Job, grader
from recitation.grading.lesson import Notebook, Role
from recitation.grading.lesson.key import solved
from recitation.grading.lesson.released import filled_in

LESSON = "01-kalman"


def commands(folder: Path) -> None:
    for size in (100, 1000):
        made_up, course = (Course.create(folder / f"{kind}{size}") for kind in ("class", "course"))
        hand_in(made_up, LESSON, size)
        with zipfile.ZipFile(course.root / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for n, path in enumerate(made_up.root.glob("submitted/*/*/*"), 1):
                archive.write(path, f"madeup_{n}_{n}_{path.name}")
        steps = [
            "--help",
            f"collect {LESSON} in.zip",
            "grade",
            "grade --student madeup-1 --force",
            "grade",
            f"due {LESSON} 2027-01-01",
            f"export {LESSON} --auto-only --out out.csv --feedback out.zip",
            f"report {LESSON}",
        ]
        for step in steps:
            term.report_command(course, size, step)


def _seconds(ran: Any) -> float:
    times = ran.metadata["execution"]
    start, end = (datetime.fromisoformat(times[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return (end - start).total_seconds()


def _cell_seconds(notebook: Notebook, path: Path) -> tuple[float, float]:
    """How long the first cell and the slowest visible check take in a new kernel."""
    ran = NotebookClient(nbformat.read(path, 4), skip_cells_with_tag="explore").execute()
    pairs = zip(notebook.cells, ran.cells, strict=True)
    seconds = {cell: _seconds(result) for cell, result in pairs if result.metadata.get("execution")}
    return next(iter(seconds.values())), max(map(seconds.get, notebook.having(Role.CHECK)))


def first_cell(folder: Path) -> None:
    """A handout's notebook, in a new kernel. The class's size plays no part."""
    course = Course.create(folder / "course")
    for name in (LESSON, "07-exact"):
        handout(course, folder / name, [name])
        notebook = nbformat.read(folder / name / name / f"{name}.ipynb", 4)
        notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"][:2]
        client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
        term.report(f"{name} alone: starting a kernel and running two cells", client.execute)
        set_up, imports = map(_seconds, notebook.cells)
        print(f"  the set-up cell {set_up:.2f} s, the imports {imports:.2f} s")


def _grading_cpu(name: str) -> float:
    """CPU seconds of the judge, the template and its workers, for a solved notebook when warm."""
    grading = grader(Job(Course.at(SHIPPED), name, "secret", confined=True))
    (notebook,) = grading.lesson.notebooks
    spent = []
    for _ in range(4):
        grading.judge(notebook, repair.tidy(notebook, solved(notebook)))
        spent.append(
            time.process_time()
            + sum(sum(p.cpu_times()[:4]) for p in psutil.Process().children(recursive=True))
        )
    return (spent[-1] - spent[0]) / 3


def explorers(folder: Path, prefix: str = "") -> None:
    latency.report(folder, _solved_notebooks(folder, prefix))


def _solved_notebooks(folder: Path, prefix: str = "") -> Iterator[Notebook]:
    course = Course.at(SHIPPED)
    for name in course.lessons():
        if name.startswith(prefix):
            (notebook,) = lesson.load(course, name).notebooks
            files.write_notebook(folder / f"{name}.ipynb", filled_in(notebook, solved(notebook)))
            yield notebook


def lessons(folder: Path) -> None:
    for notebook in _solved_notebooks(folder):
        first, check = _cell_seconds(notebook, folder / f"{notebook.name}.ipynb")
        print(f"{notebook.name}: first cell {first:.2f} s, slowest check {check:.2f} s, ", end="")
        print(f"grading {_grading_cpu(notebook.name):.2f} s of CPU")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    of_term = {
        "copies": term.copies,
        "marks": term.marks,
        "update": term.update,
        "export": term.export,
        "first-cell": first_cell,
        "gradescope": term.gradescope,
    }
    parts = {"commands": commands, "lessons": lessons, "explorers": explorers} | of_term
    asked = [each for word in sys.argv[1:] for each in (of_term if word == "term" else [word])]
    for argument in asked or parts:
        part, *options = argument.split(":")
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch), *options)
