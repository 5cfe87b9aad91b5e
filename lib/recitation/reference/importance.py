"""Importance sampling, and the KL divergence that says how hard it will be.

Draws from a proposal q stand for a target p once each is weighted by p / q. Densities are passed
as logs, and need only be known up to a constant factor.
"""

from typing import Any

import numpy as np

from recitation.kit.arrays import Matrix, Vector
from recitation.kit.sampling.worlds import log_f
from recitation.reference.validation import check_counts, validated


def _logs(log_w: Any, name: str = "log_w") -> None:
    logs = np.asarray(log_w, dtype=float)
    if logs.ndim != 1 or not logs.size:
        raise ValueError(f"{name} must have shape (N) with N at least 1, not {logs.shape}")
    if not (logs < np.inf).all():
        raise ValueError(f"{name} must hold numbers or -inf, not NaN or +inf")


def _target_and_proposal(log_p: Any, log_q: Vector) -> None:
    _logs(log_p, "log_p")
    if len(log_p) != len(log_q):
        raise ValueError(f"log_p has {len(log_p)} entries, but log_q has {len(log_q)}")


def check_weights(w: Vector, *_: object) -> None:
    """Refuse numbers that cannot be scaled into probabilities."""
    if (w < 0).any():
        raise ValueError("weights must not be negative")
    if not w.any():
        raise ValueError("all weights are zero")


def _count(N: int, rng: np.random.Generator) -> None:
    check_counts(1, N=N)


def _distributions(p: Vector, q: Vector) -> None:
    for name, chances in {"p": p, "q": q}.items():
        if (chances < 0).any() or not np.isclose(chances.sum(), 1):
            raise ValueError(f"{name} must be probabilities: none negative, with a sum of 1")


@validated(_logs)
def normalise(log_w: Vector) -> Vector:
    """Weights (N,) that sum to 1, from their logs. Raises ValueError if every weight is zero."""
    largest = np.max(log_w)
    if not np.isfinite(largest):
        raise ValueError("all weights are zero, or one is NaN: no sample explains the evidence")
    w = np.exp(log_w - largest)  # the largest is now 1, so the sum cannot underflow
    return w / w.sum()


@validated(_target_and_proposal, log_q="N")
def importance_weights(log_p: Vector, log_q: Vector) -> Vector:
    """The weights (N,), summing to 1, that make draws from q stand for p."""
    return normalise(log_p - log_q)


@validated(check_weights, w="N")
def effective_size(w: Vector) -> float:
    """How many equally weighted samples these are worth. The weights need not sum to 1."""
    return float(w.sum() ** 2 / (w @ w))


@validated(_count)
def sample_cross(N: int, rng: np.random.Generator) -> tuple[Matrix, Vector]:
    """Points (N, 2) and weights (N,) that stand for the density proportional to f."""
    # f is exp(−(x² + y²) / 2) times a factor of at most 1, so under N(0, I) no weight is large.
    points = rng.standard_normal((N, 2))
    log_q = -0.5 * np.sum(points**2, axis=1)
    return points, importance_weights(log_f(points), log_q)


@validated(_distributions, p="K", q="K")
def kl_divergence(p: Vector, q: Vector) -> float:
    """KL(p ‖ q) in bits, for two distributions over the same K outcomes."""
    p, q = p[p > 0], q[p > 0]  # what never happens costs nothing
    if (q == 0).any():
        return np.inf
    return float(p @ (np.log2(p) - np.log2(q)))
