"""What a run of EM returns."""

from typing import Any, NamedTuple


class Fit(NamedTuple):
    """Each model that EM visited, from the start on, with its objective, and why it stopped."""

    models: list[tuple[Any, ...]]
    objectives: list[float]
    converged: bool
    reason: str
