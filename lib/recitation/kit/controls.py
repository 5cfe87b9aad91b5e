"""The controls that an explorer can offer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import ipywidgets as widgets
import traitlets

_LOOK: dict[str, Any] = {"style": {"description_width": "170px"}, "layout": {"width": "440px"}}


class Control(Protocol):
    def build(self) -> tuple[widgets.Widget, Any]:
        """The widget to show, and the object whose `value` trait is the setting."""


@dataclass(frozen=True)
class Slider:
    """A number between two bounds. Whole bounds and a whole `step` give whole numbers."""

    label: str
    low: float
    high: float
    start: float
    step: float | None = None
    log: bool = False

    def build(self) -> tuple[widgets.Widget, Any]:
        common = {"description": self.label, "value": self.start, **_LOOK}
        if self.log:
            low, high = math.log10(self.low), math.log10(self.high)
            step = _fitted(self.step or 0.05, math.log10(self.start) - low)
            common["readout_format"] = ",.0f" if self.low >= 10 else ".3g"
            slider = widgets.FloatLogSlider(min=low, max=high, step=step, **common)
        else:
            whole = all(isinstance(n, int) for n in (self.low, self.high, self.step))
            kind = widgets.IntSlider if whole else widgets.FloatSlider
            step = self.step or _fitted((self.high - self.low) / 100, self.start - self.low)
            slider = kind(min=self.low, max=self.high, step=step, **common)
        return slider, slider


def _fitted(step: float, distance: float) -> float:
    """About this step, but landing on the start: the browser snaps a slider to whole steps."""
    return distance / max(round(distance / step), 1) or step


@dataclass(frozen=True)
class Steps:
    """A step number from 0 to `last`, with a play button."""

    label: str
    last: int
    start: int = 0
    milliseconds: int = 150

    def build(self) -> tuple[widgets.Widget, Any]:
        slider, _ = Slider(self.label, 0, self.last, self.start, step=1).build()
        play = widgets.Play(value=self.start, max=self.last, interval=self.milliseconds)
        widgets.jslink((play, "value"), (slider, "value"))
        return widgets.HBox([slider, play]), slider


@dataclass(frozen=True)
class Choice:
    """One of several options; the first to begin with."""

    label: str
    options: Sequence[str]

    def build(self) -> tuple[widgets.Widget, Any]:
        menu = widgets.Dropdown(description=self.label, options=list(self.options), **_LOOK)
        return menu, menu


@dataclass(frozen=True)
class Toggle:
    label: str
    start: bool = False

    def build(self) -> tuple[widgets.Widget, Any]:
        box = widgets.Checkbox(description=self.label, value=self.start, **_LOOK)
        return box, box


@dataclass(frozen=True)
class Text:
    """A line of text, taken when the learner presses Enter."""

    label: str
    start: str

    def build(self) -> tuple[widgets.Widget, Any]:
        line = widgets.Text(self.start, description=self.label, continuous_update=False, **_LOOK)
        return line, line


class _Presses(traitlets.HasTraits):
    value = traitlets.Tuple()


@dataclass(frozen=True)
class Buttons:
    """A row of buttons. The setting is every press so far, so a frame needs no memory."""

    label: str
    options: Sequence[str]

    def build(self) -> tuple[widgets.Widget, Any]:
        presses = _Presses()

        def press(button: widgets.Button) -> None:
            pressed = button.description
            presses.value = (*presses.value, pressed) if pressed in self.options else ()

        row = [
            widgets.Button(description=option, layout={"width": "auto", "min_width": "40px"})
            for option in [*self.options, "start again"]
        ]
        for button in row:
            button.on_click(press)
        return widgets.HBox([widgets.Label(self.label), *row]), presses
