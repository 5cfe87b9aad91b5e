"""Viterbi on a whole corpus at once, and a part-of-speech tagger made of it."""

import inspect
from collections.abc import Sequence
from heapq import heapreplace

import numpy as np

from recitation.kit.arrays import Matrix, Vector
from recitation.kit.chains.tagger import Tagger
from recitation.reference.chains import as_costs, path_cost, viterbi
from recitation.reference.factors import Impossible

LANES = 400  # enough to hide NumPy's cost for each call, and few enough to stay in the cache


def viterbi_many(start: Vector, step: Matrix, emit: Matrix, lengths: Sequence[int]) -> Vector:
    """The best state for each row of `emit`, which holds chains of these lengths end to end.

    An extra state, the gap, costs nothing to enter and `start` to leave. So chains with a gap
    between them are one chain, and chains of any lengths can share a few equally long lanes.
    `viterbi` runs them side by side, on a last axis.
    """
    start, step, emit = as_costs(start, step, emit)
    M, sizes = len(start), np.asarray(lengths)
    if sizes.sum() != len(emit) or sizes.dtype.kind not in "iu" or sizes.min() < 1:
        raise ValueError(f"lengths must be whole numbers from 1 up, that add up to {len(emit)}")
    rows = _lanes(sizes.astype(int))
    is_gap = rows < 0
    packed = np.empty((len(rows), M + 1, rows.shape[1]))  # time, state, lane
    for layer, row in zip(packed, rows, strict=True):
        layer[:M] = emit.take(row, axis=0).T
    packed.transpose(0, 2, 1)[is_gap] = np.inf
    packed[:, M] = np.where(is_gap, 0, np.inf)
    with_gap = np.pad(np.vstack([step, start]), ((0, 0), (0, 1)))[..., None]

    with np.errstate():  # restores the buffer size
        np.setbufsize(16)  # a large buffer makes NumPy copy what it broadcasts
        paths = inspect.unwrap(viterbi)(with_gap[M], with_gap, packed)
    states = np.empty(len(emit) + 1, dtype=int)
    states[rows] = paths  # gaps land in the spare last place
    if max(start.max(), step.max(), emit.max()) == np.inf and any(
        path_cost(with_gap[M, :, 0], with_gap[..., 0], packed[..., n], path) == np.inf
        for n, path in enumerate(paths.T)
    ):
        raise Impossible
    return states[:-1]


def _lanes(sizes: Vector) -> Matrix:
    """For each time and lane, the row of `emit` that is there, or −1 for a gap."""
    count = min(LANES, int(sizes.sum() // sizes.max()))
    longest_first = np.argsort(-sizes)
    free, begins = list(range(count)), np.empty_like(sizes)  # places, as time × count + lane
    begins[longest_first] = [  # each chain takes the lane that is free soonest
        heapreplace(free, free[0] + span) for span in ((sizes[longest_first] + 1) * count).tolist()
    ]
    row = np.arange(sizes.sum())
    places = np.repeat(begins - (np.cumsum(sizes) - sizes) * count, sizes) + row * count
    rows = np.full((places.max() // count + 1, count), -1)
    rows.flat[places] = row
    return rows


def tag(tagger: Tagger, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """The most probable tags of each sentence, which is a list of words."""
    if any(isinstance(sentence, str) for sentence in sentences):
        raise ValueError("each sentence must be a list of words; `text.split()` makes one")
    words = [word for sentence in sentences for word in sentence]
    lengths = [len(sentence) for sentence in sentences if sentence]
    states = iter(viterbi_many(*tagger.costs(words), lengths).tolist() if words else [])
    return [[tagger.tags[next(states)] for _ in sentence] for sentence in sentences]
