import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from recitation.grading.hidden.kalman import model
from recitation.kit.kalman.worlds import NILE_FLOW
from recitation.kit.learning.worlds import nile_log_likelihood
from recitation.reference.noise import fit_noise, noise_step

ONE = np.eye(1)
runs = given(
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.integers(1, 3),
    st.lists(st.booleans(), min_size=2, max_size=7).filter(lambda missing: not all(missing)),
)


def arguments(seed, n, m, missing):
    world = model(np.random.default_rng(seed), n, m, len(missing))
    world["ys"][missing, 0] = np.nan
    return [world[name] for name in ("x", "Q", "ys", "A", "H", "W", "R")]


def nile(W, R, **limits):
    return fit_noise([0], 1e7 * ONE, NILE_FLOW[:, None], ONE, [[W]], ONE, [[R]], **limits)


@runs
def test_a_step_equals_conditioning_all_the_noises_at_once(seed, n, m, missing):
    x, Q, ys, A, H, W, R = case = arguments(seed, n, m, missing)
    T, seen, power = len(ys), ~np.array(missing), np.linalg.matrix_power
    # The measurements are a linear map of the first state, each w and each v.
    states = np.block([[power(A, max(t - s, 0)) * (s <= t) for s in range(T)] for t in range(T)])
    M = np.c_[np.kron(np.eye(T)[seen], H) @ states, np.eye(seen.sum() * m)]
    prior = block_diag(Q, *[W] * (T - 1), *[R] * seen.sum())
    surprise, S = ys[seen].ravel() - M[:, :n] @ x, M @ prior @ M.T
    gain = prior @ M.T @ np.linalg.inv(S)
    second = prior - gain @ M @ prior + np.outer(gain @ surprise, gain @ surprise)
    new_W, new_R, log_likelihood = noise_step(*case)
    for ours, at, size in [(new_W, slice(n, T * n), n), (new_R, slice(T * n, None), m)]:
        count = len(second[at]) // size
        blocks = second[at, at].reshape(count, size, count, size)
        assert_allclose(ours, np.einsum("titj->ij", blocks) / count, atol=1e-8)
    assert log_likelihood == pytest.approx(multivariate_normal(cov=S).logpdf(surprise))


@runs
def test_a_step_never_lowers_the_likelihood(seed, n, m, missing):
    *known, W, R = arguments(seed, n, m, missing + [False] * 6)  # enough rows not to collapse
    heights = []
    for _ in range(4):
        W, R, height = noise_step(*known, W, R)
        heights.append(height)
    assert np.diff(heights).min() > -1e-9


@pytest.mark.parametrize("start", [(1e4, 2e3), (300, 6e4)])
def test_on_the_nile_it_converges_to_the_published_variances(start):
    fit = nile(*start)
    assert fit.converged
    assert_allclose(np.ravel(fit.models[-1]), [1469.1, 15099], rtol=0.002)


def test_the_niles_likelihood_matches_statsmodels(published):
    theirs = json.loads((published / "series" / "nile_local_level.json").read_text())
    assert nile(1469.1, 15099, steps=0).objectives == pytest.approx([theirs["loglik_all_terms"]])


def test_the_lessons_contours_are_this_likelihood_up_to_a_constant():
    W, R = np.array([[100, 1469.1, 3e4], [5e3, 15099, 4e4]])
    ours = [nile(*pair, steps=0).objectives[0] for pair in zip(W, R, strict=True)]
    assert np.ptp(ours - nile_log_likelihood(W, R)) < 0.01


def test_too_few_measurements_to_fix_R_are_not_called_converged():
    x, Q, ys, A, H, W, R = arguments(0, 1, 3, [False, True])
    fit = fit_noise(x, Q, ys, A, W, H, R)
    assert not fit.converged
    assert np.isfinite(fit.objectives).all()


def test_data_without_noise_is_not_called_converged():
    fit = fit_noise([0], ONE, np.ones((10, 1)), ONE, ONE, ONE, ONE, steps=400)
    assert not fit.converged
    assert np.isfinite(fit.models).all()


@pytest.mark.parametrize(
    ("ys", "W", "message"),
    [([[1]], 1, "two rows"), ([[np.nan]] * 3, 1, "without a NaN"), ([[1], [2]], 0, "at zero")],
)
def test_bad_input_is_named(ys, W, message):
    with pytest.raises(ValueError, match=message):
        fit_noise([0], ONE, ys, ONE, [[W]], ONE, ONE)
