"""The nonlinear lesson's hidden checks."""

from collections.abc import Iterator

import numpy as np

from recitation.grading.hidden import agree, seeded
from recitation.grading.hidden.kalman import SIZES, covariance
from recitation.kit.checking import Answer, Case
from recitation.kit.nonlinear import worlds
from recitation.kit.nonlinear.check import any_order
from recitation.kit.nonlinear.worlds import Glitchy, Motion, Sensor
from recitation.reference import nonlinear as reference


def _belief(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
    return {"x": 2 * rng.normal(size=n), "Q": covariance(rng, n)}


def _wavy(rng: np.random.Generator, n: int, m: int) -> tuple:
    A, B = rng.normal(size=(2, m, n))
    return worlds.wavy(A, B, covariance(rng, m))


def _readings(rng: np.random.Generator) -> Iterator[Case]:
    """Sensors of every size without angles, then a boat on each side of due south."""
    for n, m in SIZES:
        yield _belief(rng, n) | {"y": 5 * rng.normal(size=m), "sensor": Sensor(*_wavy(rng, n, m))}
    for side in (-1, 1):
        x = np.r_[side * rng.uniform(0.1, 0.5), -rng.uniform(15, 20), rng.normal(size=2)]
        y = np.array([rng.uniform(10, 25), -side * rng.uniform(2.9, 3.1)])
        yield {
            "x": x,
            "Q": covariance(rng, 4),
            "y": y,
            "sensor": worlds.radar(covariance(rng, 2) / 50),
        }


def ekf_predict(answer: Answer) -> None:
    rng = seeded("ekf_predict")
    cases = [_belief(rng, n) | {"motion": Motion(*_wavy(rng, n, n))} for n in (1, 2, 4)]
    agree(answer, reference.ekf_predict, cases)


def ekf_update(answer: Answer) -> None:
    agree(answer, reference.ekf_update, _readings(seeded("ekf_update")))


def unscented(sigma_points: Answer, answer: Answer) -> None:
    rng = seeded("unscented")
    beliefs = [_belief(rng, n) for n in (1, 3, 4)]
    agree(sigma_points, reference.sigma_points, beliefs, view=any_order)
    cases = [{"g": _wavy(rng, n, m)[0]} | _belief(rng, n) for n, m in SIZES]
    agree(answer, reference.unscented, cases)


def ukf_update(answer: Answer) -> None:
    agree(answer, reference.ukf_update, _readings(seeded("ukf_update")))


def log_likelihood(log_gaussian: Answer, answer: Answer) -> None:
    rng = seeded("log_likelihood")
    errors = [{"errors": 30 * rng.normal(size=(N, m)), "S": covariance(rng, m)} for N, m in SIZES]
    agree(log_gaussian, reference.log_gaussian, errors)
    clouds = [
        {"y": c["y"], "xs": rng.normal(c["x"], 2, (6, len(c["x"]))), "sensor": c["sensor"]}
        for c in _readings(rng)
    ]
    agree(answer, reference.log_likelihood, clouds)


def adf_update(collapse: Answer, answer: Answer) -> None:
    rng, mixtures, cases = seeded("adf_update"), [], []
    for k, (n, m) in zip([2, 1, 3, 2, 4], SIZES, strict=True):
        w, covariances = rng.dirichlet(np.full(k, 3)), [covariance(rng, n) for _ in range(k)]
        means = 3 * rng.normal(size=(k, n))
        mixtures.append({"w": w, "means": means, "covariances": np.array(covariances)})
        Rs = np.array([4**i * covariance(rng, m) for i in range(k)])
        sensor = Glitchy(rng.normal(size=(m, n)), Rs, w)
        cases.append(_belief(rng, n) | {"y": 3 * rng.normal(size=m), "sensor": sensor})
    agree(collapse, reference.collapse, mixtures)
    agree(answer, reference.adf_update, cases)
