"""One look for every figure. Colour-blind readers can tell these Okabe–Ito colours apart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from recitation.kit.arrays import Array, Matrix, Vector

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW = "#CC79A7", "#56B4E9", "#F0E442"
BLACK, GREY, PALE = "#111111", "#777777", "#DDDDDD"

SCENERY = "scenery"
"""The `gid` of an artist that may leave the axes without a mark, such as a backdrop."""

# Figures are written for white paper. `theme` exchanges their colours in a dark notebook.
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.facecolor": "white",
    "font.size": 10,
    "image.cmap": "cividis",
    "legend.frameon": False,
}

_TURN = np.linspace(0, 2 * np.pi, 33)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def legend(figure: Figure, columns: int = 5) -> None:
    """List every labelled artist below the axes, where nothing that moves can cover the list."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= zip(labels, handles, strict=True)
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def ellipse(mean: Vector | Array, covariance: Matrix | Array, sds: float = 2.0) -> Array:
    """The outline `sds` standard deviations from a 2-D mean. Leading axes give many outlines."""
    variances, directions = np.linalg.eigh(covariance)
    axes = directions * np.sqrt(np.maximum(variances, 0))[..., None, :]
    return np.asarray(mean)[..., None, :] + sds * _CIRCLE @ np.swapaxes(axes, -1, -2)


def bell(x: Array, mean: float, variance: float) -> Array:
    """The density of a one-dimensional Gaussian."""
    return np.exp(-0.5 * (x - mean) ** 2 / variance) / np.sqrt(2 * np.pi * variance)


class Estimate:
    """A moving curve inside a band of two standard deviations."""

    def __init__(self, axes: Axes, colour: str, label: str, dashes: str = "-") -> None:
        (self._band,) = axes.fill([0], [0], color=colour, alpha=0.2, lw=0, animated=True)
        (self._line,) = axes.plot([], [], dashes, color=colour, label=label, animated=True)

    def set(self, t: Vector, mean: Vector, variance: Vector) -> None:
        width = 2 * np.sqrt(np.maximum(variance, 0))
        self._line.set_data(t, mean)
        self._band.set_xy(np.c_[np.r_[t, t[::-1]], np.r_[mean - width, (mean + width)[::-1]]])


class Bars:
    """Bars one apart whose ends move. As one artist, they are far quicker than `Axes.bar`'s."""

    def __init__(
        self, axes: Axes, colour: str, label: str, first: float = 1, width: float = 0.7
    ) -> None:
        self._bars = PolyCollection([], facecolors=colour, lw=0, label=label, animated=True)
        self._corners = first + width / 2 * np.array([-1, -1, 1, 1])
        axes.add_collection(self._bars)

    def set(self, tops: Any, bottoms: Any = 0) -> None:
        y = np.column_stack(np.broadcast_arrays(bottoms, tops, tops, bottoms))
        x = self._corners + np.arange(len(y))[:, None]
        self._bars.set_verts(list(np.dstack([x, y])))
