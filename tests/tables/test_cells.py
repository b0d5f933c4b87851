import lzma
import random

import pymupdf
import pytest

from rag.serve.host import Host
from rag.tables.cells import read_cells
from rag.text.figures import Figure, read_figure
from store import cells as stored_cells
from tests.helpers.files import query, read, write
from tests.helpers.needs import ROOT

STATEMENT = [
    ("", "2023", "2022"),
    ("Net sales", "1,200", "1,000"),
    ("Cost of sales", "(700)", "(640)"),
    ("Gross profit", "500", "360"),
    ("Net income", "90", "75"),
]


def cells_of(name, content):
    [document] = read(name, content).documents
    return {(c.row_path, c.year): c for c in read_cells(document) if c.value is not None}


def printed(rotation=0):
    """A statement with no rules, its figures set right and its dollar signs apart."""
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 100), "Statement of income (in millions)", fontsize=10)
    for row, (label, *figures) in enumerate(STATEMENT):
        page.insert_text((72, 130 + 14 * row), label, fontsize=10)
        for right, text in zip((360, 460), figures, strict=True):
            left = right - pymupdf.get_text_length(text, fontsize=10)
            page.insert_text((left, 130 + 14 * row), text, fontsize=10)
            page.insert_text((right - 50, 130 + 14 * row), "$" if row == 1 else "", fontsize=10)
    turned = pymupdf.open()
    sheet = turned.new_page()
    sheet.show_pdf_page(sheet.rect, document, rotate=rotation)
    return turned.tobytes()


@pytest.mark.parametrize(
    ("text", "figure"),
    [
        ("$ (1,234.5)", Figure(-1234.5, "$")),
        ("12.5 %", Figure(12.5, "%")),
        ("1.234,50 €", Figure(1234.5, "€")),
        ("4,100 (a)", Figure(4100)),
        ("$2.1 billion", Figure(2.1, "$", 9)),
        ("—", Figure(0)),
        ("Note 4", None),
    ],
)
def test_figures_are_read_as_printed(text, figure):
    assert read_figure(text) == figure


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_statement_without_rules_gives_cells_with_units_and_boxes(rotation):
    found = cells_of("a.pdf", printed(rotation))
    cost = found[("Cost of sales",), 2022]
    assert (cost.value, cost.unit, cost.scale, cost.page) == (-640, "$", 6, 1)
    page = pymupdf.open(stream=printed(rotation))[0]
    assert page.get_textbox(cost.box).strip() == "(640)"


def test_sections_spans_and_stray_signs_in_html():
    rows = [
        "<td></td><td colspan=4>Three months ended June 30,</td>",
        "<td></td><td colspan=2>2024</td><td colspan=2>2023</td>",
        "<td>Revenue:</td>",
        "<td>Europe</td><td>$</td><td>19</td><td>$</td><td>51</td>",
        "<td>Operating profit:</td>",
        "<td>Europe</td><td></td><td>(4)</td><td></td><td>7</td>",
    ]
    page = f"<p>In thousands</p><table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    found = cells_of("a.html", page)
    assert {key: (c.value, c.unit, c.scale, c.months) for key, c in found.items()} == {
        (("Revenue:", "Europe"), 2024): (19, "$", 3, 3),
        (("Revenue:", "Europe"), 2023): (51, "$", 3, 3),
        (("Operating profit:", "Europe"), 2024): (-4, "$", 3, 3),
        (("Operating profit:", "Europe"), 2023): (7, "$", 3, 3),
    }


def test_any_table_gives_cells_that_point_at_their_text():
    generator = random.Random(3)
    texts = ["", "", "2023", "Q1 2022", "$", ")", "%", "(5", "1,2", "Total", "in £m", "a\\|b", "—"]
    for _ in range(300):
        lines = [generator.choices(texts, k=generator.randint(1, 5)) for _ in range(6)]
        rows = [f"| {' | '.join(line)} |" for line in lines]
        [document] = read("a.md", "\n".join(["Figures\n", rows[0], "|-|-|", *rows[1:]])).documents
        for cell in read_cells(document):
            assert document.text[cell.start : cell.end].replace("\\", "") in cell.text


def test_tables_are_shown_exported_and_deleted_with_their_file(workbench, tmp_path):
    workbench.upload([("a.pdf", printed())])
    [table] = workbench.library.tables("a.pdf")
    assert (table.columns, table.rows[0]) == (STATEMENT[0], ("Net sales", "$1,200", "$1,000"))
    workbench.delete("a.pdf")
    assert query(workbench, "FROM cells") == []


def test_the_app_reads_the_tables_of_an_older_file_once(open_workbench, tmp_path):
    write(tmp_path, "kb.duckdb", lzma.decompress((ROOT / "tests/formats/2.xz").read_bytes()))
    with open_workbench() as old:
        settings = old.settings
    for _ in range(2):
        host = Host(settings)
        with host.serving("127.0.0.1", 8000, must_open=True):
            workbench = host.workbench()
            [job] = [x for x in workbench.jobs.listing() if x.title.startswith("Read the tables")]
            assert workbench.jobs.wait(job.id).failed == 0
            with workbench._database.read() as cursor:
                assert stored_cells.unread_files(cursor) == []
