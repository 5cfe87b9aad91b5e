"""The worlds of the Gibbs lesson: a made-up engine, the Asia network and a tilted Gaussian."""

import networkx as nx
import numpy as np

from recitation.kit.arrays import Matrix
from recitation.kit.factors import Factor, Network

PARTS = ("pump", "filter", "injector", "belt", "battery", "valve", "bearing", "fan", "seal", "hose")
LAMPS = tuple(f"lamp {n}" for n in range(1, 21))


def _engine() -> tuple[list[Factor], dict[str, int]]:
    rng = np.random.default_rng(3)
    factors = [Factor((part,), np.array([0.85, 0.15])) for part in PARTS]
    failed, lit = {"filter", "battery", "fan"}, {}
    for n, lamp in enumerate(LAMPS):
        # Each failed part gets its own chance to light the lamp, and so does a loose wire.
        watched = [PARTS[(n + step) % 10] for step in ((0, 1, 3) if n < 10 else (0, 2, 6))]
        dark = 0.88 * np.prod(
            rng.uniform(0.3, 0.7, 3) ** np.moveaxis(np.indices((2, 2, 2)), 0, -1), -1
        )
        factors.append(Factor((*watched, lamp), np.stack([dark, 1 - dark], axis=-1)))
        lit[lamp] = int(rng.random() > dark[tuple(int(part in failed) for part in watched)])
    return factors, lit


ENGINE, READINGS = _engine()  # state 1 is a failed part, or a lit lamp


def simulate_engines(count: int, rng: np.random.Generator) -> dict[str, Matrix]:
    """So many engines, with no regard to the readings: each part, and then each lamp."""
    state: dict[str, Matrix] = {}
    for (*causes, variable), table in ENGINE:
        chance = table[(*(state[cause] for cause in causes), 1)]
        state[variable] = (rng.random(count) < chance).astype(int)
    return state


def asia(leak: float = 0.0) -> Network:
    """The chest clinic of Lauritzen and Spiegelhalter (1988). State 0 is no, and 1 is yes.

    `either` is `lung` OR `tub`, except that it comes out wrong with probability `leak`.
    """
    chance_of_yes: dict[tuple[str, ...], object] = {
        ("asia",): 0.01,
        ("smoke",): 0.5,
        ("asia", "tub"): [0.01, 0.05],
        ("smoke", "lung"): [0.01, 0.1],
        ("smoke", "bronc"): [0.3, 0.6],
        ("lung", "tub", "either"): [[leak, 1 - leak], [1 - leak, 1 - leak]],
        ("either", "xray"): [0.05, 0.98],
        ("bronc", "either", "dysp"): [[0.1, 0.7], [0.8, 0.9]],
    }
    tables = {variables: np.array(p) for variables, p in chance_of_yes.items()}
    factors = [Factor(variables, np.stack([1 - p, p], -1)) for variables, p in tables.items()]
    return Network({f.variables[-1]: ("no", "yes") for f in factors}, factors)


ASIA_LAYOUT = {
    "asia": (0.9, 3), "smoke": (3.4, 3), "tub": (0, 1.9), "lung": (2.2, 2.4), "bronc": (4, 1.5),
    "either": (1.7, 1), "xray": (0.4, 0), "dysp": (3.2, 0),
}  # fmt: skip
TRAVELLER = {"asia": 1, "xray": 1}
LEAKS = ("0", "0.001", "0.01", "0.1")


def arrows(factors: list[Factor]) -> nx.DiGraph:
    """The graph of a Bayesian network: an arrow from each parent to its child."""
    graph = nx.DiGraph()
    graph.add_nodes_from(f.variables[-1] for f in factors)
    graph.add_edges_from((u, f.variables[-1]) for f in factors for u in f.variables[:-1])
    return graph


def tilted(correlation: float) -> tuple[Matrix, Matrix]:
    """The covariance and the precision of two unit Gaussians with this correlation."""
    covariance = np.array([[1, correlation], [correlation, 1]])
    return covariance, np.linalg.inv(covariance)
