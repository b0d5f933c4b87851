import os
import re
import shutil
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from rag import Settings
from rag.models.cross_encoder import CrossEncoder, Entailment
from tests.helpers import memory
from tests.helpers.needs import ROOT, missing
from tests.helpers.servers import FakeOllama, free_port, running_app

STREAMLIT = f"{memory.SNIPPET}; import runpy; runpy.run_module('streamlit', run_name='__main__')"
# Without these, a machine that has no GPU emulates one.
CHEAP_DRAWING = ["--disable-gpu", "--disable-software-rasterizer"]
NO_ANIMATION = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`*, ::before, ::after { animation-duration: 1ms !important;
    animation-iteration-count: 1 !important; transition-duration: 0s !important }`);
  document.adoptedStyleSheets.push(sheet);
}"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread, which must end before other tests run."""
    names = (
        os.environ.get("THROUGHLINE_TEST_BROWSER", "chromium"),
        "chromium-browser",
        "google-chrome",
    )
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("no Chromium on PATH; install it, or name one in THROUGHLINE_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHEAP_DRAWING)


@pytest.fixture(scope="session")
def app(demo_file, tmp_path_factory):
    """`streamlit run app.py` on an empty file, and its stand-in for Ollama."""
    CrossEncoder(Settings().cross_encoder).score("Are the models on disk?", ["They are."])
    Entailment(Settings().entailment).score("They are.", ["They are."])
    folder, port = tmp_path_factory.mktemp("app"), free_port()
    command = [sys.executable, "-c", STREAMLIT, "run", "app.py", f"--server.port={port}"]
    command.append("--server.headless=true")
    with FakeOllama() as ollama:
        env = os.environ | {
            "THROUGHLINE_STORE__PATH": str(folder / "app.duckdb"),
            "THROUGHLINE_BACKUP__DAILY": "false",
            "THROUGHLINE_SERVER__FOLDERS": str(tmp_path_factory.getbasetemp()),
            "THROUGHLINE_REVIEW__AUTOMATIC": "false",
            "THROUGHLINE_LLM__BASE_URL": ollama.url,
            "PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).with_name("watch"), ROOT))),
            "OUTSIDE_LOG": str(folder / "outside.log"),
        }
        with running_app(command, port=port, log=folder / "app.log", env=env, cwd=ROOT) as url:
            empty = {"file": str(folder / "empty.duckdb")}
            httpx.post(f"{url}/api/backup", json=empty, trust_env=False).raise_for_status()
            yield url, folder, ollama
        ollama.shutdown()


@pytest.fixture
def fake_ollama(app):
    *_, ollama = app
    ollama.reset()
    ollama.status = 404
    yield ollama
    ollama.go_on.set()


@pytest.fixture
def page(browser, app, fake_ollama):
    """A page of the app, back on its empty file. Nothing may contact another host."""
    (url, folder, _), outside = app, []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    viewport = {"width": 1400, "height": 1100}
    with browser.new_context(base_url=url, viewport=viewport, reduced_motion="reduce") as context:
        # A pattern is matched in the driver; a function would be called for every request.
        context.route(re.compile(f"^(?!{re.escape(url)}/)"), block)
        context.add_init_script(NO_ANIMATION)
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on(
            "websocket", lambda s: f"{url.removeprefix('http')}/" in s.url or outside.append(s.url)
        )
        assert page.request.post("/api/restore", data={"file": str(folder / "empty.duckdb")}).ok
        yield page
    assert outside == []
    assert not (folder / "outside.log").exists(), (folder / "outside.log").read_text()
    assert "traceback" not in (folder / "app.log").read_text().lower()


@pytest.fixture
def demo_page(page, demo_file):
    assert page.request.post("/api/restore", data={"file": str(demo_file)}).ok
    return page
