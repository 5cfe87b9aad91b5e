"""Seeded inputs for the learning lesson's hidden checks."""

from collections.abc import Iterator

import numpy as np

from recitation.grading.hidden import kalman, seeded
from recitation.kit.checking import Case
from recitation.reference.noise import hindsight


def mixture(rng: np.random.Generator, N: int, K: int, d: int) -> Case:
    """Points, and a mixture whose components all have a fair share of them."""
    weights = rng.uniform(1, 3, K)
    return {
        "X": 1.5 * rng.normal(size=(N, d)),
        "weights": weights / weights.sum(),
        "means": rng.uniform(-1, 1, (K, d)),
        "Qs": np.array([kalman.covariance(rng, d) for _ in range(K)]),
    }


def mixtures(exercise: str) -> Iterator[Case]:
    rng = seeded(exercise)
    yield from (mixture(rng, *sizes) for sizes in [(6, 1, 2), (9, 2, 1), (12, 4, 3), (3, 3, 1)])
    far = mixture(rng, 8, 3, 2)
    far["X"][rng.integers(8)] = rng.uniform(200, 300, 2)  # every density here underflows
    yield far


def runs(exercise: str, arguments: str) -> Iterator[Case]:
    """These arguments from the filter's runs. For `best_noise` the beliefs are smoothed."""
    for case in kalman.cases(exercise, "xs Qs A W ys H"):
        values = dict(case)
        if len(values["ys"]) > 1:
            if exercise == "best_noise":
                moments = hindsight(*(values[name] for name in ("xs", "Qs", "A", "W")))
                values["xs"], values["Qs"], values["Cs"] = moments
            yield {name: values[name] for name in arguments.split()}
