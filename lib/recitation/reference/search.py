"""Search for a path from a start state to a goal state.

A state is any hashable value but None. `successors(state)` gives (child, cost) pairs, and calling
it is *expanding* the state. A path is a list of states, start first; None says that none was found.
"""

import functools
import itertools
from heapq import heappop, heappush
from math import inf
from typing import Any, cast

from recitation.kit.search.problems import Heuristic, Priority, Route, State, Successors
from recitation.reference.validation import F, check_counts, validated


def _guarded(search: F) -> F:
    """Refuse a negative cost when it is met: a cycle of them would be followed for ever."""

    @functools.wraps(search)
    def run(start: State, goal: State, successors: Successors, *args: Any, **kwargs: Any) -> Any:
        if start is None or goal is None:
            raise ValueError("None cannot be a state")

        def checked(state: State) -> list[tuple[State, float]]:
            moves = list(successors(state))
            for child, cost in moves:
                if not cost >= 0:
                    raise ValueError(
                        f"the move {state!r} → {child!r} costs {cost}; a cost must be 0 or more"
                    )
            return moves

        return search(start, goal, checked, *args, **kwargs)

    return cast(F, run)


def _check_width(start: State, goal: State, successors: Any, priority: Any, width: int) -> None:
    check_counts(1, width=width)


def path_to(state: State, parent: dict) -> list[State]:
    """The path from the start to this state. The start's parent is None."""
    path = []
    while state is not None:
        path.append(state)
        state = parent[state]
    return path[::-1]


@_guarded
def depth_first(start: State, goal: State, successors: Successors) -> Route:
    """Some path to the goal, found by always expanding the newest state; or None."""
    parent: dict = {}
    stack = [(start, None)]
    while stack:
        state, source = stack.pop()
        if state not in parent:
            parent[state] = source
            if state == goal:
                return path_to(goal, parent)
            stack.extend((child, state) for child, _ in successors(state))
    return None


@_guarded
def best_first(start: State, goal: State, successors: Successors, priority: Priority) -> Route:
    """Expand the queued state of lowest priority(g, state) until the goal is popped; or None."""
    best, parent = {start: 0.0}, {start: None}
    tickets = itertools.count(0, -1)  # on a tie the newest goes first; states are never compared
    frontier = [(priority(0.0, start), next(tickets), 0.0, start)]
    while frontier:
        _, _, g, state = heappop(frontier)
        if state == goal:
            return path_to(goal, parent)
        if g == best[state]:  # otherwise a cheaper entry has replaced this one
            for child, cost in successors(state):
                through = g + cost
                if through < best.get(child, inf):
                    best[child], parent[child] = through, state
                    heappush(frontier, (priority(through, child), next(tickets), through, child))
    return None


def uniform_cost(start: State, goal: State, successors: Successors) -> Route:
    """Best-first search by the cost so far."""
    return best_first(start, goal, successors, lambda g, state: g)


def greedy(start: State, goal: State, successors: Successors, h: Heuristic) -> Route:
    """Best-first search by the estimated cost to go."""
    return best_first(start, goal, successors, lambda g, state: h(state))


def astar(start: State, goal: State, successors: Successors, h: Heuristic) -> Route:
    """Best-first search by the estimated cost of the whole path."""
    return best_first(start, goal, successors, lambda g, state: g + h(state))


def hill_climb(start: State, successors: Successors, h: Heuristic) -> list[State]:
    """The path walked by stepping to the child of lowest h, for as long as that lowers h."""
    path = [start]
    while True:
        children = [child for child, _ in successors(path[-1]) if h(child) < h(path[-1])]
        if not children:
            return path
        path.append(min(children, key=h))


@_guarded
@validated(_check_width)
def beam_search(
    start: State, goal: State, successors: Successors, priority: Priority, width: int
) -> Route:
    """Search a layer at a time, keeping only the `width` states of lowest priority in each."""
    beam, parent, kept = {start: 0.0}, {start: None}, {start}
    while beam and goal not in beam:
        offers: dict = {}
        for state, g in beam.items():
            for child, cost in successors(state):
                if child not in kept and g + cost < offers.get(child, inf):
                    offers[child], parent[child] = g + cost, state
        beam = dict(sorted(offers.items(), key=lambda offer: priority(offer[1], offer[0]))[:width])
        kept.update(beam)
    return path_to(goal, parent) if beam else None
