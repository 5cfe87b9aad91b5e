"""The one helper that puts a learner's functions under sliders."""

import base64
import functools
import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import ipywidgets as widgets
import numpy as np
from IPython.display import display

from recitation.kit.canvas import Canvas, Draw
from recitation.kit.controls import Control, Toggle
from recitation.kit.errors import describe, learner_frame

Build = Callable[..., Draw | None]
"""Takes a figure and the learner's functions, makes the artists, and returns how to move them."""


class Cast(NamedTuple):
    """The functions that an explorer runs, a note on whose they are, and any to draw beside."""

    functions: tuple[Any, ...]
    note: str = ""
    beside: tuple[Any, ...] | None = None


casting: Callable[[tuple[Any, ...]], Cast] = Cast
"""A study copy replaces this, to stand the reference in for unsolved exercises."""


@dataclass(frozen=True)
class Explorer:
    """Call it with the learner's functions to show it."""

    build: Build
    controls: Mapping[str, Control]
    size: tuple[float, float]

    def canvas(self, *functions: Any) -> Canvas:
        return Canvas(lambda figure: self.build(figure, *functions), self.size)

    def __call__(self, *functions: Any) -> None:
        if "NBGRADER_EXECUTION" not in os.environ:  # nobody is watching a grader
            View(self, casting(functions)).show()


def explorer(
    size: tuple[float, float] = (8, 3.6), **controls: Control
) -> Callable[[Build], Explorer]:
    """Make an explorer of a build function. Without controls it is a plain figure."""
    return lambda build: Explorer(build, controls, size)


class Panel:
    """One picture with its caption. Failing code leaves one calm line, never a traceback."""

    def __init__(self, explorer: Explorer, functions: tuple[Any, ...], title: str = "") -> None:
        self.canvas = functools.cache(lambda: explorer.canvas(*functions))
        self.title, self.text, self.failed = title, "", False
        self.image = widgets.Image(format="jpeg", layout={"max_width": "100%", "display": "none"})
        self.caption = widgets.HTML()
        layout = {"align_items": "flex-start", "min_width": "0"}
        self.box = widgets.VBox([self.image, self.caption], layout=layout)

    def redraw(self, settings: dict[str, Any]) -> None:
        try:
            with np.errstate(all="ignore"):
                self.image.value, text = self.canvas().frame(settings)
            self.failed = False
        except Exception as error:
            text, self.failed = _calmly(error), True
        self.text = f"{self.title} {text}".strip()
        self.image.layout.display = "none" if self.failed else None
        self.caption.value = f'<div style="line-height:1.5">{html.escape(self.text)}</div>'


class View:
    """An explorer on the page. Each holds its own state, so it outlives later cells."""

    def __init__(self, explorer: Explorer, cast: Cast) -> None:
        built = {name: control.build() for name, control in explorer.controls.items()}
        self.holders = {name: holder for name, (_, holder) in built.items()}
        self.rows = [widget for widget, _ in built.values()]
        self.own = Panel(explorer, cast.functions, cast.note)
        self.reference = Panel(explorer, cast.beside, "The reference.") if cast.beside else None
        self.compare, _ = Toggle("draw the reference beside mine").build()
        self.pictures = widgets.HBox()
        # The browser sends one change at a time and keeps only the newest of those that wait,
        # so a fast drag never queues stale frames.
        for holder in [*self.holders.values(), self.compare]:
            holder.observe(self.redraw, "value")
        self.redraw()

    def redraw(self, _change: object = None) -> None:
        settings = {name: holder.value for name, holder in self.holders.items()}
        panels = [self.own, self.reference] if self.reference and self.compare.value else [self.own]
        for panel in panels:
            panel.redraw(settings)
        self.pictures.children = [panel.box for panel in panels]

    def show(self) -> None:
        if self.own.failed:
            print(self.own.text)
            return
        first_frame = base64.b64encode(self.own.image.value).decode()
        bundle: dict[str, Any] = {"image/jpeg": first_frame, "text/plain": self.own.text}
        rows = [*self.rows, self.compare] if self.reference else self.rows
        if rows:  # a viewer without widgets falls back on the first frame
            controls = widgets.Box(rows, layout={"flex_flow": "row wrap"})
            page = widgets.VBox([controls, self.pictures])
            bundle = page._repr_mimebundle_() | bundle
        display(bundle, raw=True)
        if not rows and self.own.text:
            print(self.own.text)


def _calmly(error: Exception) -> str:
    if isinstance(error, NotImplementedError):
        name = frame[0] if (frame := learner_frame(error)) else "the exercise above"
        return f"This picture runs your code. Write {name}, run its cell, then run this one again."
    return f"No picture yet ({describe(error)}). The exercise's check can tell you more."
