"""The maps and graphs of the search lesson. All are made up."""

import math
from functools import cache

import networkx as nx
import numpy as np

from recitation.kit.search.grids import Cell, Grid
from recitation.kit.search.problems import Problem, problem

WIDTH, HEIGHT = 34, 21
START, GOAL = (3, 12), (30, 8)

# Each wall is a block of cells: its columns and its rows, ends included.
_WALLS = {
    "a pocket": [(19, 19, 4, 15), (12, 19, 4, 4), (12, 19, 15, 15)],
    "two doors": [
        *[(11, 11, 0, 1), (11, 11, 4, 13), (11, 11, 16, 20)],
        *[(24, 24, 0, 1), (24, 24, 4, 20), (15, 23, 6, 6)],
    ],
    "open ground": [],
}
MAPS = list(_WALLS)


@cache
def floor(name: str = "a pocket") -> Grid:
    is_open = np.ones((HEIGHT, WIDTH), dtype=bool)
    for left, right, top, bottom in _WALLS[name]:
        is_open[top : bottom + 1, left : right + 1] = False
    return Grid(is_open)


def rooms(rng: np.random.Generator, across: int, down: int, side: int = 8) -> Grid:
    """A building whose rooms all connect: by the doors of a random tree, and a few more."""
    is_open = np.ones((down * side + 1, across * side + 1), dtype=bool)
    is_open[::side] = is_open[:, ::side] = False
    plan = nx.grid_2d_graph(across, down)
    for wall in plan.edges.values():
        wall["weight"] = rng.random()
    tree = nx.minimum_spanning_tree(plan)
    for (x, y), (next_x, next_y) in plan.edges:
        if tree.has_edge((x, y), (next_x, next_y)) or rng.random() < 0.55:
            door = rng.integers(1, side - 1) + np.arange(2)
            if x == next_x:
                is_open[next_y * side, x * side + door] = True
            else:
                is_open[y * side + door, next_x * side] = True
    return Grid(is_open)


def true_costs(grid: Grid, origin: Cell) -> dict[Cell, float]:
    """The cost of the best path between the origin and each cell that it can reach."""
    graph = nx.Graph({origin: []})
    graph.add_weighted_edges_from(
        (cell, child, cost)
        for cell in grid.cells()
        for child, cost in grid.successors(cell)
        if cell < child
    )
    return nx.single_source_dijkstra_path_length(graph, origin)


TOWNS = {
    "S": (2, 3), "A": (0, 5), "B": (0, 1), "C": (4.4, 4.8), "D": (5, 3), "E": (4, 0.5),
    "F": (8, 3), "H": (8, 6), "J": (8, 0), "K": (10.6, 4.8), "G": (12, 2.5),
}  # fmt: skip
_ROADS = problem(
    "SA 3, SB 3, SC 3, SD 3, SE 4, AC 5, BE 5, DF 3, CH 4, EJ 5, FJ 4, HK 3, KG 3, JG 8"
).edges
ROADS = Problem(
    [edge for u, v, cost in _ROADS for edge in [(u, v, cost), (v, u, cost)]],
    {town: math.dist(place, TOWNS["G"]) for town, place in TOWNS.items()},
)

DIAMOND = problem("SA 2, SB 1, AC 1, BC 4, BG 8, CG 4")
DIAMOND_PLACES = {"S": (0, 1), "A": (1.5, 2), "B": (1.5, 0), "C": (3, 2), "G": (4.5, 1)}
