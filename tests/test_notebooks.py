import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import memory
from tests.helpers.needs import ROOT

FOLDER = ROOT / "notebooks"


@pytest.mark.parametrize(
    ("name", "printed"),
    [("hybrid_query", "University of Nordvarre"), ("evaluate_and_tune", "is better than")],
)
def test_a_notebook_runs_to_its_point(name, printed):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    setup = f"import sys; sys.path.insert(0, {str(ROOT)!r}); {memory.SNIPPET}"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(setup))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": FOLDER}}).execute()
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    assert printed in "".join(output.get("text", "") for output in outputs)
