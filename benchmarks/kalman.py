"""The Kalman filter on the lesson's boat: one long track, and many short ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import simdkalman
from filterpy.kalman import KalmanFilter
from statsmodels.tsa.statespace import kalman_filter as compiled

from benchmarks.race import Result, race
from recitation.kit.kalman.worlds import BOAT_A as A
from recitation.kit.kalman.worlds import BOAT_H as H
from recitation.kit.kalman.worlds import BOAT_Q, BOAT_START, FIX, GUST, boat_noise
from recitation.reference.tracking import filter_tracks

W, R = boat_noise(GUST, FIX)


def _ours(tracks: np.ndarray) -> np.ndarray:
    return filter_tracks(BOAT_START, BOAT_Q, tracks, A, W, H, R)[0]


def _filterpy(rows: list[Any]) -> np.ndarray:
    peer = KalmanFilter(4, 2)
    peer.x, peer.P, peer.F, peer.Q, peer.H, peer.R = BOAT_START.copy(), BOAT_Q.copy(), A, W, H, R
    return peer.batch_filter(rows, update_first=True)[0]


def _statsmodels(ys: np.ndarray) -> np.ndarray:
    peer = compiled.KalmanFilter(
        2, 4, design=H, obs_cov=R, transition=A, selection=np.eye(4), state_cov=W
    )
    peer.bind(ys)
    peer.initialize_known(BOAT_START, BOAT_Q)
    return peer.filter().filtered_state.T


def _simdkalman(tracks: np.ndarray) -> np.ndarray:
    options = {"smoothed": False, "filtered": True, "observations": False}
    result = simdkalman.KalmanFilter(A, W, H, R).compute(tracks, 0, BOAT_START, BOAT_Q, **options)
    return result.filtered.states.mean


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return np.allclose(ours, theirs, atol=1e-6)


def run() -> Iterator[Result]:
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(20_000, 2)).cumsum(axis=0)
    gappy = np.where(rng.random((len(whole), 1)) < 0.1, np.nan, whole)
    for case, ys in {
        "one track of 20,000 steps": whole,
        "that track with 10% missing": gappy,
    }.items():
        rows = [None if np.isnan(y).any() else y for y in ys]
        peers = {
            "filterpy": lambda rows=rows: _filterpy(rows),
            "statsmodels": lambda ys=ys: _statsmodels(ys),
        }
        for peer, theirs in peers.items():
            yield race(
                f"Kalman filter, {case}", peer, lambda ys=ys: _ours(ys[None]), theirs, _agree
            )
    tracks = rng.normal(size=(1000, 200, 2)).cumsum(axis=1)
    gappy = np.where(rng.random((1000, 200, 1)) < 0.1, np.nan, tracks)
    for case, ys in {"1,000 tracks of 200 steps": tracks, "those with 10% missing": gappy}.items():
        yield race(
            f"Kalman filter, {case}",
            "simdkalman",
            lambda ys=ys: _ours(ys),
            lambda ys=ys: _simdkalman(ys),
            _agree,
        )
