"""Our scores beside those of stock nbgrader, on its own example assignment."""

import copy
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from classroom import add, editing, hand_in, new_course, query, run
from recitation.course import Course

GRADES = """select student_id, b.name, c.name, auto_score, needs_manual_grade from grade
    join base_cell c on c.id = cell_id join notebook b on b.id = c.notebook_id
    join submitted_notebook n on n.id = grade.notebook_id
    join submitted_assignment a on a.id = n.assignment_id order by 1, 2, 3"""
ON_PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def nbgrader(folder, *arguments):
    done = run(folder, *arguments, module="nbgrader", env=ON_PATH)
    assert done.returncode == 0, done.stderr


def answered(notebook, **answers):
    notebook = copy.deepcopy(notebook)
    for cell in notebook["cells"]:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        cell["source"] = answers.get(name, cell["source"])
    return notebook


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    nbgrader(folder, "quickstart", "stock")
    stock, ours = Course.at(folder / "stock"), new_course(folder / "ours")
    assignment = stock.root / "source" / "ps1"
    (assignment / "numbers.txt").write_text("30")
    with editing(assignment / "problem1.ipynb") as source:
        hidden = "0.75 if sum_of_squares(4) == int(open('numbers.txt').read()) else 0.25"
        check = f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        flags = {"grade": True, "solution": False, "locked": True, "schema_version": 3}
        extra = add(source, check)["cells"][-1]
        extra["metadata"] = {"nbgrader": flags | {"grade_id": "with_data", "points": 1}}
        del extra["id"]
    shutil.copytree(assignment, ours.root / "source" / "ps1")
    nbgrader(stock.root, "generate_assignment", "ps1")
    first, second = (
        json.loads((stock.root / f"release/ps1/problem{n}.ipynb").read_bytes()) for n in (1, 2)
    )
    squares = "def squares(n):\n    if n < 1: raise ValueError\n"
    squares += "    return [i * i for i in range(1, n + 1)]"
    submissions = {
        "right": (
            answered(
                first,
                squares=squares,
                sum_of_squares="sum_of_squares = lambda n: sum(squares(n))",
                sum_of_squares_equation="$x$",
            ),
            answered(second, **{"part-a": "It recurses."}),
        ),
        "partly": (
            answered(
                first,
                squares=squares.replace("n < 1", "False"),
                sum_of_squares="sum_of_squares = lambda n: 1",
            ),
            None,
        ),
        "blank": (first, second),
    }
    for course in (stock, ours):
        for student, notebooks in submissions.items():
            hand_in(course, student, b"1", "numbers.txt", "ps1")
            for n, notebook in enumerate(notebooks, 1):
                if notebook:
                    hand_in(course, student, notebook, f"problem{n}.ipynb", "ps1")
    return stock, ours


def test_an_ordinary_assignment_gets_stock_scores(courses):
    stock, ours = courses
    nbgrader(stock.root, "autograde", "ps1")
    done = run(ours.root, "grade", "ps1")
    assert done.returncode == 0, done.stderr
    assert "no judge" in done.stdout
    assert "with_data: the solution gets 0.75 of 1" in done.stdout
    assert query(ours, GRADES) == query(stock, GRADES)
    assert ("right", "problem1", "with_data", 0.75, 0) in query(ours, GRADES)
    page = (ours.root / "feedback/partly/ps1/problem1.html").read_text()
    assert "did not raise" in page
    assert "numbers.txt" not in page


def test_our_release_of_it_is_stocks(courses):
    stock, ours = courses
    assert run(ours.root, "release", "ps1").returncode == 0

    def cells(course):
        notebook = json.loads((course.root / "release/ps1/problem1.ipynb").read_bytes())
        return [
            ("".join(c["source"]), c["metadata"])
            for c in notebook["cells"]
            if c["metadata"].get("nbgrader")
        ]

    assert cells(ours) == cells(stock)[-len(cells(ours)) :]
    assert (ours.root / "release/ps1/numbers.txt").exists()


def test_a_stock_gradebook_is_carried_on(courses):
    stock, _ = courses
    before = query(stock, GRADES)
    assert run(stock.root, "grade").returncode == 0
    assert query(stock, GRADES) == before != []
