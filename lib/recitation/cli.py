"""The `recitation` command: it parses, calls and prints. Imports are late, so `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from recitation.course import Course
from recitation.errors import Refusal

app = typer.Typer(
    help="Lessons on probabilistic inference and search, and their grader.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Lessons = Annotated[list[str] | None, typer.Argument(help="None means all.", show_default=False)]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")
]


def here() -> Course:
    return Course.at(Path.cwd())


@app.command()
def release(lessons: Lessons = None) -> None:
    """Make the students' version of lessons: source/ to release/."""
    from recitation.grading.release import release

    course = here()
    for name in course.lessons(lessons):
        print(f"Released {release(course, name).relative_to(course.root)}")


@app.command()
def sync(lessons: Lessons = None) -> None:
    """Copy reference functions into the source cells that name them."""
    from recitation.grading.sync import sync

    course = here()
    for name in course.lessons(lessons):
        for path in sorted((course.root / "source" / name).glob("*.ipynb")):
            print(f"{path.name}: {', '.join(sync(path)) or 'up to date'}")


@app.command()
def verify(
    lessons: Lessons = None,
    secrets: Annotated[int, typer.Option(min=1, help="How many course secrets to try.")] = 1,
    edits: Annotated[bool, typer.Option("--edits", help="Also try small automatic edits.")] = False,
    jobs: Jobs = None,
) -> None:
    """Prove that lessons grade properly: right answers pass, and each mistake is named."""
    from recitation.grading.verify import verify

    course, failed = here(), False
    for found in verify(course, course.lessons(lessons), secrets, edits, jobs):
        print(f"{'✗' if found.problems else '✓'} {found.lesson}: {found.answers} answers graded")
        print("".join(f"    {problem}\n" for problem in found.problems), end="")
        failed |= bool(found.problems)
    raise typer.Exit(int(failed))


def main() -> None:
    try:
        app()
    except Refusal as refusal:
        sys.exit(str(refusal))
