"""Seeded inputs for the Gaussian lesson's hidden checks."""

from collections.abc import Iterator

import numpy as np

from recitation.grading.hidden import seeded
from recitation.grading.hidden.kalman import SIZES, covariance, model
from recitation.kit.arrays import Matrix
from recitation.kit.checking import Case
from recitation.kit.gaussian.fields import Links


def field(rng: np.random.Generator, edges: Matrix) -> Matrix:
    """A precision with weights of both signs on these edges. Its diagonal dominates each row."""
    J = np.triu(edges, 1) * rng.uniform(0.3, 1.5, edges.shape) * rng.choice([-1, 1], edges.shape)
    J += J.T
    return J + np.diag(np.abs(J).sum(axis=1) + rng.uniform(0.5, 2, len(J)))


def marginals() -> Iterator[Case]:
    rng = seeded("marginalise")
    for n, kept in [(2, 1), (4, 2), (5, 1), (6, 4), (7, 3)]:
        keep = rng.permutation(n)[:kept].tolist()
        yield {"h": rng.normal(size=n), "J": covariance(rng, n), "keep": keep}


def steps(arguments: str) -> Iterator[Case]:
    rng = seeded(arguments)
    for n, m in SIZES:
        values = model(rng, n, m, 1)
        values |= {"h": values["x"], "J": values["Q"]}
        yield {name: values[name] for name in arguments.split()}


def cliques() -> Iterator[Case]:
    rng = seeded("eliminate")
    return ({"F": 3 * covariance(rng, k)} for k in (2, 3, 4, 7))


def grids() -> Iterator[Case]:
    rng = seeded("dissect")
    for rows, columns in [(1, 1), (1, 6), (7, 1), (6, 6), (9, 4), (5, int(rng.integers(7, 14)))]:
        yield {"nodes": rng.permutation(rows * columns).reshape(rows, columns)}


def rounds() -> Iterator[Case]:
    rng = seeded("bp_round")
    for n in (2, 4, 6, 9):
        J = field(rng, np.eye(n, k=1, dtype=bool) | (rng.random((n, n)) < 0.4))
        links = Links.of(J)
        old = rng.uniform(-0.5, 0, (2, len(links.sender))) * np.abs(links.weight)
        yield {"h": rng.normal(size=n), "d": np.diag(J), "links": links, "dh": old[0], "dJ": old[1]}


def sweeps() -> Iterator[Case]:
    rng = seeded("field_sweep")
    for n, count in [(2, 2), (6, 2), (9, 3), (5, 5)]:
        colours = rng.permutation(n) % count
        x, h, z = rng.normal(size=(3, n))
        groups = [np.flatnonzero(colours == c) for c in range(count)]
        yield {
            "x": x,
            "h": h,
            "J": field(rng, colours[:, None] != colours),
            "groups": groups,
            "z": z,
        }
