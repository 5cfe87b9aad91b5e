"""The `recitation` command: it parses, calls and prints. Imports are late, so `--help` is quick."""

import atexit
import gc
import io
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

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
When = Annotated[
    str, typer.Argument(help="Such as '2027-03-14 17:00', in this machine's time zone.")
]

NEEDS_A_LOOK = 3  # 1 is a refusal, and 2 a mistyped command


def here() -> Course:
    return Course.at(Path.cwd())


@app.command()
def study(
    directory: Annotated[Path, typer.Argument(help="Where your copy lives.")] = Path("study"),
    launch: Annotated[bool, typer.Option(help="Open JupyterLab.")] = True,
) -> None:
    """Make or update a personal copy of the lessons, and open it."""
    from recitation.study import folder

    print(*folder.prepare(directory), sep="\n", flush=True)
    if launch:
        raise typer.Exit(folder.launch(directory))


@app.command()
def demo(
    directory: Annotated[Path, typer.Argument(help="A scratch folder.")] = Path("demo"),
    lesson: str = "01-kalman",
) -> None:
    """Grade a made-up class in a scratch course."""
    from recitation.grading.demo import make_demo
    from recitation.grading.sandbox.confine import obstacle

    course = make_demo(directory, lesson)
    print(f"A made-up class has handed in {lesson}.")
    _grade(course, lesson, confined=not obstacle())
    from recitation.grading.report import report

    print(f"The report on the class is {report(course, lesson)}")


@app.command()
def init(directory: Path) -> None:
    """Make a course folder with every lesson."""
    from recitation.grading.release import release_as_shipped

    release_as_shipped(course := Course.create(directory))
    print(f"Made {course.root}. Go there, and run `recitation handout DIR 01-kalman`.")


@app.command()
def release(lessons: Lessons = None) -> None:
    """Make the students' version of lessons: source/ to release/."""
    from recitation.grading.release import release

    course = here()
    for name in course.lessons(lessons):
        print(f"Released {release(course, name).relative_to(course.root)}")


@app.command()
def handout(directory: Path, lessons: list[str]) -> None:
    """Make a folder that students install and open."""
    from recitation.grading.handout import handout

    course = here()
    reveals = handout(course, directory, course.lessons(lessons))
    print(f"Wrote {directory}. Zip it and give it to the class.")
    for name, revealed in reveals.items():
        if revealed:
            print(
                f"{name} shows answers to {', '.join(revealed)}: hand it out after their due date."
            )


@app.command()
def collect(
    lesson: str,
    download: Annotated[Path, typer.Argument(help="A zip from Canvas or Moodle, or a folder.")],
    roster: Annotated[Path | None, typer.Option(help="The LMS's sheet, or a class list.")] = None,
) -> None:
    """Unpack an LMS download into submitted/."""
    course = here()
    (name,) = course.lessons([lesson])
    from recitation import console
    from recitation.grading.lms.collect import collect

    found = collect(course, name, download, roster)
    print(f"Read as {found.kind}: {len(found.new)} new, {len(found.unchanged)} collected before.")
    lists = {"Marked late": found.late, "Did not submit": found.missing, "Notes": found.notes}
    console.lists(lists | {"Could not place": found.unplaced})


@app.command()
def grade(
    lessons: Lessons = None,
    student: Annotated[list[str] | None, typer.Option(help="Only this student.")] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Regrade unchanged work too.")] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with your own rights.")
    ] = False,
) -> None:
    """Grade submitted/ into autograded/, the gradebook and feedback/."""
    course = here()
    names = course.lessons(lessons) if lessons else list(filter(course.students, course.lessons()))
    if not names:
        raise Refusal("There is nothing to grade: no folder submitted/<student>/<lesson>.")
    options = {"students": student or (), "jobs": jobs, "force": force, "confined": not unconfined}
    if sum(_grade(course, name, **options) for name in names):
        raise typer.Exit(NEEDS_A_LOOK)


def _grade(course: Course, name: str, **options: Any) -> int:
    """Grade a lesson and show the result. Returns how many could not be graded."""
    from recitation import console
    from recitation.grading import batch

    with console.progress_bar(f"Grading {name}") as progress:
        outcome = batch.grade(course, name, progress=progress, **options)
    console.scores(outcome)
    print(f"The feedback is in {course.folder('feedback', '<student>', name)}")
    return len(outcome.failed)


@app.command()
def due(
    lesson: str,
    when: When,
    penalty: Annotated[
        float | None, typer.Option(min=0, max=100, help="Percent off for each day begun.")
    ] = None,
) -> None:
    """Set a lesson's due date and late penalty."""
    course, time = here(), _time(when)
    from recitation.grading import times
    from recitation.grading.gradebook.deadlines import set_due

    percent = set_due(course, course.lessons([lesson])[0], time, penalty)
    print(f"{lesson} is due {times.show(time)}. Each late day costs {percent:g}% of the score.")


@app.command()
def extend(lesson: str, student: str, when: When) -> None:
    """Give one student a later due date."""
    course, time = here(), _time(when)
    from recitation.grading import times
    from recitation.grading.gradebook.deadlines import extend

    extend(course, course.lessons([lesson])[0], student, time)
    print(f"For {student}, {lesson} is due {times.show(time)}.")


def _time(text: str) -> datetime:
    from recitation.grading import times

    try:
        return times.read(text)
    except ValueError as error:
        raise Refusal(f"{error}.") from None


@app.command()
def export(
    lesson: str,
    out: Annotated[Path, typer.Option(help="The CSV to write.")],
    into: Annotated[Path | None, typer.Option(help="The LMS's own sheet, to fill in.")] = None,
    column: Annotated[str | None, typer.Option(help="Its column for this lesson.")] = None,
    auto_only: Annotated[
        bool, typer.Option("--auto-only", help="Leave written answers out.")
    ] = False,
    deduct_late: Annotated[
        bool, typer.Option("--deduct-late", help="Deduct penalties in --into.")
    ] = False,
    feedback: Annotated[
        Path | None, typer.Option(help="Also pack the feedback as this zip.")
    ] = None,
) -> None:
    """Write the scores as a CSV, or into the LMS's own sheet."""
    course = here()
    (name,) = course.lessons([lesson])
    if column and not into:
        raise Refusal("--column names a column of the sheet that --into gives.")
    from recitation import console
    from recitation.grading.lms.export import export

    summary, notes = export(
        course,
        name,
        out,
        into=into,
        column=column,
        auto_only=auto_only,
        deduct_late=deduct_late,
        feedback_zip=feedback,
    )
    print(summary)
    console.lists(notes)


@app.command()
def report(lesson: str) -> None:
    """Write one page on how the class did."""
    course = here()
    (name,) = course.lessons([lesson])
    from recitation.grading.report import report

    print(f"Wrote {report(course, name)}")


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every student's letters
    # nbgrader's import would build this optional grammar of URLs, at half its whole cost.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # nor is a last sweep worth waiting for
    try:
        app()
    except Refusal as refusal:
        sys.exit(str(refusal))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
