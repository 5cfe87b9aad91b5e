"""The shared view, its controls and its canvas, on small made-up explorers."""

import gc
import io
import sys
import types

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from recitation.kit import live, watchdog
from recitation.kit.canvas import Canvas, Caption, Screen
from recitation.kit.controls import Slider, Steps
from recitation.kit.explorer import explorer
from recitation.kit.mcts.worlds import Watched, bridge
from recitation.kit.pointer import Pointer, Stroke
from recitation.kit.style import BLACK, SCENERY
from recitation.kit.view import View
from views import put


@pytest.fixture
def run(monkeypatch):
    """Runs a cell in a made-up notebook, and returns the notebook's names."""
    monkeypatch.setitem(sys.modules, "__main__", notebook := types.ModuleType("__main__"))
    return lambda cell: exec(cell, vars(notebook)) or notebook


@explorer(size=(2, 2), x=Steps("x", 10, start=2))
def value(figure, f):
    figure.subplots()
    return lambda x: f"f is {f(x)}"


def pixels(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)), dtype=int)


def look(view, **screen):
    """Do as the browser does when the picture comes into sight."""
    view.notice_edits()
    view.answer({"screen": screen, "touches": []})
    return view.own.text


def test_a_view_follows_its_function_and_that_functions_helper(run):
    view = View(value, (run("def f(x): raise NotImplementedError").f,))
    assert "when you write f" in view.own.text
    run("def helper(x): return x + 1\ndef f(x): return helper(x)")
    assert look(view) == "f is 3"
    run("unrelated = 1")
    view.notice_edits()
    assert not view.picture.is_stale
    run("def helper(x): print('seen', x); return -x")
    assert (look(view), view.own.printed) == ("f is -2", "seen 2")


def test_an_endless_loop_takes_the_picture_away_and_stops_the_play_button(run, monkeypatch):
    monkeypatch.setattr(watchdog, "SECONDS", 0.2)
    view = View(value, (run("def f(x):\n while x > 2: pass").f,))
    view.holders["x"].play.playing = True
    assert "in your f, at line 2" in put(view, x=3)
    assert view.picture.frame["pictures"][0]["source"] is None
    assert not view.holders["x"].play.playing
    run("def f(x): return x")
    assert look(view) == "f is 3"


def test_a_frame_hunts_for_cycles_only_among_very_many_objects(run):
    notebook = run(
        "import weakref\n"
        "class Loop:\n def __init__(self): self.next = self\n"
        "def f(x):\n"
        " first = weakref.ref(Loop())\n"
        " for _ in range(30_000 * x): Loop()\n"
        " return 'kept' if first() else 'freed'"
    )
    usual, view = gc.get_threshold(), View(value, (notebook.f,))
    gc.collect()
    assert [put(view, x=x) for x in (1, 10)] == ["f is kept", "f is freed"]
    assert gc.get_threshold() == usual


def test_code_that_changes_its_input_cannot_spoil_the_world():
    def spoil(A, table):
        A *= 0.9
        table["rows"][0].append(1)
        return A

    A, table, call = np.ones(2), {"rows": [[]]}, live.protected(spoil)
    assert all(call(A, table).tolist() == [0.9, 0.9] for _ in range(50))
    assert (A.tolist(), table) == ([1, 1], {"rows": [[]]})


def test_code_cannot_spoil_a_graph_or_a_world_but_is_still_watched():
    def spoil(graph, world, watched):
        graph.remove_node(0)
        world.exits[0].clear()
        return watched.step(1, "on")

    graph, world, watched = nx.path_graph(3), bridge(2), Watched(bridge(2))
    call = live.protected(spoil)
    for _ in range(30):
        call(graph, world, watched)
    assert (list(graph), world.exits) == ([0, 1, 2], bridge(2).exits)
    assert watched.entered == [2] * 30
    live.protected(lambda graph: graph.remove_node(0))(graph)
    assert list(graph.edges) == [(1, 2)]


def test_a_function_that_works_in_place_by_design_still_does():
    live.protected(lambda x: x.fill(7))(x := np.zeros(2))
    assert x.tolist() == [7, 7]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0.01, 100), st.booleans())
def test_a_typed_value_is_kept_and_shown_exactly(number, log):
    _, holder = Slider("W", 0.01, 100, start=1, log=log).build()
    holder.box.value = repr(number)
    assert holder.value == float(holder.box.value) == number


def test_a_sliders_box_always_shows_the_value_in_use():
    _, share = Slider("p", 0, 1, start=0.995, step=0.005).build()
    _, count = Slider("n", 10, 5000, start=3000, step=10).build()
    assert (share.box.value, count.box.value) == ("0.995", "3000")
    share.slider.value = 67
    assert share.value == float(share.box.value) == 0.335
    for typed, shown in [("nonsense", "3000"), ("1e9", "5000"), ("−4", "10"), ("123", "120")]:
        count.box.value = typed
        assert (count.box.value, count.value) == (shown, int(shown))


def test_a_range_follows_the_data_and_a_handle_at_the_end_stays_there():
    @explorer(size=(2, 2), n=Slider("n", 1, 50, 27, step=1), step=Steps("step", 700, start=700))
    def search(figure):
        return lambda n, step: Caption(f"{step} of {n}", {"step": n})

    view = View(search, ())
    assert (view.own.text, view.holders["step"].slider.max) == ("27 of 27", 27)
    assert put(view, n=40) == "40 of 40"
    assert [put(view, step=9), put(view, n=30), put(view, n=5)] == ["9 of 40", "9 of 30", "5 of 5"]


@pytest.mark.parametrize(
    ("plot", "edges", "values"),
    [
        (lambda axes: axes.plot([0, 0.5, 1], [0, 3, -2]), "v^", [None, None]),
        (lambda axes: axes.plot([7], [0.5], "o"), ">", [7]),
        (lambda axes: axes.plot([0.2, 0.5], [0.5, np.inf]), "^", [None]),
        (lambda axes: axes.scatter([-1, 0.5], [0.5, 0.5]), "<", [None]),
        (lambda axes: axes.bar([0.3, 0.7], [39.02, 6.64], 0.1), "^^", [39.02, 6.64]),
        (lambda axes: axes.fill([0.2, 0.5, 0.8], [0.2, 2, 0.2]), "^", [None]),
        (lambda axes: axes.hlines([0.5], 0.5, 4), ">", [None]),
        (lambda axes: axes.axhline(2), "^", [None]),
        (lambda axes: axes.plot([0, 1, np.nan], [0, 1, 5]), "", []),
        (lambda axes: axes.plot([0, 9], [0, 9], gid=SCENERY), "", []),
    ],
)
def test_what_leaves_the_axes_is_marked(plot, edges, values):
    def build(figure):
        plot(axes := figure.add_subplot(xticks=[], yticks=[]))
        axes.set(xlim=(0, 1), ylim=(0, 1))

    (canvas := Canvas(build, (1, 1))).frame({})
    assert "".join(mark.edge for mark in canvas.marks) == edges
    assert [mark.value for mark in canvas.marks] == pytest.approx(values)


def test_ink_and_paper_follow_the_theme_and_a_photograph_does_not():
    def build(figure):
        left, right = figure.subplots(1, 2)
        left.plot([0, 1], [0.5, 0.5], color=BLACK, lw=30, animated=True)
        right.imshow([[0.0]], cmap="gray", vmin=0, vmax=1, interpolation="nearest", animated=True)

    canvas = Canvas(build, (4, 2))
    light, dark = (pixels(canvas.frame({}, s)[0]) for s in (Screen(), Screen(True, 2)))
    assert (light.shape, dark.shape) == ((200, 400, 3), (400, 800, 3))
    places = [(1, 1), (90, 120), (90, 320)]  # paper, ink and photograph
    assert [light[y, x].mean() > 128 for y, x in places] == [True, False, False]
    assert [dark[2 * y, 2 * x].mean() > 128 for y, x in places] == [False, True, False]
    assert pixels(canvas.frame({})[0]).tolist() == light.tolist()


@pytest.mark.parametrize("origin", ["upper", "lower"])
def test_a_moving_image_is_drawn_as_matplotlib_would(origin):
    def picture(animated):
        look = {"origin": origin, "interpolation": "nearest", "animated": animated}
        build = lambda figure: figure.subplots().imshow(cells, **look) and None  # noqa: E731
        return pixels(Canvas(build, (3, 2)).frame({})[0])

    cells = np.random.default_rng(0).random((3, 5))
    assert np.abs(picture(True) - picture(False)).mean() < 3


def test_touches_arrive_in_the_units_of_the_data_on_any_screen():
    @explorer(size=(3, 2), strokes=Pointer("Draw.", step=(1, 1)))
    def paper(figure):
        figure.subplots().set(xlim=(-0.5, 9.5), ylim=(4.5, -0.5))
        return lambda strokes: str([stroke.cells() for stroke in strokes])

    view = View(paper, ())
    view.touch((1, 1), (4, 1))
    view.screen = Screen(density=2)
    view.touch((8, 3), (99, 3))
    assert view.own.text == "[[(1, 1), (2, 1), (3, 1), (4, 1)], [(8, 3), (9, 3)]]"
    (panel,) = view.picture.frame["pictures"][0]["panels"]
    assert list(map(len, panel["stops"])) == [10, 5]


def test_nearest_is_measured_on_the_screen():
    stroke = Stroke(((0, 0),), scale=(100, 1))
    assert stroke.nearest([(1, 0), (np.nan, 0), (0, 5)]) == 2
    assert stroke.nearest([(1, 0), (0, 5)], within=4) is None
