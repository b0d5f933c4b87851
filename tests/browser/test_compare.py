from playwright.sync_api import expect

from tests.browser.steps import click, see, wait_until_idle


def test_a_grid_is_filled_reviewed_and_reported(demo_page):
    page = demo_page
    page.goto("/compare")
    page.get_by_label("Questions, one to a line").fill("Who leads the project?")
    page.get_by_label("Name").click()
    wait_until_idle(page)
    click(page, "Fill the grid")
    see(page, "Click a cell for its evidence")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    wait_until_idle(page)
    table = page.get_by_test_id("stDataFrame")
    table.click(position={"x": table.bounding_box()["width"] * 0.75, "y": 52})
    page.get_by_label("Value", exact=True).fill("Ada Lund")
    click(page, "Confirm")
    see(page, "· corrected")
    click(page, "Report")
    with page.expect_download() as download:
        click(page, "HTML")
    assert "Ada Lund (corrected)" in download.value.path().read_text(encoding="utf-8")
