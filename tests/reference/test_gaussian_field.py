import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recitation.grading.hidden.gaussian import field, sweeps
from recitation.kit.gaussian import worlds
from recitation.reference.gaussian_field import field_sweep, gaussian_bp, gibbs_field
from recitation.reference.gibbs import gaussian_sweep

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(1, 12))
def test_bp_is_exact_on_a_tree(seed, n):
    rng, edges = np.random.default_rng(seed), np.zeros((n, n), bool)
    for child in range(1, n):
        edges[rng.integers(child), child] = True
    h, J = rng.normal(size=n), field(rng, edges)
    found, Q = gaussian_bp(h, J), np.linalg.inv(J)
    assert found.converged
    assert found.rounds <= n
    assert_allclose(found[:2], [Q @ h, np.diag(Q)], atol=1e-8)


@given(seeds, st.integers(3, 12))
def test_with_loops_and_a_dominant_diagonal_the_means_are_exact(seed, n):
    rng = np.random.default_rng(seed)
    h, J = rng.normal(size=n), field(rng, rng.random((n, n)) < 0.6)
    found = gaussian_bp(h, J)
    assert found.converged
    assert_allclose(found.means, np.linalg.solve(J, h), atol=1e-7)


def test_on_the_lake_every_variance_is_too_small():
    h, J = worlds.pinned(worlds.springs(worlds.LAKE, 3), worlds.soundings(80))
    found = gaussian_bp(h, J)
    assert found.converged
    assert (found.variances < 0.999 * np.diag(np.linalg.inv(J))).all()


@pytest.mark.parametrize("coupling", [0.1, 0.32, 0.34, 0.352, 0.36, 0.5, 0.9])
def test_bp_says_whether_it_converged_and_stays_finite(coupling):
    found = gaussian_bp(*worlds.all_tied(4, coupling), rounds=5000)
    assert found.converged == (coupling < 1 / 3)
    assert np.isfinite(found[:2]).all()
    assert (found.variances > 0).all()


def test_bp_that_runs_out_of_rounds_says_so():
    assert gaussian_bp(*worlds.all_tied(4, 0.3), rounds=3)[2:] == (False, 3)


@pytest.mark.parametrize("case", list(sweeps()))
def test_a_sweep_by_groups_equals_one_node_at_a_time(case):
    at = np.concatenate(case["groups"])
    J, h, x, z = case["J"][at][:, at], case["h"][at], case["x"][at], case["z"][at]
    assert_allclose(field_sweep(**case)[at], gaussian_sweep(J, h, x, z))


def test_gibbs_is_right_where_bp_diverges():
    h, J = worlds.all_tied(4, 0.5)
    found, Q = gibbs_field(h, J, np.random.default_rng(0), 10_000), np.linalg.inv(J)
    assert found.converged
    assert_allclose(found[:2], [Q @ h, np.diag(Q)], atol=0.12)


def test_gibbs_reports_a_chain_that_still_creeps():
    h, J = worlds.pinned(worlds.springs(worlds.LAKE, 0.02), worlds.soundings(5))
    assert not gibbs_field(h, J, np.random.default_rng(0), 200).converged


def test_bad_input_is_named():
    h, J = worlds.all_tied(3, 0.2)
    with pytest.raises(ValueError, match="must not be neighbours"):
        field_sweep(h, h, J, [[0, 1], [2]], h)
    with pytest.raises(ValueError, match="positive definite"):
        gibbs_field(*worlds.all_tied(3, 1.5), np.random.default_rng(0))
    with pytest.raises(ValueError, match="rounds must be"):
        gaussian_bp(h, J, rounds=0)
