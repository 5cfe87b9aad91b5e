"""By-hand answers: a dict of parts. The visible check reads their form, never their value."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from recitation.kit.errors import NotWritten, Wrong
from recitation.kit.values import plain, show

Reader = Callable[[Any], Any]
"""Takes a plain value to its standard spelling, or raises ValueError naming the wanted form."""


class Form:
    """The parts of a by-hand answer. Calling it is the visible check."""

    def __init__(self, exercise: str, /, **parts: Reader) -> None:
        self.exercise, self.parts = exercise, parts

    def read(self, answer: Any) -> tuple[dict[str, Any], dict[str, str]]:
        """The parts that can be marked, and what is amiss with each of the others."""
        if not isinstance(answer, Mapping):
            raise Wrong(
                f"✗ {self.exercise} must stay a dict with the keys {', '.join(self.parts)}."
            )
        values, problems = {}, {}
        for part, reader in self.parts.items():
            if answer.get(part, ...) is ...:
                problems[part] = "is still blank"
                continue
            try:
                values[part] = reader(plain(answer[part]))
            except ValueError as wanted:
                problems[part] = f"should be {wanted}, not {show(answer[part], 60)}"
        return values, problems

    def __call__(self, answer: Any) -> None:
        values, problems = self.read(answer)
        if all(answer.get(part, ...) is ... for part in self.parts):
            raise NotWritten(f"… {self.exercise} is not written yet.")
        lines = [f"… {part} {problem}." for part, problem in problems.items()]
        if not values:
            raise Wrong("\n".join(lines))
        # One bad part must not cost the others their marks, so it is reported and not raised.
        print(
            "\n".join(lines)
            or f"✓ {self.exercise} has the right form. Its values are marked separately."
        )


def number(value: Any) -> float:
    while isinstance(value, list) and len(value) == 1:  # a 1×1 matrix is a number
        value = value[0]
    if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value):
        raise ValueError("a number")
    return float(value)


def numbers(count: int) -> Reader:
    def read(value: Any) -> list[float]:
        if not isinstance(value, list) or len(value) != count:
            raise ValueError(f"a list of {count} numbers")
        return [number(item) for item in value]

    return read


def yes_no(value: Any) -> bool:
    spellings = {"true": True, "yes": True, "false": False, "no": False}
    if (word := str(value).strip().lower()) not in spellings:
        raise ValueError("True or False")
    return spellings[word]


def one_of(*options: str) -> Reader:
    def read(value: Any) -> str:
        for option in options:
            if str(value).strip().casefold() == option.casefold():
                return option
        raise ValueError("one of " + ", ".join(map(repr, options)))

    return read


def names(value: Any) -> list[str]:
    """Names in order, as a list or as one string such as "S A G" or "S -> A -> G"."""
    if isinstance(value, str):
        value = re.findall(r"\w+", value)
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise ValueError("a list of names")
    return [name.strip().upper() for name in value]


def name_set(value: Any) -> list[str]:
    """Names in any order."""
    return sorted(set(names(value)))
