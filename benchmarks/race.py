"""Times two ways of doing one job, side by side."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
# Public data sets, which are not part of the repository. Without them, cases use generated data.
DATA = Path(os.environ.get("RECITATION_DATA", ROOT.parent / "shared" / "data"))


class Result(NamedTuple):
    case: str
    peer: str
    ours: float  # seconds
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = job()
    return time.perf_counter() - start, answer


def race(
    case: str,
    peer: str,
    ours: Callable[[], Any],
    theirs: Callable[[], Any],
    agree: Callable[[Any, Any], bool],
    rounds: int = 3,
) -> Result:
    """Each side's best of a few alternating rounds. Their answers must agree in every round."""
    times = []
    for _ in range(rounds):
        (our_time, our_answer), (their_time, their_answer) = timed(ours), timed(theirs)
        if not agree(our_answer, their_answer):
            raise AssertionError(f"{case}: our answer differs from that of {peer}")
        times.append((our_time, their_time))
    return Result(case, peer, *map(min, zip(*times, strict=True)))
