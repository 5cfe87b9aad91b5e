"""A figure that is drawn once and then redraws only what moves."""

import functools
import io
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from recitation.kit import overflow, theme
from recitation.kit.style import STYLE

DPI = 100  # CSS pixels to an inch


class Caption(NamedTuple):
    """A caption, with the last value of each `Steps` control whose range follows the data."""

    text: str
    last: Mapping[str, int]


Draw = Callable[..., str | Caption | None]
"""Takes the controls' settings, updates the animated artists, and may return a caption."""


class Screen(NamedTuple):
    dark: bool = False
    density: float = 1.0  # device pixels to a CSS pixel


class Canvas:
    """Artists made with `animated=True` move. The rest is drawn again only if limits change."""

    def __init__(self, build: Callable[[Figure], Draw | None], size: tuple[float, float]) -> None:
        with mpl.rc_context(STYLE):
            self.figure = Figure(figsize=size, dpi=DPI, layout="constrained")
            FigureCanvasAgg(self.figure)
            self._draw = build(self.figure)
        moving = self.figure.findobj(lambda artist: artist.get_animated())
        self._moving = sorted(moving, key=lambda artist: artist.get_zorder())
        mapped: list[Any] = self.figure.findobj(lambda a: isinstance(a, AxesImage | Collection))
        self._colormaps = {a: a.get_cmap() for a in mapped if _uses_colormap(a)}
        for image in self.figure.findobj(AxesImage):
            if image.get_interpolation() == "nearest" and image.get_animated():
                image.make_image = functools.partial(_enlarged, image)  # type: ignore[method-assign]
        self.marks: list[overflow.Mark] = []
        self._drawn_limits: list[Any] = []
        self._screen: Screen | None = None

    def update(self, settings: Mapping[str, Any]) -> Caption:
        """Move the artists to these settings."""
        caption = self._draw(**settings) if self._draw else None
        return caption if isinstance(caption, Caption) else Caption(caption or "", {})

    def prepare(self, screen: Screen) -> None:
        """Lay the figure out for a screen, and draw what does not move."""
        if screen != self._screen:
            self._use(screen)
        elif self._drawn_limits != self._limits():
            self._draw_background()

    def paint(self, screen: Screen) -> bytes:
        """The figure as it stands, as a JPEG."""
        self.prepare(screen)
        renderer = self._renderer
        renderer.restore_region(self._background)
        for artist in self._moving:
            artist.draw(renderer)
        self.marks = self._fixed_marks + overflow.find(a for a in self._plotted if a.get_animated())
        overflow.draw(self.marks, renderer)
        size, encoded = (int(renderer.width), int(renderer.height)), io.BytesIO()
        # Compressing a PNG takes several times as long as the whole rest of a frame.
        picture = Image.frombuffer("RGBX", size, renderer.buffer_rgba(), "raw", "RGBX", 0, 1)
        picture.save(encoded, "jpeg", quality=90, subsampling=2 if screen.density >= 2 else 0)
        return encoded.getvalue()

    def frame(self, settings: Mapping[str, Any], screen: Screen | None = None) -> tuple[bytes, str]:
        """The picture for these settings, and its caption."""
        self.prepare(screen := screen or Screen())
        caption = self.update(settings)
        return self.paint(screen), caption.text

    def _limits(self) -> list[Any]:
        return [(axes.get_xlim(), axes.get_ylim()) for axes in self.figure.axes]

    def _use(self, screen: Screen) -> None:
        self.figure.set_dpi(DPI * screen.density)
        settled: set[theme.RGB] = set()
        for artist, light in self._colormaps.items():
            if screen.dark or (self._screen and self._screen.dark):
                colormap = theme.dark_colormap(light) if screen.dark else light
                with artist.callbacks.blocked():  # or its colour bar would be built anew
                    artist.set_cmap(colormap)
                if not isinstance(artist, AxesImage | QuadMesh):
                    settled |= set(map(tuple, colormap(np.arange(colormap.N))[:, :3].tolist()))
        width, height = self.figure.bbox.size
        self._renderer = RendererAgg(int(width), int(height), self.figure.dpi)
        if screen.dark:
            theme.darken(self._renderer, settled)
        self._screen = screen
        self._draw_background()
        self.figure.set_layout_engine("none")  # the axes stay put under the pointer

    def _draw_background(self) -> None:
        shown = [artist for artist in self._moving if artist.get_visible()]
        for artist in shown:  # Matplotlib would paint animated images into the background
            artist.set_visible(False)
        with mpl.rc_context(STYLE):
            self.figure.draw(self._renderer)
        for artist in shown:
            artist.set_visible(True)
        self._background = self._renderer.copy_from_bbox(self.figure.bbox)
        self._plotted = [
            artist
            for axes in self.figure.axes
            if axes.get_label() != "<colorbar>"
            for artist in (*axes.lines, *axes.collections, *axes.patches)
        ]
        self._fixed_marks = overflow.find(a for a in self._plotted if not a.get_animated())
        self._drawn_limits = self._limits()


def _uses_colormap(artist: Any) -> bool:
    return artist.get_array() is not None or artist.colorbar is not None


def _enlarged(image: AxesImage, renderer: Any, *args: Any, **kwargs: Any) -> Any:
    """Colour an image's cells and then enlarge them. Matplotlib colours every screen pixel."""
    axes, values = image.axes, image.get_array()
    left, right, bottom, top = image.get_extent()
    (x0, y0), (x1, y1) = image.get_transform().transform([(left, bottom), (right, top)]).round()
    size = int(abs(x1 - x0)), int(abs(y1 - y0))
    is_plain = image.get_transform().is_affine and image.get_alpha() is None
    if values is None or not is_plain or not 0 < size[0] * size[1] < 4 * np.prod(axes.bbox.size):
        return AxesImage.make_image(image, renderer, *args, **kwargs)
    cells = image.to_rgba(values, bytes=True)
    rows_go_up = (image.origin == "lower") == (y1 > y0)
    cells = cells[:: 1 if rows_go_up else -1, :: 1 if x1 > x0 else -1]
    for axis, pixels in [(1, size[0]), (0, size[1])]:
        centres = (np.arange(pixels) + 0.5) * cells.shape[axis] / pixels
        cells = cells.take(centres.astype(int), axis)
    return cells, min(x0, x1), min(y0, y1), None
