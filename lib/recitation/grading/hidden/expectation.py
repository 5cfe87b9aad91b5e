"""Seeded inputs for the expectation lesson's hidden checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recitation.grading.hidden import seeded
from recitation.kit.checking import Answer, Case
from recitation.kit.expectation.check import Conditionals, heavy_tailed, judge_draws
from recitation.kit.expectation.types import Prior
from recitation.reference.mean_precision import update_mean, update_precision


def numbers(exercise: str, arguments: str) -> Iterator[Case]:
    """These arguments of the exercises that are plain formulas."""
    rng = seeded(exercise)
    for n in (1, 2, 5, 9):
        values: dict[str, Any] = {name: rng.uniform(0.3, 3) for name in ("v", "R", "lam")}
        values |= {"m": rng.uniform(-2, 2), "y": rng.uniform(-4, 4), "C": rng.uniform(5, 30)}
        values |= {"w": rng.uniform(0.05, 0.9), "ys": rng.normal(1, 2, n)}
        values["prior"] = Prior(rng.normal(), *rng.uniform(0.5, 4, 3).tolist())
        yield {name: values[name] for name in arguments.split()}


def sites() -> Iterator[Case]:
    rng = seeded("refine")
    for share in (0.0, 0.3, 0.9, -0.4, 1.0, 1.5):  # of q's precision that is the site's
        q = np.array([rng.uniform(0.5, 3), rng.normal()])
        site = np.array([share * q[0], 0.3 * rng.normal()])
        yield {"q": q, "site": site, "tilt": heavy_tailed(rng.normal(0, 2))}


def passes() -> Iterator[Case]:
    rng = seeded("ep_pass")
    for n, damping in (1, 0.0), (4, 0.0), (6, rng.uniform(0.1, 0.4)):
        yield {
            "prior": np.array([rng.uniform(0.5, 1), rng.normal()]),
            "sites": np.c_[rng.uniform(0.1, 1, n), rng.normal(size=n)],
            "tilts": [heavy_tailed(y) for y in rng.normal(0, 2, n)],
            "damping": damping,
        }


def gibbs_step(answer: Answer) -> None:
    rng = seeded("gibbs_step")
    ys, lam = rng.normal(-3, 1, 6), rng.uniform(0.02, 0.04)
    prior = Prior(rng.uniform(1, 3), *rng.uniform([5, 1, 0.5], [9, 3, 2]).tolist())
    points = [-1.0, 0.0, 1.0]  # three values fix the parabola b(μ)
    shapes, rates = np.transpose([update_precision(ys, prior, mu, 0.0) for mu in points])
    m, v = update_mean(ys, prior, lam)
    excess = update_precision(ys, prior, 0.0, v)[1] - rates[1]
    right = Conditionals(m, v, shapes[0], np.polyfit(points, rates, 2).tolist(), excess)
    judge_draws(answer, ys, prior, lam, int(rng.integers(2**32)), right)
