"""Ordinary clicks: twice, on another page and back, after a reload, while others work."""

import re

from playwright.sync_api import expect

from rag import Workbench
from tests.browser.steps import ask, choose, click, go, see, wait_until_idle
from tests.helpers.files import pdf, write


def click_twice(page, name):
    wait_until_idle(page)
    page.get_by_role("button", name=name, exact=True).last.dblclick(delay=40)


def post(page, route, **data):
    reply = page.request.post(f"/api/{route}", data=data)
    assert reply.ok, reply.text()
    return reply.json()


def test_a_double_click_does_a_thing_once(demo_page):
    page = demo_page
    post(page, "ask", question="Who leads Project Kestrel?", mode="quote", conversation="new")
    kept = post(page, "ask", question="Who makes the blades?", mode="quote", conversation="new")[
        "conversation"
    ]
    page.goto(f"/?conversation={kept}")
    click_twice(page, "Regenerate")
    see(page, "1 earlier answer")
    click(page, "Remove")
    click_twice(page, "Delete the conversation")
    see(page, "Ask a question.")
    assert len(page.request.get("/api/conversations").json()["conversations"]) == 1
    go(page, "System")
    click(page, "Keys")
    page.get_by_label("Who or what it is for").fill("shop")
    click_twice(page, "Make a key")
    see(page, re.compile("^tl_"))
    expect(page.get_by_role("alert")).to_have_count(0)
    assert page.request.delete("/api/keys/shop").ok


def test_chat_keeps_its_filters_its_profile_and_an_interrupted_question(page, demo_copy):
    with Workbench(db=demo_copy) as workbench:
        conversation = workbench.history.start()
        workbench.history.hold(conversation, "cut", "Who leads Project Kestrel?")
    post(page, "restore", file=str(demo_copy))
    post(page, "settings", llm={"model": ""})
    page.goto(f"/?conversation={conversation}")
    see(page, "Interrupted")
    click(page, "Retry")
    see(page, "Ingrid Solvang")
    ask(page, "What is the offshore allowance?")
    see(page, "£55")
    expect(page.get_by_text("No model is set")).to_have_count(1)
    expect(page.get_by_text("Interrupted")).to_have_count(0)

    click(page, "Where to search")
    choose(page, "Collections", "demo")
    page.keyboard.press("Escape")
    see(page, "Only part of the knowledge base is searched.")
    go(page, "Graph Explorer")
    wait_until_idle(page)
    page.get_by_role("radio", name="2", exact=True).click()
    wait_until_idle(page)
    go(page, "Chat")
    see(page, "Only part of the knowledge base is searched.")
    choose(page, "Profile", "hybrid")
    click(page, "Use as default")
    expect(page.get_by_text("Use as default").filter(visible=True)).to_have_count(0)
    go(page, "Graph Explorer")
    expect(page.get_by_role("radio", name="2", exact=True)).to_be_checked()
    page.goto("/")
    expect(page.get_by_role("combobox", name="Profile")).to_have_value("hybrid")


def test_a_person_sees_each_message_and_no_reply_is_lost(demo_page):
    page = demo_page
    post(page, "settings", desk={"handoff": True, "code_word": "human"})
    page.goto("/review")
    click(page, "Handoffs")
    see(page, "Nobody is waiting.")
    conversation = post(page, "ask", question="A human, please")["conversation"]
    post(page, "ask", question="My order is late", conversation=conversation)
    see(page, "User: My order is late")
    page.get_by_label("Your reply").fill("I will look.")
    click_twice(page, "Send")
    see(page, "You: I will look.")

    page.get_by_label("Your reply").fill("It comes today.")
    [handoff] = page.request.get("/api/handoffs").json()["handoffs"]
    post(page, "handoffs/resume", id=handoff["id"])
    see(page, "Somebody else has resumed the assistant.")
    click(page, "Send")
    see(page, "Nobody is waiting.")
    said = page.request.get(f"/api/conversations/{conversation}").text()
    assert (said.count("I will look."), said.count("It comes today.")) == (1, 1)


def test_a_watched_folder_fills_the_list_where_a_file_is_found_and_its_page_shown(page, tmp_path):
    write(tmp_path, "in/notes.txt", "Ann sails.")
    page.goto("/ingest")
    page.get_by_role("tab", name="Folder").click()
    page.get_by_label("A folder or file on this computer").fill(str(tmp_path / "in"))
    click(page, "Add folder")
    see(page, "1 added")
    click(page, "Watch")
    see(page, "1 unchanged")
    write(tmp_path, "in/lease.pdf", pdf([[("The rent is 900 euros.", 11)]]))
    see(page, "2 files, 2 documents")
    click(page, "Watch")
    wait_until_idle(page)
    page.get_by_placeholder("Part of a file's name").fill("lease")
    page.keyboard.press("Enter")
    table = page.get_by_test_id("stDataFrame").last
    expect(table.locator("tbody tr")).to_have_count(1)
    wait_until_idle(page)
    table.click(position={"x": 16, "y": 52}, delay=100)
    click(page, "The original pages")
    expect(page.get_by_test_id("stImageContainer").locator("img")).to_be_visible()
