"""The visible checks of the loopy lesson."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from recitation.kit.arrays import Array
from recitation.kit.byhand import Form, number
from recitation.kit.checking import Answer, beside_answer, checking, examples
from recitation.kit.factors import Factor
from recitation.kit.loopy.flow import SINK, SOURCE
from recitation.kit.loopy.types import Infer

LESSON = "08-loopy"


def _factor(variables: str, table: Any) -> Factor:
    return Factor(tuple(variables.split()), np.array(table, dtype=float))


def _vectors(entries: dict[Any, list[float]]) -> dict[Any, Array]:
    return {key: np.array(entry, dtype=float) for key, entry in entries.items()}


# No table is symmetric and no message is uniform: that would hide mistakes.
_FACTORS = [
    _factor("x", [3, 1]),
    _factor("x y", [[4, 1], [2, 3]]),
    _factor("y z x", [[[1, 2], [3, 1], [2, 5]], [[4, 1], [1, 2], [6, 3]]]),
]
_MESSAGES = {
    "x": _vectors({0: [0.7, 0.3], 1: [0.4, 0.6], 2: [0.2, 0.8]}),
    "y": _vectors({1: [0.65, 0.35], 2: [0.1, 0.9]}),
    "z": _vectors({2: [0.5, 0.3, 0.2]}),
}
_Q = _vectors({"x": [0.3, 0.7], "y": [0.8, 0.2], "z": [0.5, 0.3, 0.2]})

two_pixels = Form("two_pixels", message_to_v=number, belief_v=number, message_to_u=number)


@checking(LESSON, "message")
def message(belief: Answer, message: Answer) -> None:
    inboxes: dict[str, Any] = {
        "belief without factor 0": {"inbox": _MESSAGES["x"], "skip": 0},
        "belief from every message": {"inbox": _MESSAGES["x"], "skip": None},
        "belief with nothing left": {"inbox": _MESSAGES["z"], "skip": 2},
    }
    examples(belief, inboxes)
    cases = {
        f"message from factor {a} to {v}": {
            "factors": _FACTORS,
            "a": a,
            "v": v,
            "messages": _MESSAGES,
        }
        for a, v in [(1, "y"), (1, "x"), (2, "z"), (0, "x")]
    }
    examples(message, cases)


@checking(LESSON, "bp_sweep")
def bp_sweep(answer: Answer) -> None:
    cases = {
        f"damping {damping}": {"factors": _FACTORS, "messages": _MESSAGES, "damping": damping}
        for damping in (0.25, 0.0)
    }
    examples(answer, cases)


@checking(LESSON, "mean_field_update")
def mean_field_update(answer: Answer) -> None:
    examples(answer, {f"update {v}": {"factors": _FACTORS, "v": v, "q": _Q} for v in "xyz"})


@checking(LESSON, "lower_bound")
def lower_bound(answer: Answer) -> None:
    cases = {
        "three variables": {"factors": _FACTORS, "q": _Q},
        "y is certain": {"factors": _FACTORS, "q": _Q | _vectors({"y": [0, 1]})},
    }
    examples(answer, cases)


@beside_answer
def cut_costs(answer: Answer, factor: Factor) -> Any:
    """What the answer's edges charge for each state, above the state of all zeros."""
    try:
        edges = list(answer(factor))
    except ValueError as error:
        if "unpack" in str(error) or "ambiguous" in str(error):  # a slip, and not a refusal
            raise
        return "raises ValueError"
    if any(price < -1e-9 and u != SOURCE and v != SINK for u, v, price in edges):
        return "a negative price between two variables"
    costs = {}
    for state in product((0, 1), repeat=len(factor.variables)):
        side = {SOURCE: 0, SINK: 1} | dict(zip(factor.variables, state, strict=True))
        costs[state] = sum(price for u, v, price in edges if side[u] < side[v])
    spelt = {"".join(map(str, state)): cost for state, cost in costs.items()}
    zeros, *others = spelt
    return {f"cost at {state} − cost at {zeros}": spelt[state] - spelt[zeros] for state in others}


@checking(LESSON, "cut_edges")
def cut_edges(answer: Answer) -> None:
    factors = {
        "one variable": _factor("u", [3, 2]),
        "a pair that likes to agree": _factor("u v", [[5, 1], [2, 3]]),
        "a pair with no tie": _factor("u v", [[1, 2], [3, 6]]),
        "no tie, but for rounding": _factor("u v", [[1, 2], [3, 6 - 1e-11]]),
        "a pair that likes to differ": _factor("u v", [[1, 5], [3, 2]]),
    }
    examples(partial(cut_costs, answer), {label: {"factor": f} for label, f in factors.items()})


@checking(LESSON, "boyen_koller")
def boyen_koller(answer: Answer, infer: Infer) -> None:
    dynamics = [
        _factor("x y x'", [[[0.9, 0.1], [0.5, 0.5]], [[0.3, 0.7], [0.2, 0.8]]]),
        _factor("x y y'", [[[0.8, 0.2], [0.4, 0.6]], [[0.3, 0.7], [0.1, 0.9]]]),
    ]
    readings = [[_factor("x'", [0.2, 0.9])], [], [_factor("y'", [0.7, 0.1])]]
    clusterings = {
        "two clusters": [_factor("x", [0.6, 0.4]), _factor("y", [0.3, 0.7])],
        "one cluster": [_factor("y x", [[0.1, 0.2], [0.3, 0.4]])],
    }
    cases = {
        label: {"beliefs": beliefs, "dynamics": dynamics, "readings": readings, "infer": infer}
        for label, beliefs in clusterings.items()
    }
    examples(answer, cases)
