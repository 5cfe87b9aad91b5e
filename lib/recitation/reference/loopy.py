"""Loopy belief propagation on any list of discrete factors.

To condition on evidence, `restrict` the factors first.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recitation.kit.arrays import Array, Vector
from recitation.kit.factors import Factor
from recitation.kit.loopy.types import Messages, Run
from recitation.reference.factors import Impossible, check_model, check_states, touching
from recitation.reference.validation import check_counts, validated


def check_iteration(
    sweeps: int, tolerance: float, damping: float = 0.0, name: str = "sweeps"
) -> None:
    """Raise ValueError unless these settings of an iterative method make sense."""
    check_counts(1, **{name: sweeps})
    if not tolerance >= 0:
        raise ValueError(f"tolerance must not be negative, and it is {tolerance!r}")
    if not 0 <= damping < 1:
        raise ValueError(f"damping must be at least 0 and less than 1, not {damping!r}")


def average(table: Array, variables: tuple, q: dict, keep: str | int | None = None) -> Array:
    """Weight each axis of the table by its variable's vector in q, and sum that axis out.

    The axis of `keep` is left alone, and gives the result its length. Without one it is a number.
    """
    k = -1 if keep is None else variables.index(keep)
    for v in reversed(variables[k + 1 :]):
        table = table @ q[v]
    for v in variables[: max(k, 0)]:
        table = (table.T @ q[v]).T
    return table


def _check_inbox(inbox: dict[int, Vector], skip: int | None = None) -> None:
    if not inbox:
        raise ValueError("an inbox must hold at least one message")
    check_model([Factor(("the recipient",), m) for m in inbox.values()])
    kept = [m > 0 for a, m in inbox.items() if a != skip]
    if not np.all(kept, axis=0).any():
        raise Impossible("between them the messages rule out every state")


@validated(_check_inbox)
def belief(inbox: dict[int, Vector], skip: int | None = None) -> Vector:
    """The normalised product of a variable's messages, leaving out that of factor `skip`."""
    logs = np.zeros(len(next(iter(inbox.values()))))  # a long product would underflow
    for a, m in inbox.items():
        if a != skip:
            logs += np.log(m)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def _check_messages(factors: Sequence[Factor], messages: Messages, damping: float = 0.0) -> None:
    check_iteration(1, 0, damping)
    check_model([*factors, *(Factor((v,), m) for v in messages for m in messages[v].values())])
    wanted = {(v, a) for a, f in enumerate(factors) for v in f.variables}
    if odd := wanted ^ {(v, a) for v in messages for a in messages[v]}:
        v, a = odd.pop()
        raise ValueError(f"messages[{v!r}][{a}] must exist exactly if factor {a} mentions {v!r}")


def _check_message(factors: Sequence[Factor], a: int, v: str, messages: Messages) -> None:
    _check_messages(factors, messages)
    check_states(check_model(factors), {v: 0})
    if a not in messages[v]:
        raise ValueError(f"factor {a!r} does not mention {v!r}")


@validated(_check_message)
def message(factors: Sequence[Factor], a: int, v: str, messages: Messages) -> Vector:
    """What factor number a should now tell its variable v, normalised."""
    variables, table = factors[a]
    heard = {u: belief(messages[u], skip=a) for u in variables if u != v}
    weights = average(table, variables, heard, keep=v)
    return weights / weights.sum()


@validated(_check_messages)
def bp_sweep(factors: Sequence[Factor], messages: Messages, damping: float) -> Messages:
    """Recompute every message from the old ones, and keep the share `damping` of its old value."""
    return {
        v: {
            a: damping * old + (1 - damping) * message(factors, a, v, messages)
            for a, old in inbox.items()
        }
        for v, inbox in messages.items()
    }


def _check_supports(factors: Sequence[Factor]) -> None:
    """Strike out states until none is left or none more can go.

    Damping never lets a message reach zero, so by itself it would hide such a contradiction.
    """
    near = touching(factors)
    alive = {v: np.ones(size, dtype=bool) for v, size in check_model(factors).items()}
    queue = [f for f in factors if not f.table.all()]
    while queue:
        variables, table = queue.pop()
        if not average(table > 0, variables, alive):
            raise Impossible
        for v in variables:
            left = alive[v] & average(table > 0, variables, alive, keep=v)
            if (left != alive[v]).any():
                alive[v] = left
                queue += near[v]


def _check_run(
    factors: Sequence[Factor], damping: float, sweeps: int, tolerance: float, watch: Any
) -> None:
    check_iteration(sweeps, tolerance, damping)
    _check_supports(factors)


@validated(_check_run)
def loopy_bp(
    factors: Sequence[Factor],
    damping: float = 0.0,
    sweeps: int = 200,
    tolerance: float = 1e-8,
    watch: Callable[[Messages], Any] | None = None,
) -> Run:
    """Sweep from uniform messages until they settle. `watch` is shown those of every sweep.

    The trace holds each sweep's largest change in a message, as it would be without damping.
    """
    messages: Messages = {}
    for a, (variables, table) in enumerate(factors):
        for v, size in zip(variables, table.shape, strict=True):
            messages.setdefault(v, {})[a] = np.full(size, 1 / size)
    slots = [(v, a) for v in messages for a in messages[v]]
    old, trace = np.concatenate([[0], *(messages[v][a] for v, a in slots)]), []
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(sweeps):
            messages = bp_sweep(factors, messages, damping)
            new = np.concatenate([[0], *(messages[v][a] for v, a in slots)])
            old, change = new, float(np.abs(new - old).max()) / (1 - damping)
            trace.append(change)
            if watch:
                watch(messages)
            if not change > tolerance:
                break
        beliefs = {v: belief(inbox) for v, inbox in messages.items()}
    if np.isnan(change) or any(np.isnan(b).any() for b in beliefs.values()):
        raise ValueError("the messages came to rule out every state of a variable; try damping")
    return Run(beliefs, change <= tolerance, trace)
