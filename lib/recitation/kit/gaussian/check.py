"""The visible checks of the Gaussian lesson."""

import numpy as np

from recitation.kit.arrays import arrays
from recitation.kit.byhand import Form, number
from recitation.kit.checking import Answer, checking, examples
from recitation.kit.gaussian.fields import Links
from recitation.kit.gaussian.worlds import grid

LESSON = "09-gaussian"


_TWO = arrays(h=[1.5, -2.25], J=[[2, 0.5], [0.5, 1.25]])
_RING = arrays(
    h=[1, -2, 0.5, 3],
    J=[[3, -1, 0, 0.5], [-1, 2.5, 0.75, 0], [0, 0.75, 2, -0.25], [0.5, 0, -0.25, 1.5]],
)

three_points = Form(
    "three_points",
    conditional_variance=number,
    marginal_variance=number,
    marginal_mean=number,
    new_edge=number,
)


@checking(LESSON, "marginalise")
def marginalise(answer: Answer) -> None:
    cases = {
        "two of four": _RING | {"keep": [0, 1]},
        "out of order": _RING | {"keep": [3, 0, 2]},
        "one of two": _TWO | {"keep": [1]},
    }
    examples(answer, cases, returns=("h", "J"))


@checking(LESSON, "messages", passed="from absorb and pass_message pass the visible checks")
def messages(absorb: Answer, pass_message: Answer) -> None:
    sensors = arrays(y=[2, -3], H=[[1, 0.5], [0, 2]], R=[[1.5, 0.25], [0.25, 0.5]])
    readings = {
        "absorb, two sensors": _TWO | sensors,
        "absorb, one sensor": _TWO | arrays(y=[3], H=[[2, 1]], R=[[0.75]]),
    }
    examples(absorb, readings, returns=("h", "J"))
    motion = arrays(A=[[1, 0.5], [-0.25, 0.75]], W=[[0.5, 0.125], [0.125, 0.25]])
    moves = {
        "pass_message, two states": _TWO | motion,
        "pass_message, one state": arrays(h=[4], J=[[3]], A=[[0.5]], W=[[2]]),
        "pass_message, knowing nothing": arrays(h=[0], J=[[0]], A=[[1]], W=[[2]]),
    }
    examples(pass_message, moves, returns=("h", "J"))


@checking(LESSON, "eliminate")
def eliminate(answer: Answer) -> None:
    cases = {
        "a clique of three": arrays(F=[[4, -1, 3], [-1, 2.5, 0], [3, 0, 5]]),
        "a clique of two": {"F": _TWO["J"]},
    }
    examples(answer, cases, returns=("column", "message"))
    examples(answer, {"a clique of one": arrays(F=[[9]])}, view=lambda result: result[0])


@checking(LESSON, "dissect")
def dissect(answer: Answer) -> None:
    shapes = [(3, 3), (1, 4), (4, 1), (5, 3), (3, 7)]
    examples(answer, {f"{r} by {c}": {"nodes": grid(r, c)} for r, c in shapes})


@checking(LESSON, "bp_round")
def bp_round(answer: Answer) -> None:
    ring = {"h": _RING["h"], "d": np.diag(_RING["J"]), "links": Links.of(_RING["J"])}
    old = arrays(dh=np.arange(-3, 5) / 4, dJ=-np.arange(1, 9) / 16)
    cases = {
        "a ring of four, first round": ring | arrays(dh=np.zeros(8), dJ=np.zeros(8)),
        "a ring of four, later": ring | old,
    }
    examples(answer, cases, returns=("dh", "dJ"))


@checking(LESSON, "field_sweep")
def field_sweep(answer: Answer) -> None:
    ring = arrays(x=[2, -1, 0.5, 4]) | _RING | {"groups": [np.array([1, 3]), np.array([0, 2])]}
    cases = {
        "a ring of four, no noise": ring | arrays(z=[0, 0, 0, 0]),
        "a ring of four": ring | arrays(z=[0.5, -1, 1.5, 0.25]),
    }
    examples(answer, cases)
