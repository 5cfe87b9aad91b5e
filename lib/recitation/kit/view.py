"""An explorer on the page: its controls, its pictures, and what makes them redraw."""

import base64
import gc
import html
import itertools
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import ipywidgets as widgets
import numpy as np
from IPython import get_ipython
from matplotlib.text import Text

from recitation.kit import live, page, pointer, watchdog
from recitation.kit.canvas import DPI, Canvas, Caption, Screen
from recitation.kit.controls import Player, Toggle
from recitation.kit.errors import describe, learner_frame

if TYPE_CHECKING:
    from recitation.kit.explorer import Explorer

BEYOND = "A triangle at the edge marks a value beyond the axes."
# Jupyter's server leaves Nagle's algorithm on, which holds a smaller message back for 40 ms.
_PADDED_BYTES = 70_000
_OBJECTS_TO_A_COLLECTION = 100_000
_SECONDS_AFTER_STOP = 1.0  # in which moves made during an endless loop do not start it again


class Code(NamedTuple):
    """The functions that an explorer runs, and what to say of them."""

    functions: tuple[Any, ...]
    note: str = ""
    is_learners: bool = True  # every one of them
    reference: tuple[Any, ...] | None = None  # to draw beside them on request


choose_code: Callable[[tuple[Any, ...]], Code] = Code
"""A study copy replaces this, so that the reference stands in for what is not written yet."""

_drawing = threading.RLock()  # JupyterLab may handle widgets in one thread and cells in another
_serial = itertools.count()


class Panel:
    """One picture with its caption. Failing code leaves one calm line, never a traceback."""

    def __init__(self, explorer: "Explorer", code: Code) -> None:
        self.explorer, self.code = explorer, code
        self.canvas: Canvas | None = None
        self.jpeg, self.text, self.printed = b"", "", ""
        self.error: BaseException | None = None

    def redraw(self, update: Callable[[Canvas], str], screen: Screen, retry_name: str) -> None:
        self.jpeg, self.error = b"", None
        with live.capturing_prints() as printed, np.errstate(all="ignore"):
            try:
                with watchdog.guard(retry_name):
                    self.canvas = self.canvas or self._build()
                    self.canvas.prepare(screen)
                    text = self._worded(update(self.canvas))
                self.jpeg = self.canvas.paint(screen)
                text += f" {BEYOND}" if self.canvas.marks else ""
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                text, self.error = _why_no_picture(error), error
        self.text, self.printed = f"{self.code.note} {text}".strip(), printed.text.rstrip()

    def source(self) -> bytes | None:
        """The picture as a data URL, which a browser shows sooner than it does a blob.

        Bytes travel beside a message's JSON, and so are neither escaped nor parsed.
        """
        return b"data:image/jpeg;base64," + base64.b64encode(self.jpeg) if self.jpeg else None

    def _build(self) -> Canvas:
        canvas = self.explorer.canvas(*map(live.protected, self.code.functions))
        if not self.code.is_learners:
            for text in canvas.figure.findobj(Text):
                text.set_text(self._worded(text.get_text()))
        return canvas

    def _worded(self, text: str) -> str:
        """Nothing that the reference drew is called the learner's."""
        if self.code.is_learners:
            return text
        pattern = r"\b[Yy]our\b(?! (move|turn))"
        return re.sub(pattern, lambda word: "The" if word[0] == "Your" else "the", text)


class View:
    """Each holds its own state, so it outlives later cells."""

    last_screen = Screen()  # the best guess for a view that the browser has yet to see

    def __init__(self, explorer: "Explorer", functions: tuple[Any, ...]) -> None:
        self.explorer, self.screen = explorer, View.last_screen
        self._choose = choose_code
        self._followed = [live.follow(function) for function in functions]
        built = {name: control.build() for name, control in explorer.controls.items()}
        self.holders = {name: holder for name, (_, holder) in built.items()}
        self.compare, _ = Toggle("draw the reference beside mine").build()
        self.rows = [*(widget for widget, _ in built.values()), self.compare]
        pointers = {n: c for n, c in explorer.controls.items() if isinstance(c, pointer.Pointer)}
        self._pointer_name = next(iter(pointers), "")
        self._pointer = pointers.get(self._pointer_name)
        self.reference: Panel | None = None
        self.picture = page.Picture()
        self.picture.on_msg(lambda _widget, request, _buffers: self.answer(request))
        self._is_busy, self._is_shown, self._stopped_at = False, False, -np.inf
        # The browser sends one change at a time and keeps only the newest of those that wait,
        # so a fast drag never queues stale frames.
        for holder in [*self.holders.values(), self.compare]:
            holder.observe(lambda _change: self.redraw(), "value")
        self._load()
        self.redraw(retry_name=explorer.build.__qualname__)

    def show(self) -> None:
        controls = widgets.Box(self.rows, layout={"flex_flow": "row wrap"})
        page.show([controls], self.picture, self._still(), self.own.text)
        self._is_shown = True
        if self._followed and (shell := get_ipython()):
            shell.events.register("post_run_cell", self.notice_edits)

    def notice_edits(self, _result: object = None) -> None:
        """Flag the picture if its code has changed. The browser asks for it once it is in sight."""
        if self.picture.is_stale:
            return
        now, before = live.dependencies(self._code().functions), self._dependencies
        if now.keys() != before.keys() or any(now[name] is not before[name] for name in now):
            self.picture.is_stale = True

    def answer(self, request: dict[str, Any]) -> None:
        """Act on a message from the browser. It waits for an answer, so there always is one."""
        with _drawing:
            if request.get("is_removed"):  # its cell was run again; a canvas holds about 10 MB
                self.own.canvas, self.reference, self.picture.is_stale = None, None, True
                return
            screen = View.last_screen = Screen(**request["screen"])
            is_outdated = self.picture.is_stale or screen != self.screen
            touches = request["touches"] if self.own.canvas else []
            if not (is_outdated or touches):
                self.picture.send({})
                return
            if touches and self.own.canvas:
                self._is_busy, strokes = True, self.holders[self._pointer_name]
                strokes.value = pointer.touched(strokes.value, self.own.canvas.figure, touches)
            self._is_busy, self.screen = False, screen
            self.redraw(is_answer=True)
            if is_outdated and self._is_shown:
                page.update_still(self.picture, self._still(), self.own.text)

    def touch(self, *points: pointer.Point, panel: int | None = None) -> None:
        """For tests: press at the first of these points of the data, and drag through the rest."""
        assert self._pointer and self.own.canvas, self.own.text
        panel = self._pointer.panels[0] if panel is None else panel
        touches = pointer.touches_along(self.own.canvas.figure, points, panel)
        self.answer({"screen": self.screen._asdict(), "touches": touches})

    def redraw(self, *, is_answer: bool = False, retry_name: str = "") -> None:
        with _drawing, _collecting_rarely():
            if self._is_busy:  # the view itself has moved a control
                return
            self._is_busy = True
            try:
                sys.stdout.flush()  # waits for the readout to be sent, which computing would delay
                if self.picture.is_stale:
                    self._load()
                if time.monotonic() > self._stopped_at + _SECONDS_AFTER_STOP:
                    self.own.redraw(self._update, self.screen, retry_name)
                    if isinstance(self.own.error, watchdog.RunawayError | KeyboardInterrupt):
                        self._pause()
                panels = [self.own]
                if self.reference and self.compare.value:
                    self.reference.redraw(self._update, self.screen, "")
                    panels.append(self.reference)
                self._send(panels, is_answer)
                sys.stdout.flush()  # and for the frame, which the next collection would delay
            finally:
                self._is_busy = False

    def _code(self) -> Code:
        return self._choose(tuple(latest() for latest in self._followed))

    def _load(self) -> None:
        code, self._stopped_at = self._code(), -np.inf
        self._dependencies = live.dependencies(code.functions)
        self.own, self.reference = Panel(self.explorer, code), None
        if code.reference:
            self.reference = Panel(self.explorer, Code(code.reference, "The reference.", False))
        self.compare.layout.display = None if code.reference else "none"
        self.picture.is_stale = False

    def _update(self, canvas: Canvas) -> str:
        caption = self._draw(canvas)
        if canvas is self.own.canvas and caption.last:
            before = [self.holders[name].value for name in caption.last]
            for name, last in caption.last.items():
                self.holders[name].end_at(last)
            if before != [self.holders[name].value for name in caption.last]:
                caption = self._draw(canvas)
        return caption.text

    def _draw(self, canvas: Canvas) -> Caption:
        return canvas.update({name: holder.value for name, holder in self.holders.items()})

    def _pause(self) -> None:
        self._stopped_at = time.monotonic()
        for holder in self.holders.values():
            if isinstance(holder, Player):
                holder.pause()

    def _send(self, panels: Sequence[Panel], is_answer: bool) -> None:
        width, height = (round(DPI * inches) for inches in self.explorer.size)
        pictures = []
        for panel in panels:
            picture = {"source": panel.source(), "caption": panel.text, "printed": panel.printed}
            areas = []
            if self._pointer and panel.canvas:
                areas = self._pointer.layout(panel.canvas.figure)
            pictures.append(picture | {"width": width, "height": height, "panels": areas})
        self.picture.frame = {
            "pictures": pictures,
            "screen": self.screen._asdict(),
            "is_answer": is_answer,
            "serial": next(_serial),  # an equal frame would not be sent
            "padding": " " * (_PADDED_BYTES - sum(len(panel.jpeg) for panel in panels) * 4 // 3),
        }

    def _still(self) -> str:
        caption = f"<p>{html.escape(self.own.text)}</p>"
        if not (url := self.own.source()):
            return caption
        source, width = url.decode(), round(DPI * self.explorer.size[0])
        image = f'<img src="{source}" width="{width}" style="max-width:100%" alt="A saved picture">'
        return image + caption + (page.saved_note("This picture is saved.") if self.holders else "")


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Most of a frame's objects die with it, and a hunt for cycles among them can take 200 ms.

    The collector is not turned off, because an endless loop may make cycles without end.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_TO_A_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _why_no_picture(error: BaseException) -> str:
    if isinstance(error, NotImplementedError):
        name = frame[0] if (frame := learner_frame(error)) else "the exercise above"
        return f"This picture runs your code. It appears when you write {name} and run its cell."
    if isinstance(error, watchdog.RunawayError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted. Move a control or run this cell to draw again."
    return f"No picture yet ({describe(error)}). The exercise's check can tell you more."
