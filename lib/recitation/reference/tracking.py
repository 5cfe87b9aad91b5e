"""The Kalman filter for long tracks and for many at once, built on `kalman_filter` itself.

Two facts make it fast. The covariances do not depend on the data, so tracks that miss the same
rows share them, and their means go through the filter side by side as columns. And the covariances
settle, after which the filter is one fixed linear map.
"""

import numpy as np

from recitation.kit.arrays import Array, Matrix, Vector
from recitation.reference.kalman import kalman_filter, predict, update
from recitation.reference.validation import validated

STRIDE = 32  # steps between two looks at whether the covariance has settled


@validated(x="n", Q="n n+", tracks="B T m?", A="n n", W="n n+", H="m n", R="m m+")
def filter_tracks(
    x: Vector, Q: Matrix, tracks: Array, A: Matrix, W: Matrix, H: Matrix, R: Matrix
) -> tuple[Array, Array]:
    """What `kalman_filter` gives for each of B tracks: means (B, T, n), covariances (B, T, n, n).

    Where all tracks miss the same rows, the covariances are a read-only view of a single copy.
    """
    (B, T, _), n = tracks.shape, len(x)
    xs, alike = np.empty((B, T, n)), dict[bytes, list[int]]()
    for b, missing in enumerate(np.isnan(tracks @ np.ones(len(H)))):
        alike.setdefault(missing.tobytes(), []).append(b)
    shared, group = np.empty((len(alike), T, n, n)), np.empty(B, int)
    for g, members in enumerate(alike.values()):
        columns = np.repeat(x[:, None], len(members), axis=1)
        means, shared[g] = _filter_columns(
            columns, Q, tracks[members].transpose(1, 2, 0), A, W, H, R
        )
        xs[members], group[members] = means.transpose(2, 0, 1), g
    return xs, np.broadcast_to(shared, (B, T, n, n)) if len(alike) == 1 else shared[group]


def _filter_columns(
    x: Matrix, Q: Matrix, ys: Array, A: Matrix, W: Matrix, H: Matrix, R: Matrix
) -> tuple[Array, Array]:
    """Filter x (n, B) on ys (T, m, B), skipping ahead wherever the covariance has settled."""
    T, ys = len(ys), np.ascontiguousarray(ys)
    xs, Qs = np.empty((T, *x.shape)), np.empty((T, *Q.shape))
    gaps = np.append(np.flatnonzero(np.isnan(ys[:, :, 0]).any(axis=1)), T)
    t = 0
    while t < T:
        end = min(t + STRIDE, T)
        xs[t:end], Qs[t:end] = kalman_filter(x, Q, ys[t:end], A, W, H, R)
        x, Q = predict(xs[end - 1], Qs[end - 1], A, W)
        gap = gaps[np.searchsorted(gaps, end - 1)]
        # With many columns a step is all arithmetic, and skipping would only add to it.
        may_skip = gap > end and x.shape[1] < 64 and _settled(Qs[end - 1], Qs[end - 2])
        if may_skip and (means := _steady_means(x, Q, ys[end:gap], A, H, R)) is not None:
            xs[end:gap], Qs[end:gap], end = means, Qs[end - 1], gap
            x = A @ means[-1]
        t = end
    return xs, Qs


def _settled(Q: Matrix, before: Matrix) -> bool:
    sd = np.sqrt(np.abs(np.diag(Q)))
    return bool((np.abs(Q - before) <= 1e-14 * np.outer(sd, sd)).all())


def _steady_means(x: Matrix, Q: Matrix, ys: Array, A: Matrix, H: Matrix, R: Matrix) -> Array | None:
    """The means while the predicted covariance stays Q: x_t = F x_{t-1} + K y_t."""
    m, n = H.shape
    # `update` is linear in x and y, so feeding it matrices reads off its two coefficients.
    F, _ = update(A, Q, np.zeros((m, n)), H, R)
    K, _ = update(np.zeros((n, m)), Q, np.eye(m), H, R)
    if np.abs(np.linalg.eigvals(F)).max() >= 1:
        return None  # its powers could overflow
    xs = np.tensordot(ys, K, (1, 1))  # (T, B, n)
    xs[0] = update(x, Q, ys[0], H, R)[0].T
    # Each pass doubles how much of the past a row has summed, until the rest has died away.
    reach = 1
    while reach < len(xs) and np.abs(F).max() > 1e-100:
        xs[reach:] += np.tensordot(xs[:-reach], F, (2, 1))
        F, reach = F @ F, 2 * reach
    return xs.mT
