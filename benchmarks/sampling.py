"""The bootstrap particle filter against the `particles` package, on stochastic volatility.

The peer needs NumPy 1.26, so it runs in an environment of its own, which is made on first use.
"""

import json
import os
import subprocess
import venv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.race import ROOT, Result, timed
from recitation.kit.arrays import Vector
from recitation.kit.sampling.worlds import Model
from recitation.reference.particles import particle_filter

ENVIRONMENT = ROOT / "build" / "particles-env"
REQUIREMENTS = ["particles==0.4", "numpy==1.26.*"]
RHO, SIGMA = 0.97, 0.18  # x_t = RHO x_{t-1} + SIGMA z, and y_t ~ N(0, exp(x_t))
SPREAD = SIGMA / np.sqrt(1 - RHO**2)
SIZES = [(1_000, 1_000), (100_000, 100)]  # particles, steps
USAGES = {"library": "its built-in model", "by hand": "a hand-written Feynman-Kac model"}


def peer_python() -> Path:
    python = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    installed = ENVIRONMENT / "installed"
    if not installed.exists():
        venv.create(ENVIRONMENT, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        installed.touch()
    return python


def returns(steps: int) -> Vector:
    rng, xs = np.random.default_rng(0), [0.0]
    for z in rng.standard_normal(steps - 1):
        xs.append(RHO * xs[-1] + SIGMA * z)
    return rng.normal(0, np.exp(np.array(xs) / 2))


def ours(N: int, ys: Vector) -> Vector:
    model = Model(
        lambda xs: RHO * xs,
        np.array([[SIGMA]]),
        lambda y, xs: -0.5 * (xs[:, 0] + y[0] ** 2 * np.exp(-xs[:, 0])),
    )
    rng = np.random.default_rng(1)
    beliefs = particle_filter(rng.normal(0, SPREAD, (N, 1)), ys[:, None], model, 0.5, rng)
    return np.array([mean[0] for mean, _ in beliefs])


def run() -> Iterator[Result]:
    """Both sides resample systematically below N / 2, and record each mean and variance."""
    command = [peer_python(), Path(__file__).with_name("_particles_peer.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        assert peer.stdin and peer.stdout
        for N, steps in SIZES:
            ys = returns(steps)
            for usage, words in USAGES.items():
                job = {"usage": usage, "N": N, "ys": ys.tolist(), "rho": RHO, "sigma": SIGMA}
                case = f"Particle filter, {N:,} particles, {steps:,} generated steps; {words}"
                times = []
                for _ in range(3):
                    print(json.dumps(job), file=peer.stdin, flush=True)
                    their_time, their_means = json.loads(peer.stdout.readline())
                    our_time, our_means = timed(lambda N=N, ys=ys: ours(N, ys))
                    # Two right filters differ by Monte Carlo error, which is under 1 / √N here.
                    if np.sqrt(np.mean((our_means - their_means) ** 2)) > 3 / np.sqrt(N):
                        raise AssertionError(f"{case}: our answer differs from that of particles")
                    times.append((our_time, their_time))
                yield Result(case, "particles", *map(min, zip(*times, strict=True)))
