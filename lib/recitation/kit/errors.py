"""How a failure reaches a learner: a few plain lines in place of a traceback."""

import linecache
import traceback
from typing import Any

Symptom = dict[str, Any]
"""What went wrong, as plain data: each failed case or property, and what it gave."""

IN_YOUR = "in your "


class Wrong(AssertionError):
    """A check has failed. Answers that are wrong in the same way have the same symptom."""

    def __init__(self, message: str, symptom: Symptom | None = None) -> None:
        super().__init__(message)
        self.symptom = symptom or {}

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of the stack
        return str(self).splitlines()


class NotWritten(Wrong):
    """The answer, or one that it calls, is still the stub."""


def learner_frame(error: BaseException) -> tuple[str, str] | None:
    """The function and the line of notebook code that an error last passed through."""
    found = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__" and frame.f_code.co_name != "<module>":
            found = frame.f_code.co_name, linecache.getline(frame.f_code.co_filename, line).strip()
    return found


def whereabouts(error: BaseException) -> str:
    """Where in the learner's code an error arose, if it did. From a worker it comes as a note."""
    if frame := learner_frame(error):
        return f"{IN_YOUR}{frame[0]}, at: {frame[1]}".removesuffix(", at: ")
    return next((note for note in getattr(error, "__notes__", []) if note.startswith(IN_YOUR)), "")


def describe(error: BaseException) -> str:
    """The error in one line, with the learner's own line where there is one."""
    return ", ".join(filter(None, [headline(error), whereabouts(error)]))


def headline(error: BaseException) -> str:
    """The error's kind and the start of its message."""
    message = " ".join(str(error)[:300].split())
    return type(error).__name__ + (f": {message}" if message else "")
