import io
import json

import docx
import openpyxl
import pymupdf
import pytest
from click.testing import CliRunner

from rag import GridColumn, NotFoundError, QueryError
from rag.grid.export import export_grid
from rag.grid.survey import read_survey
from rag.grid.values import values_in
from rag.serve.cli import main
from rag.serve.operations import Service
from tests.helpers.files import pdf, query
from tests.helpers.look_alikes import contract

LAW, INSURANCE = "Which law governs it?", "What insurance must be maintained?"
CONTRACTS = {"card.type": "agreement"}


def column(grid, at):
    return {row.document: row.cells[at] for row in grid.rows}


def filled(workbench, *columns):
    workbench.grids.save("Deals", columns, metadata=CONTRACTS)
    return workbench.jobs.run(workbench.grids.fill("Deals")).message


@pytest.mark.parametrize(
    ("text", "type_", "values"),
    [
        ("on ninety (90) days' notice, for two years", "duration", [90, 730.5]),
        ("within one hundred and twenty business days", "duration", [120]),
        ("not over $2.5MM, or 1.200,50 euros", "amount", [2_500_000, 1200.5]),
        ("made as of March 5, 2021", "date", ["2021-03-05"]),
    ],
)
def test_typed_values_sort_by_their_size(text, type_, values):
    assert [each.typed for each in values_in(text, type_)] == values


def test_each_document_gives_its_own_value_or_none(look_alikes):
    columns = [
        LAW,
        GridColumn(INSURANCE, "amount"),
        GridColumn("How much notice is needed to terminate?", "duration"),
        "Can a party terminate the agreement for any reason?",
    ]
    grid = look_alikes.grids.ask(columns, metadata=CONTRACTS)
    for cell, state in zip(
        column(grid, 0).values(), ["Ohio", "Texas", "Maine", "Iowa"], strict=True
    ):
        assert state in cell.value
        assert state in cell.sources[0].quote
    assert [cell.typed for cell in column(grid, 1).values()] == [None, 2_000_000, None, None]
    assert column(grid, 1)["c1.txt"].shown == "not found"
    assert {cell.value for cell in column(grid, 2).values()} == {"90 days"}
    assert {cell.value for cell in column(grid, 3).values()} == {"yes"}
    with pytest.raises(QueryError, match="1 to 30 questions"):
        look_alikes.grids.ask([])


def test_a_figure_is_computed_for_each_report(look_alikes):
    grid = look_alikes.grids.ask(["What was the revenue in 2022?"], document=["r2.md", "r3.md"])
    assert [row.cells[0].value.split()[0] for row in grid.rows] == ["900", "340"]


def test_a_change_fills_only_its_row_and_a_review_outlasts_it(look_alikes):
    grids = look_alikes.grids
    assert filled(look_alikes, LAW) == "Filled 4 cells."
    first = grids.get("Deals").rows[0]
    assert grids.review("Deals", first.location, LAW, "Ohio, USA").review == "corrected"
    grids.save("Deals", [INSURANCE], metadata=CONTRACTS)
    assert filled(look_alikes, LAW, INSURANCE) == "Filled 8 cells."
    changed = contract("Acme Works, Inc.", "Borealis GmbH", "Utah").encode()
    look_alikes.upload([("c1.txt", changed)], replace=True)
    assert filled(look_alikes, LAW, INSURANCE) == "Filled 2 cells."
    cell = column(grids.get("Deals"), 0)["c1.txt"]
    assert (cell.value, cell.is_outdated) == ("Ohio, USA", True)
    assert "Utah" in grids.review("Deals", first.location, LAW, None).value

    grids.review("Deals", first.location, LAW, "Utah, USA")
    look_alikes.purge("c1.txt")
    assert len(grids.get("Deals").rows) == 3
    assert "Utah" not in str(query(look_alikes, "FROM grid_cells"))
    grids.delete("Deals")
    assert query(look_alikes, "FROM grid_cells") == []
    with pytest.raises(NotFoundError, match="No grid is named Deals"):
        grids.get("Deals")


def test_a_confirmed_cell_becomes_a_label_and_exports_stay_text(look_alikes):
    filled(look_alikes, LAW)
    first, second, *_ = look_alikes.grids.get("Deals").rows
    cell = look_alikes.grids.review("Deals", first.location, LAW, first.cells[0].value)
    Service(look_alikes).label_cell("Deals", first, cell)
    assert look_alikes.evaluate("Deals").metrics["mrr"] == 1
    look_alikes.grids.review("Deals", second.location, LAW, "=1+1")
    grid = look_alikes.grids.get("Deals")
    sheet = openpyxl.load_workbook(io.BytesIO(export_grid(grid, "xlsx"))).active
    assert (sheet["C3"].value, sheet["C3"].data_type, sheet["D2"].value) == (
        "=1+1",
        "s",
        "confirmed",
    )
    assert "State of Ohio" in sheet["E2"].value
    assert ",'=1+1,corrected," in export_grid(grid, "csv").decode()


def test_a_model_shortens_a_value_only_to_words_of_its_quote(
    look_alikes, open_workbench, fake_ollama
):
    look_alikes.close()
    reader = open_workbench(llm={"base_url": fake_ollama.url}).grids._reader()
    quote = "The Buyer shall pay each invoice within thirty days. " * 3
    for words, value in (("thirty days", "thirty days"), ("sixty days", "")):
        fake_ollama.plan = {"words": words}
        assert reader._shortened("When is payment due?", quote) == value


def test_chat_reads_every_document_and_says_how_many(look_alikes):
    about = look_alikes.ask("Which documents do you have about insurance?")
    assert about.text.startswith("Read 9 documents: 1 matched, 0 uncertain.")
    assert [each.passage.document for each in about.sources] == ["c2.txt"]
    lacking = look_alikes.ask("Which contracts have no insurance clause?").text
    assert lacking.startswith("Read 4 documents: 3 matched")
    assert "Cedar" not in lacking
    texan = look_alikes.ask("Which contracts have Texas governing law?").text
    assert "1 matched" in texan
    assert "Cedar" in texan.split("\n")[1]
    silent = look_alikes.ask("Which contracts don't mention insurance?").text
    assert silent.startswith("Read 4 documents: 3 matched")
    each = look_alikes.ask("What is the governing law in each contract?").text
    assert all(state in each for state in ("Ohio", "Texas", "Maine", "Iowa"))


@pytest.mark.parametrize(
    "question",
    [
        "Which documents do I need for a visa?",
        "What documents are required for closing?",
        "How many documents are there?",
        "When is each invoice due?",
        "List all contracts",
    ],
)
def test_other_questions_are_not_asked_of_every_document(question):
    assert read_survey(question) is None


def test_the_command_gives_rows_of_cells(look_alikes):
    look_alikes.close()
    command = ["--db", str(look_alikes.settings.store.path), "grid", LAW, INSURANCE, "--json"]
    rows = json.loads(CliRunner().invoke(main, command).stdout)["rows"]
    law, insurance = next(row["cells"] for row in rows if row["document"] == "c1.txt")
    assert (law["question"], law["found"], insurance["found"]) == (LAW, True, False)
    assert "Ohio" in law["sources"][0]["text"]


def test_a_report_can_be_checked_without_the_app(look_alikes):
    pages = [[("The <b>ferry</b> leaves Torvik at dawn, and returns at dusk.", 11)]]
    look_alikes.upload([("ferry.pdf", pdf(pages))])
    conversation = look_alikes.history.start()
    look_alikes.ask("When does the ferry leave Torvik?", conversation=conversation)
    filled(look_alikes, LAW)
    html, word, printed = (
        Service(look_alikes).report("Review", ["Deals"], [conversation], form)
        for form in ("html", "docx", "pdf")
    )
    assert b'id="source-5">[5] ferry.pdf, page 1' in html
    assert (html.count(b"data:image/png"), b"<b>ferry" in html) == (1, False)
    document = docx.Document(io.BytesIO(word))
    assert document.tables[0].cell(2, 1).text.endswith("Texas [2]")
    assert len(document.inline_shapes) == 1
    pages = list(pymupdf.open(stream=printed))
    assert "returns at dusk" in "".join(page.get_text() for page in pages)
    assert sum(len(page.get_images()) for page in pages) == 1


def test_a_report_draws_a_graph_with_the_evidence_for_its_links(look_alikes):
    service = Service(look_alikes)
    word = service.report("Review", [], [], "docx", {"Parties": service.party_map()})
    document = docx.Document(io.BytesIO(word))
    assert len(document.inline_shapes) == 1
    assert any(row.cells[0].text.startswith("Borealis GmbH → ") for row in document.tables[0].rows)
