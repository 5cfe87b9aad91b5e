"""Finds what lies beyond its axes, and marks it with a triangle at the edge."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from recitation.kit.arrays import Array
from recitation.kit.style import BLACK, SCENERY

# Each edge's triangle, the coordinate that crosses it, and the direction of crossing.
_EDGES = [("<", 0, -1), (">", 0, 1), ("v", 1, -1), ("^", 1, 1)]
_SIZE = 7  # of a triangle, in points
_MAX_NUMBERS = 12  # more would cover each other


class Mark(NamedTuple):
    """Where one artist leaves its axes by one edge."""

    artist: Artist
    edge: str
    pixels: Array
    value: float | None  # of a bar or a lone point, whose size the triangle alone would hide


def find(artists: Iterable[Artist]) -> list[Mark]:
    return [mark for artist in artists if _is_data(artist) for mark in _marks(artist)]


def _is_data(artist: Any) -> bool:
    is_plotted = artist.axes is not None and artist.get_visible() and artist.get_clip_on()
    return is_plotted and artist.get_gid() != SCENERY and artist.get_alpha() != 0


def _marks(artist: Any) -> Iterator[Mark]:
    points, is_joined = _pixels(artist)
    box, size = artist.axes.bbox.get_points(), _SIZE * artist.figure.dpi / 72
    if not ((points < box[0]) | (points > box[1])).any():
        return
    points = np.clip(points[~np.isnan(points).any(axis=1)], -1e12, 1e12)
    for edge, k, sign in _EDGES:
        excess = sign * (points[:, k] - box[max(sign, 0), k])
        beyond = np.flatnonzero(excess > size / 5)
        if not len(beyond):
            continue
        if is_joined:  # one triangle where each excursion goes furthest
            runs = np.split(beyond, np.flatnonzero(np.diff(beyond) > 1) + 1)
            beyond = np.array([run[excess[run].argmax()] for run in runs])
        places, value = points[beyond], None
        if isinstance(artist, Rectangle):
            places = places[:1].copy()
            places[0, 1 - k] = (points[:, 1 - k].min() + points[:, 1 - k].max()) / 2
        is_bar = isinstance(artist, Rectangle) and artist.get_data_transform() is _data(artist)
        if (is_bar or len(points) == 1) and excess.max() < 1e11:
            value = float(_data(artist).inverted().transform(places)[0, k])
        places = np.clip(places, box[0] + size / 2, box[1] - size / 2)
        _, apart = np.unique(places[:, 1 - k] // (1.5 * size), return_index=True)
        yield Mark(artist, edge, places[apart], value)


def _data(artist: Any) -> Any:
    return artist.axes.transData


def _pixels(artist: Any) -> tuple[Array, bool]:
    """An artist's points on the screen, and whether lines join them."""
    if isinstance(artist, Line2D):
        points, is_joined = artist.get_xydata(), artist.get_linestyle() != "None"
        return _transformed(artist.get_transform(), points), is_joined
    if isinstance(artist, PathCollection):
        return _transformed(artist.get_offset_transform(), artist.get_offsets()), False
    paths: Any = []
    if isinstance(artist, Patch):
        paths = [artist.get_path()]
    elif isinstance(artist, LineCollection | PolyCollection) and not hasattr(artist, "U"):
        paths = artist.get_paths()  # a quiver, which has a U, keeps its arrows in other units
    corners = [
        p.vertices if p.codes is None else p.vertices[p.codes != Path.CLOSEPOLY] for p in paths
    ]
    return _transformed(artist.get_transform(), np.concatenate([np.empty((0, 2)), *corners])), True


def _transformed(transform: Any, points: Any) -> Array:
    points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan).reshape(-1, 2)
    return transform.transform(np.clip(points, -1e200, 1e200))  # infinity times 0 would be NaN


def draw(marks: list[Mark], renderer: Any) -> None:
    numbered = sum(mark.value is not None for mark in marks) <= _MAX_NUMBERS
    for mark in marks:
        look: dict[str, Any] = {"ls": "", "ms": _SIZE, "mec": BLACK, "mew": 0.6}
        parts: list[Artist] = [
            Line2D(*mark.pixels.T, marker=mark.edge, mfc=_colour(mark.artist), **look)
        ]
        if mark.value is not None and numbered:
            parts.append(_number(mark, renderer.points_to_pixels(_SIZE)))
        for part in parts:
            part.set_figure(mark.artist.figure)
            part.set_transform(IdentityTransform())
            part.draw(renderer)


def _number(mark: Mark, gap: float) -> Text:
    dx, dy, across, up = {
        "<": (1, 0, "left", "center"),
        ">": (-1, 0, "right", "center"),
        "v": (0, 1, "center", "bottom"),
        "^": (0, -1, "center", "top"),
    }[mark.edge]
    x, y = mark.pixels[0] + gap * np.array([dx, dy])
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
    return Text(x, y, f"{mark.value:.4g}", size=8, ha=across, va=up, color=BLACK, bbox=box)


def _colour(artist: Any) -> Any:
    if isinstance(artist, Line2D):
        return to_rgb(artist.get_color())
    colours = np.reshape([*artist.get_facecolor(), *artist.get_edgecolor()], (-1, 4))
    is_mixed = isinstance(artist, Collection) and artist.get_array() is not None
    shown = colours[colours[:, 3] > 0]
    return "white" if is_mixed or not len(shown) else tuple(shown[0, :3])
