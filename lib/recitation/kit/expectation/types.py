"""The plain types of the expectation lesson."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

Tilt: TypeAlias = Callable[[float, float], tuple[float, float]]
"""Takes a cavity's mean and variance to those of the cavity times one true factor."""


class Fit(NamedTuple):
    """A Gaussian, whether its method had settled, and the mean and variance after each pass."""

    mean: float
    variance: float
    converged: bool
    trace: list[tuple[float, float]]


class Ratings(NamedTuple):
    """The mean and variance of each player's skill, and whether they had settled."""

    skills: dict[str, tuple[float, float]]
    converged: bool


class Prior(NamedTuple):
    """Independent beliefs: the mean is N(m0, v0), and the precision Gamma(shape a0, rate b0)."""

    m0: float
    v0: float
    a0: float
    b0: float


class Posterior(NamedTuple):
    """N(m, v) for the mean and Gamma(a, b) for the precision, with the bound after each pass."""

    m: float
    v: float
    a: float
    b: float
    converged: bool
    trace: list[float]
