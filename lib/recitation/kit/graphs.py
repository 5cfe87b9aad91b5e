"""Small named graphs, drawn so that nodes can change colour and edges can come and go."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from recitation.kit.style import BLACK, GREY

Layout = Mapping[str, tuple[float, float]]


class GraphPicture:
    """Round nodes, each with its name. `size` is their diameter in points."""

    def __init__(self, axes: Axes, layout: Layout, size: float = 36, margin: float = 0.5) -> None:
        self.axes, self.layout, self.size = axes, layout, size
        places = np.array(list(layout.values()))
        low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        self._nodes = axes.scatter(
            places[:, 0],
            places[:, 1],
            s=size**2,
            c="white",
            edgecolors=BLACK,
            zorder=3,
            animated=True,
        )
        for name, (x, y) in layout.items():
            axes.text(x, y, name, ha="center", va="center", size=9, zorder=4, animated=True)

    def arrows(self, edges: Iterable[tuple[str, str]]) -> None:
        gap = self.size / 2
        look = {"arrowstyle": "-|>", "color": GREY, "shrinkA": gap, "shrinkB": gap}
        for tail, head in edges:
            self.axes.annotate("", self.layout[head], self.layout[tail], arrowprops=look)

    def lines(self, **look: Any) -> LineCollection:
        """An empty set of edges, to fill with `join`."""
        lines = LineCollection([], animated=True, **look)
        self.axes.add_collection(lines, autolim=False)
        return lines

    def join(self, lines: LineCollection, edges: Iterable[Iterable[str]]) -> None:
        lines.set_segments([[self.layout[name] for name in edge] for edge in edges])

    def key(self, colour: str, label: str) -> None:
        """Say in the legend what a node's colour means."""
        self.axes.plot([], [], "o", ms=11, mfc=colour, mec=BLACK, label=label)

    def paint(self, colours: Mapping[str, str]) -> None:
        self._nodes.set_facecolor([colours.get(name, "white") for name in self.layout])
