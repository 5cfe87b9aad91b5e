"""The notebooks of a study copy, made from the lessons' sources."""

import json
from collections.abc import Iterator
from importlib import resources
from typing import Any

from recitation.grading.lesson import Cell, Notebook, Role, cell_json, document

WELCOME = (
    "> **This is your study copy.** Its checks also run the hidden cases, mark by-hand answers and "
    "record your progress. Hints and the worked solution are a button away, below each check. "
    "[Back to the start](../start-here.ipynb)"
)


def lesson_copy(notebook: Notebook) -> dict[str, Any]:
    begin = f'from recitation.study.tutor import Tutor\n\ntutor = Tutor("{notebook.name}")'
    title, *rest = (copy for cell in notebook.cells for copy in _copies(cell, notebook))
    opening = [
        title,
        cell_json("markdown", "study-welcome", WELCOME, {}),
        cell_json("code", "study-begin", begin, {}),
    ]
    return document(opening + rest, _kernel(notebook))


def _copies(cell: Cell, notebook: Notebook) -> Iterator[dict[str, Any]]:
    if cell.role is Role.CHECK:
        yield cell_json("code", cell.id, f'tutor.check("{cell.name}")', {})
        return
    yield cell_json(cell.kind, cell.id, cell.released, {})
    if cell.role is Role.WRITTEN:
        yield cell_json("code", f"{cell.id}-model", f'tutor.help("{cell.name}")', {})


def gallery(notebooks: list[Notebook]) -> dict[str, Any]:
    text = (
        "# Gallery\n\nEvery picture of the course, running on the reference solutions. "
        "Run the first cell, then any other. Some pictures give away an exercise."
    )
    cells = [
        cell_json("markdown", "title", text, {}),
        cell_json("code", "begin", "from recitation.study.overview import show", {}),
    ]
    for notebook in notebooks:
        heading = f"## [{title_of(notebook)}]({notebook.name}/{notebook.name}.ipynb)"
        cells.append(
            cell_json(
                "markdown", f"lesson-{len(cells)}", f"{heading}\n\n{summary_of(notebook)}", {}
            )
        )
        for cell in notebook.having(Role.EXPLORE):
            cells.append(
                cell_json(
                    "code", f"picture-{len(cells)}", f'show("{notebook.name}", "{cell.id}")', {}
                )
            )
    return document(cells, _kernel(notebooks[0]))


def start_here() -> dict[str, Any]:
    notebook = json.loads(
        resources.files("recitation.study").joinpath("start-here.ipynb").read_bytes()
    )
    return notebook | {"cells": [c | {"source": "".join(c["source"])} for c in notebook["cells"]]}


def title_of(notebook: Notebook) -> str:
    first = notebook.cells[0].text.partition("\n")[0]
    return first.lstrip("# ") if first.startswith("#") else notebook.name


def summary_of(notebook: Notebook) -> str:
    return notebook.metadata["recitation"].get("summary", "")


def _kernel(notebook: Notebook) -> dict[str, Any]:
    return {key: value for key, value in notebook.metadata.items() if key != "recitation"}
