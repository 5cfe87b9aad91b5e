"""The visible checks of the learning lesson."""

from typing import Any

import numpy as np

from recitation.kit.arrays import Array, arrays
from recitation.kit.byhand import Form, number, one_of
from recitation.kit.checking import Answer, checking, examples

LESSON = "12-learning"
METHODS = (
    "EM",
    "Gibbs",
    "graph cut",
    "junction tree",
    "Kalman",
    "loopy BP",
    "particle filter",
    "sparse Cholesky",
    "UKF",
    "Viterbi",
)


_LINE = arrays(weights=[0.25, 0.75], means=[[1], [4]], Qs=[[[1]], [[2.25]]])
_MIXTURES = {
    "four lengths": arrays(X=[[0.5], [2], [3], [6]]) | _LINE,
    "five points in the plane": arrays(
        X=[[0, 1], [1.5, -0.5], [2, 2], [-1, 0.5], [3, 0]],
        weights=[0.5, 0.2, 0.3],
        means=[[0, 0], [2, 1], [1, 2]],
        Qs=[[[2, 0.5], [0.5, 1]], [[1, -0.25], [-0.25, 1.5]], [[3, 1], [1, 2]]],
    ),
}
_BELIEFS = arrays(
    xs=[[1.5, -2.25], [1, -1.5], [-0.5, -1]],
    Qs=[[[2, 0.5], [0.5, 1.25]], [[1, 0.25], [0.25, 0.5]], [[0.75, 0.125], [0.125, 0.25]]],
)
_A = arrays(A=[[1, 0.5], [-0.25, 0.75]])
_WALK = arrays(xs=[[1], [2.5], [2]], Qs=[[[1]], [[0.75]], [[0.5]]])

three_fish = Form("three_fish", responsibility=number, weight=number, mean=number, variance=number)
choices = Form("choices", **dict.fromkeys("abcdef", one_of(*METHODS)))


@checking(LESSON, "e_step")
def e_step(answer: Answer) -> None:
    far = {"one point is far from both": arrays(X=[[2], [90]]) | _LINE}
    examples(answer, _MIXTURES | far, returns=("r", "log_likelihood"))


@checking(LESSON, "em_step")
def em_step(answer: Answer) -> None:
    examples(answer, _MIXTURES, returns=("weights", "means", "Qs", "log_likelihood"))


@checking(LESSON, "hindsight")
def hindsight(answer: Answer) -> None:
    cases = {
        "a random walk": _WALK | arrays(A=[[1]], W=[[0.7]]),
        "two states": _BELIEFS | _A | arrays(W=[[0.5, 0.125], [0.125, 0.25]]),
    }
    examples(answer, cases, returns=("xs", "Qs", "Cs"))


@checking(LESSON, "best_noise")
def best_noise(answer: Answer) -> None:
    def two_states(ys: Any) -> dict[str, Array]:
        Cs = [[[0.75, 0.125], [0.25, 0.375]], [[0.5, -0.125], [0.125, 0.25]]]
        return _BELIEFS | arrays(Cs=Cs, ys=ys) | _A | arrays(H=[[1, 0.5], [0, 2]])

    walk = arrays(Cs=[[[0.5]], [[0.25]]], ys=[[0], [4], [1.5]], A=[[1]], H=[[1]])
    cases = {
        "a random walk": _WALK | walk,
        "two states": two_states([[2, -3], [1, -1], [0, -2.5]]),
        "the second row is missing": two_states([[2, -3], [np.nan, -1], [0, -2.5]]),
        "the last row is missing": two_states([[2, -3], [1, -1], [0, np.nan]]),
    }
    examples(answer, cases, returns=("W", "R"))
