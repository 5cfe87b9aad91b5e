"""Proves that a lesson grades properly, by putting its catalogue through the real grader."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recitation.course import Course
from recitation.grading import lesson, repair
from recitation.grading.grader import Grader, Job, grader, judges
from recitation.grading.key import Key, edited, solution
from recitation.grading.lesson import Cell, Exercise, Notebook, Role
from recitation.grading.mutants import mutants
from recitation.grading.sandbox.confine import obstacle
from recitation.grading.verdict import Verdict


@dataclass
class Findings:
    lesson: str
    answers: int = 0  # how many were graded
    problems: list[str] = field(default_factory=list)


class Trial(NamedTuple):
    label: str
    answer: str
    right: bool
    mistake: str | None = None


def verify(
    course: Course,
    lessons: Sequence[str],
    secrets: int = 1,
    edits: bool = False,
    jobs: int | None = None,
) -> Iterator[Findings]:
    """Try each lesson under so many secrets. `edits` adds automatic edits of each solution."""
    seeds = [course.secret() or "verify 0", *(f"verify {n}" for n in range(1, secrets))]
    sources = [lesson.load(course, name) for name in lessons]
    with judges(jobs, tasks=len(lessons) * 8) as pool:
        pending = {
            source.name: [
                pool.submit(_try, Job(course, source.name, seed, not obstacle()), n, name, edits)
                for seed in seeds
                for n, notebook in enumerate(source.notebooks)
                for name in [
                    None,
                    *(e.name for e in notebook.exercises if notebook.judged and e.answers),
                ]
            ]
            for source in sources
        }
        for name, futures in pending.items():
            results = [future.result() for future in futures]
            problems = dict.fromkeys(problem for _, found in results for problem in found)
            yield Findings(name, sum(count for count, _ in results), list(problems))


def solved(notebook: Notebook) -> dict[Cell, str]:
    return {cell: cell.text for cell in notebook.having(Role.ANSWER, Role.WRITTEN)}


def solution_problems(grading: Grader, notebook: Notebook) -> list[str]:
    """Where the source's own solution falls short of full marks."""
    verdicts = grading.judge(notebook, repair.tidy(notebook, solved(notebook))).verdicts
    return [
        f"{exercise.name}: the solution {_gets(verdict, exercise)}"
        for exercise in notebook.exercises
        if (verdict := verdicts[exercise.name]).points < exercise.check.points
        or verdict.followed_through
    ]


def _try(job: Job, index: int, name: str | None, edits: bool) -> tuple[int, list[str]]:
    """Try one exercise's answers or, with no name, the solved and the untouched notebook."""
    grading = grader(job)
    notebook = grading.lesson.notebooks[index]
    if name is None:
        blank = grading.judge(notebook, repair.tidy(notebook, {})).verdicts
        problems = [
            f"{n}: the untouched notebook earns points" for n, v in blank.items() if v.points
        ]
        if notebook.judged:
            unknown = set(grading.catalogue.exercises) - {
                e.name for b in grading.keys for e in b.exercises
            }
            problems += [
                f"{n}: it is in the catalogue but not in the lesson" for n in sorted(unknown)
            ]
        return 2, solution_problems(grading, notebook) + problems
    exercise, key = notebook.exercise(name), grading.keys[notebook][name]
    trials, problems = list(_trials(key, edits)), list(_unshown(key))
    for trial in trials:
        work = repair.tidy(notebook, solved(notebook) | {exercise.answers[-1]: trial.answer})
        verdict = grading.judge(notebook, work, only=[exercise]).verdicts[name]
        if fault := _fault(trial, verdict, exercise):
            problems.append(f"{name}: {trial.label} {fault}")
    return len(trials), problems


def _trials(key: Key, edits: bool) -> Iterator[Trial]:
    exercise, entry = key.exercise, key.entry
    yield Trial("the stub", exercise.answers[-1].released, right=False)
    for n, alternative in enumerate(entry.alternatives, 1):
        yield Trial(f"alternative {n}", edited(exercise, alternative), right=True)
    for mistake in entry.mistakes:
        yield Trial(f"the mistake {mistake.id}", edited(exercise, mistake.edit), False, mistake.id)
    if edits and not exercise.by_hand:
        for line, text in mutants(solution(exercise)):
            if line not in entry.harmless:
                yield Trial(f"the edit `{line}`", text, right=False)


def _unshown(key: Key) -> Iterator[str]:
    """A mistake in code is of most use when the notebook itself names it."""
    shown = {known.id for known in key.shown_mistakes}
    for mistake in key.entry.mistakes:
        if not key.exercise.by_hand and mistake.id not in shown:
            yield f"{key.exercise.name}: the visible check does not expose the mistake {mistake.id}"


def _fault(trial: Trial, verdict: Verdict, exercise: Exercise) -> str | None:
    is_full = verdict.points >= exercise.check.points
    if is_full != trial.right or (trial.label == "the stub" and verdict.points):
        return _gets(verdict, exercise)
    if trial.mistake and verdict.mistake != trial.mistake:
        return f"is diagnosed as {verdict.mistake or 'unknown'}: it {_gets(verdict, exercise)}"
    return None


def _gets(verdict: Verdict, exercise: Exercise) -> str:
    score = f"gets {verdict.points:g} of {exercise.check.points:g}."
    return f"{score} {verdict.note} {verdict.unexplained}".strip()
