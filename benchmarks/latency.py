"""From the hand to the picture: works every control of every explorer in JupyterLab."""

import json
import socket
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import websocket
from tests import lab

from recitation.grading.lesson import Notebook, Role

SHARES = [n / 24 for n in range(25)] + [0.55]  # end near the middle, for the next slider
SCREEN = {"width": 1150, "height": 900, "deviceScaleFactor": 2, "mobile": False}
STOPWATCH = Path(__file__).with_name("stopwatch.js").read_text(encoding="utf-8")


class Tab:
    """A tab that is driven through the DevTools protocol alone.

    Playwright has its own tabs copy out every message and picture, which slows each frame.
    """

    def __init__(self, browser: Any, port: int, url: str) -> None:
        self._browser = browser.new_browser_cdp_session()
        self._target = self._browser.send("Target.createTarget", {"url": "about:blank"})
        address = f"ws://127.0.0.1:{port}/devtools/page/{self._target['targetId']}"
        self._socket = websocket.create_connection(address, timeout=300, suppress_origin=True)
        self.send("Emulation.setDeviceMetricsOverride", **SCREEN)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.send("Page.navigate", url=url)
        self.send("Runtime.evaluate", expression=f"{{{STOPWATCH}}}")  # a block hides its names

    def close(self) -> None:
        self._socket.close()
        self._browser.send("Target.closeTarget", self._target)

    def send(self, method: str, **params: Any) -> Any:
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv())  # no events were asked for, so none comes between
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def call(self, name: str, *arguments: Any) -> Any:
        """Run a function of the stopwatch."""
        code = f"stopwatch.{name}(...{json.dumps(arguments)})"
        reply = self.send(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        return reply["result"].get("value")

    def mouse(self, place: dict[str, float], *events: str, button: str = "left") -> None:
        for event in events:
            self.send("Input.dispatchMouseEvent", type=event, button=button, clickCount=1, **place)


def _moves(tab: Tab, counts: dict[str, Any]) -> Iterator[tuple[str, str, Callable[[], object]]]:
    """Each way to work an explorer: its kind, the event that starts the clock, and the action."""
    for n in range(counts["sliders"]):
        for share in SHARES:
            yield "slider", "", partial(tab.call, "slide", n, share)
    for n, length in enumerate(counts["menus"]):
        for index in [*range(1, length), 0]:
            yield "menu", "change", partial(tab.call, "choose", n, index)
    for across in (0.2, 0.5, 0.8) if counts["panels"] else ():
        tab.mouse(place := tab.call("place", across, 0.3), "mouseMoved", button="none")
        yield "pointer", "pointerdown", partial(tab.mouse, place, "mousePressed")
        for up in (0.4, 0.5, 0.6, 0.7):
            place = tab.call("place", across, up)
            yield "pointer", "pointermove", partial(tab.mouse, place, "mouseMoved")
        tab.mouse(place, "mouseReleased")
    for n in range(counts["buttons"]):
        tab.mouse(place := tab.call("place", 0.5, 0.5, n), "mouseMoved", button="none")
        yield "button", "click", partial(tab.mouse, place, "mousePressed", "mouseReleased")


def _latencies(tab: Tab, notebook: Notebook) -> dict[tuple[str, str], np.ndarray]:
    """For each explorer and kind of control, the 95th percentile of both waits."""
    tab.call("runAll", f"{notebook.name}.ipynb")
    times = defaultdict(list)
    for cell in notebook.having(Role.EXPLORE):
        name = f"{notebook.name} {cell.text.partition('(')[0]}"
        for kind, event, act in _moves(tab, tab.call("watch", cell.text)):
            tab.call("startAt", event)
            act()
            times[kind, name] += tab.call("waits")
    return {key: np.percentile(waits, 95, axis=0) for key, waits in times.items() if waits}


def report(folder: Path, notebooks: Iterable[Notebook]) -> None:
    """Time these notebooks, which are in the folder."""
    latencies, port = {}, _free_port()
    psutil.cpu_times_percent()  # the next call reports on the time since this one
    with (
        lab.browser(f"--remote-debugging-port={port}") as browser,
        lab.server(folder, settings=lab.NO_NEWS) as (address, token),
    ):
        for notebook in notebooks:
            url = f"{address}/lab/tree/{notebook.name}.ipynb?reset&token={token}"
            with closing(Tab(browser, port, url)) as tab:
                latencies |= _latencies(tab, notebook)
    cpu = psutil.cpu_times_percent()
    stolen = getattr(cpu, "steal", 0) / (100 - cpu.idle)  # only Linux counts it
    print(f"The host gave {stolen:.0%} of this machine's busy time to other machines.")
    for kind in ("slider", "pointer", "menu", "button"):
        if p95 := {name: ms for (each, name), ms in latencies.items() if each == kind}:
            print(f"{kind}: the p95 of {len(p95)} explorers, until painted and until on screen")
            slowest = sorted(p95.items(), key=lambda item: -item[1][0])[:5]
            for name, (painted, shown) in [("the median", np.median([*p95.values()], 0)), *slowest]:
                print(f"  {painted:4.0f} ms {shown:4.0f} ms  {name}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
