"""Decomposition trees: plans for cutting a model in two, again and again."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from recitation.kit.factors import Factor


class Split(NamedTuple):
    """Some factors, in two halves that share no free variable once the cutset is fixed."""

    name: int  # no two splits of a tree have the same name
    cutset: dict[str, int]  # each variable to fix here, with its number of states
    context: tuple[str, ...]  # the variables of these factors that a split above has fixed
    left: "Split | Factor"
    right: "Split | Factor"


def assignments(sizes: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Every way to give these variables states. With no variables there is one way, `{}`."""
    for states in itertools.product(*map(range, sizes.values())):
        yield dict(zip(sizes, states, strict=True))


def decompose(factors: Sequence[Factor], order: Sequence[str]) -> list[Split]:
    """The splits of one tree over the factors, from the bottom up: the last is the root.

    For each variable in `order`, the parts that mention it are joined. It takes two factors.
    """
    sizes = {v: k for f in factors for v, k in zip(f.variables, f.table.shape, strict=True)}
    mentions = Counter(v for f in factors for v in f.variables)
    splits: list[Split] = []
    # Each part so far, and how often it mentions each variable that other parts mention too.
    parts: dict[int, tuple[Split | Factor, Counter[str]]] = {}
    holders: dict[str, dict[int, None]] = {v: {} for v in sizes}

    def add(n: int, part: Split | Factor, shared: Counter[str]) -> None:
        parts[n] = part, shared
        for v in shared:
            holders[v][n] = None

    def join(group: list[int]) -> None:
        for n in group[1:]:
            (left, in_left), (right, in_right) = parts.pop(group[0]), parts.pop(n)
            for v in in_right:
                del holders[v][n]
            both = in_left + in_right
            cutset = {v: sizes[v] for v in both if both[v] == mentions[v]}
            for v in cutset:
                del both[v], holders[v][group[0]]
            splits.append(Split(len(splits), cutset, tuple(both), left, right))
            add(group[0], splits[-1], both)

    for n, f in enumerate(factors):
        add(n, f, Counter(v for v in f.variables if mentions[v] > 1))
    for v in order:
        join(list(holders[v]))
    join(list(parts))
    return splits
