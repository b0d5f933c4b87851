"""OpenDocument, EPUB, RTF and XLS; and in every format, what is struck through or hidden."""

import datetime
import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from ebooklib import epub
from odfdo import Document, Element
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font, PatternFill

from tests.helpers.files import blocks, read, saved

STRUCK = "Left out as struck through: “60 days”."
STYLES = [
    '<style:style style:name="gone" style:family="text">'
    '<style:text-properties style:text-line-through-style="solid"/></style:style>',
    '<style:style style:name="off" style:family="table">'
    '<style:table-properties table:display="false"/></style:style>',
]


def opendocument(kind, *parts):
    document = Document(kind)
    document.body.clear()
    for style in STYLES:
        document.insert_style(Element.from_tag(style), automatic=True)
    for part in parts:
        document.body.append(Element.from_tag(part))
    return saved(document)


def odf_table(attributes, *rows):
    cells = (
        "".join(f"<table:table-cell {a}><text:p>{x}</text:p></table:table-cell>" for a, x in row)
        for row in rows
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    return f"<table:table {attributes}>{body}</table:table>"


def test_opendocument_text_has_its_headings_lists_and_notes():
    content = opendocument(
        "text",
        '<text:h text:outline-level="1">Payment</text:h>',
        '<text:p>Pay within <text:span text:style-name="gone">60 days</text:span><text:s/>21 days.'
        "<text:note><text:note-citation>1</text:note-citation><text:note-body>"
        "<text:p>By transfer.</text:p></text:note-body></text:note></text:p>",
        "<text:list><text:list-item><text:p>No cheques</text:p></text:list-item></text:list>",
    )
    reading = read("a.odt", content)
    assert blocks(reading) == [
        ("Payment", "Pay within 21 days."),
        ("Payment", "Note: By transfer."),
        ("Payment", "- No cheques"),
    ]
    assert reading.remarks == [STRUCK]


def ods():
    date = 'office:value-type="date" office:date-value="2025-03-04"'
    share = 'office:value-type="percentage" office:value="0.15"'
    header = [("", "Region"), ("", "Since"), ("", "Share")]
    return opendocument(
        "spreadsheet",
        odf_table('table:name="Old" table:style-name="off"', header, [("", "Stale")]),
        odf_table('table:name="Now"', header, [("", "North"), (date, "04.03.25"), (share, "15%")]),
    )


def xls():
    book = xlwt.Workbook()
    old, now = book.add_sheet("Old"), book.add_sheet("Now")
    old.visibility = 1
    old.write(0, 0, "Stale")
    cells = [("North", "General"), (datetime.date(2025, 3, 4), "DD.MM.YY"), (0.15, "0%")]
    for at, (name, (value, shown)) in enumerate(
        zip(("Region", "Since", "Share"), cells, strict=True)
    ):
        now.write(0, at, name)
        now.write(1, at, value, xlwt.easyxf(num_format_str=shown))
    return saved(book)


def xlsx():
    book = openpyxl.Workbook()
    now, old = book.active, book.create_sheet("Old")
    now.title, old.sheet_state, old["A1"] = "Now", "veryHidden", "Stale"
    now.append(["Region", "Since", "Share"])
    now.append(["North", datetime.date(2025, 3, 4), 0.15])
    now["C2"].number_format = "0%"
    for far in ("XFD1", "XFD2", "A1048576"):
        now[far].fill = PatternFill("solid", "FFFF00")
    return saved(book)


@pytest.mark.parametrize("make", [ods, xls, xlsx])
def test_every_workbook_reads_alike_without_its_hidden_sheets(make):
    reading = read(f"a.{make.__name__}", make())
    assert blocks(reading) == [
        ("Now", "| Region | Since | Share |\n|-|-|-|\n| North | 2025-03-04 | 15% |")
    ]
    assert reading.remarks == ["Left out as hidden: the sheet “Old”."]


def word():
    document = docx.Document()
    document.styles.add_style("Gone", WD_STYLE_TYPE.CHARACTER).font.strike = True
    paragraph = document.add_paragraph("Pay within ")
    paragraph.add_run("60 ").font.double_strike = True
    paragraph.add_run("days", "Gone")
    paragraph.add_run("21 days.", "Gone").font.strike = False
    return "a.docx", saved(document)


def slides():
    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0]
    for text in ("Pay within ", "60 days", "21 days."):
        line.add_run().text = text
    line.runs[1].font._element.set("strike", "sngStrike")
    return "a.pptx", saved(deck)


def sheet():
    book = openpyxl.Workbook()
    book.active.append(["Pay within 21 days.", "60 days"])
    book.active["B1"].font = Font(strike=True)
    return "a.xlsx", saved(book)


@pytest.mark.parametrize(
    "make",
    [
        word,
        slides,
        sheet,
        lambda: (
            "a.html",
            '<p>Pay within <i style="text-decoration: line-through">60 days</i>21 days.',
        ),
        lambda: ("a.rtf", r"{\rtf1\ansi Pay within {\strike\b 60 days}21 days.\par}"),
        lambda: ("a.rtf", r"{\rtf1\ansi Pay within \strike 60 days\strike0 21 days.\par}"),
    ],
)
def test_struck_text_is_left_out_and_reported(make):
    reading = read(*make())
    assert (reading.documents[0].text, list(reading.remarks)) == ("Pay within 21 days.", [STRUCK])


def test_hidden_rows_and_columns_and_struck_parts_of_cells_are_left_out():
    book = openpyxl.Workbook()
    rate = CellRichText(TextBlock(InlineFont(strike=True), "50"), TextBlock(InlineFont(), "75"))
    for row in (["Tool", "Cost", "Rate"], ["Drill", 9, rate], ["Old saw", 1, 2], ["Pump", 3, 4]):
        book.active.append(row)
    rows = book.active.row_dimensions
    rows[3].hidden = rows[4].hidden = book.active.column_dimensions["B"].hidden = True
    rows[4].outlineLevel = 1
    reading = read("a.xlsx", saved(book))
    assert reading.documents[0].text == "| Tool | Rate |\n|-|-|\n| Drill | 75 |\n| Pump | 4 |"
    assert reading.remarks[0] == "Left out as hidden: row 3, the column “Cost”."


def test_a_struck_clause_keeps_its_number_from_the_next():
    document = docx.Document()
    for text in ("Parking is free", "Pets are welcome", "Keys are returned"):
        run = document.add_paragraph(style="List Number").add_run(text)
        run.font.strike = text.startswith("Pets")
    assert (
        read("a.docx", saved(document)).documents[0].text.endswith("free\n\n3. Keys are returned")
    )


def test_a_web_form_is_read_as_it_was_filled():
    page = """<style>.was {text-decoration: line-through}</style><p>Price <i class="was">9</i>7
        <p>Town <input value="Leeds">
        <p><input type=checkbox checked> Lift <input type=radio> Ramp"""
    assert [text for _, text in blocks(read("a.html", page))] == [
        "Price 7",
        "Town Leeds",
        "Lift (ticked) Ramp (not ticked)",
    ]


def test_a_hidden_slide_is_left_out_and_reported():
    deck = pptx.Presentation()
    for title in ("Old prices", "New prices"):
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    deck.slides[0].element.set("show", "0")
    reading = read("a.pptx", saved(deck))
    assert (reading.documents[0].text, reading.remarks) == (
        "New prices",
        ["Left out as hidden: slide 1."],
    )


def test_rtf_keeps_its_accents_and_tables():
    rows = r"\trowd\intbl Room\cell Rate\cell\row\trowd\intbl Main\par hall\cell 140\cell\row"
    reading = read("a.rtf", r"{\rtf1\ansi\ansicpg1252 Caf\'e9 \u35746?\par" + rows + "}")
    assert [text for _, text in blocks(reading)] == [
        "Café 订",
        "| Room | Rate |\n|-|-|\n| Main hall | 140 |",
    ]


def test_a_books_chapters_are_read_in_the_order_of_its_spine():
    book = epub.EpubBook()
    book.set_title("Sailing")
    for name in ("Knots", "Boats"):
        chapter = epub.EpubHtml(name, f"{name}.xhtml")
        chapter.content = f"<h1>{name}</h1><p>All about {name.lower()}, café.</p>"
        book.add_item(chapter)
    book.add_item(epub.EpubNav())
    book.spine = ["nav", "Boats", "Knots"]
    epub.write_epub(stream := io.BytesIO(), book)
    assert zipfile.is_zipfile(stream)
    reading = read("a.epub", stream.getvalue())
    assert reading.documents[0].title == "Sailing"
    assert blocks(reading) == [
        ("Boats", "All about boats, café."),
        ("Knots", "All about knots, café."),
    ]


@pytest.mark.parametrize(
    "opening", ["<font size=2>", "<div>", "<blockquote><span>", "<o:p>", "<ul><li>"]
)
def test_html_that_never_closes_its_tags_is_read_to_its_end(opening):
    page = "".join(f"{opening}Line {n}<br>" for n in range(2500)) + "<h2>Last</h2><p>The end."
    reading = read("a.html", page)
    lines = [line.removeprefix("- ") for line in reading.documents[0].text.splitlines() if line]
    assert lines == [*(f"Line {n}" for n in range(2500)), "Last", "The end."]
