"""The plain types of the loopy lesson."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from recitation.kit.arrays import Array, Vector
from recitation.kit.factors import Factor

Marginals: TypeAlias = dict[str, Vector]
"""A distribution for each variable."""

Messages: TypeAlias = dict[str, dict[int, Vector]]
"""`messages[v][a]` is what factor number a tells the variable v."""

Scopes: TypeAlias = Sequence[tuple[str, ...]]

Infer: TypeAlias = Callable[[Sequence[Factor], Scopes], tuple[list[Array], float]]
"""An exact method: the distribution of each scope under the product of the factors, and log Z."""


class Run(NamedTuple):
    """Where an iterative method stopped, whether it had settled, and a number for each sweep."""

    marginals: Marginals
    converged: bool
    trace: list[float]
