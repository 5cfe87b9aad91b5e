"""What the solutions and the catalogued mistakes returned when a lesson was released.

With these values a visible check can judge and diagnose an answer without holding a solution.
"""

import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from recitation.kit.errors import Symptom
from recitation.kit.values import close

PACKAGED = Path(__file__).parent / "recordings"


class Known(NamedTuple):
    """A catalogued mistake and the symptom that gives it away."""

    id: str
    diagnosis: str
    symptom: Symptom


@dataclass
class Recording:
    """One exercise's right outputs, by case, and its known mistakes."""

    expected: dict[str, Any] = field(default_factory=dict)
    mistakes: list[Known] = field(default_factory=list)
    learning: bool = False  # the solution is running, and `expected` is being filled in


active: ContextVar[Recording | None] = ContextVar("recording", default=None)


def beside_notebook(lesson: str) -> str:
    """The file that a course with its own exercises or mistakes releases beside the notebook."""
    return f"{lesson}.recorded.json"


def load(lesson: str, exercise: str) -> Recording:
    entry = _contents(lesson)["exercises"].get(exercise, {})
    return Recording(entry.get("expected", {}), [Known(*m) for m in entry.get("mistakes", [])])


def data(lesson: str, name: str) -> Any:
    """Numbers for a picture that needs the lesson's answers: `DATA[name]` of its catalogue."""
    return _contents(lesson)["data"][name]


def recognise(symptom: Symptom, mistakes: list[Known]) -> Known | None:
    """The mistake with this very symptom, or else the only one that shares a telling value.

    The second rule finds a mistake that was written in another way or that has company.
    """
    for mistake in mistakes:
        if symptom and close(symptom, mistake.symptom):
            return mistake
    for label, value in symptom.items():
        sharing = [m for m in mistakes if label in m.symptom and close(value, m.symptom[label])]
        if len(sharing) == 1 and len(_fractions(value)) >= 2:  # too exact to be chance
            return sharing[0]
    return None


def _fractions(value: Any) -> set[float]:
    if isinstance(value, list):
        return set().union(*map(_fractions, value))
    return {value} if isinstance(value, float) and value % 1 > 0 else set()


def _contents(lesson: str) -> dict[str, Any]:
    own = Path(beside_notebook(lesson)).resolve()
    return _read(own if own.exists() else PACKAGED / f"{lesson}.json")


@cache
def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
