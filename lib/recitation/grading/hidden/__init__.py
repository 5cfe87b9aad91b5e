"""What hidden blocks are written with. A handout has none of it."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np

from recitation.kit.byhand import Form
from recitation.kit.checking import Answer, Case, compare
from recitation.kit.values import close, plain

secret: ContextVar[str] = ContextVar("secret", default="no secret outside the grader")


def seeded(label: str) -> np.random.Generator:
    """A generator that depends on the course secret and the label alone."""
    digest = hashlib.sha256(f"{secret.get()}/{label}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def agree(
    answer: Answer, reference: Callable[..., Any], cases: Iterable[Case], **options: Any
) -> None:
    """Fail unless the answer matches the reference on each case. The options are `compare`'s."""
    view = options.get("view", plain)
    labelled = {f"hidden input {n}": case for n, case in enumerate(cases, 1)}
    expected = {
        label: plain(view(reference(*copy.deepcopy(list(case.values())))))
        for label, case in labelled.items()
    }
    compare(answer, labelled, expected, **options)


class Credit(float):
    """Points for a by-hand answer, which remember the parts that were wrong."""

    wrong: dict[str, Any]
    key: Mapping[str, Any]
    form: Form


def mark(answer: Any, form: Form, key: Mapping[str, Any], points: float) -> Credit:
    """An equal share of the points for each right part. End the check cell with this call."""
    values, _ = form.read(answer)
    right = {part: form.parts[part](plain(value)) for part, value in key.items()}
    wrong = {part: values.get(part) for part in right if not agrees(values.get(part), right[part])}
    credit = Credit(points * (1 - len(wrong) / len(right)))
    credit.wrong, credit.key, credit.form = wrong, key, form
    return credit


def agrees(given: Any, right: Any) -> bool:
    """Numbers worked by hand are right to three decimals, give or take rounding on the way."""
    if isinstance(right, list) and isinstance(given, list):
        return len(given) == len(right) and all(map(agrees, given, right))
    if isinstance(right, float) and isinstance(given, float):
        return given == right or abs(given - right) <= 0.002
    return close(given, right)
