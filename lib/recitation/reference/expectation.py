"""Expectation propagation with a Gaussian, for one unknown number and any kind of factor.

Gaussians are held as natural parameters (τ, ν) = (1 / variance, mean / variance), which add when
Gaussians multiply. A factor enters only through its `Tilt`; `tilted` is that of a cluttered sensor.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from recitation.kit.arrays import Matrix, Vector
from recitation.kit.expectation.types import Fit, Tilt
from recitation.kit.expectation.worlds import log_bell
from recitation.reference.loopy import check_iteration
from recitation.reference.validation import validated


def check_positive(**values: float) -> None:
    """Raise ValueError unless each of these is a finite number above zero."""
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise ValueError(f"{name} must be positive and finite, not {value}")


def _check_sensor(w: float, R: float, C: float) -> None:
    check_positive(R=R, C=C)
    if not 0 <= w <= 1:
        raise ValueError(f"the clutter rate w must be between 0 and 1, not {w}")


def _check_tilted(m: float, v: float, y: float, w: float, R: float, C: float) -> None:
    check_positive(v=v)
    _check_sensor(w, R, C)


@validated(_check_tilted, m="", y="")
def tilted(m: float, v: float, y: float, w: float, R: float, C: float) -> tuple[float, float]:
    """The mean and variance of the belief N(m, v) after a reading y that may be clutter."""
    real = np.log(1 - w) + log_bell(y, m, v + R)  # logs: a wild y underflows both densities
    clutter = np.log(w) + log_bell(y, 0, C)
    r = np.exp(real - np.logaddexp(real, clutter))
    K = v / (v + R)
    jump = K * (y - m)
    return m + r * jump, (1 - r * K) * v + r * (1 - r) * jump**2


@validated(q="k", site="k")
def refine(q: Vector, site: Vector, tilt: Tilt) -> Vector:
    """The site (τ, ν) that best stands in for its factor, given the rest of q."""
    tau, nu = cavity = q - site
    if tau <= 0:
        return site
    mean, variance = tilt(nu / tau, 1 / tau)
    return np.array([1, mean]) / variance - cavity


def _check_prior(prior: Vector) -> None:
    if len(prior) != 2 or prior[0] <= 0:
        raise ValueError("prior must be (1 / variance, mean / variance), with a positive variance")


def _check_sweep(prior: Vector, sites: Matrix, tilts: Sequence[Tilt], damping: float) -> None:
    _check_prior(prior)
    check_iteration(1, 0, damping)
    if len(sites) != len(tilts):
        raise ValueError(f"there are {len(sites)} sites but {len(tilts)} tilts")


@validated(_check_sweep, prior="k", sites="n k")
def ep_pass(prior: Vector, sites: Matrix, tilts: Sequence[Tilt], damping: float) -> Matrix:
    """Refine each site in turn. Each keeps the share `damping` of its old value."""
    q, sites = prior + sites.sum(axis=0), sites.copy()
    for i, tilt in enumerate(tilts):
        step = (1 - damping) * (refine(q, sites[i], tilt) - sites[i])
        sites[i] += step
        q = q + step
    return sites


def _check_run(
    prior: Vector, tilts: Sequence[Tilt], damping: float, passes: int, tolerance: float
) -> None:
    _check_prior(prior)
    check_iteration(passes, tolerance, damping, "passes")


@validated(_check_run, prior="k")
def expectation_propagation(
    prior: Vector,
    tilts: Sequence[Tilt],
    damping: float = 0.0,
    passes: int = 100,
    tolerance: float = 1e-8,
) -> Fit:
    """Start from flat sites and pass over them until they settle.

    Without damping, the first entry of the trace is what assumed density filtering returns.
    """
    sites, trace = np.zeros((len(tilts), 2)), []
    for _ in range(passes):
        with np.errstate(divide="ignore", invalid="ignore"):
            old, sites = sites, np.asarray(ep_pass(prior, sites, tilts, damping))
        tau, nu = prior + sites.sum(axis=0)
        if not (np.isfinite(sites).all() and tau > 0):
            raise ValueError("a tilt gave a mean that is not finite or a variance not above zero")
        trace.append((float(nu / tau), float(1 / tau)))
        # How far each site would move q's precision and mean, on q's own scale, if undamped.
        d_tau, d_nu = (sites - old).T / (1 - damping)
        change = np.hypot(d_tau / tau, (d_nu - d_tau * nu / tau) / np.sqrt(tau)).max(initial=0)
        if change <= tolerance:
            break
    skipped = (sites[:, 0] >= tau).any()  # such a site stands still without having settled
    return Fit(*trace[-1], bool(change <= tolerance and not skipped), trace)


@validated(lambda ys, w, R, C: _check_sensor(w, R, C), ys="n")
def clutter_tilts(ys: Vector, w: float, R: float, C: float) -> list[Tilt]:
    """A tilt for each reading: N(x, R) about the unknown x or, with chance w, N(0, C)."""
    return [partial(tilted, y=y, w=w, R=R, C=C) for y in ys]
