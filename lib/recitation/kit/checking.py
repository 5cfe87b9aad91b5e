"""The parts that checks are made of. They act the same in a notebook and under the judge."""

import copy
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import numpy as np

from recitation.kit import recorded
from recitation.kit.errors import NotWritten, Wrong, describe, headline, whereabouts
from recitation.kit.values import TOLERANCE, close, plain, shape, show

Answer = Callable[..., Any]
Case = Mapping[str, Any]  # arguments by name; they are passed by position, in this order
P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def checking(
    lesson: str, exercise: str, passed: str = "passes the visible checks"
) -> Iterator[None]:
    """Wrap a visible check, as a decorator or a `with` block, so that it names the mistake."""
    recording = recorded.active.get() or recorded.load(lesson, exercise)
    token = recorded.active.set(recording)
    try:
        yield
    except Exception as error:
        raise explain(exercise, as_wrong(error), recording.mistakes) from None
    finally:
        recorded.active.reset(token)
    print(f"✓ {exercise} {passed}.")


def as_wrong(error: Exception) -> Wrong:
    """Any error inside a check means a wrong answer; say which side it came from."""
    if isinstance(error, Wrong):
        return error
    if isinstance(error, NotImplementedError):
        return NotWritten("not written yet")
    lead = "Your code raised" if whereabouts(error) else "The check stopped at"
    return Wrong(f"{lead} {describe(error)}", {"raised": headline(error)})


def explain(exercise: str, wrong: Wrong, mistakes: list[recorded.Known]) -> Wrong:
    """The failure as the learner reads it: the diagnosis first, then the evidence."""
    if isinstance(wrong, NotWritten):
        return NotWritten(f"… {exercise} is not written yet, or it calls an answer that is not.")
    known = recorded.recognise(wrong.symptom, mistakes)
    lead = f"✗ {exercise}: {known.diagnosis}" if known else f"✗ {exercise} is not right yet."
    return Wrong(f"{lead}\n{wrong}", wrong.symptom)


def beside_answer(harness: Callable[P, T]) -> Callable[P, T]:
    """Run a `kit` function in the process that holds the answer it is given.

    Under the judge an answer lives in a worker, and only plain data comes back. A harness that
    calls the answer in a loop, or looks at objects that the answer changed, belongs there too.
    """

    @functools.wraps(harness)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        for argument in args:
            if hasattr(type(argument), "run_beside"):
                return argument.run_beside(run, args, kwargs)  # type: ignore[attr-defined]
        return harness(*args, **kwargs)

    return run


def require(holds: Any, name: str, message: str) -> None:
    """Fail unless a property holds. Its name is the symptom, so keep numbers in the message."""
    require_all({name: (holds, message)})


def require_all(properties: Mapping[str, tuple[Any, str]]) -> None:
    """Judge several properties at once, so that the set that fails tells mistakes apart."""
    failed = {name: message for name, (holds, message) in properties.items() if not holds}
    if failed:
        raise Wrong("\n".join(failed.values()), dict.fromkeys(failed, "fails"))


def examples(answer: Answer, cases: Mapping[str, Case], **options: Any) -> None:
    """Compare with what the solution returned at release. The options are those of `compare`."""
    recording = recorded.active.get()
    assert recording is not None, "examples() belongs inside checking()"
    if recording.learning:
        view = options.get("view", plain)
        for label, case in cases.items():
            recording.expected[label] = plain(view(answer(*copy.deepcopy(list(case.values())))))
    compare(answer, cases, recording.expected, **options)


def compare(
    answer: Answer,
    cases: Mapping[str, Case],
    expected: Mapping[str, Any],
    *,
    returns: Sequence[str] = (),
    view: Callable[[Any], Any] = plain,
    tolerance: float = TOLERANCE,
) -> None:
    """Fail unless the answer gives each case's expected value and leaves its inputs alone.

    `returns` names the parts of a returned tuple. `view` reduces a result to what the exercise
    fixes, such as `set` where order is free.
    """
    symptom, reports = {}, []
    for label, case in cases.items():
        try:
            result, changed = _observe(answer, case)
            got = plain(view(result))
        except NotImplementedError:
            raise
        except Exception as error:
            symptom[label], problem = headline(error), str(as_wrong(error))
        else:
            if not close(got, expected[label], tolerance):
                wrong = _wrong_parts(got, expected[label], returns, tolerance)
                symptom |= {f"{label}, {name}": yours for name, (yours, _) in wrong.items()}
                problem = "\n".join(_difference(name, *pair) for name, pair in wrong.items())
            elif changed:
                symptom[label] = "changed its input"
                problem = f"The result is right, but your code changed {', '.join(changed)}."
            else:
                continue
        reports.append((label, problem))
    if reports:
        label, problem = reports[0]
        inputs = "".join(f"\n    {name} = {show(value)}" for name, value in cases[label].items())
        raise Wrong(f"Case: {label}{inputs}\n{problem}", symptom)


@beside_answer
def _observe(answer: Answer, case: Case) -> tuple[Any, list[str]]:
    """Call the answer on a copy of the case: its result, and the inputs that it changed."""
    given = copy.deepcopy(dict(case))
    result = answer(*given.values())
    return result, [name for name in case if _changed(case[name], given[name])]


def _changed(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray) and before.dtype != object:
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    containers = list | tuple | dict | set
    return isinstance(before, containers) and not close(plain(after), plain(before), 0)


def _wrong_parts(
    got: Any, expected: Any, returns: Sequence[str], tolerance: float
) -> dict[str, tuple[Any, Any]]:
    if not (returns and isinstance(got, list) and len(got) == len(returns)):
        return {f"({', '.join(returns)})" if returns else "result": (got, expected)}
    parts = zip(returns, got, expected, strict=True)
    return {name: (a, b) for name, a, b in parts if not close(a, b, tolerance)}


def _difference(name: str, got: Any, expected: Any) -> str:
    shapes = shape(expected), shape(got)
    note = ""
    if got is None:
        note = " (is a `return` missing?)"
    elif None not in shapes and shapes[0] != shapes[1]:
        note = f" (expected shape {shapes[0]}, yours {shapes[1]})"
    return f"{name}{note}:\n    expected {show(expected)}\n    yours    {show(got)}"
