"""The visible checks of the tree search lesson."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from recitation.kit.byhand import Form, names, number, numbers, one_of
from recitation.kit.checking import Answer, Case, checking, examples, require
from recitation.kit.mcts import probes

LESSON = "05-mcts"
TREE = ("[name, N, U] below the root", "the root's N")


def route(value: Any) -> list[str]:
    """Moves on the grid, as "up left", "U, L" or "UL". A leading "root" is optional."""
    initials = []
    for word in names(value):
        if word in ("LEFT", "RIGHT", "UP", "DOWN"):
            initials.append(word[0])
        elif re.fullmatch("[LRUD]+", word):
            initials += word
        elif word != "ROOT":
            raise ValueError('moves such as "up left"')
    return initials


two_moves = Form("two_moves", ucb_A=number, ucb_B=number, tried=one_of("A", "B"), C_tie=number)

grid_search = Form(
    "grid_search",
    returns_1_to_3=numbers(3),
    returns_4_to_8=numbers(5),
    leaf_4=route,
    leaf_7=route,
    leaf_8=route,
    L=numbers(2),
    R=numbers(2),
    random_means=numbers(2),
)


@checking(LESSON, "ucb")
def ucb(answer: Answer) -> None:
    cases = {
        "five tries of thirty": {"U": 3.5, "N_k": 5, "N": 30, "C": 2.0},
        "a negative total": {"U": -2.0, "N_k": 7, "N": 9, "C": 0.5},
        "no exploration": {"U": 0.0, "N_k": 3, "N": 4, "C": 0.0},
        "never tried": {"U": 0.0, "N_k": 0, "N": 6, "C": 1.5},
        "never tried, and C is 0": {"U": 0.0, "N_k": 0, "N": 2, "C": 0.0},
        "nothing tried yet": {"U": 0.0, "N_k": 0, "N": 0, "C": 1.0},
    }
    examples(answer, cases)


@checking(LESSON, "select", passed="and expand pass the visible checks")
def select(answer: Answer, expand: Answer) -> None:
    # From the root, b has the best mean and a the best score. With the root's N, ab would beat aa.
    deep = {"root": (35, 61), "a": (4.5, 10), "b": (30, 50), "aa": (4.5, 7), "ab": (-0.1, 2)}
    neglected = {"root": (9, 13), "a": (0.25, 1), "b": (8, 11)}
    losing = {"root": (-40, 9), "a": (-20, 4), "b": (-12, 4)}
    unvisited = {"root": (9, 2), "a": (8, 1), "b": (0, 0), "c": (0, 0)}
    trees = {
        "tree gives (U, N), and ab is the second child of a": {"tree": deep, "C": 1.3},
        "the same tree, with a smaller C": {"tree": deep, "C": 0.1},
        "a child with one poor visit": {"tree": neglected, "C": 1.0},
        "two children were never visited": {"tree": unvisited, "C": 1.0},
        "every score is negative": {"tree": losing, "C": 1.0},
        "the root is a leaf": {"tree": {"root": (0, 0)}, "C": 1.0},
    }
    examples(partial(probes.selected, answer), trees, returns=("path", "the tree is unchanged"))
    grid = [[0.5, 0.25, 2], [1, None, None]]
    leaves = {
        "expand in a corner of a grid": {"grid": grid, "state": (0, 0), "steps": 3},
        "expand with one step left": {"grid": grid, "state": (0, 1), "steps": 1},
        "expand at the horizon": {"grid": grid, "state": (0, 1), "steps": 0},
        "expand with no legal move": {"grid": [[1]], "state": (0, 0), "steps": 2},
    }
    returns = ("[state, move, reward] of the children", "they are unvisited leaves")
    examples(partial(probes.expanded, expand), leaves, returns=returns)


def uniform_moves(rollout: Answer, widths: Sequence[int], seed: int) -> None:
    """Fail unless rollouts take each two-move route about as often as fair choices would."""
    runs = 1500
    counts = probes.routes(rollout, widths, runs, seed)
    chances = {10 * i + j: 1 / len(widths) / n for i, n in enumerate(widths) for j in range(n)}
    require(counts.keys() <= chances.keys(), "totals", "A total matches no route in the world.")
    require(len(counts) > 1, "varies", f"All {runs} rollouts from one state gave the same total.")
    without_last = {10 * i + j for i, n in enumerate(widths[:-1]) for j in range(n - 1)}
    require(counts.keys() != without_last, "last move", "No rollout took a state's last move.")
    # By Hoeffding, one share is off by 0.08 with chance under 2 exp(−2 · 1500 · 0.08²) < 1e-8.
    # Grading looks at fewer than 50 shares.
    for total, chance in chances.items():
        share = counts.get(total, 0) / runs
        message = f"A route of two moves should be taken {chance:.0%} of the time, not {share:.0%}."
        require(abs(share - chance) < 0.08, "uniform", message)


@checking(LESSON, "rollout")
def rollout(answer: Answer) -> None:
    corridor = [0.5, -2, 0, 4.25, 8]
    cases = {
        "a corridor whose moves pay these rewards": {"corridor": corridor, "steps": 4},
        "no steps left": {"corridor": corridor, "steps": 0},
        "the corridor ends first": {"corridor": corridor[:2], "steps": 6},
    }
    examples(partial(probes.walked, answer), cases)
    uniform_moves(answer, widths=[3, 2, 3], seed=0)


@checking(LESSON, "backpropagate")
def backpropagate(answer: Answer) -> None:
    path = {"rewards": [0, 0.5, 0.25], "N": [5, 2, 0], "U": [4.5, 1.25, 0]}
    cases = {
        "three nodes, the root first": path | {"tail": 2.125},
        "the root alone": {"rewards": [0], "N": [0], "U": [0], "tail": -1.5},
    }
    returns = ("N", "U", "nodes off the path are unchanged")
    examples(partial(probes.backed_up, answer), cases, returns=returns)


@checking(LESSON, "mcts", passed="and best_move pass the visible checks")
def mcts(answer: Answer, best_move: Answer, backpropagate: Answer) -> None:
    lanes = [[0.5, 0.125, 2.25, 4, 8], [1.25, 1, 0.125, 16, 32]]
    one = "one lane, where move n pays entry n and a node is named by its moves"
    searches = {
        one: {"lanes": lanes[:1], "horizon": 3, "budget": 4, "C": 1.0},
        "the first move picks one of two lanes": {
            "lanes": lanes,
            "horizon": 2,
            "budget": 9,
            "C": 4,
        },
    }
    returns = (*TREE, "calls of backup")
    examples(partial(probes.planned, answer, backpropagate), searches, returns=returns)
    roots: dict[str, Case] = {
        "best_move among a, b, c and d": {"N": [9, 12, 1, 4], "U": [6.3, 6.0, 0.75, 3.2]},
        "best_move with a tie between b and c": {"N": [2, 5, 5], "U": [1, 2, 3]},
    }
    examples(partial(probes.chosen, best_move), roots)


@checking(LESSON, "mcts_game", passed="and backpropagate_game pass the visible checks")
def mcts_game(answer: Answer, backpropagate_game: Answer) -> None:
    start = "tic-tac-toe, and each node starts at N = 4, U = 2"
    paths = {
        f"+1 is to move in {start}": {"played": "", "path": "513", "tail": 1.0},
        f"−1 is to move in {start}": {"played": "5", "path": "13", "tail": -1.0},
        f"the last move wins in {start}": {"played": "142", "path": "53", "tail": 0.0},
    }
    returns = ("N", "U below the root")
    examples(partial(probes.backed_up_in_game, backpropagate_game), paths, returns=returns)
    lanes = [[0, 0, 1], [0, 0, -1]]
    games = {
        f"mcts_game for player {player:+}: after three moves, lane a pays 1 and lane b pays −1": (
            {"lanes": lanes, "player": player, "budget": 7, "C": 1.0}
        )
        for player in (1, -1)
    }
    examples(partial(probes.planned_in_game, answer), games, returns=TREE)
