import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import ask, choose, click, go, see, slide, wait_until_idle
from tests.helpers.files import write

TWO_HOPS = "Where did the leader of Project Kestrel earn her doctorate?"


def start_tuning(page, trials):
    wait_until_idle(page)
    page.get_by_label("Trials").fill(str(trials))
    page.get_by_label("Trials").press("Enter")
    click(page, "Start tuning")


def test_from_why_is_this_here_to_a_saved_profile(demo_page, fake_ollama):
    page, fake_ollama.status, fake_ollama.pieces = demo_page, 200, ["She studied at Nordvarre. [2]"]
    page.goto("/")
    ask(page, TWO_HOPS)
    see(page, "Written by granite4:micro-h")
    click(page, "Why these passages")
    second = page.locator(".tl-row").nth(1)
    second.locator("summary").click()
    expect(second).to_contain_text(re.compile("in the prompt.*Ingrid Solvang leads the project"))
    widths = second.locator(".tl-bar i").evaluate_all(
        "all => all.map(i => parseFloat(i.style.width))"
    )
    assert sum(widths) / 100 == pytest.approx(
        float(second.locator(".tl-score").inner_text()), abs=0.006
    )
    click(page, "Prompt")
    expect(page.locator(".tl-prompt").last).to_contain_text(f"Question: {TWO_HOPS}")
    click(page, "Time")
    see(page, re.compile("This turn took.*Vector search: exact"))

    click(page, "Chains and reranking")
    see(page, "No effect while Rerank is 0.")
    expect(page.get_by_role("slider", name="Reranker weight")).to_be_disabled()
    click(page, "Why is this here?")
    slide(page, "Passages (top-k)", "ArrowLeft", "ArrowLeft")
    click(page, "Pin as baseline")
    slide(page, "Hops", "Home")
    see(
        page,
        re.compile(r"pinned baseline: Hops 3 → 1\..*Results: .*left \(Ingrid", re.DOTALL),
    )

    expect(page.locator(".tl-row", has_text="rose from 3")).to_contain_text("Project Kestrel")
    click(page, "Why is that missing?")
    page.get_by_label("Look up a passage").fill("ingrid-solvang Nordvarre")
    page.keyboard.press("Enter")
    see(page, "Ingrid Solvang is")
    see(page, "Lost at")
    click(page, "Mark as relevant")
    see(page, "Marked as relevant")
    page.get_by_role("button", name="Hops from 1 to 2").click()
    see(page, "Not missing. It is result 2.")

    click(page, "Floor")
    click(page, "Thresholds")
    slide(page, "Floor", "ArrowRight")
    see(page, "clear the floor of 0.01")
    assert len(fake_ollama.requests) == 1

    click(page, "Save")
    page.get_by_label("Profile name").fill("short chains")
    click(page, "Save profile")
    expect(page.get_by_text("changed, not saved")).to_have_count(0)
    saved = page.request.get("/api/profiles").json()["profiles"]["short chains"]
    assert (saved["hops"], saved["floor"]) == (2, 0.01)
    page.keyboard.press("Escape")
    click(page, "More")
    with page.expect_download() as download:
        click(page, "Export as config.toml")
    assert "hops = 2" in download.value.path().read_text()
    click(page, "Delete this profile")
    see(page, "4 settings changed")
    page.keyboard.press("Escape")

    wait_until_idle(page)
    page.get_by_test_id("stFeedback").locator("button").first.click()
    see(page, "with this evidence")
    click(page, "Search only")
    see(page, "No effect on a search")
    ask(page, "warranty")
    see(page, "A search, with no answer.")
    expect(page.locator(".tl-row").first).to_contain_text("Warranty")
    go(page, "Evaluation")
    choose(page, "Question set", "From chat")
    click(page, "Run the evaluation")
    see(page, "0 of 1 question lack evidence")


def test_from_a_run_to_a_comparison_a_gate_and_a_tuned_profile(demo_page, tmp_path, fake_ollama):
    page = demo_page
    page.goto("/evaluation")
    click(page, "Run the evaluation")
    expect(page.get_by_test_id("stMetricLabel").first).to_have_text("Recall@5")
    see(page, "Graph alone")
    slide(page, "BM25 weight", "Home")
    see(page, "No effect while BM25 weight is 0.")
    slide(page, "Dense weight", "Home")
    see(page, "No effect while this is the only lane")
    click(page, "Run the evaluation")
    expect(page.get_by_text("The sliders differ")).to_have_count(0)
    click(page, "Compare")
    see(page, "B is worse than A")
    page.locator("[data-testid=stMain] :not(details *)[data-testid=stDataFrame]").click(
        position={"x": 300, "y": 52}, delay=100
    )
    see(page, "Under A")
    expect(page.locator(".tl-tag", has_text="evidence").first).to_be_visible()

    click(page, "Tune")
    start_tuning(page, trials=2000)  # so many that it cannot end before the click
    page.get_by_role("button", name="Cancel").click()
    see(page, "Cancelled.")
    start_tuning(page, trials=20)
    see(page, "The tuned profile is better")
    click(page, "Move the sliders there")
    expect(page.get_by_text("the only lane")).to_have_count(0)

    click(page, "Questions")
    rows = "question,document,answerable\nWho leads Kestrel?,kestrel.md,\nIs Peru dry?,,"
    for ending, outcome in (("maybe", "line 3 should have yes or no"), ("no", "Added 2 questions")):
        wait_until_idle(page)
        page.locator("input[type=file]").set_input_files(
            write(tmp_path, f"{ending}.csv", rows + ending)
        )
        expect(page.get_by_label("Name of the new set").first).to_have_value(ending)
        click(page, "Import the file")
        see(page, outcome)
    click(page, "Answers")
    click(page, "Answer and score")
    expect(page.get_by_role("alert")).to_contain_text("ollama pull")
    fake_ollama.status, fake_ollama.pieces = 200, ["Ingrid Solvang leads it [1]. She is 9 [1]."]
    click(page, "Answer and score")
    see(page, "faithfulness 0.50 fails the gate of 0.90")
    click(page, "Refusals")
    click(page, "Sweep the gate")
    see(page, "0 of 1 unanswerable questions get an answer, and 0 of 1 answerable")
    page.get_by_role("button", name="Set the gate to").click()
    expect(page.get_by_role("button", name="The gate is")).to_be_disabled()
