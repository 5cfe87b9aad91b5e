"""Monte Carlo tree search with the UCB rule, for one player or two.

One iteration selects a leaf, gives it all its children, rolls out from that same leaf, and backs
the return up to the root. A node's N counts its visits, and U totals their returns from the root.
Any object with `moves` and `step` is a world; see `recitation.kit.mcts.tree`.
"""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Real
from random import Random

from recitation.kit.mcts.tree import Backup, Game, Move, Node, State, World
from recitation.reference import _selection
from recitation.reference.validation import check_counts, validated


def _constant(C: object) -> None:
    if not isinstance(C, Real) or not 0 <= float(C) < math.inf:
        raise ValueError(f"C must be a finite number, at least 0, not {C!r}")


def _generator(rng: object) -> None:
    if not isinstance(rng, Random):
        raise ValueError(f"rng must be a random.Random, not a {type(rng).__name__}")


def _check_option(U: float, N_k: int, N: int, C: float) -> None:
    check_counts(0, N_k=N_k, N=N)
    _constant(C)
    if N_k > N:
        raise ValueError(f"N counts the tries of every option, so {N} cannot be below N_k = {N_k}")
    if not isinstance(U, Real) or not math.isfinite(U):
        raise ValueError(f"U must be a finite number, not {U!r}")


def _check_rollout(world: World, state: State, steps: int, rng: Random) -> None:
    check_counts(0, steps=steps)
    _generator(rng)


def _check_search(
    world: World, state: State, horizon: int, budget: int, C: float, rng: Random, backup: object
) -> None:
    check_counts(1, horizon=horizon, budget=budget)
    _constant(C)
    _generator(rng)
    if len(world.moves(state)) == 0:
        raise ValueError("there is no legal move in this state, so there is nothing to search")


def _check_root(root: Node) -> None:
    if not root.children:
        raise ValueError("the root has no children, so there is no move to choose")
    if not all(math.isfinite(child.U) for child in root.children):
        raise ValueError("the search met a reward that is not finite")


ucb = validated(_check_option)(_selection.ucb)
select = validated(lambda root, C: _constant(C))(_selection.select)
ucb.__module__ = select.__module__ = __name__  # where pickle will look for them


@validated(lambda world, leaf, steps: check_counts(0, steps=steps))
def expand(world: World, leaf: Node, steps: int) -> None:
    """Give the leaf a child for each legal move, unless it has no steps left."""
    if steps > 0:
        for move in world.moves(leaf.state):
            state, reward = world.step(leaf.state, move)
            leaf.children.append(Node(state, move, reward))


@validated(_check_rollout)
def rollout(world: World, state: State, steps: int, rng: Random) -> float:
    """The total reward of random moves from this state: `steps` of them, or until none is legal."""
    total = 0.0
    for _ in range(steps):
        moves = world.moves(state)
        if not moves:
            break
        move = moves[int(rng.random() * len(moves))]  # like rng.choice(moves), but quicker
        state, reward = world.step(state, move)
        total += reward
    return total


def backpropagate(path: list[Node], tail: float) -> None:
    """Count a visit, and add the whole return from the root, at every node of the path."""
    G = sum(node.reward for node in path) + tail
    for node in path:
        node.N += 1
        node.U += G


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree has no cycles, yet making its nodes sets off sweeps that can double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
@validated(_check_search)
def mcts(
    world: World, state: State, horizon: int, budget: int, C: float, rng: Random, backup: Backup
) -> Node:
    """The root of the tree after `budget` iterations, which look `horizon` moves ahead."""
    root = Node(state)
    for _ in range(budget):
        path = select(root, C)
        leaf, steps = path[-1], horizon - (len(path) - 1)
        expand(world, leaf, steps)
        backup(path, rollout(world, leaf.state, steps, rng))
    return root


@validated(_check_root)
def best_move(root: Node) -> Move:
    """The move to the most visited child. Ties go to the leftmost."""
    return max(root.children, key=lambda child: child.N).move


def backpropagate_game(game: Game, path: list[Node], tail: float) -> None:
    """Like `backpropagate`, but each U is the total for the player who moved into that node."""
    G = sum(node.reward for node in path) + tail
    for node in path:
        node.N += 1
        node.U += -game.player(node.state) * G


def mcts_game(game: Game, state: State, budget: int, C: float, rng: Random) -> Node:
    """The root of a search to the end of the game, in which each player plays to win."""
    return mcts(game, state, game.longest, budget, C, rng, partial(backpropagate_game, game))


@validated(lambda game, state, each, rng: _check_search(game, state, 1, each, 0, rng, None))
def flat_monte_carlo(game: Game, state: State, each: int, rng: Random) -> dict[Move, float]:
    """The baseline without a tree: the mover's mean result in `each` rollouts after every move."""
    means = {}
    for move in game.moves(state):
        after, reward = game.step(state, move)
        tails = sum(rollout(game, after, game.longest, rng) for _ in range(each))
        means[move] = game.player(state) * (reward + tails / each)
    return means
