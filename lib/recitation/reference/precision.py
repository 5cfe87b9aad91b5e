"""The input check of the methods that take a large, sparse precision matrix."""

import functools
import inspect
from typing import Any, cast

import numpy as np

from recitation.kit.gaussian.fields import Precision
from recitation.reference.validation import F


def sparse_precision(function: F) -> F:
    """Hand the function its argument J as a checked sparse array that fits its argument h."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        given["J"] = J = _checked(given["J"])
        if "h" in given and np.shape(given["h"]) != J.shape[:1]:
            raise ValueError(f"h must have shape {J.shape[:1]}, not {np.shape(given['h'])}")
        return function(**given)

    return cast(F, run)


def _checked(J: Precision) -> Precision:
    from scipy import sparse

    try:
        J = sparse.csr_array(J if sparse.issparse(J) else np.asarray(J, float), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"J must be a matrix of numbers: {error}") from None
    if J.ndim != 2 or not 0 < J.shape[0] == J.shape[1]:
        raise ValueError(f"J must be a square matrix with at least one row, not {J.shape}")
    if not np.isfinite(J.data).all():
        raise ValueError("J must be finite")
    if abs(J - J.T).max() > 1e-9 * abs(J).max():
        raise ValueError("J must be symmetric")
    if J.diagonal().min() <= 0:
        raise ValueError("J must be positive definite, but its diagonal is not all positive")
    return J
