"""The plain types of Gaussian fields: p(x) ∝ exp(−½ xᵀ J x + hᵀ x)."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recitation.kit.arrays import Vector

Precision: TypeAlias = Any
"""A symmetric, positive definite J, as a NumPy array or a SciPy sparse array."""


class Links(NamedTuple):
    """The edges of J's graph, once in each direction. Each array has an entry for each link."""

    sender: Vector
    receiver: Vector
    weight: Vector  # J[sender, receiver]
    back: Vector  # the number of the link that goes the other way

    @classmethod
    def of(cls, J: Precision) -> "Links":
        rows, columns = J.nonzero()
        above = rows < columns
        i, j = rows[above], columns[above]
        weight = J[rows, columns][above]
        back = np.roll(np.arange(2 * len(i)), len(i))
        return cls(np.r_[i, j], np.r_[j, i], np.r_[weight, weight], back)


class Marginals(NamedTuple):
    """What an iterative method found, and whether it got there."""

    means: Vector
    variances: Vector
    converged: bool
    rounds: int
