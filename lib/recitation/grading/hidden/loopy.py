"""Seeded inputs for the loopy lesson's hidden checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recitation.grading.hidden import seeded
from recitation.kit.checking import Case
from recitation.kit.factors import Factor
from recitation.kit.loopy.types import Infer

SIZES = {"p": 2, "q": 3, "rain": 2, "s": 4, "t": 3}
MODELS = [
    [("p", "q"), ("q", "rain"), ("rain", "p"), ("p",)],
    [("q", "s", "t"), ("t", "q"), ("rain", "p", "t"), ("t",), ("t",)],
]


def table(rng: np.random.Generator, *variables: str) -> Factor:
    shape = [SIZES[v.rstrip("'")] for v in variables]
    return Factor(variables, rng.uniform(0.2, 4, shape))


def cases(exercise: str, arguments: str) -> Iterator[Case]:
    """These arguments, for the first and the third factor of each model and a variable of it."""
    rng = seeded(exercise)
    for scopes in MODELS:
        for a in (0, 2):
            messages: dict[str, dict] = {}
            for b, scope in enumerate(scopes):
                for v in scope:
                    messages.setdefault(v, {})[b] = rng.dirichlet(np.full(SIZES[v], 4))
            q = {v: rng.dirichlet(np.full(SIZES[v], 2)) for v in messages}
            if a:
                q["q"] = np.array([0.25, 0, 0.75])
            v = scopes[a][1]
            values: dict[str, Any] = {"factors": [table(rng, *scope) for scope in scopes]}
            values |= {"a": a, "v": v, "q": q}
            values |= {"messages": messages, "damping": rng.uniform(0.1, 0.4)}
            values |= {"inbox": messages[v], "skip": None if a else a}
            yield {name: values[name] for name in arguments.split()}


def binary_factors() -> Iterator[Case]:
    """Single variables, and pairs that are clearly submodular or clearly not."""
    rng = seeded("cut_edges")
    for _ in range(3):
        yield {"factor": Factor(("left",), rng.uniform(0.1, 5, 2))}
    for tie in [1.5, 0.4, 0.01, 0.0, -0.01, -1.0] * 2:
        untied = np.outer(*rng.uniform(0.1, 5, (2, 2)))
        yield {"factor": Factor(("up", "down"), untied * np.exp(tie * np.eye(2)))}


def filters(infer: Infer) -> Iterator[Case]:
    rng = seeded("boyen_koller")
    for clusters in ["p", "q", "rain"], ["rain p", "q"]:
        moves = [("p", "q", "p'"), ("q", "rain", "q'"), ("rain", "p'", "rain'")]
        seen: list[list[tuple[str, ...]]] = [
            [("p'",), ("q'", "rain'")],
            [("q'",)],
            [],
            [("rain'",)],
        ]
        yield {
            "beliefs": [table(rng, *cluster.split()) for cluster in clusters],
            "dynamics": [table(rng, *scope) for scope in moves],
            "readings": [[table(rng, *scope) for scope in step] for step in seen],
            "infer": infer,
        }
