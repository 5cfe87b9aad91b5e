"""EM for the noise covariances W and R of a Kalman filter. The prior, A and H are known."""

from functools import partial
from typing import Any

import numpy as np

from recitation.kit.arrays import Array, Matrix, Vector
from recitation.kit.learning.fit import Fit
from recitation.reference.em import check_limits, climb
from recitation.reference.kalman import kalman_filter, smooth
from recitation.reference.validation import validated


@validated(xs="T n", Qs="T n n+", A="n n", W="n n+")
def hindsight(xs: Matrix, Qs: Array, A: Matrix, W: Matrix) -> tuple[Matrix, Array, Array]:
    """From the filter's beliefs: smoothed means, smoothed covariances, lag-one covariances."""
    means, covariances = smooth(xs, Qs, A, W)
    gains = Qs[:-1] @ A.T @ np.linalg.inv(A @ Qs[:-1] @ A.T + W)
    return means, covariances, covariances[1:] @ gains.mT


def _enough(ys: Matrix) -> None:
    if len(ys) < 2 or np.isnan(ys).any(axis=1).all():
        raise ValueError("ys must have at least two rows, and at least one without a NaN")


def _lagged(xs: Matrix, Qs: Array, Cs: Array, ys: Matrix, A: Matrix, H: Matrix) -> None:
    _enough(ys)
    if len(Cs) != len(xs) - 1:
        raise ValueError(f"Cs must hold {len(xs) - 1} matrices, one for each move, not {len(Cs)}")


@validated(_lagged, xs="T n", Qs="T n n+", Cs="moves n n", ys="T m?", A="n n", H="m n")
def best_noise(
    xs: Matrix, Qs: Array, Cs: Array, ys: Matrix, A: Matrix, H: Matrix
) -> tuple[Matrix, Matrix]:
    """The M step: W and R as the expected squares of the two noises."""
    w = xs[1:] - xs[:-1] @ A.T
    w_doubt = Qs[1:] + A @ Qs[:-1] @ A.T - Cs @ A.T - A @ Cs.mT
    seen = ~np.isnan(ys).any(axis=1)
    v = (ys - xs @ H.T)[seen]
    v_doubt = H @ Qs[seen] @ H.T
    return w.T @ w / len(w) + w_doubt.mean(axis=0), v.T @ v / len(v) + v_doubt.mean(axis=0)


def noise_step(
    x: Vector, Q: Matrix, ys: Matrix, A: Matrix, H: Matrix, W: Matrix, R: Matrix
) -> tuple[Matrix, Matrix, float]:
    """One step of EM: the new W and R, then the log-likelihood of ys under the old ones."""
    xs, Qs = kalman_filter(x, Q, ys, A, W, H, R)
    # The likelihood is the product of each measurement's density, as forecast a step before.
    seen = ~np.isnan(ys).any(axis=1)
    surprise = (ys - np.r_[[x], xs[:-1] @ A.T] @ H.T)[seen, :, None]
    L = np.linalg.cholesky(H @ np.r_[[Q], A @ Qs[:-1] @ A.T + W][seen] @ H.T + R)
    z, sds = np.linalg.solve(L, surprise)[..., 0], L.diagonal(axis1=1, axis2=2)
    log_likelihood = -0.5 * np.sum(z**2 + np.log(2 * np.pi * sds**2))
    xs, Qs, Cs = map(np.asarray, hindsight(xs, Qs, A, W))
    W, R = map(np.asarray, best_noise(xs, Qs, Cs, ys, A, H))
    return (W + W.T) / 2, (R + R.T) / 2, log_likelihood  # rounding must not build up a skew


def _learnable(
    x: Vector, Q: Matrix, ys: Matrix, A: Matrix, W: Matrix, H: Matrix, R: Matrix, *_: Any
) -> None:
    _enough(ys)
    if not (W.any() and R.any()):
        raise ValueError("W and R must not start at zero: EM can never leave it")


@validated(_learnable, x="n", Q="n n+", ys="T m?", A="n n", W="n n+", H="m n", R="m m+")
def fit_noise(
    x: Vector,
    Q: Matrix,
    ys: Matrix,
    A: Matrix,
    W: Matrix,
    H: Matrix,
    R: Matrix,
    steps: int = 1000,
    tolerance: float = 1e-8,
) -> Fit:
    """Run EM from this W and R. The arguments are `kalman_filter`'s, and each model is (W, R)."""
    check_limits(steps, tolerance)
    return climb(partial(noise_step, x, Q, ys, A, H), (W, R), steps, tolerance)
