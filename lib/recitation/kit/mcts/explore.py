"""The explorers of the tree search lesson."""

from functools import lru_cache

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from recitation.kit import recorded
from recitation.kit.arrays import Array
from recitation.kit.canvas import Draw
from recitation.kit.checking import Answer
from recitation.kit.controls import Buttons, Slider, Steps
from recitation.kit.explorer import explorer
from recitation.kit.mcts import growth, worlds
from recitation.kit.mcts.check import LESSON
from recitation.kit.mcts.games import CONNECT_FOUR, PUZZLE
from recitation.kit.mcts.pictures import Bars, Board, Scores, Visits, by_column, panels
from recitation.kit.mcts.tree import Node
from recitation.kit.mcts.worlds import Luck
from recitation.kit.style import BLACK, BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, RED, legend

PULLS, ITERATIONS, CROSSINGS = 300, 150, 300
GAME_C = 1.4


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


@explorer(
    each=Slider("rollouts from each cell", 1, 50, start=1, step=1),
    steps=Slider("steps in a rollout", 1, 40, start=20, step=1),
)
def orchard(figure: Figure, rollout: Answer) -> Draw:
    """Rollouts as a heuristic: how good does each cell look to a random walker?"""
    world, cells = worlds.grid(worlds.ORCHARD), np.array(worlds.ORCHARD, dtype=float)
    axes = figure.subplots()
    axes.set(xlabel="column", ylabel="row")
    colours = colormaps["cividis"].with_extremes(bad=BLACK, under="white")
    scale = PowerNorm(0.4, vmin=1e-9, vmax=3)
    image = axes.imshow(cells, cmap=colours, norm=scale, interpolation="nearest", animated=True)
    for edges, rule in zip(cells.shape, (axes.axhline, axes.axvline), strict=True):
        for n in range(edges + 1):
            rule(n - 0.5, color=PALE, lw=0.8, animated=True)
    rows, columns = np.nonzero(cells > 0)
    axes.plot(columns, rows, "*", color=RED, ms=16, label="pays 1 on each entry", animated=True)
    axes.plot([], [], "s", color=BLACK, ms=9, label="wall")
    axes.plot([], [], "s", color=GREY, mfc="white", ms=9, label="every rollout earned 0")
    figure.colorbar(image, label="mean of the rollouts", ticks=[0.01, 0.1, 0.5, 1, 2, 3])
    legend(figure)

    def draw(each: int, steps: int) -> str:
        means = cells.copy()
        for n, cell in enumerate(world.exits):
            rng = Luck(n)
            means[cell] = sum(rollout(world, cell, steps, rng) for _ in range(each)) / each
        image.set_data(means)
        return f"From {np.sum(means == 0)} of {len(world.exits)} cells, no rollout found anything."

    return draw


@explorer(
    size=(9, 5),
    C=Slider("exploration C", 0, 2, start=0.7, step=0.05),
    iteration=Steps("iteration", ITERATIONS, start=12, milliseconds=300),
    luck=Slider("other random choices", 0, 20, start=0, step=1),
)
def tree(figure: Figure, mcts: Answer, backpropagate: Answer, ucb: Answer) -> Draw:
    """The tree grows an iteration at a time, above the prizes that it is looking for."""
    depth = 7
    world, x = worlds.forks(prizes := worlds.hills(depth)), (np.arange(2**depth) + 0.5) / 2**depth
    axes = figure.subplot_mosaic("TS;P.", height_ratios=[4, 1], width_ratios=[8, 1])
    picture = growth.TreePicture(axes["T"], depth)
    axes["P"].set(ylabel="prize", xlim=(0, 1), ylim=(0, 1.15), xticks=[])
    axes["P"].set_xlabel("the 128 endings, from always left to always right")
    axes["P"].stairs(prizes, np.linspace(0, 1, len(prizes) + 1), fill=True, color=PALE)
    tried = LineCollection([], colors=GREY, lw=2.5, label="endings seen", animated=True)
    axes["P"].add_collection(tried)
    (latest,) = axes["P"].plot([], [], "o", color=ORANGE, zorder=3, animated=True)
    scores = Scores(axes["S"], "LR", ucb, top=2)
    axes["S"].set(xlabel="first move", ylabel="UCB score for the next iteration")
    figure.colorbar(picture.nodes, ax=axes["T"], label="mean return U / N", pad=0.01, aspect=30)
    legend(figure, columns=4)

    @lru_cache(1)
    def search(C: float, luck: int) -> list[growth.Iteration]:
        return growth.watch(mcts, backpropagate, world, depth, ITERATIONS, C, luck + 3)

    def draw(C: float, iteration: int, luck: int) -> str:
        history = search(C, luck)[: iteration + 1]
        picture.set(now := history[-1])
        ends = [int(picture.place[past.end][0] * len(x)) for past in history[1:]]
        tried.set_segments([[(x[k], 0), (x[k], prizes[k])] for k in set(ends)])
        latest.set_data(x[ends[-1:]], prizes[ends[-1:]])
        first = [now.tree.get(move, (0.0, 0)) for move in "LR"]
        scores.set(first, iteration, C)
        if not ends:
            return "The tree is only its root. Press play, or step with the arrow keys."
        return (
            f"Selected {now.leaf or 'the root'}, and the return was {prizes[ends[-1]]:.2f}. "
            f"Visits: L {first[0][1]}, R {first[1][1]}. Best prize seen: {prizes[ends].max():.2f}."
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
            visits.append(path[0].children[1].N)

        mcts(worlds.bridge(planks), 0, planks + 1, CROSSINGS, C, Luck(seed), backup)
        t = np.arange(1, len(visits))  # the first iteration visits neither move
        return np.column_stack([t + 1, np.divide(visits[1:], t)])

    def draw(C: float, planks: int) -> str:
        runs = [shares(C, planks, seed) for seed in range(10)]
        curves.set_segments([run[::-3] for run in runs])
        right = sum(run[-1, 1] > 0.5 for run in runs)
        return f"After {CROSSINGS} iterations, {right} of the 10 searches would take the bridge."

    return draw


@explorer(
    size=(5.4, 4.4),
    columns=Buttons("your move", "1234567"),
    budget=Slider("its iterations a move", 10, 1000, start=300, step=10),
)
def play(figure: Figure, mcts_game: Answer, best_move: Answer) -> Draw:
    """Connect Four against the learner's own agent, which goes first."""
    axes = panels(figure, ".V.;.B.", widths=[1, 12, 1])
    board, visits = Board(axes["B"], "your agent", "you"), Visits(axes["V"])
    legend(figure)
    searched: dict[str, Node] = {}  # so that a new budget does not rewrite the game so far

    def reply(moves: str, budget: int) -> tuple[Node, str]:
        if moves not in searched:
            state = CONNECT_FOUR.after(moves)
            searched[moves] = mcts_game(CONNECT_FOUR, state, budget, GAME_C, Luck(moves))
            for child in searched[moves].children:
                child.children = []  # only the top of the tree is ever shown
        return searched[moves], moves + str(best_move(searched[moves]))

    def legal(moves: str) -> tuple[int, ...]:
        return CONNECT_FOUR.moves(CONNECT_FOUR.after(moves))

    def draw(columns: tuple[str, ...], budget: int) -> str:
        if not columns:
            searched.clear()
        root, moves = reply("", budget)
        note = ""
        for column in columns:
            note = "" if int(column) in legal(moves) else f"Column {column} is full. "
            if not note and legal(moves := moves + column):
                root, moves = reply(moves, budget)
        board.set(moves)
        visits.set(root)
        if not legal(moves):
            _, result = CONNECT_FOUR.step(CONNECT_FOUR.after(moves[:-1]), int(moves[-1]))
            return {1.0: "Your agent wins.", 0.0: "A draw.", -1.0: "You win."}[result]
        mean = next(k.U / k.N for k in root.children if k.move == int(moves[-1]))
        return f"{note}Your agent played column {moves[-1]}, and rates it {mean:+.2f}. Your move."

    return draw


@explorer(
    size=(8.6, 4.4),
    puzzle=Slider("position", 0, 100, start=0, step=1),
    budget=Slider("iterations", 10, 500, start=50, step=10),
)
def endgames(figure: Figure, mcts_game: Answer, best_move: Answer) -> Draw:
    """Solved positions: how often does each method find a move that keeps the exact result?"""
    data = recorded.data(LESSON, "endgames")
    puzzles, budgets = data["puzzles"], data["budgets"]

    def search(puzzle: int, budget: int) -> Node:
        state = CONNECT_FOUR.after(puzzles[puzzle][0])
        return mcts_game(CONNECT_FOUR, state, budget, GAME_C, Luck(puzzle))

    # Position 0 was picked to embarrass the baseline, so it does not count.
    rates = [
        np.mean([best_move(search(n, budget)) in puzzles[n][1] for n in range(1, len(puzzles))])
        for budget in budgets
    ]
    axes = panels(figure, "VR;BR", widths=[1, 1])
    board, visits = Board(axes["B"], "to move", "opponent"), Visits(axes["V"])
    (sound,) = axes["V"].plot([], [], "v", color=GREEN, label="sound move", animated=True)
    chart = axes["R"]
    chart.set(xlabel="rollouts in all", ylabel="share of sound moves", xscale="log")
    chart.set(xlim=(9, 550), ylim=(0, 1.03))
    chart.set_xticks(budgets, map(str, budgets))
    chart.minorticks_off()
    chart.plot(budgets, rates, "-s", color=RED, label="your MCTS")
    chart.plot(budgets, data["flat"], "--^", color=PURPLE, label="rollouts, no tree")
    chart.axhline(data["chance"], color=GREY, ls=":", label="a random move")
    (cursor,) = chart.plot([], [], color=PALE, lw=1, animated=True)
    legend(figure, columns=4)

    def draw(puzzle: int, budget: int) -> str:
        moves, right = puzzles[puzzle]
        board.set(moves)
        visits.set(root := search(puzzle, budget))
        sound.set_data(right, [1.13] * len(right))
        cursor.set_data([budget, budget], [0, 1.03])
        verdict = "sound" if (move := best_move(root)) in right else "a mistake"
        return (
            f"Your search plays column {move}, which is {verdict}. With {budgets[2]} rollouts: "
            f"MCTS {rates[2]:.0%}, no tree {data['flat'][2]:.0%}, chance {data['chance']:.0%}."
        )

    return draw
