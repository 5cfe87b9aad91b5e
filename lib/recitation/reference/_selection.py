"""The inner loop of tree search. Import it from `mcts`, which adds the input checks.

`select` scores dozens of children an iteration, so even a check that is skipped would slow it.
"""

import math

from recitation.kit.mcts.tree import Node


def ucb(U: float, N_k: int, N: int, C: float) -> float:
    """The score of an option that earned U in N_k tries, out of N tries in all."""
    if N_k == 0:
        return math.inf
    return U / N_k + C * math.sqrt(math.log(N) / N_k)


def select(root: Node, C: float) -> list[Node]:
    """The nodes from the root down to a leaf, by the highest UCB. Ties go to the leftmost."""
    path = [root]
    while (node := path[-1]).children:
        best, highest = node.children[0], -math.inf
        for child in node.children:
            score = ucb(child.U, child.N, node.N, C)
            if score > highest:
                best, highest = child, score
        path.append(best)
    return path
