"""A figure that is drawn once and then redraws only what moves."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from recitation.kit.style import STYLE

Draw = Callable[..., str | None]
"""Takes the controls' settings, updates the animated artists, and may return a caption."""


class Canvas:
    """Artists made with `animated=True` move. Axes, limits, labels and the legend stay."""

    def __init__(self, build: Callable[[Figure], Draw | None], size: tuple[float, float]) -> None:
        with mpl.rc_context(STYLE):
            self.figure = Figure(figsize=size, dpi=100, layout="constrained")
            self._agg = FigureCanvasAgg(self.figure)
            self._draw = build(self.figure)
            moving = self.figure.findobj(lambda artist: artist.get_animated())
            self._moving = sorted(moving, key=lambda artist: artist.get_zorder())
            shown = [artist for artist in moving if artist.get_visible()]
            for artist in shown:  # Matplotlib would paint animated images into the background
                artist.set_visible(False)
            self._agg.draw()
            for artist in shown:
                artist.set_visible(True)
        self._background = self._agg.copy_from_bbox(self.figure.bbox)

    def frame(self, settings: dict[str, Any]) -> tuple[bytes, str]:
        """The picture for these settings, and its caption."""
        caption = self._draw(**settings) if self._draw else None
        self._agg.restore_region(self._background)
        for artist in self._moving:
            self.figure.draw_artist(artist)
        size, pixels = self._agg.get_width_height(), self._agg.buffer_rgba()
        encoded = io.BytesIO()
        # Compressing a PNG takes several times as long as the whole rest of a frame.
        picture = Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1)
        picture.save(encoded, "jpeg", quality=92, subsampling=0)
        return encoded.getvalue(), caption or ""
