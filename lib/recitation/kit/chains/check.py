"""The visible checks of the lesson on chains and trees."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from recitation.kit.arrays import Array
from recitation.kit.byhand import Form, names, number, numbers, yes_no
from recitation.kit.checking import Answer, Case, as_wrong, checking, examples
from recitation.kit.errors import Wrong
from recitation.kit.factors import Assignment, Factor
from recitation.kit.search.replay import Spy
from recitation.kit.values import show

LESSON = "06-chains"


def _two_tags(value: Any) -> list[str]:
    letters = list("".join(names(value)).replace("NOUN", "N").replace("VERB", "V"))
    if len(letters) != 2 or set(letters) - {"N", "V"}:
        raise ValueError('two tags, such as "N N"')
    return letters


two_words = Form(
    "two_words",
    alpha_1=numbers(2),
    beta_0=numbers(2),
    first_is_N=number,
    likeliest_each=_two_tags,
    likeliest_pair=_two_tags,
)
optimism = Form(
    "optimism",
    from_natural=number,
    from_language=number,
    from_processing=number,
    from_the_end=number,
    whole_path=number,
    mean_is_safe=yes_no,
)

_MODEL = {"start": np.array([0.7, 0.3]), "T": np.array([[0.1, 0.9], [0.6, 0.4]])}
_E = np.array([[0.5, 0.2], [0.1, 0.3], [0.4, 0.05]])
_SENTENCES = {
    "three words": _MODEL | {"E": _E},
    "one word": _MODEL | {"E": _E[:1]},
    "six very rare words": _MODEL | {"E": 1e-90 * np.vstack([_E, _E])},
}


@checking(LESSON, "forward")
def forward(answer: Answer) -> None:
    examples(answer, _SENTENCES, returns=("alphas", "log_likelihood"))


@checking(LESSON, "forward_backward")
def forward_backward(answer: Answer) -> None:
    examples(answer, _SENTENCES)


def _costs(seed: int, L: int, M: int) -> dict[str, Array]:
    """Costs to two decimals. The seeds in use leave no ties."""
    rng = np.random.default_rng(seed)
    shapes = {"start": (M,), "step": (M, M), "emit": (L, M)}
    return {name: rng.uniform(0.1, 3, shape).round(2) for name, shape in shapes.items()}


@checking(LESSON, "viterbi")
def viterbi(answer: Answer) -> None:
    rare = _costs(3, 6, 3)
    cases = {
        "four words": _costs(1, 4, 3),
        "one word": {"start": np.array([1.0, 3]), "step": np.eye(2), "emit": np.array([[2.0, 1]])},
        "one word, whose emission decides": {
            "start": np.array([1.0, 2]),
            "step": np.eye(2),
            "emit": np.array([[4.0, 1]]),
        },
        "twelve words": _costs(2, 12, 4),
        "twenty words": _costs(4, 20, 3),
        "six very rare words": rare | {"emit": rare["emit"] + 200},
    }
    examples(answer, cases)


def on_trellis(trellis: Answer, beam_decode: Answer) -> Callable[..., Any]:
    return lambda start, step, emit, width: beam_decode(trellis(start, step, emit), width)


def with_effort(trellis: Answer, best_emission: Answer, astar_decode: Answer) -> Callable[..., Any]:
    """The tags, and how many states were expanded to find them."""

    def decode(start: Array, step: Array, emit: Array) -> tuple[Any, int]:
        spy = Spy(trellis(start, step, emit))
        # A lambda stays with the check, and so does the count that it keeps.
        return astar_decode(lambda state: spy(state), best_emission(emit)), len(set(spy.expanded))

    return decode


@checking(LESSON, "decoding")
def decoding(trellis: Answer, best_emission: Answer, beam: Answer, astar: Answer) -> None:
    emit = np.array([[1.5, 0.5, 4], [2.25, 6, 3], [5, 7, 1.125], [0.75, 2, 8]])
    examples(best_emission, {"best_emission": {"emit": emit}})
    model = _costs(0, 6, 4)
    widths: dict[str, Case] = {f"beam_decode, width {w}": model | {"width": w} for w in (1, 2, 4)}
    examples(on_trellis(trellis, beam), widths)
    models = {f"astar_decode, {L} words": _costs(L, L, 4) for L in (4, 7)}
    returns = ("tags", "states expanded")
    examples(with_effort(trellis, best_emission, astar), models, returns=returns)


def scaled(value: Any) -> Any:
    """Tables and messages count only up to a constant, so scale each to sum to 1."""
    if isinstance(value, Mapping):
        return {key: scaled(item) for key, item in value.items()}
    return value if value is None else np.asarray(value, dtype=float) / np.sum(value)


def _factor(variables: str, table: Any) -> Factor:
    return Factor(tuple(variables), np.array(table, dtype=float))


_TREE = [
    _factor("A", [3, 1]),
    _factor("AB", [[1, 4], [2, 3]]),
    _factor("CBD", [[[1, 5], [2, 1]], [[7, 1], [3, 2]]]),
    _factor("B", [2, 5]),
]


@checking(LESSON, "messages")
def messages(gather: Answer, pass_messages: Answer) -> None:
    inbox = {
        "A": {0: np.array([0.75, 0.25]), 1: np.array([0.4, 0.6])},
        "B": {1: np.array([0.2, 0.8]), 2: np.array([0.9, 0.1]), 3: np.array([0.3, 0.7])},
    }
    case = {"factors": [*_TREE[:2], _factor("B", [9, 1]), _factor("B", [3, 7])], "i": 1}
    targets = {f"gather for {v}, scaled": case | {"target": v, "inbox": inbox} for v in "BA"}
    examples(gather, targets, view=scaled)
    passes = {
        f"pass_messages with np.{combine.__name__}, scaled": {"factors": _TREE, "combine": combine}
        for combine in (np.sum, np.max)
    }
    examples(pass_messages, passes, view=scaled)


def _weight(factors: Sequence[Factor], state: Any) -> float | None:
    """The product of the factors, or None unless each variable has one of its states."""
    sizes = {v: size for f in factors for v, size in zip(f.variables, f.table.shape, strict=True)}
    if not (isinstance(state, Mapping) and state.keys() == sizes.keys()):
        return None
    if not all(isinstance(state[v], Integral) and 0 <= state[v] < sizes[v] for v in sizes):
        return None
    return math.prod(float(f.table[tuple(int(state[v]) for v in f.variables)]) for f in factors)


def as_good(answer: Answer, cases: Mapping[str, tuple[list[Factor], Assignment]]) -> None:
    """Fail at the first model where the answer weighs less than the assignment given with it."""
    for label, (factors, best) in cases.items():
        try:
            state = answer([Factor(f.variables, f.table.copy()) for f in factors])
        except NotImplementedError:
            raise
        except Exception as error:
            symptom, report = type(error).__name__, str(as_wrong(error))
        else:
            weight, most = _weight(factors, state), _weight(factors, best) or 0
            if weight is None:
                symptom, report = (
                    "no assignment",
                    f"{show(state)} is not a state for each variable.",
                )
            elif weight < most * (1 - 1e-9):
                symptom = f"weight {weight:g}"
                report = f"Yours, {show(state)}, has {symptom}; {show(best)} has {most:g}."
            else:
                continue
        raise Wrong(f"Case: {label}\n    factors = {show(factors)}\n{report}", {label: symptom})


@checking(LESSON, "best_assignment")
def best_assignment(answer: Answer) -> None:
    pair, differ = _factor("AB", [[4, 3], [1, 2]]), [[1, 6], [6, 1]]
    cases: dict[str, tuple[list[Factor], Assignment]] = {
        "one factor": ([_factor("AB", [[0, 3], [2, 2]])], {"A": 0, "B": 1}),
        "a second factor changes the choice": ([pair, _factor("B", [1, 2])], {"A": 0, "B": 1}),
        "the root is a second axis": (
            [_factor("B", [1, 2]), _factor("AB", [[1, 9], [2, 5]])],
            {"A": 0, "B": 1},
        ),
        "two assignments tie": (
            [_factor("AB", differ), _factor("BC", differ)],
            {"A": 0, "B": 1, "C": 0},
        ),
        "a factor of three variables": (_TREE, {"A": 0, "B": 1, "C": 1, "D": 0}),
        "two separate trees": ([pair, _factor("C", [1, 2, 5])], {"A": 0, "B": 0, "C": 2}),
    }
    as_good(answer, cases)
