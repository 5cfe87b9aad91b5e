"""The visible checks of the nonlinear lesson."""

from typing import Any

import numpy as np

from recitation.kit.arrays import arrays
from recitation.kit.byhand import Form, number
from recitation.kit.checking import Answer, checking, examples
from recitation.kit.nonlinear import worlds
from recitation.kit.nonlinear.worlds import Glitchy, Motion

LESSON = "10-nonlinear"


def any_order(points: Any) -> Any:
    """Sigma points, with those after the first put in a standard order."""
    first, *rest = np.asarray(points, dtype=float).tolist()
    return [first, *sorted(rest, key=lambda point: np.round(point, 6).tolist())]


_Q = [[2, 0.75], [0.75, 1.25]]
_NOISE = np.array([[0.5, 0.02], [0.02, 0.01]])
_RADAR = {"sensor": worlds.radar(_NOISE)}
# Due south, the bearing jumps from π to −π. The first case stays clear of that.
_READINGS = {
    "a boat to the north-east": arrays(x=[4, 3], Q=_Q, y=[5.5, 0.7]) | _RADAR,
    "a boat due south": arrays(x=[0.5, -6], Q=_Q, y=[6.5, -3]) | _RADAR,
}

squared = Form(
    "squared",
    tangent_mean=number,
    tangent_variance=number,
    points_mean=number,
    points_variance=number,
)


@checking(LESSON, "ekf_predict")
def ekf_predict(answer: Answer) -> None:
    pendulum = {"motion": Motion(worlds.swing, _NOISE, worlds.swing_jacobian)}
    cases = {
        "a swinging pendulum": arrays(x=[1.2, -0.7], Q=_Q) | pendulum,
        "a pendulum at rest": arrays(x=[0, 0], Q=_Q) | pendulum,
    }
    examples(answer, cases, returns=("x", "Q"))


@checking(LESSON, "ekf_update")
def ekf_update(answer: Answer) -> None:
    examples(answer, _READINGS, returns=("x", "Q"))


@checking(LESSON, "unscented")
def unscented(sigma_points: Answer, unscented: Answer) -> None:
    beliefs = {
        "sigma_points, two correlated states": arrays(x=[1, -2], Q=_Q),
        "sigma_points, one state": arrays(x=[5], Q=[[9]]),
    }
    examples(sigma_points, beliefs, view=any_order)
    cases: dict[str, dict[str, Any]] = {
        "the radar": {"g": worlds.range_and_bearing} | arrays(x=[4, 3], Q=_Q),
        "a sine": {"g": np.sin} | arrays(x=[1], Q=[[0.5]]),
    }
    examples(unscented, cases, returns=("mean", "S", "C"))


@checking(LESSON, "ukf_update")
def ukf_update(answer: Answer) -> None:
    examples(answer, _READINGS, returns=("x", "Q"))


@checking(LESSON, "log_likelihood")
def log_likelihood(log_gaussian: Answer, log_likelihood: Answer) -> None:
    errors = {
        "log_gaussian, correlated": arrays(errors=[[1, -0.5], [0, 0], [2, 3]], S=_Q),
        "log_gaussian, far out": arrays(errors=[[100], [-1]], S=[[4]]),
    }
    clouds = {
        "boats to the north-east": arrays(y=[5.5, 0.7], xs=[[4, 3], [3, 4], [4, 4]]) | _RADAR,
        "boats due south": arrays(y=[6, -3.1], xs=[[0.5, -6], [-0.5, -6], [0, -5]]) | _RADAR,
    }
    with np.errstate(all="ignore"):
        examples(log_gaussian, errors)
        examples(log_likelihood, clouds)


@checking(LESSON, "adf_update")
def adf_update(collapse: Answer, adf_update: Answer) -> None:
    mixtures = {
        "collapse, two dimensions": arrays(
            w=[0.3, 0.7], means=[[0, 1], [2.5, -2]], covariances=[_Q, _NOISE]
        ),
        "collapse, one dimension": arrays(
            w=[0.2, 0.5, 0.3], means=[[-1], [0], [4]], covariances=[[[1]], [[2]], [[0.5]]]
        ),
    }
    examples(collapse, mixtures, returns=("x", "Q"))
    sensor = {"sensor": Glitchy(**arrays(H=[[2, 1]], Rs=[[[0.5]], [[40]]], chances=[0.9, 0.1]))}
    cases = {
        "a doubtful reading": arrays(x=[1, -0.5], Q=_Q, y=[11]) | sensor,
        "a wild reading": arrays(x=[1, -0.5], Q=_Q, y=[900]) | sensor,
    }
    with np.errstate(all="ignore"):
        examples(adf_update, cases, returns=("x", "Q"))


product = Form("product", bumps=number, mean=number, variance=number, weight=number)
