"""The worlds of the learning lesson. All but the Nile are made up."""

from itertools import product
from typing import Any

import numpy as np

from recitation.kit.arrays import Array, Matrix, Vector
from recitation.kit.kalman.worlds import NILE_FLOW

# The lengths of young and old fish in one catch, in cm.
SHARES, LENGTHS, SPREADS = np.array([0.55, 0.45]), np.array([20.0, 28.0]), np.array([2.0, 5.0])
_AGES = np.repeat([0, 1], [220, 180])
FISH = np.random.default_rng(8).normal(LENGTHS[_AGES], SPREADS[_AGES])
GIANT = 56.0


def two_ages(young: float, old: float, share: float = 0.5) -> tuple[Vector, Matrix, Array]:
    """A guess at the catch: these two mean lengths, each with a standard deviation of 3 cm."""
    return np.array([1 - share, share]), np.array([[young], [old]], float), np.full((2, 1, 1), 9.0)


def species() -> Matrix:
    """The length and girth of fish of three species, in cm."""
    rng = np.random.default_rng(0)
    kinds: list[tuple[Any, Any, int]] = [
        ([16, 12], [[6, 3], [3, 2.5]], 70),
        ([24, 11], [[10, 4], [4, 2.2]], 70),
        ([38, 21], [[20, -3], [-3, 6]], 100),
    ]
    return np.vstack([rng.multivariate_normal(*kind, method="cholesky") for kind in kinds])


def three_fish(X: Matrix, seed: int) -> tuple[Vector, Matrix, Array]:
    """A start with each component centred on a random row of X."""
    means = np.random.default_rng(seed).choice(X, 3, replace=False)
    return np.full(3, 1 / 3), means, np.tile(9 * np.eye(2), (3, 1, 1))


def nile_log_likelihood(W: Array, R: Array) -> Array:
    """The log-likelihood of the Nile's yearly changes, on a whole grid of W and R at once.

    The changes have a tridiagonal covariance whose eigenvectors are sines, whatever W and R are.
    """
    k = np.arange(1, T := len(NILE_FLOW))
    waves = np.sqrt(2 / T) * np.sin(np.pi * np.outer(k, k) / T) @ np.diff(NILE_FLOW)
    variances = W[..., None] + R[..., None] * (2 - 2 * np.cos(np.pi * k / T))
    return -0.5 * np.sum(np.log(2 * np.pi * variances) + waves**2 / variances, axis=-1)


# A 4 × 4 sign has a lamp behind each row and each column.
BARS = np.vstack([np.repeat(np.eye(4), 4, axis=1), np.tile(np.eye(4), 4)])
_PATTERNS = np.array(list(product([0.0, 1.0], repeat=len(BARS))))


def photographs(noise: float, count: int = 300) -> Matrix:
    """Pictures of the sign, one in each row. Each lamp is on a quarter of the time."""
    rng = np.random.default_rng(0)
    return (rng.random((count, 8)) < 0.25) @ BARS + noise * rng.standard_normal((count, 16))


def blank_sign(Y: Matrix, lamps: int, seed: int) -> tuple[Matrix, Matrix, Vector, float]:
    """A start that knows nothing of bars: (m, parts, p, R), with faint random parts."""
    parts = np.random.default_rng(seed).uniform(0, 0.5, (lamps, Y.shape[1]))
    return np.full((len(Y), lamps), 0.25), parts, np.full(lamps, 0.25), float(Y.var())


def sign_log_likelihood(Y: Matrix, parts: Matrix, p: Vector, R: float) -> float:
    """The exact log-likelihood, by summing over all 256 patterns of the eight lamps."""
    looks = _PATTERNS @ parts
    priors = _PATTERNS @ np.log(p) + (1 - _PATTERNS) @ np.log1p(-p)
    # A row at a time: for one large product, starting threads costs more than the arithmetic.
    scores = ((Y @ parts.T / R)[:, None] @ _PATTERNS.T)[:, 0]
    scores += priors - np.square(looks).sum(axis=1) / (2 * R)
    best = scores.max(axis=1)
    total = np.sum(best + np.log(np.exp(scores - best[:, None]).sum(axis=1)))
    return float(total - np.square(Y).sum() / (2 * R) - Y.size / 2 * np.log(2 * np.pi * R))
