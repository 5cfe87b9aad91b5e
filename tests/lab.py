"""A real JupyterLab on loopback, and a browser to use it with."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

QUIET = {
    "ServerApp": {"ip": "127.0.0.1", "allow_root": True, "open_browser": False},
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}
NO_NEWS = {"apputils-extension/notification": {"fetchNews": "false"}}
EVERY_CELL_SHOWN = NO_NEWS | {"notebook-extension/tracker": {"windowingMode": "none"}}


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def browser(*more_flags):
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=[*flags, *more_flags])


@contextmanager
def server(folder, command=("jupyterlab",), settings=EVERY_CELL_SHOWN):
    """Run `python -m <command>`, which starts JupyterLab. Yields its address and its token."""
    with tempfile.TemporaryDirectory() as home, (Path(home) / "log").open("w") as log:
        Path(home, "jupyter_lab_config.json").write_text(json.dumps(QUIET))
        for name, values in settings.items():
            path = Path(home, "lab/user-settings/@jupyterlab", f"{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        environment = os.environ | {"JUPYTER_CONFIG_DIR": home, "JUPYTER_RUNTIME_DIR": home}
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            pattern = r"(http://127\.0\.0\.1:\d+)\S*\?token=(\w+)"
            while not (found := re.search(pattern, Path(log.name).read_text())):
                assert process.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)
            yield found[1], found[2]
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()


class Lab:
    """One browser tab. It can reach the server and nothing else, as if offline."""

    def __init__(self, browser, address, token, size=(1150, 900), density=1):
        self.address, self.token = address, token
        self.page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, device_scale_factor=density
        )
        self.page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())

    def visit(self, path):
        self.page.goto(f"{self.address}{path}{'&' if '?' in path else '?'}token={self.token}")

    def open(self, notebook):
        self.visit(f"/lab/tree/{notebook}?reset")
        self.ready(notebook)
        if self.page.locator("#filebrowser").is_visible():
            self.command("application:toggle-left-area")

    def ready(self, notebook):
        self.page.wait_for_function(
            """path => { const context = window.jupyterapp?.shell.currentWidget?.sessionContext
                return context?.path === path && context.kernelDisplayStatus === 'idle' }""",
            arg=notebook,
            timeout=90_000,
        )

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
        )

    def cell(self, text):
        """The code cell of the notebook in front that holds this text's first line."""
        editors = self.page.locator(".cm-content", has_text=text.partition("\n")[0])
        return self.page.locator(
            ".jp-NotebookPanel:not(.lm-mod-hidden) .jp-CodeCell", has=editors
        ).first

    def run(self, cell, code=None):
        """Run a cell, after typing over it if there is code."""
        cell.locator(".cm-content").click()
        if code is not None:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(code)
        self.command("notebook:run-cell")

    def explorers(self):
        return self.page.locator(
            ".jp-NotebookPanel:not(.lm-mod-hidden) .jp-CodeCell",
            has=self.page.locator("img.recitation-picture"),
        ).all()


def picture(cell):
    """The pixels of an explorer's picture, summed: a new address alone would prove nothing."""
    return cell.locator("img.recitation-picture").first.evaluate(
        """async image => {
            while (!await image.decode().then(() => true, () => false));  // a newer frame came
            const size = [image.naturalWidth, image.naturalHeight]
            const pen = new OffscreenCanvas(...size).getContext('2d')
            pen.drawImage(image, 0, 0)
            const {data} = pen.getImageData(0, 0, ...size)
            return new Uint32Array(data.buffer).reduce((sum, n) => (sum * 31 + n) % 1000000007, 0)
        }"""
    )


def place(cell, across, up):
    """Where on the page a point of the first touchable panel is, given as shares of the panel."""
    panel = cell.locator(".recitation-panel").first
    panel.scroll_into_view_if_needed()
    box = panel.bounding_box()
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def drag(cell, start, end):
    mouse = cell.page.mouse
    mouse.move(*place(cell, *start))
    mouse.down()
    mouse.move(*place(cell, *end), steps=4)
    mouse.up()


def move(cell, label=None):
    """Move a control, the first unless named, and wait for a different picture."""
    image = cell.locator("img.recitation-picture").first
    expect(image).to_have_attribute("src", re.compile("^data:image"))
    before = picture(cell)
    kinds = ".widget-slider, .widget-dropdown, .widget-checkbox, .widget-text, .widget-button"
    control = cell.locator(kinds, has_text=label).first
    if control.inner_text() == "undo":  # the pointer comes first
        drag(cell, (0.5, 0.5), (0.6, 0.7))
    elif control.locator(".noUi-target").count():
        track, handle = control.locator(".noUi-target"), control.locator(".noUi-handle")
        low, now, high = (
            float(handle.get_attribute(f"aria-value{n}")) for n in ("min", "now", "max")
        )
        share = 0.15 if now - low > high - now else 0.85
        track.click(position={"x": share * track.bounding_box()["width"], "y": 2})
    elif control.locator("select").count():
        control.locator("select").select_option(index=1)
    elif control.locator("input[type=text]").count():
        control.locator("input").fill("the dog can run")
        control.locator("input").press("Enter")
    else:
        control.locator("input").click() if control.locator("input").count() else control.click()
    wait_for_change(cell, before)


def wait_for_change(cell, before):
    deadline = time.monotonic() + 60
    while picture(cell) == before:
        assert time.monotonic() < deadline, "the picture stayed the same"
        cell.page.wait_for_timeout(50)
