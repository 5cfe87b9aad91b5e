"""Variable elimination, and the graph game that says what an order will cost."""

import heapq
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

import networkx as nx

from recitation.kit.factors import Assignment, Factor
from recitation.reference.factors import (
    cardinalities,
    check_model,
    check_size,
    check_states,
    combine,
    restrict,
    sum_out,
)
from recitation.reference.validation import validated

Neighbours = dict[str, set[str]]


def _check_dag(dag: nx.DiGraph) -> None:
    if not (isinstance(dag, nx.DiGraph) and nx.is_directed_acyclic_graph(dag)):
        raise ValueError("dag must be a networkx DiGraph without cycles")


@validated(_check_dag)
def moralise(dag: nx.DiGraph) -> nx.Graph:
    """The undirected graph that joins two variables if some table mentions both."""
    graph = dag.to_undirected()
    for child in dag:
        graph.add_edges_from(combinations(dag.predecessors(child), 2))
    return graph


def interactions(factors: Iterable[Factor]) -> Neighbours:
    """Who shares a factor with whom. For a Bayesian network this is the moral graph."""
    graph: Neighbours = {}
    for f in factors:
        for v in f.variables:
            graph.setdefault(v, set()).update(f.variables)
    return {v: near - {v} for v, near in graph.items()}


def _check_order(known: Collection[str], order: Sequence[str]) -> None:
    if isinstance(order, str) or len(set(order)) < len(order):
        raise ValueError("order must be a list of variables that names none twice")
    for v in order:
        if v not in known:
            raise ValueError(f"order names {v!r}, which is not an unobserved variable of the model")


def _check_graph(graph: nx.Graph, order: Sequence[str]) -> None:
    if isinstance(graph, nx.DiGraph):
        raise ValueError("the graph must be undirected: moralise it first")
    _check_order(graph, order)


@validated(_check_graph)
def triangulate(graph: nx.Graph, order: Sequence[str]) -> list[set[str]]:
    """For each variable in turn, the set of itself and its neighbours when it is eliminated."""
    neighbours, cliques = {v: set(graph[v]) for v in graph}, []
    for v in order:
        near = neighbours.pop(v)
        for u in near:
            neighbours[u] |= near - {u}
            neighbours[u].remove(v)
        cliques.append(near | {v})
    return cliques


def greedy_order(
    graph: Neighbours, sizes: Mapping[str, int], keep: Collection[str] = ()
) -> list[str]:
    """An order for all but `keep`: always the least fill-in next, then the smallest table.

    Raises TooWide as soon as that choice needs a table over the limit.
    """
    near = {v: set(graph[v]) for v in graph}
    # Edges among each variable's neighbours are kept up to date: counting afresh would make a
    # variable with thousands of neighbours cost that much at every step.
    links = {v: sum(len(near[v] & near[u]) for u in near[v]) // 2 for v in near}
    size = {v: sizes[v] * math.prod(map(sizes.__getitem__, near[v])) for v in near}

    def cost(v: str) -> tuple[int, int, str]:
        return math.comb(len(near[v]), 2) - links[v], size[v], v

    queue, order = sorted(cost(v) for v in near if v not in keep), []
    while queue:
        fill, _, v = entry = heapq.heappop(queue)
        if v not in near or entry != cost(v):
            continue
        check_size([size[v]])
        changed = set(near[v])
        for a, b in combinations(near[v], 2) if fill else ():
            if b not in near[a]:
                common = near[a] & near[b]
                changed |= common
                for u in common:
                    links[u] += 1
                for u, other in (a, b), (b, a):
                    near[u].add(other)
                    links[u] += len(common)
                    size[u] *= sizes[other]
        for u in near[v]:
            near[u].remove(v)
            links[u] -= len(near[v]) - 1
            size[u] //= sizes[v]
        del near[v]
        order.append(v)
        for u in changed:
            if u in near and u not in keep:
                heapq.heappush(queue, cost(u))
    return order


def _check_elimination(
    factors: Sequence[Factor], evidence: Assignment, order: Sequence[str]
) -> None:
    sizes = check_model(factors, evidence)
    graph = interactions(restrict(f, evidence) for f in factors)
    _check_order(graph, order)
    for clique in [*triangulate(graph, order), graph.keys() - set(order)]:
        check_size(sizes[v] for v in clique)


@validated(_check_elimination)
def eliminate(factors: Sequence[Factor], evidence: Assignment, order: Sequence[str]) -> Factor:
    """P(the variables that are left | evidence), after summing out those in `order` in turn."""
    # Each factor waits in the bucket of its first variable to go, which saves searching for it.
    turn = {v: n for n, v in enumerate(order)}
    buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]

    def file(f: Factor) -> None:
        buckets[min((turn[v] for v in f.variables if v in turn), default=-1)].append(f)

    for f in factors:
        file(restrict(f, evidence))
    for v in order:
        file(sum_out(combine(buckets[turn[v]]), [v]))
        buckets[turn[v]].clear()
    return combine(buckets[-1])


def _check_query(
    factors: Sequence[Factor], query: Sequence[str], evidence: Assignment | None = None
) -> None:
    if isinstance(query, str) or len(set(query)) < len(query):
        raise ValueError("query must be a list of variables that names none twice")
    sizes = check_model(factors, evidence)
    check_states(sizes, dict.fromkeys(query, 0))
    if observed := set(query) & set(evidence or {}):
        raise ValueError(f"{sorted(observed)} cannot be both asked about and observed")
    check_size(sizes[v] for v in query)


@validated(_check_query)
def posterior(
    factors: Sequence[Factor], query: Sequence[str], evidence: Assignment | None = None
) -> Factor:
    """P(query | evidence) by variable elimination in a greedy order, with axes as in `query`."""
    factors = [restrict(f, evidence or {}) for f in factors]
    order = greedy_order(interactions(factors), cardinalities(factors), keep=query)
    variables, table = eliminate(factors, {}, order)
    return Factor(tuple(query), table.transpose([variables.index(v) for v in query]))
