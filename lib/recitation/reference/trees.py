"""Sum-product and max-product on a factor graph without loops: a tree, or several.

Factors may come from a directed model or an undirected one, and have any number of variables.
`inbox[v][i]` is the message that factor number i has sent to the variable v. The time is linear in
the number of factors, but quadratic in how many of them share one variable.
"""

from collections.abc import Callable, Iterable, Sequence

import networkx as nx
import numpy as np

from recitation.kit.arrays import Array, Vector
from recitation.kit.factors import Assignment, Factor
from recitation.reference.factors import Impossible, check_model, restrict
from recitation.reference.validation import validated


def weigh(table: Array, axis: int, messages: Iterable[Vector]) -> Array:
    """The table times each of the messages along one axis, rescaled to sum to 1."""
    with np.errstate(divide="ignore"):  # logs, because many messages would underflow
        logs = np.log(np.moveaxis(table, axis, -1)) + np.log(list(messages)).sum(axis=0)
    if logs.max() == -np.inf:
        raise ValueError("the evidence has probability zero under this model")
    weights = np.exp(logs - logs.max())
    return np.moveaxis(weights / weights.sum(), -1, axis)


def outward(factors: Sequence[Factor]) -> list[tuple[int, str]]:
    """Each factor's number with its variable nearest the root, from the root to the leaves."""
    graph = nx.Graph()
    graph.add_nodes_from(v for factor in factors for v in factor.variables)
    graph.add_edges_from((i, v) for i, factor in enumerate(factors) for v in factor.variables)
    edges = list(nx.dfs_edges(graph))
    if len(edges) < graph.number_of_edges():
        loop = [v for v, _ in nx.find_cycle(graph) if isinstance(v, str)]
        raise ValueError(f"the factors form a loop through {', '.join(loop)}, so they are no tree")
    return [(i, v) for v, i in edges if isinstance(i, int)]


def schedule(factors: Sequence[Factor]) -> list[tuple[int, str]]:
    """Every (factor number, target variable), each after the messages that it needs."""
    order = outward(factors)
    return order[::-1] + [(i, v) for i, near in order for v in factors[i].variables if v != near]


def beliefs(inbox: dict) -> dict[str, Vector]:
    """For each variable, the product of all that it has heard, scaled to sum to 1."""
    heard = {v: list(messages.values()) for v, messages in inbox.items() if messages}
    return {v: weigh(first, 0, others) for v, (first, *others) in heard.items()}


def gather(factors: Sequence[Factor], i: int, target: str, inbox: dict) -> Array:
    """Factor i's table, times what its variables other than the target heard from other factors."""
    variables, table = factors[i]
    for axis, v in enumerate(variables):
        if v != target:
            table = weigh(table, axis, [message for j, message in inbox[v].items() if j != i])
    return table


@validated(lambda factors, combine: check_model(factors))
def pass_messages(factors: Sequence[Factor], combine: Callable) -> dict:
    """The inbox once every message is sent. `combine` is np.sum or np.max."""
    inbox: dict = {v: {} for factor in factors for v in factor.variables}
    for i, target in schedule(factors):
        others = tuple(axis for axis, v in enumerate(factors[i].variables) if v != target)
        inbox[target][i] = combine(gather(factors, i, target, inbox), axis=others)
    return inbox


@validated(check_model)
def best_assignment(factors: Sequence[Factor]) -> dict[str, int]:
    """A state for each variable, such that the product of the factors is as large as it can be."""
    inbox = pass_messages(factors, np.max)
    max_marginals, chosen = beliefs(inbox), {}
    for i, near in outward(factors):
        if near not in chosen:  # a root
            chosen[near] = int(max_marginals[near].argmax())
        variables = factors[i].variables
        table = gather(factors, i, near, inbox).take(chosen[near], axis=variables.index(near))
        pointer = np.unravel_index(table.argmax(), table.shape)
        chosen.update(zip([v for v in variables if v != near], map(int, pointer), strict=True))
    return chosen


def _observed(factors: Sequence[Factor], evidence: Assignment | None) -> list[Factor]:
    sliced = [restrict(factor, evidence or {}) for factor in factors]
    if not all(factor.table.any() for factor in sliced):
        raise Impossible
    return sliced


@validated(check_model)
def sum_product(factors: Sequence[Factor], evidence: Assignment | None = None) -> dict[str, Vector]:
    """P(v | evidence) for each unobserved variable v."""
    return beliefs(pass_messages(_observed(factors, evidence), np.sum))


@validated(check_model)
def max_marginals(
    factors: Sequence[Factor], evidence: Assignment | None = None
) -> dict[str, Vector]:
    """For each state of each unobserved variable, the best whole assignment's weight, rescaled."""
    return beliefs(pass_messages(_observed(factors, evidence), np.max))


@validated(check_model)
def max_product(factors: Sequence[Factor], evidence: Assignment | None = None) -> dict[str, int]:
    """A most probable assignment of the unobserved variables."""
    return best_assignment(_observed(factors, evidence))
