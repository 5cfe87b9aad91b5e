"""Input checks that stay out of the algorithms, so that each reads like its formula.

Only the outermost call is checked. A filter that calls `update` a million times pays once.
"""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_inside = ContextVar("inside", default=False)


def validated(check: Callable[..., object] | None = None, /, **shapes: str) -> Callable[[F], F]:
    """Check a function's input, and raise ValueError to name what is wrong with it.

    Each argument named in `shapes` becomes a finite float array, and their sizes must agree:
    `x="n", H="m n"` wants a vector and a matrix with as many columns. A shape that ends in "?"
    may hold NaN; one that ends in "+" is a covariance. Then `check` gets the same arguments.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def run(*args: Any, **kwargs: Any) -> Any:
            if _inside.get():
                return function(*args, **kwargs)
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            sizes: dict[str, int] = {}
            for name, shape in shapes.items():
                bound.arguments[name] = checked_array(name, bound.arguments[name], shape, sizes)
            token = _inside.set(True)
            try:
                if check:
                    check(*bound.args, **bound.kwargs)
                return function(*bound.args, **bound.kwargs)
            finally:
                _inside.reset(token)

        return cast(F, run)

    return decorate


def check_counts(least: int, **counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number, at least {least}, not {count!r}")


def checked_array(name: str, value: Any, shape: str, sizes: dict[str, int]) -> np.ndarray:
    """One array, checked as `validated` does. `sizes` gathers the sizes that must agree."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    axes = shape.rstrip("?+").split()
    wanted = ", ".join(str(sizes.get(axis, axis)) for axis in axes)
    if array.ndim != len(axes) or any(
        sizes.setdefault(axis, size) != size for axis, size in zip(axes, array.shape, strict=True)
    ):
        raise ValueError(f"{name} must have shape ({wanted}), not {array.shape}")
    if np.isinf(array).any() if shape.endswith("?") else not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    if shape.endswith("+") and array.size:
        slack = 1e-6 * max(np.abs(array).max(), 1e-6)
        if np.abs(array - array.mT).max() > slack or np.linalg.eigvalsh(array).min() < -slack:
            raise ValueError(f"{name} must be a covariance: symmetric, with no negative variance")
    return array
