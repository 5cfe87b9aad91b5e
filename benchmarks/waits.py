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
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import psutil
from nbclient import NotebookClient
from tests import lab

from benchmarks import term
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
SHARES = [n / 24 for n in range(25)] + [0.55]  # end near the middle, for the next slider

# Milliseconds from each move of a control until the page paints its picture, and until that is on
# the screen, by the browser's own stamps. `waited` is given no locator: finding one would hold up
# the page meanwhile.
STOPWATCH = """() => {
    let start = null, wait = null
    const pause = milliseconds => new Promise(done => setTimeout(done, milliseconds))
    for (const kind of ['pointerdown', 'pointermove', 'change', 'click'])
        addEventListener(kind, e => { if (kind === window.timed) start = e.timeStamp }, true)
    window.slide = (track, share) => {
        const {min, max} = track.noUiSlider.options.range
        start = performance.now()
        track.noUiSlider.set(min + share * (max - min))
    }
    new PerformanceObserver(entries => {
        for (const {element, loadTime, paintTime, renderTime} of entries.getEntries())
            if (element === window.watched && start !== null && loadTime > start)
                wait ??= [paintTime - start, renderTime - start]
    }).observe({type: 'element'})
    window.waited = async () => {
        const view = watched.closest('.recitation-view'), began = performance.now()
        const isComing = () =>
            performance.now() - began < 600 || view.querySelector('.recitation-behind')
        while (!wait && isComing()) await pause(20)
        const waits = wait ? [wait] : []
        start = wait = window.timed = null
        await pause(50)
        return waits
    }
}"""
SCROLL_TO = """async text => {
    const notebook = jupyterapp.shell.currentWidget.content
    const cell = notebook.widgets.find(cell => cell.model.sharedModel.getSource() === text)
    await notebook.scrollToCell(cell, 'start')
}"""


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


def _moves(cell: Any) -> Iterator[tuple[str, str, Callable[[], object]]]:
    """Each way to work an explorer: its kind, the event that starts the clock, and the action."""
    mouse = cell.page.mouse
    for track in cell.locator(".noUi-target").element_handles():
        for share in SHARES:
            yield "slider", "", partial(track.evaluate, "(t, share) => slide(t, share)", share)
    for menu in cell.locator("select").element_handles():
        for index in [*range(1, menu.evaluate("menu => menu.length")), 0]:
            yield "menu", "change", partial(menu.select_option, index=index)
    if cell.locator(".recitation-panel").count():
        for share in (0.2, 0.5, 0.8):
            mouse.move(*lab.place(cell, share, 0.3))
            yield "pointer", "pointerdown", mouse.down
            for up in (0.4, 0.5, 0.6, 0.7):
                yield "pointer", "pointermove", partial(mouse.move, *lab.place(cell, share, up))
            mouse.up()
    for button in cell.locator(".widget-button, .widget-checkbox:visible input").element_handles():
        yield "button", "click", button.click


def _latencies(tab: lab.Lab, notebook: Notebook) -> dict[tuple[str, str], np.ndarray]:
    """For each explorer and kind of control, the 95th percentile of both waits."""
    tab.open(f"{notebook.name}.ipynb")
    tab.command("notebook:run-all-cells")
    tab.page.evaluate(STOPWATCH)
    times = defaultdict(list)
    for cell in notebook.having(Role.EXPLORE):
        shown, name = tab.cell(cell.text), f"{notebook.name} {cell.text.partition('(')[0]}"
        tab.page.evaluate(SCROLL_TO, cell.text)
        image = shown.locator("img.recitation-picture").element_handle()
        image.scroll_into_view_if_needed()
        tab.page.wait_for_function("image => image.naturalWidth >= 1.9 * image.width", arg=image)
        image.evaluate("image => { window.watched = image; image.elementTiming = 'picture' }")
        tab.page.wait_for_timeout(500)  # the pictures that came into sight with it are redrawn
        for kind, event, act in _moves(shown):
            tab.page.evaluate("event => { window.timed = event }", event)
            act()
            times[kind, name] += tab.page.evaluate("waited()")
    tab.command("docmanager:save")
    return {key: np.percentile(waits, 95, axis=0) for key, waits in times.items() if waits}


def explorers(folder: Path, prefix: str = "") -> None:
    """At twice the pixel density, for the lessons whose names start with `prefix`."""
    latencies = {}
    with lab.browser() as browser, lab.server(folder, settings=lab.NO_NEWS) as address:
        tab = lab.Lab(browser, *address, density=2)
        for notebook in _solved_notebooks(folder, prefix):
            latencies |= _latencies(tab, notebook)
    for kind in ("slider", "pointer", "menu", "button"):
        if p95 := {name: ms for (each, name), ms in latencies.items() if each == kind}:
            print(f"{kind}: the p95 of {len(p95)} explorers, until painted and until on screen")
            slowest = sorted(p95.items(), key=lambda item: -item[1][0])[:5]
            for name, (painted, shown) in [("the median", np.median([*p95.values()], 0)), *slowest]:
                print(f"  {painted:4.0f} ms {shown:4.0f} ms  {name}")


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
