import os
import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from rag import Workbench
from tests.browser.steps import click, go, see, wait_until_idle
from tests.helpers.servers import free_port, running_app


def test_the_system_page_and_the_manual_of_the_api(page):
    earlier = page.request.get("/api/system").json()["traffic"]["searches"]  # by other tests
    upload = {"files": {"name": "=1+1.txt", "mimeType": "text/plain", "buffer": b"Ann Lee sails."}}
    assert page.request.post("/api/upload", multipart=upload).ok
    assert page.request.post("/api/search", data={"query": "Ann Lee"}).ok
    page.goto("/system")
    see(page, "ollama pull")
    see(page, re.compile(f"^of {earlier + 1} searches$" if earlier else "^of 1 search$"))
    see(page, "Milliseconds a stage")
    click(page, "When to warn")
    page.get_by_label("Free disk under (GB)").fill("999999")
    click(page, "Save the levels")
    see(page, "Free some space.")
    click(page, "Upkeep")
    click(page, "Back up now")
    see(page, "Backed up to")
    click(page, "Check")
    see(page, "no problems")
    go(page, "Ingest")
    with page.expect_download() as download:
        click(page, "Save as CSV")
    assert "'=1+1.txt" in download.value.path().read_text()

    page.goto("/api/docs")
    page.locator(".opblock-summary", has_text="/stats").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"documents": 1')


def test_the_pages_ask_for_a_key_and_keep_to_its_role(browser, tmp_path):
    with Workbench(db=tmp_path / "kb.duckdb") as workbench:
        keys = {role: workbench.keys.add(role, role) for role in ("readonly", "user", "admin")}
    port, env = free_port(), os.environ | {"THROUGHLINE_SERVER__LOGIN": "true"}
    command = [
        Path(sys.executable).with_name("throughline"),
        "--db",
        "kb.duckdb",
        "ui",
        f"--port={port}",
    ]
    with (
        running_app(command, port=port, log=tmp_path / "log", cwd=tmp_path, env=env) as url,
        browser.new_context(
            base_url=url, extra_http_headers={"X-Throughline-Role": "admin"}
        ) as context,
    ):
        page = context.new_page()

        def sign_in(key):
            page.get_by_label("Your key").fill(key)
            page.get_by_role("button", name="Sign in").click()

        page.goto("/ingest")
        sign_in("tl_guess")
        see(page, "That key is unknown")
        sign_in(keys["readonly"])
        see(page, "A readonly key is for the API.")
        sign_in(keys["user"])
        page.get_by_role("tab", name="Folder").click(timeout=60_000)
        expect(page.get_by_role("link", name="System")).to_have_count(0)
        page.get_by_label("A folder or file on this computer").fill(str(tmp_path))
        click(page, "Add folder")
        see(page, "lies outside the folders")
        click(page, "Sign out")
        sign_in(keys["admin"])
        go(page, "System")
        click(page, "Keys")
        page.get_by_label("Who or what it is for").fill("shop")
        click(page, "Make a key")
        see(page, "Copy it now.")

        wait_until_idle(page)
        assert page.request.delete("/api/keys/admin").ok
        click(page, "Status")
        see(page, "Your key")
