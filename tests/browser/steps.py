"""What a user does on the pages."""

import json
import re

from playwright.sync_api import expect

_DOUBLE_CLICK_MS = 500  # within which the pages drop a second click on a button
_clicked = []


def wait_until_idle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator("[data-stale=true]")).to_have_count(0)


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def ask(page, question):
    box = page.get_by_placeholder("Ask your documents")
    box.fill(question)
    expect(page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
    box.press("Enter")


def click(page, text):
    if _clicked[-1:] == [text]:
        page.wait_for_timeout(_DOUBLE_CLICK_MS)
    _clicked[:] = [text]
    wait_until_idle(page)
    page.get_by_text(text, exact=True).filter(visible=True).last.click()


def choose(page, label, option):
    wait_until_idle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()


def slide(page, label, *keys):
    for key in keys:
        wait_until_idle(page)
        page.get_by_role("slider", name=label).press(key)


def see(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def drawn_nodes(page, expected):
    network = page.locator(".network").first
    expect(network).to_have_attribute("data-drawn", re.compile(re.escape(expected)))
    return json.loads(network.get_attribute("data-drawn"))
