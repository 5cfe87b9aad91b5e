import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import spsolve

from recitation.grading.hidden.gaussian import field
from recitation.kit.gaussian import worlds
from recitation.reference.cholesky import dissect, junction_tree, sparse_cholesky

fields = given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 1))


@fields
def test_the_columns_are_the_cholesky_factor(seed, n, density):
    rng = np.random.default_rng(seed)
    J, L = field(rng, rng.random((n, n)) < density), np.zeros((n, n))
    for k, (clique, column) in enumerate(zip(*sparse_cholesky(J), strict=True)):
        L[clique, k] = column
        assert column.all(), "a clique holds no more than it must"
    assert_allclose(L, np.linalg.cholesky(J), atol=1e-12)


@fields
def test_junction_tree_equals_the_dense_inverse_in_any_order(seed, n, density):
    rng = np.random.default_rng(seed)
    h, J = rng.normal(size=n), field(rng, rng.random((n, n)) < density)
    Q, order = np.linalg.inv(J), rng.permutation(n)
    for form in (J, J.tolist(), sparse.coo_matrix(J)):
        assert_allclose(junction_tree(h, form, order), [Q @ h, np.diag(Q)], atol=1e-12)


def test_a_large_grid_equals_a_sparse_solver():
    nodes, line = worlds.grid(50, 50), sparse.csr_array(worlds.springs(worlds.grid(1, 50), 1))
    J = sparse.csr_array(sparse.kronsum(line, line) + 0.01 * sparse.eye_array(2500))
    h = np.random.default_rng(0).normal(size=2500)
    means, variances = junction_tree(h, J, dissect(nodes))
    assert_allclose(means, spsolve(J, h), atol=1e-9)
    assert variances[777] == pytest.approx(spsolve(J, 1.0 * (nodes.ravel() == 777))[777])


@given(st.integers(0, 12), st.integers(0, 12))
def test_dissection_lists_each_node_once(rows, columns):
    assert sorted(dissect(worlds.grid(rows, columns))) == list(range(rows * columns))


def test_the_lead_of_dissection_grows_with_the_grid():
    def lead(side):
        nodes = worlds.grid(side, side)
        J, at = worlds.springs(nodes, 1) + np.eye(nodes.size), dissect(nodes)
        by_rows, dissected = (
            sum(len(clique) ** 2 for clique in sparse_cholesky(M)[0]) for M in (J, J[at][:, at])
        )
        return by_rows / dissected

    assert 1 < lead(11) < lead(23)


@pytest.mark.parametrize(
    ("h", "J", "order", "message"),
    [
        ([0, 0], [[1, 2], [2, 1]], [0, 1], "positive definite"),
        ([0] * 9, worlds.springs(worlds.grid(3, 3), 0.3), range(9), "tied to no reading"),
        ([0, 0], [[1, 0], [0, 0]], [0, 1], "diagonal"),
        ([0, 0], [[1, 0.5], [0, 1]], [0, 1], "symmetric"),
        ([0, 0], [[1, 0], [0, np.nan]], [0, 1], "J must be finite"),
        ([0, 0], [1, 1], [0, 1], "square"),
        ([0, 0], "stiff", [0, 1], "matrix of numbers"),
        ([0], np.eye(2), [0, 1], r"h must have shape \(2,\)"),
        ([0, 0], np.eye(2), [1, 1], "each variable"),
    ],
)
def test_bad_input_is_named(h, J, order, message):
    with pytest.raises(ValueError, match=message):
        junction_tree(h, J, order)
