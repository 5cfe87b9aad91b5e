"""The visible checks of the Kalman lesson."""

from typing import Any

import numpy as np

from recitation.kit.arrays import Array, arrays
from recitation.kit.byhand import Form, number
from recitation.kit.checking import Answer, checking, examples

LESSON = "01-kalman"


# No matrix here is diagonal or symmetric unless it has to be: that would hide mistakes.
_BELIEF = arrays(x=[1.5, -2.25], Q=[[2, 0.5], [0.5, 1.25]])
_MOTION = arrays(A=[[1, 0.5], [-0.25, 0.75]], W=[[0.5, 0.125], [0.125, 0.25]])
_TWO_SENSORS = arrays(H=[[1, 0.5], [0, 2]], R=[[1.5, 0.25], [0.25, 0.5]])
_ONE_SENSOR = arrays(H=[[2, 1]], R=[[0.5]])

one_step = Form(
    "one_step",
    predicted_mean=number,
    predicted_variance=number,
    gain=number,
    posterior_mean=number,
    posterior_variance=number,
)


@checking(LESSON, "predict")
def predict(answer: Answer) -> None:
    cases = {
        "two states": _BELIEF | _MOTION,
        "one state": arrays(x=[4], Q=[[3]], A=[[0.5]], W=[[2]]),
    }
    examples(answer, cases, returns=("x", "Q"))


@checking(LESSON, "update")
def update(answer: Answer) -> None:
    cases = {
        "two states, two sensors": _BELIEF | arrays(y=[2, -3]) | _TWO_SENSORS,
        "two states, one sensor": _BELIEF | arrays(y=[3]) | _ONE_SENSOR,
        "one state": arrays(x=[4], Q=[[3]], y=[6], H=[[1]], R=[[1]]),
    }
    examples(answer, cases, returns=("x", "Q"))


@checking(LESSON, "kalman_filter")
def kalman_filter(answer: Answer) -> None:
    def case(ys: Any, sensors: dict[str, Array]) -> dict[str, Array]:
        return _BELIEF | arrays(ys=ys) | _MOTION | sensors

    cases = {
        "three measurements": case([[3], [1], [-2]], _ONE_SENSOR),
        "the second is missing": case([[3], [np.nan], [-2]], _ONE_SENSOR),
        "one sensor of two fails": case([[2, -3], [np.nan, -1], [0, -2]], _TWO_SENSORS),
        "the other sensor fails": case([[2, -3], [1, np.nan], [0, -2]], _TWO_SENSORS),
    }
    examples(answer, cases, returns=("xs", "Qs"))


@checking(LESSON, "smooth")
def smooth(answer: Answer) -> None:
    beliefs = arrays(
        xs=[[1.5, -2.25], [1, -1.5], [-0.5, -1]],
        Qs=[[[2, 0.5], [0.5, 1.25]], [[1, 0.25], [0.25, 0.5]], [[0.75, 0.125], [0.125, 0.25]]],
    )
    last = {name: value[-1:] for name, value in beliefs.items()}
    cases = {"three steps": beliefs | _MOTION, "a single step": last | _MOTION}
    examples(answer, cases, returns=("xs", "Qs"))


@checking(LESSON, "initial_sizes")
def initial_sizes(answer: Answer) -> None:
    cases = {
        "hours 0 to 4": arrays(totals=[17.1, 18.9, 19.4, 21.6, 22.5]),
        "hour 0 alone": arrays(totals=[21]),
    }
    examples(answer, cases, returns=("x", "Q"), tolerance=1e-4)
