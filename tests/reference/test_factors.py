import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recitation.grading.hidden.exact import tables
from recitation.kit.exact.dtree import assignments
from recitation.kit.factors import Factor
from recitation.reference import factors as algebra

SEEDS = st.integers(0, 10**6)
SCOPES = st.sets(st.sampled_from("abcde"), max_size=4).map(sorted)


def at(f, state):
    return f.table[tuple(state[v] for v in f.variables)]


@given(SEEDS, st.lists(SCOPES, max_size=4))
def test_a_product_multiplies_entries_by_name(seed, scopes):
    factors = tables(np.random.default_rng(seed), *scopes)
    whole, scaled = algebra.product(factors), algebra.combine(factors)
    for state in assignments(algebra.cardinalities(factors)):
        weight = np.prod([at(f, state) for f in factors])
        assert at(whole, state) == pytest.approx(weight)
        assert at(scaled, state) == pytest.approx(weight / whole.table.sum())


@given(SEEDS, SCOPES)
def test_summing_out_adds_up_the_restrictions(seed, gone):
    (f,) = tables(np.random.default_rng(seed), "abcde")
    sizes = algebra.cardinalities([f])
    slices = [algebra.restrict(f, case) for case in assignments({v: sizes[v] for v in gone})]
    assert algebra.sum_out(f, gone).variables == slices[0].variables
    assert_allclose(algebra.sum_out(f, gone).table, sum(part.table for part in slices))


@given(SEEDS)
def test_enumeration_equals_a_sum_over_states(seed):
    factors = tables(np.random.default_rng(seed), "ab", "bcd", "da", "e", "")
    sizes = algebra.cardinalities(factors)
    totals = {v: np.zeros(sizes[v]) for v in sizes if v != "c"}
    for state in assignments(sizes):
        for v in totals if state["c"] == 1 else ():
            totals[v][state[v]] += np.prod([at(f, state) for f in factors])
    found = algebra.enumerate_marginals(factors, {"c": 1})
    assert found.keys() == totals.keys()
    for v, total in totals.items():
        assert_allclose(found[v], total / total.sum())


PAIR = Factor(("a", "b"), np.ones((2, 3)))


@pytest.mark.parametrize(
    ("factors", "evidence", "message"),
    [
        ([Factor(("a",), np.ones((2, 2)))], {}, "axis for each variable"),
        ([Factor(("a", "a"), np.ones((2, 2)))], {}, "twice"),
        ([Factor(("a",), [1, 2])], {}, "NumPy array"),
        ([Factor("ab", np.ones((2, 2)))], {}, "tuple of names"),
        ([PAIR, Factor(("b",), np.ones(2))], {}, "3 states in one factor and 2"),
        ([PAIR, Factor(("a",), np.array([1, -1]))], {}, r"\('a',\) must be finite and non-neg"),
        ([Factor(("a",), np.array([1, np.nan]))], {}, "finite"),
        ([PAIR], {"c": 0}, "no variable 'c'"),
        ([PAIR], {"a": -1}, "from 0 to 1"),
        ([PAIR], {"a": "yes"}, "whole number"),
    ],
)
def test_bad_input_is_named(factors, evidence, message):
    with pytest.raises(ValueError, match=message):
        algebra.joint(factors, evidence)


@pytest.mark.parametrize("method", [algebra.joint, algebra.product])
def test_a_joint_table_that_is_too_large_is_refused_with_its_size(method):
    with pytest.raises(algebra.TooWide, match="1,099,511,627,776 entries"):
        method([Factor((f"v{n}",), np.ones(2)) for n in range(40)])
