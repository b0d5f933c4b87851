import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import ROOT, missing
from tests.support.servers import free_port, running_app

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    names = (
        os.environ.get("THROUGHLINE_TEST_BROWSER", "chromium"),
        "chromium-browser",
        "google-chrome",
    )
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("no Chromium on PATH; install it, or name one in THROUGHLINE_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, demo, tmp_path, fake_ollama):
    """A page of `streamlit run app.py` on an empty file. Nothing may contact another host."""
    demo.ask("Are the models on disk?", mode="quote")
    fake_ollama.status = 404
    port, outside_log, outside = free_port(), tmp_path / "outside.log", []
    env = os.environ | {
        "THROUGHLINE_STORE__PATH": str(tmp_path / "app.duckdb"),
        "THROUGHLINE_LLM__BASE_URL": fake_ollama.url,
        "PYTHONPATH": str(Path(__file__).with_name("watch")),
        "OUTSIDE_LOG": str(outside_log),
    }
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    command.append("--server.headless=true")
    with (
        running_app(command, port=port, log=tmp_path / "app.log", env=env, cwd=ROOT) as url,
        browser.new_context(base_url=url, viewport={"width": 1400, "height": 1100}) as context,
    ):

        def block(route):
            outside.append(route.request.url)
            route.abort()

        context.route(lambda address: not address.startswith(f"{url}/"), block)
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("websocket", lambda s: f"127.0.0.1:{port}/" in s.url or outside.append(s.url))
        yield page
    assert outside == []
    assert not outside_log.exists(), outside_log.read_text()
    assert "Traceback" not in (tmp_path / "app.log").read_text()
