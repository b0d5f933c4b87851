import re

from playwright.sync_api import expect

from tests.browser.steps import click, go, see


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


def test_every_page_says_when_passages_leave_the_computer(demo_page):
    page, warning = demo_page, "Your questions and passages leave this computer: big:cloud runs at"
    assert page.request.post("/api/settings", data={"llm": {"model": "big:cloud"}}).ok
    page.goto("/")
    see(page, warning)
    for title in ("Ingest", "Compare", "Graph Explorer", "Evaluation", "Review", "System"):
        go(page, title)
        expect(page).to_have_title(f"{title} · Throughline")
        expect(page.get_by_role("status").first).to_contain_text(warning)
