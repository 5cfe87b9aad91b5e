"""Seeded graphs and grids for the search lesson's hidden checks."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from recitation.grading.hidden import agree, seeded
from recitation.kit.checking import Answer
from recitation.kit.search import check
from recitation.kit.search.grids import Grid
from recitation.kit.search.problems import Problem
from recitation.kit.search.trials import Trial, goes_deep, judge, watch
from recitation.reference import heuristics, search


def random_problem(rng: np.random.Generator, size: int = 14, whole: bool = False) -> Problem:
    """A graph with cycles, and an h that is admissible but seldom consistent.

    Unless they are `whole`, costs and h come from a continuum, so no two priorities tie.
    """
    names = rng.permutation(100)[:size].tolist()
    links = [(u, v) for u in range(size) for v in range(size) if u != v and abs(u - v) < 5]
    edges = [
        (names[u], names[v], float(rng.integers(1, 9) if whole else rng.uniform(0.1, 9)))
        for u, v in rng.permutation(links).tolist()
        if rng.random() < (0.6 if u < v else 0.25)
    ]
    problem = Problem(edges, dict.fromkeys(names, 0.0), names[0], names[-1])
    exact = nx.shortest_path_length(problem.graph(), target=problem.goal, weight="weight")
    return problem._replace(h={s: exact.get(s, 30) * rng.uniform(0.05, 1) for s in names})


def like_reference(answer: Answer, name: str, arguments: str, accept: str, count: int) -> None:
    """The path must be as good as the reference's, and come of no more expansions."""
    rng, trials = seeded(name), {}
    for n in range(count):
        problem = random_problem(rng)
        width = int(rng.integers(1, 5)) if "width" in arguments else None
        path, expanded = watch(getattr(search, name), arguments, problem, width)
        allowed = None if accept == "this path" else expanded
        trials[f"hidden graph {n + 1}"] = Trial(problem, path, allowed, accept, width)  # type: ignore[arg-type]
    judge(answer, arguments, trials)


def depth_first(path_to: Answer, answer: Answer) -> None:
    rng, trials = seeded("depth_first"), {}
    for n in range(8):
        problem = random_problem(rng)
        path = search.depth_first(problem.start, problem.goal, problem.successors)
        trials[f"hidden graph {n + 1}"] = Trial(problem, path, list(problem.h), "any path")
    judge(answer, "start goal successors", trials)
    parent = {0: None} | {n: int(rng.integers(n)) for n in range(1, 25)}
    edges = [(parent[n], n, 1.0) for n in range(1, 25)]
    goes_deep(answer, Problem(edges, dict.fromkeys(range(26), 0.0), 0, 25))
    agree(path_to, search.path_to, [{"state": state, "parent": parent} for state in (0, 24)])


def best_first(answer: Answer) -> None:
    like_reference(answer, "best_first", "start goal successors priority", "as cheap", 20)


def priorities(uniform_cost: Answer, greedy: Answer, astar: Answer) -> None:
    like_reference(uniform_cost, "uniform_cost", "start goal successors", "as cheap", 5)
    # Greedy search promises no cost, so it is free not to promote or reopen.
    like_reference(greedy, "greedy", "start goal successors h", "any path", 5)
    like_reference(astar, "astar", "start goal successors h", "as cheap", 8)


def local_search(hill_climb: Answer, beam_search: Answer) -> None:
    like_reference(hill_climb, "hill_climb", "start successors h", "this path", 8)
    arguments = "start goal successors priority width"
    like_reference(beam_search, "beam_search", arguments, "this path", 16)


def _near_exact(rng: np.random.Generator) -> Iterator[tuple[Problem, bool, bool]]:
    """The true costs with one of them moved, and whether that is admissible and consistent."""
    for change in rng.permutation([0, 0, 0.5, 0.5, 2, 1, -0.5, -0.5, -4, -4]).tolist():
        problem = random_problem(rng, size=7, whole=True)
        graph = problem.graph()
        exact = nx.shortest_path_length(graph, target=problem.goal, weight="weight")
        h = {state: exact.get(state, 99.0) for state in graph}
        h[int(rng.choice(list(exact)))] += change
        admissible = heuristics.is_admissible(graph, h, problem.goal)
        yield problem._replace(h=h), admissible, heuristics.is_consistent(graph, h)


def heuristic_tests(is_admissible: Answer, is_consistent: Answer) -> None:
    cases = {f"hidden graph {n}": c for n, c in enumerate(_near_exact(seeded("tests of h")), 1)}
    check.verdicts(is_admissible, {k: (p, yes) for k, (p, yes, _) in cases.items()}, with_goal=True)
    check.verdicts(
        is_consistent, {k: (p, yes) for k, (p, _, yes) in cases.items()}, with_goal=False
    )


def grid_heuristic(answer: Answer) -> int:
    """The points that the visible trip earns, if h is about as sharp on a seeded field too."""
    rng = seeded("grid_heuristic")
    width, height = rng.integers(17, 21, size=2).tolist()
    field = check.trip(Grid(np.ones((height, width))), (0, 0), (width // 2, height // 2))
    h = check.estimates(answer, field)
    # On open ground the best h is exact, and the straight line is at most 7.7% short of it.
    share = min(h[cell] / cost for cell, cost in field.to_go.items() if cost)
    mean = sum(h.values()) / sum(field.to_go.values())
    _, pocket = check.visible_trips()
    shown = check.stars(pocket.expansions(check.estimates(answer, pocket)), pocket, check.FEWEST)
    return min(shown, 3 if share > 0.95 else 2 if share > 0.85 else 1 if mean > 0.1 else 0)
