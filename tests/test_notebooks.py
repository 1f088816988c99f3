"""The notebooks run top to bottom with no key and no download, and are stored as they ran."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Shared, so that the replies are replayed once."""
    return tmp_path_factory.mktemp("notebooks")


def shown(notebook):
    """Each output's kinds and plain text. A picture's bytes vary with the machine's fonts."""
    return [
        (sorted(output.data), "" if "image/png" in output.data else output.data["text/plain"])
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "data" in output
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_and_shows_what_is_stored(path, workspace, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(workspace / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    stored, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    NotebookClient(fresh, resources={"metadata": {"path": workspace}}).execute()
    assert shown(fresh) == shown(stored), f"Run: jupyter execute --inplace notebooks/{path.name}"
    assert any("image/png" in kinds for kinds, _ in shown(stored))
    assert not re.search(r"/(home|Users|tmp|work)/|site-packages", json.dumps(texts(stored)))


def texts(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [
        [each.get("text"), *(v for k, v in each.get("data", {}).items() if k.startswith("text"))]
        for each in outputs
    ]
