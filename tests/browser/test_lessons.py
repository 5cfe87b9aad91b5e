"""Each solved lesson in real JupyterLab."""

import pytest

from lab import Lab, expect, move, server
from recitation import files
from recitation.grading.lesson import Role
from recitation.grading.lesson.key import solved
from recitation.grading.lesson.released import filled_in
from shipped import COURSE, every_lesson, notebook_of

CUT_OFF = """labels => labels
    .filter(l => l.scrollWidth > l.clientWidth || l.scrollHeight > l.clientHeight)
    .map(l => l.textContent)"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("solved")
    for name in COURSE.lessons():
        notebook = notebook_of(name)
        files.write_notebook(folder / f"{name}.ipynb", filled_in(notebook, solved(notebook)))
    with server(folder) as address:
        yield Lab(browser, *address)


@every_lesson
def test_every_explorer_moves_after_the_whole_lesson_has_run(lab, name):
    lab.open(f"{name}.ipynb")
    lab.command("notebook:run-all-cells")
    notebook = notebook_of(name)
    for cell in notebook.having(Role.EXPLORE):
        shown = lab.cell(cell.text)
        expect(shown.locator("img.recitation-picture")).to_be_visible()
        if shown.locator(".widget-slider, .widget-dropdown, .widget-text, .widget-button").count():
            move(shown)
        assert shown.locator(".widget-label").evaluate_all(CUT_OFF) == []
    assert len(lab.explorers()) >= 3
    if name == "01-kalman":
        for label in ("gusts W", "receiver noise R"):
            move(lab.cell("explore.track"), label)
    expect(lab.page.locator(".jp-OutputArea-output", has_text="✓")).to_have_count(
        len(notebook.exercises)
    )
    expect(lab.page.locator("mjx-merror")).to_have_count(0)
    lab.command("docmanager:save")
    lab.command("kernelmenu:shutdown")
