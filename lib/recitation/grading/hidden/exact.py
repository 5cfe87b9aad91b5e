"""Seeded inputs for the hidden checks of the lesson on exact inference."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from recitation.grading.hidden import seeded
from recitation.grading.hidden.gibbs import network
from recitation.kit.checking import Case
from recitation.kit.factors import Factor
from recitation.kit.gibbs.worlds import arrows
from recitation.reference.elimination import moralise, triangulate
from recitation.reference.factors import cardinalities
from recitation.reference.junction import clique_tree


def tables(rng: np.random.Generator, *scopes: str) -> list[Factor]:
    """A factor on each string of letters. Most sizes are equal, so a wrong axis still fits."""
    sizes = dict(zip("abcde", rng.permutation([2, 2, 2, 3, 3]), strict=True))
    shuffled = [tuple(rng.permutation(list(scope)).tolist()) for scope in scopes]
    return [Factor(vs, np.array(rng.uniform(0.1, 2, [sizes[v] for v in vs]))) for vs in shuffled]


def products() -> Iterator[Case]:
    rng = seeded("multiply")
    for scopes in ("abc", "bcd"), ("abcd", "abcd"), ("ab", "cd"), ("b", "abe"), ("ac", ""):
        yield dict(zip("fg", tables(rng, *scopes), strict=True))


def sums() -> Iterator[Case]:
    rng = seeded("sum_out")
    for count in range(6):
        yield {
            "f": tables(rng, "abcde")[0],
            "variables": rng.permutation([*"abcde"])[:count].tolist(),
        }


def models(exercise: str) -> Iterator[tuple[list[Factor], list[str]]]:
    """Networks and orders. One has a variable on its own, and one has the same factor twice."""
    rng = seeded(exercise)
    for extra in range(3):
        factors = network(rng, 6 if extra else 7)
        factors += [[], [Factor(("w",), rng.uniform(0.1, 1, 2))], factors[-1:]][extra]
        yield factors, rng.permutation(list(cardinalities(factors))).tolist()


def queries() -> Iterator[Case]:
    for n, (factors, order) in enumerate(models("eliminate")):
        evidence = {v: k % 2 for k, v in enumerate(order[:n])}
        yield {"factors": factors, "evidence": evidence, "order": order[n : -1 - n % 2]}
    factors = tables(seeded("no order"), "ab", "b", "c")
    yield {"factors": factors, "evidence": {"c": 1}, "order": []}


def dags() -> Iterator[Case]:
    return ({"dag": arrows(factors)} for factors, _ in models("moralise"))


def orders() -> Iterator[Case]:
    for n, (factors, order) in enumerate(models("triangulate")):
        yield {"graph": moralise(arrows(factors)), "order": order[n:]}


def eliminations(exercise: str) -> Iterator[tuple[list[Factor], list[set[str]], list[str]]]:
    """Factors, cliques and the order: of the networks, and of a sparse graph with many branches."""
    for factors, order in models(exercise):
        yield factors, triangulate(moralise(arrows(factors)), order), order
    rng = seeded(f"sparse {exercise}")
    graph = nx.relabel_nodes(nx.gnm_random_graph(12, 12, seed=int(rng.integers(2**31))), str)
    order = rng.permutation(list(graph)).tolist()
    factors = [Factor(edge, rng.uniform(0.1, 1, (2, 2))) for edge in graph.edges]
    yield factors, triangulate(graph, order), order


def trees() -> Iterator[Case]:
    rng = seeded("potentials")
    for _, cliques, order in eliminations("calibrate"):
        scopes = [tuple(rng.permutation(sorted(clique)).tolist()) for clique in cliques]
        potentials = [Factor(scope, rng.uniform(0.1, 2, [2] * len(scope))) for scope in scopes]
        potentials[0].table[..., 0] = 0
        yield {"potentials": potentials, "upward": clique_tree(cliques, order)}
