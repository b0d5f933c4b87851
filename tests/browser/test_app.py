import json

from playwright.sync_api import expect

from tests.browser.steps import ask, click, drawn_nodes, go, see, wait_until_idle
from tests.helpers.files import write

NASTY = (
    "![x](http://127.0.0.1:{port}/a.png) <img src='http://127.0.0.1:{port}/b.png'> "
    "<b>bold</b> costs $5 and $6"
)


def test_files_are_uploaded_synced_opened_and_purged(page, tmp_path):
    def upload(*paths):
        wait_until_idle(page)
        page.locator("input[type=file]").set_input_files(paths)
        expect(page.get_by_text(paths[-1].name).first).to_be_visible()

    page.goto("/ingest")
    upload(write(tmp_path, "a.txt", "First text."), write(tmp_path, "bad.pdf", "no"))
    page.get_by_role("button", name="Add files", exact=True).last.click()
    expect(page.get_by_text("1 added, 1 failed")).to_be_visible()
    expect(page.get_by_role("alert").filter(has_text="bad.pdf is damaged")).to_be_visible()

    upload(write(tmp_path, "a.txt", "Second text."))
    page.get_by_text("Replace", exact=True).click()
    page.get_by_role("button", name="Add files", exact=True).last.click()
    expect(page.get_by_text("1 updated")).to_be_visible()

    page.get_by_role("tab", name="Folder").click()
    gone = write(tmp_path, "in/c.md", "C.")
    write(tmp_path, "in/b.md", "B.")
    page.get_by_label("A folder or file on this computer").fill(str(gone.parent))
    page.get_by_role("button", name="Add folder").click()
    expect(page.get_by_text("3 files, 3 documents")).to_be_visible()
    gone.unlink()
    click(page, "Sync")
    page.get_by_role("button", name="Remove 1 file").click()
    expect(page.get_by_text("2 files, 2 documents")).to_be_visible()

    go(page, "Chat")
    ask(page, "What is the second text?")
    expect(page.locator(".tl-answer")).to_contain_text("Second text.")
    go(page, "Ingest")
    stored = page.get_by_test_id("stDataFrame").last
    expect(stored.locator("td", has_text="b.md").first).to_be_attached()
    stored.click(position={"x": 16, "y": 52}, delay=100)
    expect(page.locator(".tl-chunk")).to_contain_text("Second text.")
    page.get_by_role("button", name="Delete 1 file").click()
    page.get_by_text("Purge too").click()
    expect(page.get_by_text("Backups and exports").filter(visible=True)).to_be_visible()
    page.get_by_role("button", name="Yes, delete").click()
    expect(page.get_by_text("1 file, 1 document")).to_be_visible()
    go(page, "Chat")
    expect(page.locator(".tl-source summary").first).to_contain_text("source deleted")
    expect(page.locator(".tl-answer")).to_contain_text("was purged")


def test_text_from_documents_users_and_models_stays_text(page, tmp_path, fake_ollama):
    nasty = NASTY.format(port=fake_ollama.server_port)
    title = "<img src=x> $a$ href Pump"
    record = json.dumps({"_id": nasty, "title": title, "text": f"The Acme Pump {nasty}."})
    fake_ollama.status, fake_ollama.pieces = 200, [nasty, " [1]"]
    page.goto("/ingest")
    page.request.post("/api/ingest", data={"paths": [str(write(tmp_path, "a.jsonl", record))]})
    go(page, "Chat")
    ask(page, f"What does the Acme Pump cost? {nasty}")
    see(page, "Written by")
    page.locator(".tl-source summary").click()
    for place in (".tl-answer", ".tl-passage", ".tl-source summary", "[data-testid=stChatMessage]"):
        expect(page.locator(place).first).to_contain_text(nasty)
    click(page, "Why these passages")
    expect(page.locator(".tl-row")).to_contain_text(nasty)
    expect(page.get_by_test_id("stMain").locator("img, b, .katex")).to_have_count(0)
    go(page, "Graph Explorer")
    assert title in drawn_nodes(page, "Acme Pump")
    page.locator(".network").click(position=drawn_nodes(page, "Acme Pump")[title])
    expect(page.locator(".tl-entity")).to_have_text(title)
    expect(page.get_by_test_id("stMain").locator("img, b, .katex")).to_have_count(0)
