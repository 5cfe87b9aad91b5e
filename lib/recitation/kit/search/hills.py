"""A walk over measured hills, and the explorer that plans it."""

import functools
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from recitation.kit.arrays import Matrix
from recitation.kit.canvas import Draw
from recitation.kit.checking import Answer
from recitation.kit.controls import Choice, Slider
from recitation.kit.explorer import explorer
from recitation.kit.pointer import Pointer, Strokes
from recitation.kit.search.drawing import points
from recitation.kit.search.grids import Cell, Grid
from recitation.kit.search.problems import Route, path_cost
from recitation.kit.search.replay import Spy
from recitation.kit.search.sketch import fault_of
from recitation.kit.style import BLACK, BLUE, ORANGE, RED, legend
from recitation.kit.terrain import elevation

CELL_METRES, METRES_AN_HOUR = 370, 5000
START, GOAL = (56, 5), (9, 26)
FLAT, CLIMBING = "your grid_heuristic", "that, plus the climb to the goal"


@functools.cache
def heights() -> Matrix:
    """A part of the elevation model. Every fourth row and fifth column make square cells."""
    return elevation()[160:304:4, :300:5]


def rise(cell: Cell, to: Cell) -> float:
    """How many metres higher the second cell is, or 0."""
    return max(0, heights().item(to[1], to[0]) - heights().item(cell[1], cell[0]))


class Hills:
    """A step costs its length in cells, and a metre of climb as much as `effort` metres more."""

    def __init__(self, effort: float) -> None:
        self.grid = _open_ground()
        # To 20 binary places, so that sums are exact and equal routes never differ by rounding.
        self._per_metre = round(effort / CELL_METRES * 2**20) / 2**20
        self.successors = functools.cache(self._successors)

    def climb_cost(self, cell: Cell, to: Cell) -> float:
        return self._per_metre * rise(cell, to)

    def _successors(self, cell: Cell) -> tuple[tuple[Cell, float], ...]:
        return tuple([(to, length + self._per_metre * up) for to, length, up in _steps(cell)])

    def describe(self, path: Route, ends: tuple[Cell, Cell]) -> str:
        if fault := fault_of(path, self.grid, ends):
            return fault
        cells = [(x, y) for x, y in path or []]
        hours = path_cost(cells, self.successors) * CELL_METRES / METRES_AN_HOUR
        return f"{hours:.2f} hours, {sum(rise(*step) for step in pairwise(cells)):.0f} m up"


@functools.cache
def _open_ground() -> Grid:
    return Grid(np.ones(heights().shape))


@functools.cache
def _steps(cell: Cell) -> list[tuple[Cell, float, float]]:
    """Each neighbour, with the step's length and rise. These are the same at every effort."""
    return [(to, length, rise(cell, to)) for to, length in _open_ground().successors(cell)]


@explorer(
    size=(8, 4.8),
    effort=Slider("a metre up costs … metres along", 0, 30, start=8, step=1),
    heuristic=Choice("heuristic of A*", [FLAT, CLIMBING]),
    drags=Pointer("Drag the start or the goal.", step=(1, 1), example=[[GOAL, (43, 33)]]),
)
def hike(
    figure: Figure, uniform_cost: Answer, greedy: Answer, astar: Answer, grid_heuristic: Answer
) -> Draw:
    """The quickest walk over measured hills, by A* and by two baselines."""
    axes = figure.subplots()
    axes.set(xlabel=f"column x ({CELL_METRES} m each)", ylabel="row y")
    land = axes.imshow(heights(), cmap="gray", vmin=0, interpolation="bicubic")
    bar = figure.colorbar(land, ax=axes, shrink=0.7, aspect=25, pad=0.02, label="height (m)")
    bar.ax.set_ylim(heights().min(), heights().max())
    (seen,) = axes.plot([], [], "s", color=BLUE, ms=3, mew=0, label="A* expands", animated=True)
    (beeline,) = axes.plot([], [], "--", color=ORANGE, lw=2, label="greedy", animated=True)
    (route,) = axes.plot([], [], color=RED, lw=3, label="A*", animated=True)
    markers = [
        axes.plot([], [], shape, color=BLACK, mfc="white", ms=size, label=name, animated=True)[0]
        for shape, size, name in [("o", 10, "start"), ("*", 16, "goal")]
    ]
    legend(figure)
    hills_at = functools.lru_cache(1)(Hills)

    def draw(effort: int, heuristic: str, drags: Strokes) -> str:
        hills, ends = hills_at(effort), [START, GOAL]
        for drag in drags:
            if (grabbed := drag.nearest(ends, within=20)) is not None:
                ends[grabbed] = drag.cells()[-1]
        start, goal = ends

        def flat(cell: Cell) -> float:
            return grid_heuristic(cell, goal)

        def climbing(cell: Cell) -> float:
            return flat(cell) + hills.climb_cost(cell, goal)

        report = []

        def plan(name: str, search: Answer, *guide: Answer) -> tuple[Route, list[Cell]]:
            path = search(start, goal, spy := Spy(hills.successors), *guide)
            result = hills.describe(path, (start, goal))
            report.append(f"{name}: {result}, after {len(spy.expanded)} expansions.")
            return path, spy.expanded

        path, expanded = plan("A*", astar, flat if heuristic == FLAT else climbing)
        route.set_data(*points(path))
        seen.set_data(*points(expanded))
        plan("Uniform cost", uniform_cost)
        beeline.set_data(*points(plan("Greedy", greedy, flat)[0]))
        for marker, end in zip(markers, ends, strict=True):
            marker.set_data(*points([end]))
        return " ".join(report)

    return draw
