"""A small tagged corpus, and a network without loops. Both are made up."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from recitation.kit.chains.conllu import Sentence, read_conllu
from recitation.kit.chains.tagger import Tagger
from recitation.kit.factors import Factor


@cache
def corpus() -> list[Sentence]:
    """Sentences written for this course. Their tags are model-labelled."""
    return read_conllu(Path(__file__).with_name("corpus.conllu"))


@cache
def tagger() -> Tagger:
    return Tagger(corpus())


def _given(*variables: str, yes: object) -> Factor:
    """P(the last variable | the others), from its chances of "yes", which is state 1."""
    chance = np.array(yes, dtype=float)
    return Factor(variables, np.stack([1 - chance, chance], axis=-1))


def power_cut(observed: Mapping[str, int], bug: float = 0.06) -> list[Factor]:
    """Why is the router offline? Entries that disagree with what was observed are zero."""
    factors = [
        _given("storm", yes=0.1),
        _given("digger", yes=0.08),
        _given("bug", yes=bug),
        _given("storm", "thunder", yes=[0.02, 0.7]),
        _given("storm", "digger", "outage", yes=[[0.005, 0.6], [0.6, 0.85]]),
        _given("outage", "dark", yes=[0.03, 0.9]),
        _given("outage", "bug", "offline", yes=[[0.005, 0.9], [0.99, 0.999]]),
    ]
    for variables, table in factors:
        if variables[-1] in observed:
            table[..., 1 - observed[variables[-1]]] = 0
    return factors


VARIABLE_PLACES = {
    "storm": (2, 3), "digger": (2, 0.6), "bug": (6, -0.6), "thunder": (6, 4.4),
    "outage": (6, 1.8), "dark": (10, 3), "offline": (10, 0.6),
}  # fmt: skip
FACTOR_PLACES = [(0, 3), (0, 0.6), (4, -0.6), (4, 4.4), (4, 1.8), (8, 3), (8, 0.6)]
