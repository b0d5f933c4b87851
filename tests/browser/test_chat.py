import re

import pymupdf
from playwright.sync_api import expect

from tests.browser.steps import ask, choose, click, see, wait_until_idle


def test_a_conversation_from_its_first_token_to_a_memo(page, fake_ollama, tmp_path):
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text(
            (72, 99), "Acme Pumps is based in Oslo. Its pump costs 40 euros."
        )
        pdf.save(tmp_path / "acme.pdf")
    assert page.request.post("/api/ingest", data={"paths": [str(tmp_path / "acme.pdf")]}).ok
    fake_ollama.status, fake_ollama.pause_at = 200, 0
    fake_ollama.pieces = ["Acme Pumps is based in Oslo [4].", " It has 900 staff [1]."]
    answer = page.locator(".tl-answer").filter(visible=True).last

    page.goto("/")
    ask(page, "Where is Acme Pumps based?")
    see(page, "The model is reading these passages")
    expect(page.locator(".tl-source")).to_contain_text("acme.pdf")
    page.reload()
    page.get_by_role("button", name="Stop").click()
    see(page, "Stopped before the end.")
    fake_ollama.go_on.set()
    click(page, "Retry")
    see(page, "Faithfulness 0.50")
    expect(answer).to_have_text("Acme Pumps is based in Oslo. [1] It has 900 staff. [unsupported]")
    see(page, "1 earlier answer")
    answer.get_by_role("link", name="[1]").click()
    expect(page.locator(".tl-source mark").first).to_have_text("Acme Pumps is based in Oslo.")
    expect(page.locator(".tl-page").first).to_have_js_property("naturalWidth", 1100)

    click(page, "Model and prompt")
    choose(page, "Writes the answers", "tiny")
    click(page, "Edit the prompt")
    page.get_by_label("Template").fill("Be terse. {sources} {question}")
    click(page, "Save the prompt")
    expect(page.get_by_role("dialog")).to_have_count(0)
    click(page, "Regenerate")
    see(page, "Written by tiny")
    assert fake_ollama.requests[-1]["messages"][0]["content"].startswith("Be terse.")

    click(page, "Quote")
    wait_until_idle(page)
    ask(page, "What does its pump cost?")
    see(page, "Understood as: What does Acme Pumps's pump cost?")
    click(page, "Edit")
    page.get_by_label("What to search for").fill("What is the capital of Peru?")
    click(page, "Answer this")
    see(page, "Near miss")
    click(page, "Flag")
    page.get_by_label("What is wrong with it?").fill("Ask procurement")
    click(page, "Save the flag")
    see(page, "Flagged. Ask procurement")
    page.keyboard.press("Escape")

    click(page, "Rename or tag")
    page.get_by_label("Title", exact=True).fill("Pumps")
    page.get_by_label("Tags").fill("board")
    click(page, "Save the changes")
    expect(page.get_by_role("combobox", name="Conversation")).to_have_value(
        "Pumps #board (flagged)"
    )
    page.keyboard.press("Escape")
    click(page, "Export")
    with page.expect_download() as download:
        click(page, "Download as Markdown")
    assert re.search("(?s)# Pumps.*unsupported.*acme.pdf", download.value.path().read_text())
    link = page.get_by_test_id("stCode").filter(visible=True).inner_text().strip()
    page.keyboard.press("Escape")
    click(page, "New")
    see(page, "Ask a question.")
    page.get_by_label("Search conversations").fill("procurement")
    page.keyboard.press("Enter")
    see(page, "1 conversation found")

    page.goto(link)
    see(page, "Flagged. Ask procurement")
    click(page, "Remove")
    click(page, "Delete the conversation")
    see(page, "Ask a question.")
    page.goto(link)
    see(page, "It may have been deleted.")
