import re

from playwright.sync_api import expect

from tests.browser.steps import ask, click, drawn_nodes, go, see, wait_until_idle


def click_at(page, *names):
    """Click a node, or the middle of the edge between two."""
    wait_until_idle(page)
    places = [drawn_nodes(page, name)[name] for name in names]
    middle = {axis: sum(place[axis] for place in places) / len(places) for axis in "xy"}
    page.locator(".network").click(position=middle)


def fill(page, label, text):
    wait_until_idle(page)
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_from_an_answer_into_the_graph_and_a_merge_that_is_undone(page, fake_ollama, tmp_path):
    page.goto("/")
    page.get_by_role("button", name="Load the demo").click()
    ask(page, "Where did the leader of Project Kestrel earn her doctorate?")
    expect(page.locator(".tl-answer")).to_contain_text(
        re.compile(r"Ingrid Solvang leads the project\. \[1\].*Nordvarre.*\[2\]", re.DOTALL)
    )
    see(page, "ollama pull")
    click(page, "Show in graph")
    see(page, "Behind the answer to")
    click_at(page, "Project Kestrel", "Ingrid Solvang")
    see(page, "From the text of projects/kestrel.md")
    click_at(page, "Ingrid Solvang")
    expect(page.locator(".tl-entity")).to_have_text("Ingrid Solvang")
    click(page, "Centre on it")
    see(page, "entities round Ingrid Solvang")

    fill(page, "Find an entity", "university of nordvare")
    expect(page.locator(".tl-entity")).to_have_text("University of Nordvarre")
    # The drawing comes after the text, and the last one had her in another place.
    expect(page.locator(".network")).not_to_have_attribute("data-drawn", re.compile("Kestrel"))
    click_at(page, "Ingrid Solvang")
    expect(page.locator(".tl-entity")).to_have_text("Ingrid Solvang")
    wait_until_idle(page)
    page.get_by_role("button", name=re.compile(r"Show \d+ more")).click()
    drawn_nodes(page, "Project Kestrel")
    click(page, "Correct it")
    fill(page, "Merge it into", "Marit Halden")
    click(page, "Merge them")
    see(page, "Merged Ingrid Solvang into Marit Halden")
    expect(page.locator(".network")).not_to_have_attribute("data-drawn", re.compile("Solvang"))
    click(page, "Undo")
    drawn_nodes(page, "Ingrid Solvang")

    click(page, "Export")
    with page.expect_download() as download:
        click(page, "A standalone HTML page")
    download.value.save_as(tmp_path / "graph.html")
    page.keyboard.press("Escape")
    click(page, "Paths")
    fill(page, "From", "Project Kestrel")
    fill(page, "To", "Nordvarre")
    see(page, "She earned her doctorate")
    click(page, "Overview")
    drawn_nodes(page, "Halden Tidal")
    click(page, "Corrections")
    see(page, "Suggested merges")

    fake_ollama.status, fake_ollama.pieces, fake_ollama.pause_at = 200, ["<b>No</b>"], 0
    click(page, "Enrich")
    click(page, "Enrich in the background")
    page.get_by_role("button", name="Pause").click()
    see(page, "paused, at 0")
    fake_ollama.go_on.set()
    click(page, "Resume")
    see(page, "done, at")
    see(page, "Try a larger model")
    expect(page.locator(".tl-prompt")).to_have_text("<b>No</b>")
    go(page, "Chat")
    expect(page.locator(".tl-answer")).to_have_count(1)

    page.set_content((tmp_path / "graph.html").read_text())
    place = drawn_nodes(page, "Ingrid Solvang")["University of Nordvarre"]
    page.locator(".network").click(position=place)
    expect(page.locator("aside")).to_contain_text("She earned her doctorate")
