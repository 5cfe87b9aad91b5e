"""The moving parts that the tree search explorers share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recitation.kit.checking import Answer
from recitation.kit.mcts.games import CONNECT_FOUR
from recitation.kit.mcts.tree import Node
from recitation.kit.style import BLACK, BLUE, GREY, ORANGE, PALE, SKY, Bars


class Scores:
    """Each option's UCB score, as its mean with the bonus on top."""

    def __init__(self, axes: Axes, options: Sequence[str], ucb: Answer, top: float) -> None:
        axes.set(ylabel="UCB score", xlim=(0.4, len(options) + 0.6), ylim=(0, top))
        axes.set_xticks(range(1, len(options) + 1), options)
        self._means, self._bonuses = Bars(axes, BLUE, "mean so far"), Bars(axes, SKY, "bonus")
        self._ucb, self._top = ucb, top
        (self._infinite,) = axes.plot(
            [], [], ls="", marker="$∞$", color=BLACK, ms=13, animated=True
        )

    def set(self, options: Sequence[tuple[float, int]], N: int, C: float) -> None:
        """Each option is its U and its N."""
        means = [U / max(n, 1) for U, n in options]
        self._means.set(means)
        scores = np.array([self._ucb(U, n, N, C) for U, n in options], dtype=float)
        is_infinite = scores == np.inf
        self._bonuses.set(np.where(is_infinite, self._top, scores), means)
        self._infinite.set_data(
            1 + np.flatnonzero(is_infinite), [0.93 * self._top] * is_infinite.sum()
        )


class Board:
    """A Connect Four board whose last stone is marked."""

    def __init__(self, axes: Axes, first: str, second: str) -> None:
        axes.set(xlabel="column", xlim=(0.4, 7.6), ylim=(-0.6, 5.6), xticks=range(1, 8), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.plot(*np.mgrid[1:8, 0:6].reshape(2, -1), "o", ms=22, mfc="white", color=PALE)
        self._sides = [
            axes.plot([], [], "o", ms=22, color=colour, animated=True)[0]
            for colour in (BLUE, ORANGE)
        ]
        axes.plot([], [], "o", ms=9, color=BLUE, label=first)
        axes.plot([], [], "o", ms=9, color=ORANGE, label=second)
        (self._last,) = axes.plot([], [], ".", color=BLACK, label="last move", animated=True)

    def set(self, moves: str) -> None:
        cells = np.reshape(CONNECT_FOUR.stones(moves), (-1, 2)) + np.array([1, 0])
        for n, side in enumerate(self._sides):
            side.set_data(*cells[n::2].T)
        self._last.set_data(*cells[-1:].T)


def by_column(values: Mapping[int, float]) -> list[float]:
    return [values.get(column, 0) for column in range(1, 8)]


class Visits:
    """The share of a Connect Four search that went to each column."""

    def __init__(self, axes: Axes) -> None:
        axes.set(ylabel="visits", xlim=(0.4, 7.6), ylim=(0, 1.25), xticks=[])
        axes.set_yticks([0, 1], ["0", "all"])
        self._bars = Bars(axes, GREY, "visits")

    def set(self, root: Node) -> None:
        self._bars.set(by_column({child.move: child.N / max(root.N, 1) for child in root.children}))


def panels(figure: Figure, layout: str, widths: Sequence[float]) -> dict[str, Axes]:
    """Axes by letter, with a low strip above a tall row."""
    return figure.subplot_mosaic(layout, height_ratios=[1, 4], width_ratios=widths)
