"""A good elimination order, found by networkx."""

import networkx as nx


def min_fill_order(graph: nx.Graph) -> list[str]:
    """An order in which the variable that adds the fewest edges always goes next."""
    _, bags = nx.approximation.treewidth_min_fill_in(graph)
    # The bags come last to first, and each brings in the variable that it eliminates.
    return list(dict.fromkeys(v for bag in bags for v in sorted(bag)))[::-1]
