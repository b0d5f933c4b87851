import openpyxl
from playwright.sync_api import expect

from tests.browser.steps import ask, click, go, see
from tests.helpers.files import write

CATALOGUE = """SKU,Product name,Description,Price,Brand
K-1,Aqua kettle,A quiet steel kettle.,"$1,299.00",Brewer
T-2,Aqua toaster,It has four wide slots.,$45.00,Brewer
"""
FAQ = [
    ("Question", "Answer"),
    ("How long may I return goods?", "Goods may be returned within 14 days."),
    ("What is the time for returns?", "Goods may be returned within 30 days."),
]


def test_spreadsheets_go_in_and_a_refusal_becomes_a_fixed_reply(page, tmp_path):
    book = openpyxl.Workbook()
    for row in FAQ:
        book.active.append(row)
    book.save(tmp_path / "faq.xlsx")
    page.goto("/ingest")
    files = [write(tmp_path, "shop.csv", CATALOGUE), tmp_path / "faq.xlsx"]
    page.locator("input[type=file]").set_input_files(files)
    see(page, "shop.csv: 2 records, of the kind products")
    see(page, "faq.xlsx: 2 records, of the kind faq")
    click(page, "Add files")
    see(page, "2 added")

    go(page, "Chat")
    ask(page, "Can I bring my dog to the office?")
    see(page, "Near miss")
    go(page, "Review")
    see(page, "Asked 1 time")
    click(page, "Write the answer")
    page.get_by_role("textbox", name="Answer").fill("Yes, on Fridays.")
    click(page, "Save as an FAQ entry")
    see(page, "The gap is closed.")

    click(page, "Conflicts")
    click(page, "Check now")
    see(page, "One says 14 days, the other 30 days.")
    click(page, "This one prevails")
    see(page, "There are no open conflicts.")

    go(page, "Chat")
    ask(page, "Can I bring my dog into the office?")
    see(page, "Fixed reply")
    expect(page.locator(".tl-answer").filter(visible=True).last).to_have_text("Yes, on Fridays.")
