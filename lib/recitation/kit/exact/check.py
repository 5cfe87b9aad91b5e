"""The visible checks of the lesson on exact inference."""

from typing import Any

import networkx as nx
import numpy as np

from recitation.kit.byhand import Form, number, numbers
from recitation.kit.checking import Answer, Case, beside_answer, checking, examples, require
from recitation.kit.errors import headline
from recitation.kit.exact import properties, worlds
from recitation.kit.exact.meter import measure
from recitation.kit.factors import Factor

LESSON = "07-exact"

cost = Form("cost", new_factor=numbers(2), fill_in=number, largest_table=number, treewidth=number)


def _factor(variables: str, table: Any) -> Factor:
    return Factor(tuple(variables), np.array(table, dtype=float))


def as_factor(result: Any) -> Any:
    """A factor with its variables in alphabetical order, since any order is right."""
    if not (isinstance(result, tuple | list) and len(result) == 2):
        return result
    variables, table = list(result[0]), np.asarray(result[1])
    if table.ndim != len(variables):
        return variables, table
    return sorted(variables), table.transpose(np.argsort(variables, kind="stable").tolist())


def as_factors(results: Any) -> Any:
    return None if results is None else [as_factor(result) for result in results]


def as_graph(graph: Any) -> Any:
    if not isinstance(graph, nx.Graph):
        return graph
    edges = sorted("–".join(sorted(edge)) for edge in graph.edges)
    return {"directed": graph.is_directed(), "nodes": sorted(graph), "edges": edges}


def as_sets(cliques: Any) -> Any:
    return None if cliques is None else [sorted(set(clique)) for clique in cliques]


_AB, _BA = _factor("ab", [[0.5, 1.5], [2.5, 4]]), _factor("ba", [[1, 0.25], [3, 0.75]])
_BC = _factor("bc", [[0.5, 0.25, 2], [1.5, 3, 0.75]])
_ABC = _factor("abc", [[[0.5, 1], [2.25, 3]], [[4, 6.5], [7, 9.75]]])


@checking(LESSON, "algebra")
def algebra(multiply: Answer, sum_out: Answer) -> None:
    products = {
        "multiply, the same variables in another order": {"f": _AB, "g": _BA},
        "multiply, one shared variable": {"f": _AB, "g": _BC},
        "multiply, by a plain number": {"f": _factor("", 2), "g": _AB},
    }
    examples(multiply, products, returns=("variables", "table"), view=as_factor)
    sums = {
        f"sum_out, {label}": {"f": _ABC, "variables": list(variables)}
        for label, variables in [("one", "b"), ("two", "ab"), ("all", "cab"), ("none", "")]
    }
    examples(sum_out, sums, returns=("variables", "table"), view=as_factor)


@checking(LESSON, "eliminate")
def eliminate(answer: Answer) -> None:
    factors = [_factor("a", [0.3, 0.7]), _AB, _BC, _factor("db", [[1, 3], [2, 0.5]])]
    cases = {
        "no evidence": {"factors": factors, "evidence": {}, "order": ["a", "d", "b"]},
        "c is observed": {"factors": factors, "evidence": {"c": 2}, "order": ["d", "b"]},
        "two are left": {"factors": factors, "evidence": {"a": 0}, "order": ["b"]},
    }
    examples(answer, cases, returns=("variables", "table"), view=as_factor)
    # Long names come first, so that an error below can only be due to the width.
    named = [Factor(("rain",), np.array([0.8, 0.2])), Factor(("rain", "mud"), _AB.table)]
    case = {"factors": named, "evidence": {}, "order": ["rain"]}
    examples(answer, {"longer names": case}, returns=("variables", "table"), view=as_factor)
    # Variables with one state cost no memory, but NumPy refuses an array with so many axes.
    leaves = [f"leaf {n}" for n in range(70)]
    star = [Factor(("hub", leaf), np.ones((2, 1))) for leaf in leaves]
    try:
        answer([*star, Factor(("hub", "x"), np.eye(2))], {}, [*leaves, "hub"])
    except Exception as error:
        require(
            False,
            "too wide",
            "Case: a hub with 70 leaves, which go first. No table needs more than two variables."
            f"\nYour code stopped with {headline(error)}",
        )


@beside_answer
def _changes_graph(answer: Answer, graph: nx.Graph, *others: Any) -> bool:
    given = graph.copy()
    answer(given, *others)
    return not nx.utils.graphs_equal(given, graph)


@checking(LESSON, "graphs")
def graphs(moralise: Answer, triangulate: Answer) -> None:
    arrows = ["a→d", "b→d", "c→d", "d→e", "d→f"]
    dag = nx.DiGraph(arrow.split("→") for arrow in arrows)
    dag.add_node("g")
    label = f"moralise, with the arrows {', '.join(arrows)}, and g on its own"
    examples(moralise, {label: {"dag": dag}}, view=as_graph)
    loop = nx.cycle_graph("abcde")
    cases = {
        f"triangulate, {label} of the loop a–b–c–d–e–a": {"graph": loop, "order": list(order)}
        for label, order in [("all", "bcaed"), ("a part", "da")]
    }
    examples(triangulate, cases, view=as_sets)
    path = {"graph": nx.path_graph(["rain", "mud", "boots"]), "order": ["mud", "rain"]}
    examples(triangulate, {"triangulate, the path rain–mud–boots": path}, view=as_sets)
    changed = _changes_graph(moralise, dag) or _changes_graph(triangulate, loop, list("bc"))
    require(not changed, "input", "The results are right, but your code changed its graph.")


@checking(LESSON, "tree")
def tree(clique_tree: Answer, assign: Answer) -> None:
    branching, backwards = ["ade", "bce", "ce", "def", "ef", "f"], ["dcb", "cba", "ba", "a"]
    for cliques in branching, ["ab", "b", "cd", "d"], backwards:
        order = [clique[0] for clique in cliques]
        properties.try_tree(clique_tree, [set(clique) for clique in cliques], order)
    scopes = ["ea", "da", "e", "bc", "eb", "fd", "ef", "f", "f"]
    factors = [_factor(scope, np.ones([2] * len(scope))) for scope in scopes]
    properties.try_homes(assign, factors, [set(clique) for clique in branching], list("abcdef"))
    snug = [_factor(scope, np.ones((2, 2, 2))) for scope in ("bcd", "abc")]
    properties.try_homes(assign, snug, [set(clique) for clique in backwards], list("dcba"))


@checking(LESSON, "calibrate")
def calibrate(answer: Answer) -> None:
    cd, ce = _factor("dc", [[1, 2, 0.5], [3, 0.25, 1]]), _factor("ce", [[1, 2], [4, 1], [3, 5]])
    de = _factor("df", [[2, 0.5], [1, 4]])
    cases: dict[str, Case] = {
        "a branching tree": {
            "potentials": [_AB, ce, _BC, cd, de],
            "upward": [(0, 2), (1, 3), (2, 3), (3, 4)],
        },
        "a message with a zero": {
            "potentials": [_factor("ab", [[1, 0], [3, 0]]), _BC],
            "upward": [(0, 1)],
        },
        "a single clique": {"potentials": [_AB], "upward": []},
    }
    with np.errstate(all="ignore"):
        examples(answer, cases, view=as_factors)


@checking(LESSON, "condition")
def condition(answer: Answer) -> None:
    loop = [_AB, _BC, _factor("cd", [[1, 2], [4, 1], [3, 5.5]]), _factor("da", [[2, 1], [0.5, 3]])]
    chain = [_factor("a", [0.3, 0.7]), _AB, _factor("bc", [[1, 3], [2, 0.5]]), loop[3], _BA]
    cases = {
        "the root of a tree over a loop": {"factors": loop, "order": list("abcd")},
        "the root of a tree over five factors": {"factors": chain, "order": list("dacb")},
    }
    examples(lambda factors, order: measure(answer, factors, order).value, cases)
    properties.try_cache(answer, *worlds.grid(1, 20, np.random.default_rng(0)))


@checking(LESSON, "constraints")
def constraints(answer: Answer) -> None:
    properties.try_equations(
        answer, [_factor("a", [1, 2]), _AB, _BC, _factor("ca", np.ones((3, 2)))]
    )
    properties.try_equations(answer, [_ABC])
