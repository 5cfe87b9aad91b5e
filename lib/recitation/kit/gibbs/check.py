"""The visible checks of the Gibbs lesson."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from recitation.kit.byhand import Form, name_set, number, numbers
from recitation.kit.checking import Answer, checking, examples, require, require_all
from recitation.kit.factors import Factor

LESSON = "02-gibbs"
FACES = 250  # enough to make repeats rare, and few enough for a plain loop over them

one_step = Form(
    "one_step",
    blanket_of_x1=name_set,
    blanket_of_x2=name_set,
    blanket_of_x3=name_set,
    mean=number,
    variance=number,
    new_state=numbers(3),
)


def as_set(nodes: Any) -> Any:
    return None if nodes is None else sorted(set(nodes))


@checking(LESSON, "markov_blanket")
def markov_blanket(answer: Answer) -> None:
    arrows = ["x1→x2", "x2→x3", "x3→x4", "x5→x4", "x4→x6", "x2→x7"]
    graph = nx.DiGraph(arrow.split("→") for arrow in arrows)
    cases = {
        f"node {node}, with the arrows {', '.join(arrows)}": {"graph": graph, "node": node}
        for node in ("x3", "x6", "x1")
    }
    examples(answer, cases, view=as_set)


_GAUSSIAN = {
    "J": np.array([[4, -1.5, 0.5], [-1.5, 2.5, -1], [0.5, -1, 1.25]]),
    "h": np.array([1, -0.75, 2]),
    "x": np.array([1.5, -2.25, 0.75]),
}


@checking(LESSON, "gaussian_conditional")
def gaussian_conditional(answer: Answer) -> None:
    cases = {"the middle one": _GAUSSIAN | {"i": 1}, "the first one": _GAUSSIAN | {"i": 0}}
    examples(answer, cases, returns=("mean", "variance"))


@checking(LESSON, "gaussian_sweep")
def gaussian_sweep(answer: Answer) -> None:
    examples(answer, {"three variables": _GAUSSIAN | {"z": np.array([0.5, -1.25, 2])}})


@checking(LESSON, "conditional")
def conditional(answer: Answer) -> None:
    network = [
        Factor(("a",), np.array([0.3, 0.7])),
        Factor(("a", "b"), np.array([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]])),
        Factor(("b", "c"), np.array([[0.9, 0.1], [0.4, 0.6], [0.25, 0.75]])),
    ]
    field = [
        Factor(("a",), np.array([1.0, 3.0])),
        Factor(("b", "a", "c"), np.array([[[1.0, 2], [3, 5]], [[7, 4], [6, 8]]])),
    ]
    cases = {
        "b in a → b → c": {"factors": network, "variable": "b", "state": {"a": 1, "b": 0, "c": 1}},
        "a middle axis": {"factors": field, "variable": "a", "state": {"a": 0, "b": 1, "c": 0}},
    }
    examples(answer, cases)


@checking(LESSON, "gibbs")
def gibbs(answer: Answer) -> None:
    try_sampler(answer, np.random.default_rng(0))


def try_sampler(answer: Answer, rng: np.random.Generator) -> None:
    """Judge a sampler by what its chains do, on models that are drawn from `rng`."""
    _try_dice(answer, rng)
    _try_loaded_die(answer, rng)
    _try_exclusion(answer, rng)
    _try_frequencies(answer, rng)


def _run(
    answer: Answer,
    factors: list[Factor],
    start: dict[str, int],
    evidence: dict[str, int],
    *options: Any,
) -> dict[str, np.ndarray]:
    """Each variable's values, the start first, once the result is known to have the right form."""
    sweeps, given = options[0], (dict(start), dict(evidence))
    samples = answer(factors, *given, *options)
    require(samples is not None, "none", "Your function returned None. Is a `return` missing?")
    samples = list(samples)
    updates, count = sweeps * (len(start) - len(evidence)), len(samples)
    kind = {sweeps + 1: "one too many", updates: "one an update"}.get(count, "count")
    require(count == sweeps, kind, f"{sweeps} sweeps should give {sweeps} states, not {count}.")
    require(
        all(isinstance(s, Mapping) and s.keys() == start.keys() for s in samples),
        "variables",
        f"Each state should be a dict with the keys {list(start)}. Your first is {samples[0]}.",
    )
    require(given == (start, evidence), "input", "Your code changed `start` or `evidence`.")
    for v, value in evidence.items():
        seen = sorted({int(s[v]) for s in samples})
        require(
            seen == [value],
            "evidence unset" if seen == [start[v]] else "evidence moved",
            f"The evidence is {evidence} and `start` has {v} = {start[v]}. "
            f"In your states, {v} takes the values {seen[:8]}.",
        )
    return {v: np.array([start[v], *(s[v] for s in samples)]) for v in start}


def _try_dice(answer: Answer, rng: np.random.Generator) -> None:
    """A die with many faces shows whether it has been thrown."""
    likeliest, first, seen = (int(face) for face in rng.choice(FACES, 3, replace=False))
    faces = 1 + 0.01 * (np.arange(FACES) == likeliest)
    dice, start = [Factor((v,), faces) for v in "aebc"], dict.fromkeys("aebc", first)
    skipped = {}
    for scan in ("systematic", "random"):
        chain = _run(answer, dice, start, {"e": seen}, 80, scan, rng)
        throws = np.array([chain[v] for v in "abc"])
        endings = {(likeliest,) * 3: "likeliest", (first,) * 3: "never moves"}
        stuck = endings.get(tuple(throws[:, -1].tolist()), "one state")
        require(
            np.ptp(throws[:, 10 if stuck == "likeliest" else 1 :], axis=1).any(),
            stuck,
            f"Three dice have {FACES} faces each, all but equally likely. "
            f"Your {scan} chain shows {throws[:, -1].tolist()} over and over.",
        )
        # Three throws all repeat the start with chance 250⁻³ < 1e-7.
        require(
            scan == "random" or (throws[:, 1] != first).any(),
            "start first",
            f"Three dice start at {first}. Your first state shows them all still there.",
        )
        skipped[scan] = (np.diff(throws) == 0).sum(axis=1)
    # A random sweep misses 0, 1 or 2 of 3 dice, with chances 6, 18 and 3 in 27. Over 80 sweeps,
    # the exact chance that right code breaks one of these bounds is under 1e-7.
    systematic, random = skipped["systematic"].sum(), skipped["random"].sum()
    missed = f"In 80 random sweeps over 3 dice, about 71 turns are missed. You miss {random}."
    require_all({
        "systematic misses": (
            systematic <= 10,
            f"A systematic sweep throws every die. Yours left a die as it was {systematic} times.",
        ),
        "random misses none": (random >= 35, missed),
        "random misses most": (random <= 110, missed),
        "random misses one die": (skipped["random"].max() < 70, "One die is hardly ever thrown."),
    })  # fmt: skip


def _try_loaded_die(answer: Answer, rng: np.random.Generator) -> None:
    """With one variable no value can be stale, so only the draw itself can be at fault."""
    die = Factor(("a",), np.array([0.0, 1.0, 0.0, 3.0]))
    for scan in ("systematic", "random"):
        seen = set(_run(answer, [die], {"a": 1}, {}, 20, scan, rng)["a"].tolist())
        require(
            seen <= {1, 3},
            "weights ignored",
            f"A lone variable has the weights {die.table.tolist()}. "
            f"Your {scan} chain gives it the values {sorted(seen)}.",
        )


def _try_exclusion(answer: Answer, rng: np.random.Generator) -> None:
    rule = [Factor(("a", "b"), np.array([[1.0, 9.0], [9.0, 0.0]]))]
    for scan in ("systematic", "random"):
        chain = _run(answer, rule, {"a": 0, "b": 0}, {}, 40, scan, rng)
        require(
            not (chain["a"] * chain["b"]).any(),
            "impossible state",
            f"The table {rule[0].table.tolist()} forbids a = b = 1. Your {scan} chain went there.",
        )


def _try_frequencies(answer: Answer, rng: np.random.Generator) -> None:
    """Whichever of a and b is drawn last matches the other with one chance, whatever the past."""
    (match, rare), seen = rng.uniform([0.6, 0.2], [0.7, 0.3]), int(rng.integers(2))
    partner = rng.permutation(3)
    pair = np.where(np.eye(3)[partner], match, (1 - match) / 2)
    child = np.roll([[1 - rare, rare], [rare, 1 - rare]], seen, axis=0)
    model = [Factor(("a", "b"), pair), Factor(("c", "e"), child.T)]
    start = {"a": 0, "b": 0, "c": 0, "e": 1 - seen}
    chain = _run(answer, model, start, {"e": seen}, 600, "systematic", rng)
    matches, ones = np.mean((partner[chain["a"]] == chain["b"])[1:]), chain["c"][1:].mean()
    # Each is a mean of 600 independent draws. Hoeffding: 2 exp(−2 · 600 · 0.12²) < 1e-7.
    require(
        abs(matches - match) < 0.12 and abs(ones - rare) < 0.12,
        "frequencies",
        f"Two events have probabilities {match:.2f} and {rare:.2f}. "
        f"In 600 of your sweeps their frequencies are {matches:.2f} and {ones:.2f}.",
    )


@checking(LESSON, "estimate")
def estimate(answer: Answer) -> None:
    def case(values: list[list[float]], burn_in: int) -> dict[str, Any]:
        return {"values": np.array(values, dtype=float), "burn_in": burn_in}

    moving = {
        "three chains": case(
            [[9, 5, 1, 2, 0, 1.5], [-8, -3, 2, 3, 2.5, 1], [7, 4, 0, -1, 1, 0.5]], 2
        ),
        "no burn-in": case([[0, 1, 1], [1, 0, 0]], 0),
    }
    stuck = {
        "stuck apart": case([[1, 0, 0], [0, 1, 1]], 1),
        "stuck together": case([[0, 1, 1], [1, 1, 1]], 1),
    }
    with np.errstate(all="ignore"):
        for cases in moving, stuck:  # apart, so that a slip's symptom does not depend on W = 0
            examples(answer, cases, returns=("mean", "r_hat"))
