"""The explorers of the learning lesson."""

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recitation.kit.arrays import Matrix, Vector
from recitation.kit.canvas import Caption, Draw
from recitation.kit.checking import Answer
from recitation.kit.controls import Slider, Steps
from recitation.kit.explorer import explorer
from recitation.kit.kalman.worlds import NILE_FLOW, NILE_YEARS
from recitation.kit.learning import english, worlds
from recitation.kit.learning.fit import Fit
from recitation.kit.learning.progress import Progress, ending_with
from recitation.kit.learning.worlds import FISH, LENGTHS, SHARES, SPREADS
from recitation.kit.pointer import Pointer, Strokes
from recitation.kit.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    RED,
    SCENERY,
    Bars,
    bell,
    ellipse,
    legend,
)

_CM = np.linspace(10, 50, 401)
_COLOURS = (BLUE, RED, GREEN)
_CATCH = FISH[:, None]
_ONE = np.eye(1)


def _catch(axes: Axes, lengths: Vector, *labels: str) -> list[Any]:
    """A histogram of the catch, and a curve to move for each label."""
    axes.set(xlabel="length (cm)", ylabel="fish in each cm", xlim=(10, 50), ylim=(0, 80))
    axes.stairs(*np.histogram(lengths, np.arange(10, 51)), fill=True, color=PALE, label="the catch")
    return [
        axes.plot([], [], dashes, color=colour, lw=2, label=label, animated=True)[0]
        for label, colour, dashes in zip(labels, _COLOURS, ("-", "--", "-."), strict=False)
    ]


def _set_curves(curves: list[Any], *mixture: Any) -> None:
    for curve, weight, mean, variance in zip(curves, *map(np.ravel, mixture), strict=True):
        left, right = curve.axes.get_xlim()
        # With the mean among them, a spike cannot fall between two points.
        cm = np.sort(np.r_[np.linspace(left, right, 401), mean])
        curve.set_data(cm, len(FISH) * weight * bell(cm, mean, variance))


@explorer(at=Slider("cut at (cm)", 18, 32, start=24, step=0.25))
def cut(figure: Figure) -> Draw:
    """Cutting the catch in two gives each group a hard edge that it does not have."""
    axes = figure.subplots()
    curves = _catch(axes, FISH, "fit to the short ones", "fit to the long ones")
    for count, mean, sd in zip(len(FISH) * SHARES, LENGTHS, SPREADS, strict=True):
        axes.plot(_CM, count * bell(_CM, mean, sd**2), ":", color=BLACK, label="the real ages")
    knife = axes.axvline(0, color=GREY, animated=True)
    legend(figure)

    def draw(at: float) -> str:
        groups = FISH[at > FISH], FISH[at <= FISH]
        weights, means, variances = np.transpose(
            [(len(g) / len(FISH), g.mean(), g.var()) for g in groups]
        )
        _set_curves(curves, weights, means, variances)
        knife.set_xdata([at])
        return (
            f"The cut makes {weights[1]:.0%} of the fish old, with mean {means[1]:.1f} cm and sd "
            f"{variances[1] ** 0.5:.1f} cm. The truth is {SHARES[1]:.0%}, {LENGTHS[1]:g} cm and "
            f"{SPREADS[1]:g} cm."
        )

    return draw


@explorer(
    share=Slider("weight of the old", 0.05, 0.95, start=0.45, step=0.05),
    sd=Slider("sd of the old (cm)", 1, 8, start=2, step=0.25),
)
def shares(figure: Figure, e_step: Answer) -> Draw:
    """Each length is shared out between the components in proportion to their heights there."""
    top, bottom = figure.subplots(2, height_ratios=[3, 2], sharex=True)
    curves = _catch(top, FISH, "young", "old")
    bottom.set(xlabel="length (cm)", ylabel="responsibility", ylim=(-0.05, 1.05))
    (old,) = bottom.plot([], [], "--", color=RED, lw=2, animated=True)
    (young,) = bottom.plot([], [], color=BLUE, lw=2, animated=True)
    legend(figure)

    def draw(share: float, sd: float) -> str:
        weights, means, Qs = worlds.two_ages(20, 28, share)
        Qs[:, 0, 0] = 4, sd**2
        _set_curves(curves, weights, means, Qs)
        r = np.asarray(e_step(_CM[:, None].copy(), weights, means, Qs)[0])
        young.set_data(_CM, r[:, 0])
        old.set_data(_CM, r[:, 1])
        tiny, middling = np.interp([12, 24], _CM, r[:, 1])
        caption = f"A fish of 24 cm is {middling:.0%} old. A fish of 12 cm is {tiny:.0%} old."
        is_shared = np.allclose(r.sum(axis=1), 1)
        return caption if is_shared else f"{caption} But the two shares do not always sum to 1."

    return draw


@explorer(
    first=Slider("first mean starts at", 14, 40, start=30, step=1),
    second=Slider("second mean starts at", 14, 40, start=36, step=1),
    step=Steps("step", 100),
)
def steps(figure: Figure, em_step: Answer, climb: Answer) -> Draw:
    """EM on the catch, from a start that you choose."""
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    curves = _catch(left, FISH, "first", "second")
    progress = Progress(right, 100, [-8000, -2500, -1500, -1250, -1200, -1170], "log-likelihood")
    legend(figure)

    @cache
    def run(first: int, second: int) -> Fit:
        return climb(partial(em_step, _CATCH.copy()), worlds.two_ages(first, second), 100, 1e-3)

    def draw(first: int, second: int, step: int) -> Caption:
        (weights, means, Qs), caption = progress.show(run(first, second), step)
        _set_curves(curves, weights, means, Qs)
        k = means.argmax()
        return ending_with(
            run(first, second),
            f"{caption} The longer group has {weights[k]:.0%} of the fish, "
            f"mean {means[k].item():.1f} cm and sd {Qs[k].item() ** 0.5:.1f} cm.",
        )

    return draw


@explorer(guess=Slider("mean of the old (cm)", 16, 38, start=36, step=0.5))
def floor(figure: Figure, e_step: Answer, em_step: Answer) -> Draw:
    """The E step lays a curve under the likelihood, and the M step goes to the top of it."""

    def model(mean: float) -> tuple[Any, ...]:
        Qs = np.square(SPREADS)[:, None, None]
        return _CATCH.copy(), SHARES.copy(), np.array([[LENGTHS[0]], [mean]]), Qs

    grid = np.linspace(15, 39, 97)
    heights = [e_step(*model(mean))[1] for mean in grid]
    axes = figure.subplots()
    axes.set(
        xlabel="mean of the old (cm)", ylabel="log-likelihood", xlim=(15, 39), ylim=(-1850, -1130)
    )
    axes.plot(grid, heights, color=BLACK, label="log-likelihood")
    (lower,) = axes.plot([], [], "--", color=BLUE, label="bound from the E step", animated=True)
    lower.set_gid(SCENERY)  # a parabola always runs off the chart; its two points are marked
    (now,) = axes.plot([], [], "o", color=ORANGE, ms=9, label="the guess", animated=True)
    (after,) = axes.plot([], [], "^-", color=GREEN, label="after the M step", animated=True)
    legend(figure)

    def draw(guess: float) -> str:
        weights, means, _, height = em_step(*model(guess))
        best, curvature = np.ravel(means)[1], weights[1] * len(FISH) / (2 * SPREADS[1] ** 2)
        promised, reached = height + curvature * (guess - best) ** 2, e_step(*model(best))[1]
        lower.set_data(grid, promised - curvature * (grid - best) ** 2)
        now.set_data([guess], [height])
        after.set_data([best, best], [promised, reached])
        return (
            f"The M step moves the mean to {best:.1f}. The bound rises by {promised - height:.1f}. "
            f"The log-likelihood {'falls' if reached < height - 1e-6 else 'rises'} "
            f"by {abs(reached - height):.1f}."
        )

    return draw


def _dropped(strokes: Strokes) -> Matrix:
    """A fish at each press, and another for every 8 pixels that the pointer is dragged."""
    fish = []
    for stroke in strokes:
        fish.append(stroke.start)
        for point in stroke.points:
            if np.hypot(*np.subtract(point, fish[-1]) * stroke.scale) >= 8:
                fish.append(point)
    return np.reshape(fish, (-1, 2))


@explorer(
    seed=Slider("random start", 1, 12, start=2, step=1),
    step=Steps("step", 100, start=100),
    strokes=Pointer(
        "Click to drop a fish, or drag to drop many.",
        example=[[(10, 24), (12, 27), (14, 24), (16, 27), (13, 22), (9, 27), (16, 23), (12, 25)]],
    ),
)
def species(figure: Figure, em_step: Answer, climb: Answer) -> Draw:
    """In two dimensions, where EM ends depends on where it starts, and on every stray fish."""
    X = worlds.species()
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    left.set(xlabel="length (cm)", ylabel="girth (cm)", xlim=(5, 53), ylim=(4, 30))
    left.plot(*X.T, ".", color=GREY, ms=4, label="fish")
    (extra,) = left.plot([], [], "o", color=ORANGE, ms=4, label="dropped fish", animated=True)
    rings = [left.plot([], [], color=colour, lw=2, animated=True)[0] for colour in _COLOURS]
    rings[0].set_label("components, 2 sd")
    progress = Progress(right, 100, [-3000, -2000, -1600, -1400, -1340, -1280], "log-likelihood")
    legend(figure)

    @lru_cache(maxsize=32)
    def run(seed: int, strokes: Strokes) -> Fit:
        fish = np.vstack([X, _dropped(strokes)])
        return climb(partial(em_step, fish), worlds.three_fish(X, seed), 100, 1e-3)

    def draw(seed: int, step: int, strokes: Strokes) -> Caption:
        (_, means, Qs), caption = progress.show(fit := run(seed, strokes), step)
        extra.set_data(*_dropped(strokes).T)
        for ring, outline in zip(rings, ellipse(means, Qs), strict=True):
            ring.set_data(*outline.T)
        return ending_with(fit, caption)

    return draw


@explorer(
    start=Slider("third mean starts at", 14, 58, start=24, step=1), step=Steps("step", 60, start=60)
)
def collapse(figure: Figure, em_step: Answer, climb: Answer) -> Draw:
    """A spare component can shrink onto a single fish."""
    lengths = np.r_[FISH, worlds.GIANT]
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    curves = _catch(left, lengths, "young", "old", "spare")
    left.set_xlim(10, 60)
    left.plot([worlds.GIANT], [4], "v", color=ORANGE, label="the giant")
    progress = Progress(right, 60, [-1230, -1200, -1180, -1160], "log-likelihood")
    legend(figure, columns=6)

    @cache
    def run(start: int) -> Fit:
        means, Qs = np.r_[LENGTHS, start][:, None], np.r_[SPREADS**2, 4.0][:, None, None]
        model = np.array([0.55, 0.44, 0.01]), means, Qs
        return climb(partial(em_step, lengths[:, None].copy()), model, 60, 1e-4)

    def draw(start: int, step: int) -> Caption:
        fit, when = run(start), "The"
        (weights, means, Qs), caption = progress.show(fit, step)
        if step >= len(fit.models) - 1 and "collapsed" in fit.reason:  # show what climb refused
            weights, means, Qs = map(np.array, em_step(lengths[:, None], weights, means, Qs)[:3])
            when = "One step later, as drawn, the"
        _set_curves(curves, weights, means, np.maximum(Qs, 1e-12))
        return ending_with(
            fit,
            f"{caption} {when} spare component holds {weights[2] * len(lengths):.1f} fish, "
            f"with sd {abs(Qs[2].item()) ** 0.5:.2f} cm.",
        )

    return draw


def _on_the_nile(noise_step: Answer) -> Answer:
    return partial(noise_step, np.zeros(1), 1e7 * _ONE, NILE_FLOW[:, None].copy(), _ONE, _ONE)


def _landscape(axes: Axes) -> None:
    """Contours of the Nile's log-likelihood, so far below its peak."""
    W, R = np.meshgrid(np.geomspace(30, 1e5, 70), np.geomspace(1e3, 1e5, 70))
    heights = worlds.nile_log_likelihood(W, R)
    below = heights.max() - heights
    axes.set(xlabel="drift W", ylabel="weather R", xscale="log", yscale="log")
    axes.clabel(axes.contour(W, R, below, [1, 4, 16, 64], colors=GREY, linewidths=0.7), fmt="−%d")
    axes.plot([1469.1], [15099], "*", color=ORANGE, mec=BLACK, ms=13, label="the likelihood's peak")


@explorer(
    W=Slider("W starts at", 50, 8e4, start=3e4, log=True),
    R=Slider("R starts at", 1200, 8e4, start=6e4, log=True),
)
def landscape(figure: Figure, noise_step: Answer, climb: Answer) -> Draw:
    """The first few steps of EM on the Nile, from a start that you choose."""
    _landscape(axes := figure.subplots())
    (path,) = axes.plot([], [], "o-", color=BLUE, ms=4, label="five steps of EM", animated=True)
    (origin,) = axes.plot([], [], "s", color=RED, label="start", animated=True)
    legend(figure)

    def draw(W: float, R: float) -> str:
        fit = climb(_on_the_nile(noise_step), (W * _ONE, R * _ONE), 5, 0)
        path.set_data(*np.reshape(fit.models, (-1, 2)).T)
        origin.set_data([W], [R])
        return "Log-likelihood: " + " → ".join(f"{height:.1f}" for height in fit.objectives) + "."

    return draw


@explorer(size=(9, 3.6), step=Steps("step", 200, milliseconds=80))
def nile(figure: Figure, noise_step: Answer, climb: Answer, kalman_filter: Answer) -> Draw:
    """A whole run of EM on the Nile, with the forecasts of the filter that it is tuning."""
    fit = climb(_on_the_nile(noise_step), (1e4 * _ONE, 2e3 * _ONE), 200, 0)
    noises = np.reshape(fit.models, (-1, 2))
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    left.set(xlabel="year", ylabel="flow (10⁸ m³)", xlim=(1870, 1971), ylim=(400, 1450))
    left.plot(NILE_YEARS, NILE_FLOW, ".", color=ORANGE, label="measured flow")
    (line,) = left.plot([], [], color=GREEN, label="forecast from the year before", animated=True)
    _landscape(right)
    (path,) = right.plot([], [], ".-", color=BLUE, ms=4, label="EM", animated=True)
    legend(figure)

    def miss(forecasts: Vector) -> float:
        return float(np.sqrt(np.mean((NILE_FLOW[1:] - forecasts[:-1]) ** 2)))

    def draw(step: int) -> str:
        W, R = fit.models[at := min(step, len(noises) - 1)]
        xs, _ = kalman_filter(np.zeros(1), 1e7 * _ONE, NILE_FLOW[:, None], _ONE, W, _ONE, R)
        line.set_data(NILE_YEARS[1:], xs[:-1, 0])
        path.set_data(*noises[: at + 1].T)
        return (
            f"W = {W.item():.0f}, R = {R.item():.0f}, log-likelihood {fit.objectives[at]:.3f}. "
            f"Typical forecast error: {miss(xs[:, 0]):.0f}; "
            f"same as last year {miss(NILE_FLOW):.0f}; "
            f"mean so far {miss(np.cumsum(NILE_FLOW) / np.arange(1, 101)):.0f}."
        )

    return draw


def _tiles(pictures: Matrix) -> Matrix:
    """Eight 4 × 4 pictures, in four rows of two, with gaps between them."""
    framed = np.pad(
        pictures.reshape(4, 2, 4, 4), [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan
    )
    return framed.transpose(0, 2, 1, 3).reshape(20, 10)[:-1, :-1]


@explorer(size=(9, 3.8), seed=Slider("random start", 1, 8, start=1, step=1), step=Steps("step", 40))
def sign(figure: Figure, variational_step: Answer, climb: Answer) -> Draw:
    """Variational EM finds the lamps of a sign. Eight are few enough to check by enumeration."""
    Y = worlds.photographs(noise=0.4)
    photos, learned, right = figure.subplots(1, 3, width_ratios=[1, 1, 2.2])
    images = []
    for axes, title in [(photos, "8 of the photographs"), (learned, "the learned parts")]:
        axes.set_title(title)
        axes.axis("off")
        images.append(axes.imshow(_tiles(Y[:8]), vmin=0, vmax=1.5, animated=axes is learned))
    figure.colorbar(images[1], label="brightness", shrink=0.7)
    progress = Progress(right, 40, [-7000, -5500, -4500, -4000, -3600], "bound")
    (curve,) = right.plot([], [], "--", color=BLUE, label="exact log-likelihood", animated=True)
    legend(figure)

    @cache
    def run(seed: int) -> Fit:
        return climb(partial(variational_step, Y), worlds.blank_sign(Y, 8, seed), 40, 1e-2)

    @cache
    def exact(seed: int, step: int) -> float:
        return worlds.sign_log_likelihood(Y, *run(seed).models[step][1:])

    def draw(seed: int, step: int) -> Caption:
        (_, parts, _, _), caption = progress.show(run(seed), step)
        images[1].set_data(_tiles(parts))
        at = min(step, len(run(seed).models) - 1)
        shown = [*range(0, at, 2), at]
        curve.set_data(shown, [exact(seed, n) for n in shown])
        caption += f" The exact log-likelihood is {exact(seed, at):.2f}."
        return ending_with(run(seed), caption)

    return draw


@explorer(size=(9, 3.6), seed=Slider("random start", 1, 8, start=1, step=1), step=Steps("step", 80))
def vowels(figure: Figure, baum_welch_step: Answer, climb: Answer, messages: Answer) -> Draw:
    """Baum–Welch sorts the letters of English into two kinds, and nobody tells it which."""
    X, unseen, symbols = english.TRAINING, english.HELD_OUT, np.array(english.SYMBOLS)
    left, right = figure.subplots(1, 2, width_ratios=[5, 2])
    left.set(xlabel="symbol (_ is the space)", ylabel="chance of emitting it", ylim=(0, 0.45))
    left.set(xlim=(-1, len(symbols)), xticks=range(len(symbols)), xticklabels=symbols)
    bars = [Bars(left, BLUE, "state 0", -0.2, 0.4), Bars(left, ORANGE, "state 1", 0.2, 0.4)]
    progress = Progress(right, 80, [-3900, -3400, -3150, -3050, -3000, -2950], "log-likelihood")
    legend(figure)
    baseline = -np.log2(np.bincount(X.ravel()) / X.size)[unseen].mean()

    @cache
    def run(seed: int) -> Fit:
        return climb(partial(baum_welch_step, X), english.random_model(seed), 80, 1e-3)

    def draw(seed: int, step: int) -> Caption:
        (start, A, B), caption = progress.show(run(seed), step)
        for state, chances in zip(bars, B, strict=True):
            state.set(chances)
        favoured = B.argmax(axis=0)
        groups = [" ".join(symbols[favoured == k]) or "nothing" for k in (0, 1)]
        bits = -messages(unseen, start, A, B)[2] / np.log(2) / unseen.size
        return ending_with(
            run(seed),
            f"{caption} State 0 favours {groups[0]}; state 1 favours {groups[1]}. Held-out text "
            f"costs {bits:.2f} bits a symbol, against {baseline:.2f} by frequencies alone.",
        )

    return draw
