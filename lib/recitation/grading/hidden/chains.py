"""Seeded chains and trees for the hidden checks of the lesson on chains."""

from collections.abc import Iterator

import numpy as np

from recitation.grading.hidden import agree, seeded
from recitation.kit.arrays import Array
from recitation.kit.chains import check
from recitation.kit.checking import Answer
from recitation.kit.factors import Factor
from recitation.reference import chains, trees

SIZES = [(1, 3), (2, 2), (4, 4), (9, 5), (40, 3)]  # words, tags


def random_chain(rng: np.random.Generator, L: int, M: int) -> dict[str, Array]:
    """A model whose emissions are so small that the probability of 40 words underflows."""
    return {
        "start": rng.dirichlet(np.ones(M)),
        "T": rng.dirichlet(np.ones(M), M),
        "E": 1e-12 * rng.uniform(0.05, 1, (L, M)),
    }


def models(label: str) -> Iterator[dict[str, Array]]:
    rng = seeded(label)
    return (random_chain(rng, L, M) for L, M in SIZES)


def costs(label: str) -> list[dict[str, Array]]:
    """Costs from a continuum, so that one path is the best."""
    names = ["start", "step", "emit"]
    return [
        {name: -np.log(table) for name, table in zip(names, model.values(), strict=True)}
        for model in models(label)
    ]


def decoding(best_emission: Answer, beam_decode: Answer, astar_decode: Answer) -> None:
    cases, trellis = costs("decoding")[:-1], chains.trellis
    agree(best_emission, chains.best_emission, [{"emit": case["emit"]} for case in cases])
    agree(
        check.on_trellis(trellis, beam_decode),
        check.on_trellis(trellis, chains.beam_decode),
        [case | {"width": width} for case, width in zip(cases, [2, 1, 3, 2], strict=True)],
    )
    agree(
        check.with_effort(trellis, chains.best_emission, astar_decode),
        check.with_effort(trellis, chains.best_emission, chains.astar_decode),
        cases,
    )


def random_tree(rng: np.random.Generator, count: int, ties: bool = False) -> list[Factor]:
    """Factors of one to three variables, each sharing at most one with those before it."""
    sizes: dict[str, int] = {}
    factors = []
    for _ in range(count):
        shared = [str(rng.choice(list(sizes)))] if sizes and rng.random() < 0.9 else []
        new = [f"v{len(sizes) + n}" for n in range(rng.integers(0 if shared else 1, 3))]
        sizes |= {v: int(rng.integers(2, 4)) for v in new}
        variables = tuple(rng.permutation(shared + new).tolist())
        shape = [sizes[v] for v in variables]
        table = rng.integers(1, 3, shape).astype(float) if ties else rng.uniform(0.1, 3, shape)
        factors.append(Factor(variables, table))
    return [factors[n] for n in rng.permutation(count)]


def messages(gather: Answer, pass_messages: Answer) -> None:
    rng = seeded("messages")
    factors = random_tree(rng, 6)
    inbox = trees.pass_messages(factors, np.sum)
    sends = [
        {"factors": factors, "i": i, "target": target, "inbox": inbox}
        for i, target in trees.schedule(factors)[::2]
    ]
    agree(gather, trees.gather, sends, view=check.scaled)
    passes = [
        {"factors": random_tree(rng, count), "combine": combine}
        for count, combine in [(1, np.sum), (7, np.sum), (7, np.max)]
    ]
    agree(pass_messages, trees.pass_messages, passes, view=check.scaled)


def best_assignment(answer: Answer) -> None:
    rng = seeded("best_assignment")
    forests = [random_tree(rng, 7, ties=n % 2 == 1) for n in range(6)]
    cases = {f"hidden tree {n}": (f, trees.best_assignment(f)) for n, f in enumerate(forests, 1)}
    check.as_good(answer, dict(cases))
