"""Every handout, solved and alone, in a kernel with Colab's versions. It needs a package index."""

import os
import subprocess
import sys
import warnings

import nbformat
import pytest
from filelock import FileLock
from nbclient import NotebookClient

from elsewhere import ABSENT, handed_out, use_kernel
from recitation.files import digest
from recitation.grading.lesson import Role, regions
from shipped import every_lesson, notebook_of

PYTHON = "3.13"
PACKAGES = [
    # As in googlecolab/backend-info, August 2026.
    "numpy==2.1.3",
    "scipy==1.16.*",
    "ipython==7.34.0",
    "ipywidgets==7.7.1",
    "anywidget==0.9.21",
    # Releases of the same age.
    "ipykernel==6.17.1",
    "matplotlib==3.10.0",
    "networkx",
]
# Each control is moved as the browser would move it, and the picture is then drawn again.
MOVE_EVERY_CONTROL = """\
import gc
from recitation.kit.view import View

views = [view for view in gc.get_objects() if type(view) is View]
for view in views:
    for holder in view.holders.values():
        if getattr(holder, "options", None):
            holder.index = (holder.index + 1) % len(holder.options)
        elif slider := getattr(holder, "slider", None):
            slider.value = (slider.value + 1) % (slider.max + 1)
        elif isinstance(holder.value, bool):
            holder.value = not holder.value
        assert view.own.jpeg, view.own.text
print(len(views))"""


def interpreter():
    """Colab's Python, from the PATH (pyenv's too) or through uv; or else ours, with a warning."""
    own_path = ["-c", "import sys; print(sys.executable)"]
    uv = ["uv", "run", "--no-project", "--python", PYTHON, "python"]
    for command in ([f"python{PYTHON}"], uv):
        try:
            environment = os.environ | {"PYENV_VERSION": PYTHON}
            return subprocess.check_output(
                [*command, *own_path], env=environment, text=True
            ).strip()
        except (OSError, subprocess.CalledProcessError):
            continue
    warnings.warn(f"No Python {PYTHON}: Colab's packages run on {sys.version}", stacklevel=1)
    return sys.executable


@pytest.fixture(scope="module")
def colab(request):
    base = interpreter()
    folder = request.config.cache.mkdir(f"colab-{digest(map(str.encode, [base, *PACKAGES]))[:8]}")
    python = folder / "environment/bin/python"
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            create = [base, "-m", "venv", "--clear", "--without-pip", folder / "environment"]
            subprocess.run(create, check=True)
            install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
            subprocess.run([*install, "--quiet", *PACKAGES], check=True)
            (folder / "complete").touch()
    return python


@every_lesson
def test_every_check_and_explorer_works(name, colab, tmp_path, monkeypatch):
    use_kernel(colab, tmp_path / "jupyter", monkeypatch)
    source, notebook = notebook_of(name), handed_out(name, tmp_path / "handout")
    cells = {cell.id: cell for cell in notebook.cells}
    for answer in source.having(Role.ANSWER):
        cells[answer.id].source = regions.unmarked(answer.text)
    first, last = map(nbformat.v4.new_code_cell, [ABSENT, MOVE_EVERY_CONTROL])
    notebook.cells = [first, *notebook.cells, last]
    (empty := tmp_path / "content").mkdir()
    options = {"resources": {"metadata": {"path": empty}}, "store_widget_state": False}
    NotebookClient(notebook, timeout=300, **options).execute()

    assert cells["recitation-set-up"].outputs[0].text == "Ready.\n"
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
    for check in source.having(Role.CHECK):
        assert "✓" in str(cells[check.id].outputs), check.name
        assert "✗" not in str(cells[check.id].outputs), check.name
    for explorer in source.having(Role.EXPLORE):
        assert "data:image/jpeg" in str(cells[explorer.id].outputs), explorer.id
    assert int(last.outputs[-1].text) >= len(source.having(Role.EXPLORE))
    assert list(empty.iterdir()) == []
