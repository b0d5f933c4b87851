from datetime import datetime

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.helpers.files import blocks, read, saved


def test_word_has_its_headings_numbers_tables_and_accepted_changes():
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "Valid from May 2026"
    file.add_heading("Terms", 0)
    file.add_heading("Delivery", 1)
    file.add_paragraph("Pack 10", "List Number").add_run("3").font.superscript = True
    changed = file.add_paragraph("Ship in ", "List Number")._p
    for tag, text in (("del", "<w:delText>9</w:delText>"), ("ins", "<w:t>5 days.</w:t>")):
        changed.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r>{text}</w:r></w:{tag}>"))
    table = file.add_table(3, 2)
    for at, text in enumerate(["Port", "Fee", "Oslo", "4|5", "", "6"]):
        table.cell(*divmod(at, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    reading = read("a.docx", saved(file))
    assert reading.documents[0].title == "Terms"
    assert blocks(reading) == [
        ("Terms > Delivery", "1. Pack 10^3"),
        ("Terms > Delivery", "2. Ship in 5 days."),
        ("Terms > Delivery", "| Port | Fee |\n|-|-|\n| Oslo | 4\\|5 |\n| Oslo | 6 |"),
        ("", "Valid from May 2026"),
    ]


def test_excel_values_read_as_they_are_shown():
    book = openpyxl.Workbook()
    book.active.title = "Orders"
    rows = [["Spring orders"], [], ["Date", "Share", "Price", "Zip", "Sum"]]
    for row in [*rows, [datetime(2026, 5, 1), 0.07, 1299, 501, 0.1 + 0.2]]:
        book.active.append(row)
    for cell, style in {"B4": "0%", "C4": "[$€-407]#,##0.00", "D4": "00000"}.items():
        book.active[cell].number_format = style
    reading = read("a.xlsx", saved(book))
    [(heading, table)] = blocks(reading)
    assert (heading, reading.problems) == ("Orders > Spring orders", [])
    assert table.endswith("|\n| 2026-05-01 | 7% | €1299.00 | 00501 | 0.3 |")
    for style, shown in {"[$R$-416] 0.00": "R$1299.00", '0.00\\ "CHF"': "CHF 1299.00"}.items():
        book.active["C4"].number_format = style
        assert f"| {shown} |" in blocks(read("a.xlsx", saved(book)))[0][1]
    book.active["E4"] = "=C4*2"
    assert "No value is stored for 1 formula" in read("a.xlsx", saved(book)).problems[0]


def test_merged_cells_of_a_sheet_stand_in_each_row_and_column():
    book = openpyxl.Workbook()
    for row in ("Area,Site,Sales,", ",,Q1,Q2", "North,Leeds,1,2", ",York,3,4"):
        book.active.append([cell or None for cell in row.split(",")])
    for cells in ("A1:A2", "B1:B2", "C1:D1", "A3:A5"):
        book.active.merge_cells(cells)
    [(_, table)] = blocks(read("a.xlsx", saved(book)))
    header, _, _, last = table.split("\n")
    assert (header, last) == ("| Area | Site | Sales Q1 | Sales Q2 |", "| North | York | 3 | 4 |")


def test_a_slide_is_a_page_with_its_chart_and_notes():
    deck, data = pptx.Presentation(), CategoryChartData()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Sales"
    data.categories = ["Q1", "Q2"]
    data.add_series("Pumps", (4, 5.5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 2_000_000, 3_000_000, 3_000_000, data)
    slide.notes_slide.notes_text_frame.text = "Mention the recall."
    reading = read("a.pptx", saved(deck))
    assert blocks(reading) == [
        ("Sales", "|  | Q1 | Q2 |\n|-|-|-|\n| Pumps | 4 | 5.5 |"),
        ("Sales", "Speaker's notes: Mention the recall."),
    ]
    assert {block.page for block in reading.documents[0].blocks} == {2}
