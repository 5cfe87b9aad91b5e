"""The explorers of the tree search lesson."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from recitation.kit import recorded
from recitation.kit.arrays import Array
from recitation.kit.canvas import Draw
from recitation.kit.checking import Answer
from recitation.kit.controls import Slider, Steps
from recitation.kit.explorer import explorer
from recitation.kit.mcts import growth, worlds
from recitation.kit.mcts.check import LESSON
from recitation.kit.mcts.connect_four import endgames, play
from recitation.kit.mcts.games import PUZZLE
from recitation.kit.mcts.pictures import Board, Scores, by_column
from recitation.kit.mcts.tree import Node
from recitation.kit.mcts.worlds import Luck
from recitation.kit.pointer import Pointer, Strokes
from recitation.kit.style import BLACK, BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, RED, Bars, legend

__all__ = ["bandit", "endgames", "flat", "orchard", "phases", "play", "trap", "tree"]

PULLS, ITERATIONS, CROSSINGS = 300, 150, 300


@explorer(each=Slider("rollouts for each column", 10, 1000, start=10, step=10))
def flat(figure: Figure) -> Draw:
    """Averaging random games, however many, can favour a move that loses at once."""
    means = recorded.data(LESSON, "flat")
    left, right = figure.subplots(1, 2, width_ratios=[4, 5])
    Board(left, "you, to move", "your opponent").set(PUZZLE)
    right.set(xlabel="your move", ylabel="mean result", xlim=(0.4, 7.6), ylim=(-1, 1))
    right.set_yticks([-1, 0, 1], ["loss −1", "draw 0", "win 1"])
    right.axhline(0, color=BLACK, lw=0.8)
    bars = Bars(right, GREY, "mean of the rollouts")
    legend(figure)

    def draw(each: int) -> str:
        results = {int(column): run[each // 10 - 1] for column, run in means.items()}
        bars.set(by_column(results))
        best = max(results, key=results.__getitem__)
        return f"Column {best} looks best, with a mean result of {results[best]:+.2f}."

    return draw


def _evening(ucb: Answer, wins: list[list[bool]], C: float) -> Array:
    """U and N of every machine after each pull. `wins[k][n]` is what machine k pays on pull n."""
    U, N = [0.0] * len(wins), [0] * len(wins)
    history = [U + N]
    for pull in range(PULLS):
        k = max(range(len(wins)), key=lambda k: ucb(U[k], N[k], pull, C))
        U[k] += wins[k][N[k]]
        N[k] += 1
        history.append(U + N)
    return np.reshape(history, (PULLS + 1, 2, -1))


@explorer(
    C=Slider("exploration C", 0, 3, start=0, step=0.05),
    pulls=Steps("pulls", PULLS, start=PULLS, milliseconds=100),
)
def bandit(figure: Figure, ucb: Answer) -> Draw:
    """Four slot machines. Each has its run of luck fixed, whenever it is pulled."""
    chances = np.array(worlds.CHANCES)
    luck = (np.random.default_rng(11).random((20, 4, PULLS)) < chances[:, None]).tolist()
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    scores = Scores(left, "1234", ucb, top=2)
    left.set_xlabel("machine")
    left.plot(range(1, 5), chances, "_", color=BLACK, ms=40, mew=2, animated=True)
    left.plot([], [], color=BLACK, label="true chance")
    right.set(xlabel="pulls in all", ylabel="pulls of each", xlim=(0, PULLS), ylim=(-5, PULLS))
    looks = zip("1234", [GREY, ORANGE, GREEN, PURPLE], [":", "--", "-", "-."], strict=True)
    lines = [
        right.plot([], [], dash, color=c, label=f"no. {k}", animated=True)[0]
        for k, c, dash in looks
    ]
    legend(figure, columns=4)
    evenings = lru_cache(1)(lambda C: np.array([_evening(ucb, wins, C) for wins in luck]))

    def draw(C: float, pulls: int) -> str:
        history = evenings(C)[0, : pulls + 1]
        U, N = history[-1]
        scores.set([(u, int(n)) for u, n in zip(U, N, strict=True)], pulls, C)
        for line, counts in zip(lines, history[:, 1].T, strict=True):
            line.set_data(np.arange(pulls + 1), counts)
        mean = evenings(C)[:, pulls, 0].sum(axis=1).mean()
        return (
            f"{U.sum():.0f} wins tonight, and {mean:.0f} on average over {len(luck)} evenings. "
            f"Knowing the best machine would give about {pulls * chances.max():.0f}."
        )

    return draw


@explorer(size=(8, 4.2), phase=Steps("phase", 31, milliseconds=1200))
def phases(figure: Figure) -> Draw:
    """The first eight iterations in a small world, one phase at a time."""
    history = [growth.Iteration(*row) for row in recorded.data(LESSON, "phases")]
    axes = figure.subplots()
    picture = growth.TreePicture(axes, depth=3)
    axes.set(ylim=(3.6, -0.55), yticks=range(4))
    prizes = dict(zip(list(picture.place)[-8:], worlds.FEW_PRIZES, strict=True))
    for state, prize in prizes.items():
        axes.text(picture.place[state][0], 3.5, f"pays {prize:g}", ha="center", color=GREY)
    labels = {
        state: axes.text(
            x, y - 0.12, "", size=9, ha="right" if state[-1:] == "L" else "left", animated=True
        )
        for state, (x, y) in picture.place.items()
    }
    figure.colorbar(picture.nodes, label="mean return U / N", pad=0.01, aspect=30)
    legend(figure)

    def draw(phase: int) -> str:
        n, k = divmod(phase, 4)
        before, now = history[n].tree, history[n + 1]
        grown = before | dict.fromkeys(now.added, (0.0, 0))
        counts = [before, grown, grown, now.tree][k]
        picture.set(now._replace(tree=counts, added=now.added if k else []), rolled_out=k >= 2)
        for state, label in labels.items():
            label.set_text("U {:g}\nN {}".format(*counts[state]) if state in counts else "")
        return (
            f"Iteration {n + 1}. "
            + [
                f"Select: go down by UCB to a leaf, which is {now.leaf or 'the root'}.",
                "Expand: it gets both its children."
                if now.added
                else "Expand: skip it at the horizon.",
                f"Simulate: from that leaf to the horizon. The return is {prizes[now.end]:g}.",
                "Back-propagate: N and U grow on the selected path, and nowhere else.",
            ][k]
        )

    return draw


def _orchard_after(strokes: Strokes) -> Array:
    """What each cell pays, with NaN for a wall. A click adds or removes a star; a drag moves it."""
    cells = np.array(worlds.ORCHARD, dtype=float)
    for stroke in strokes:
        along = [(y, x) for x, y in stroke.cells()]
        if np.isnan(cells[first := along[0]]):
            continue
        last = [cell for cell in along if not np.isnan(cells[cell])][-1]
        is_removed = cells[first] == 1 and set(along) == {first}
        cells[first], cells[last] = 0, not is_removed
    return cells


@explorer(
    each=Slider("rollouts from each cell", 1, 50, start=1, step=1),
    steps=Slider("steps in a rollout", 1, 40, start=20, step=1),
    strokes=Pointer(
        "Click a cell to add or remove a reward, or drag a star.",
        (1, 1),
        example=[[(0, 4)], [(7, 1), (3, 1)]],
    ),
)
def orchard(figure: Figure, rollout: Answer) -> Draw:
    """Rollouts as a heuristic: how good does each cell look to a random walker?"""
    cells, axes = _orchard_after(()), figure.subplots()
    axes.set(xlabel="column", ylabel="row")
    colours = colormaps["cividis"].with_extremes(bad=BLACK, under="white")
    scale = PowerNorm(0.35, vmin=1e-9, vmax=10)
    image = axes.imshow(cells, cmap=colours, norm=scale, interpolation="nearest", animated=True)
    for edges, rule in zip(cells.shape, (axes.axhline, axes.axvline), strict=True):
        for n in range(edges + 1):
            rule(n - 0.5, color=PALE, lw=0.8, animated=True)
    (stars,) = axes.plot([], [], "*", color=RED, ms=16, label="pays 1 on each entry", animated=True)
    axes.plot([], [], "s", color=BLACK, ms=9, label="wall")
    axes.plot([], [], "s", color=GREY, mfc="white", ms=9, label="every rollout earned 0")
    bar = axes.inset_axes((1.04, 0, 0.03, 1), label="<colorbar>")
    figure.colorbar(
        image,
        bar,
        label="mean of the rollouts",
        ticks=[0.01, 0.1, 1, 3, 10],
        format="%g",
        extend="max",
    )
    legend(figure)

    def draw(strokes: Strokes, each: int, steps: int) -> str:
        means = _orchard_after(strokes)
        stars.set_data(*np.nonzero(means > 0)[::-1])
        world = worlds.grid([[None if np.isnan(x) else x for x in row] for row in means.tolist()])
        for n, cell in enumerate(world.exits):
            rng = Luck(n)
            means[cell] = sum(rollout(world, cell, steps, rng) for _ in range(each)) / each
        image.set_data(means)
        return (
            f"From {np.sum(means == 0)} of {len(world.exits)} cells, your rollouts earned nothing. "
            f"The highest mean is {np.nanmax(means):.2f}."
        )

    return draw


def _redrawn(prizes: Array, strokes: Strokes) -> Array:
    """The prizes, with those below each stroke at the height of the pointer."""
    prizes = prizes.copy()
    for stroke in strokes:
        points = [(int(x * len(prizes)), min(y, 1.0)) for x, y in stroke.points]
        for (k0, y0), (k1, y1) in pairwise([points[0], *points]):
            count = abs(k1 - k0) + 1
            prizes[np.linspace(k0, k1, count).round().astype(int)] = np.linspace(y0, y1, count)
    return prizes


@explorer(
    size=(9, 5),
    C=Slider("exploration C", 0, 2, start=0.7, step=0.05),
    iteration=Steps("iteration", ITERATIONS, start=12, milliseconds=300),
    luck=Slider("other random choices", 0, 20, start=0, step=1),
    strokes=Pointer(
        "Drag across the prizes to redraw them.", panels=[2], example=[[(0.3, 1), (0.37, 1)]]
    ),
)
def tree(figure: Figure, mcts: Answer, backpropagate: Answer, ucb: Answer) -> Draw:
    """The tree grows an iteration at a time, above the prizes that it is looking for."""
    depth = 7
    hills, x = worlds.hills(depth), (np.arange(2**depth) + 0.5) / 2**depth
    axes = figure.subplot_mosaic("TS;P.", height_ratios=[3, 1], width_ratios=[8, 1])
    picture = growth.TreePicture(axes["T"], depth)
    axes["P"].set(ylabel="prize", xlim=(0, 1), ylim=(0, 1.15), xticks=[])
    axes["P"].set_xlabel("the 128 endings, from always left to always right")
    edges = np.linspace(0, 1, len(hills) + 1)
    skyline = axes["P"].stairs(hills, edges, fill=True, color=PALE, animated=True)
    tried = LineCollection([], colors=GREY, lw=2.5, label="endings seen", animated=True)
    axes["P"].add_collection(tried)
    (latest,) = axes["P"].plot([], [], "o", color=ORANGE, zorder=3, animated=True)
    scores = Scores(axes["S"], "LR", ucb, top=2)
    axes["S"].set(xlabel="first move", ylabel="UCB score for the next iteration")
    figure.colorbar(picture.nodes, ax=axes["T"], label="mean return U / N", pad=0.01, aspect=30)
    legend(figure, columns=4)

    @lru_cache(1)
    def search(strokes: Strokes, C: float, luck: int) -> list[growth.Iteration]:
        world = worlds.forks(_redrawn(hills, strokes))
        return growth.watch(mcts, backpropagate, world, depth, ITERATIONS, C, luck + 3)

    def draw(strokes: Strokes, C: float, iteration: int, luck: int) -> str:
        skyline.set_data(prizes := _redrawn(hills, strokes))
        history = search(strokes, C, luck)[: iteration + 1]
        picture.set(now := history[-1])
        ends = [int(picture.place[p.end][0] * len(x)) for p in history if len(p.end) == depth]
        tried.set_segments([[(x[k], 0), (x[k], prizes[k])] for k in set(ends)])
        latest.set_data(x[ends[-1:]], prizes[ends[-1:]])
        first = [now.tree.get(move, (0.0, 0)) for move in "LR"]
        scores.set(first, iteration, C)
        if len(history) == 1:
            return "The tree is only its root. Press play, or step with the arrow keys."
        ending = "stopped short of the prizes"
        if len(now.end) == depth:
            ending = f"ended on a prize of {prizes[ends[-1]]:.2f}"
        return (
            f"Selected {now.leaf or 'the root'}, and the rollout {ending}. "
            f"Visits: L {first[0][1]}, R {first[1][1]}. "
            f"Best prize seen: {prizes[ends].max(initial=0):.2f}."
        )

    return draw


@explorer(
    C=Slider("exploration C", 0, 5, start=0.3, step=0.1),
    planks=Slider("planks", 1, 5, start=3, step=1),
)
def trap(figure: Figure, mcts: Answer, backpropagate: Answer) -> Draw:
    """Ten searches choose between a sure reward and a better one that random play rarely gets."""
    axes = figure.subplots()
    axes.set(xlabel="iteration", ylabel="share of visits", xlim=(0, CROSSINGS), ylim=(0, 1))
    axes.axhline(0.5, color=GREY, ls="--", label="above this, the bridge is the most visited")
    curves = LineCollection([], colors=BLUE, alpha=0.6, label="the bridge", animated=True)
    axes.add_collection(curves)
    legend(figure)

    def shares(C: float, planks: int, seed: int) -> Array:
        visits: list[int] = []

        def backup(path: list[Node], tail: float) -> None:
            backpropagate(list(path), tail)
            visits.append(sum(k.N for k in path[0].children if k.move == "bridge"))

        mcts(worlds.bridge(planks), 0, planks + 1, CROSSINGS, C, Luck(seed), backup)
        t = np.arange(1, len(visits))  # the first iteration visits neither move
        return np.column_stack([t + 1, np.divide(visits[1:], t)])

    def draw(C: float, planks: int) -> str:
        runs = [shares(C, planks, seed) for seed in range(10)]
        curves.set_segments([run[::-3] for run in runs])
        right = sum(run[-1, 1] > 0.5 for run in runs)
        return f"After {CROSSINGS} iterations, {right} of the 10 searches would take the bridge."

    return draw
