import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from recitation.grading.hidden.learning import mixture
from recitation.kit.learning import worlds
from recitation.reference.em import climb, e_step, em_step, fit_mixture

mixtures = given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 3))
CATCH = worlds.FISH[:, None]


@mixtures
def test_a_step_equals_bayes_rule_then_weighted_moments(seed, K, d):
    X, weights, means, Qs = case = mixture(np.random.default_rng(seed), 15, K, d).values()
    densities = [multivariate_normal(*pair).pdf(X) for pair in zip(means, Qs, strict=True)]
    joint = weights * np.transpose(densities)
    r, log_likelihood = e_step(*case)
    assert_allclose(r, joint / joint.sum(axis=1, keepdims=True))
    assert log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum())
    for weight, mean, Q, column in zip(*em_step(*case)[:3], r.T, strict=True):
        assert weight == pytest.approx(column.mean())
        assert_allclose(mean, np.average(X, axis=0, weights=column))
        assert_allclose(Q, np.cov(X.T, aweights=column, ddof=0))


@mixtures
def test_a_step_never_lowers_the_likelihood(seed, K, d):
    X, *model = mixture(np.random.default_rng(seed), 80, K, d).values()
    heights = []
    for _ in range(6):
        *model, height = em_step(X, *model)
        heights.append(height)
    assert np.diff(heights).min() > -1e-9


def test_the_fit_equals_scikit_learns():
    peer = pytest.importorskip("sklearn.mixture")
    weights, means, Qs = start = worlds.three_fish(X := worlds.species(), 2)
    starts = {"weights_init": weights, "means_init": means, "precisions_init": np.linalg.inv(Qs)}
    theirs = peer.GaussianMixture(3, reg_covar=0, tol=1e-12, max_iter=500, **starts).fit(X)
    fit = fit_mixture(X, *start)
    assert fit.converged
    expected = theirs.weights_, theirs.means_, theirs.covariances_
    for part, value in zip(fit.models[-1], expected, strict=True):
        assert_allclose(part, value, rtol=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_fit_does_not_depend_on_the_unit(unit):
    weights, means, Qs = worlds.two_ages(15, 30)
    fit = fit_mixture(unit * CATCH, weights, unit * means, unit**2 * Qs)
    assert fit.converged
    assert_allclose(fit.models[-1][1].ravel() / unit, worlds.LENGTHS, atol=0.5)


@pytest.mark.parametrize(
    ("X", "start"),
    [
        (np.r_[CATCH, [[90.1]]], (20, 90)),
        (np.r_[CATCH, [[90.1]] * 7], (20, 90)),
        (CATCH, (20, 1e4)),
        (np.full((7, 1), 0.1), (0, 1)),
    ],
    ids=["one outlier", "repeated outliers", "an empty component", "constant data"],
)
def test_a_collapse_is_reported_with_the_last_sound_model(X, start):
    fit = fit_mixture(X, *worlds.two_ages(*start))
    assert (fit.converged, fit.reason) == (False, "a part of the model collapsed")
    assert all(np.isfinite(part).all() for part in (*fit.models[-1], fit.objectives))


def test_running_out_of_steps_is_reported():
    fit = fit_mixture(CATCH, *worlds.two_ages(30, 36), steps=3)
    assert (len(fit.models), fit.converged, fit.reason) == (4, False, "it ran out of steps")


def test_a_faulty_step_is_not_called_converged():
    fit = climb(lambda x: (x + 1, -abs(x - 2)), (0,), 10, 0)
    assert fit[1:] == ([-2, -1, 0], False, "the objective fell")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": worlds.FISH}, "X must have shape"),
        ({"X": np.zeros((0, 1))}, "at least one point"),
        ({"weights": [0.5, 0.6]}, "sum to 1"),
        ({"Qs": np.zeros((2, 1, 1))}, "cannot start"),
        ({"steps": -1}, "steps must be"),
    ],
)
def test_bad_input_is_named(change, message):
    case = mixture(np.random.default_rng(0), 5, 2, 1) | change
    with pytest.raises(ValueError, match=message):
        fit_mixture(**case)
