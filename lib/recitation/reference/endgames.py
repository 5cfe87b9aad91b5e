"""Made-up Connect Four endgames with exact answers, and how simple players fare on them."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from recitation.kit.mcts.games import CONNECT_FOUR, PUZZLE, Position
from recitation.reference.mcts import flat_monte_carlo
from recitation.reference.minimax import sound_moves


def _can_win(state: Position) -> bool:
    return any(CONNECT_FOUR.step(state, move)[1] for move in CONNECT_FOUR.moves(state))


def quiet_endgames(stones: int, rng: Random) -> Iterator[tuple[str, list[int]]]:
    """The moves and the sound replies of positions in which the choice matters.

    Both sides have played at random, except that neither has offered a win in one move.
    """
    while True:
        moves, state = "", CONNECT_FOUR.start
        while len(moves) < stones:
            after = {move: CONNECT_FOUR.step(state, move)[0] for move in CONNECT_FOUR.moves(state)}
            if not (safe := [move for move in after if not _can_win(after[move])]):
                break
            move = rng.choice(safe)
            moves, state = moves + str(move), after[move]
        else:
            if len(sound := sound_moves(CONNECT_FOUR, state)) < len(CONNECT_FOUR.moves(state)):
                yield moves, sound


def running_means() -> dict[int, list[float]]:
    """Each column's mean result in the opening puzzle, after 10, 20, … 1,000 rollouts."""
    state, rng = CONNECT_FOUR.after(PUZZLE), Random(0)
    batches = [flat_monte_carlo(CONNECT_FOUR, state, 10, rng) for _ in range(100)]
    return {
        move: (np.cumsum([b[move] for b in batches]) / np.arange(1, 101)).round(3).tolist()
        for move in CONNECT_FOUR.moves(state)
    }


def baselines() -> dict[str, Any]:
    """The opening puzzle and 100 endgames, with each baseline's share of sound moves."""
    rng, budgets = Random(0), [10, 30, 100, 500]
    puzzles = list(islice(quiet_endgames(30, rng), 100))
    solved = [(CONNECT_FOUR.after(moves), sound) for moves, sound in puzzles]

    def flat_move(state: Position, budget: int) -> int:
        each = round(budget / len(CONNECT_FOUR.moves(state)))
        means = flat_monte_carlo(CONNECT_FOUR, state, each, rng)
        return max(means, key=means.__getitem__)

    return {
        "puzzles": [(PUZZLE, sound_moves(CONNECT_FOUR, CONNECT_FOUR.after(PUZZLE))), *puzzles],
        "budgets": budgets,
        "flat": [np.mean([flat_move(s, b) in sound for s, sound in solved]) for b in budgets],
        "chance": np.mean([len(sound) / len(CONNECT_FOUR.moves(s)) for s, sound in solved]),
    }
