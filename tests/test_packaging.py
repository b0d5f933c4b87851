import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.helpers.needs import ROOT
from tests.helpers.servers import free_port, running_app


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True
    )
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.skipif(
    sys.platform != "linux", reason="it redirects the data folder with XDG_DATA_HOME"
)
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_works_away_from_the_checkout(tmp_path, package, dead_url):
    """The new environment borrows this one's dependencies, but not its link to the checkout."""
    venv.create(tmp_path / "env")
    site = next((tmp_path / "env" / "lib").glob("python*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [tmp_path / "env/bin/python", "-m", "pip", "install", "--ignore-installed", "--no-deps"]
    subprocess.run([*pip, "--no-build-isolation", package(tmp_path)], check=True, cwd=tmp_path)

    ours = ("THROUGHLINE", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env |= {"XDG_DATA_HOME": str(tmp_path / "data"), "XDG_CONFIG_HOME": str(tmp_path / "config")}
    env |= {"THROUGHLINE_LLM__BASE_URL": dead_url}
    program, port, where = (
        tmp_path / "env/bin/throughline",
        free_port(),
        {"env": env, "cwd": tmp_path},
    )
    subprocess.run(
        [program, "ingest", site / "rag/_app/data/demo/documents/people"], check=True, **where
    )
    for shipped in (
        each for each in (ROOT / "pages").rglob("*.*") if "__pycache__" not in each.parts
    ):
        assert (site / "rag/_app" / shipped.relative_to(ROOT)).exists()
    assert (site / "rag/graph/explore/network.js").exists()
    if package is git_url:
        return  # it is the same wheel
    log = tmp_path / "log"
    with running_app([program, "ui", "--port", str(port)], port=port, log=log, **where) as url:
        held = httpx.get(f"{url}/api/health", trust_env=False).json()["database"]
        answer = subprocess.check_output(
            [program, "search", "Who is Chief Engineer?"], text=True, **where
        )
    assert Path(held) == tmp_path / "data" / "throughline" / "throughline.duckdb"
    assert "Ingrid Solvang" in answer
    assert f"URL: http://127.0.0.1:{port}" in log.read_text()
