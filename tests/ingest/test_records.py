import io

import openpyxl
import pytest

from rag import SettingsError
from rag.text.typed_values import price_in
from tests.helpers.files import graph_of, read, write
from tests.helpers.needs import public

CATALOGUE = """Price list, May;;;;;;;;
SKU;Product Name;Description;Manufacturer;Category;Vendor;Price;In Stock;Added;Zip
K-100;Kettle Nimbus;Boils 1.5 litres.;Orvane;Home > Kitchen > Kettles;Tessel Trade;1.299,00 €;yes;31.01.2025;01234
T-200;Toaster Solace;<p>Browns <b>two</b> slices.</p>;Orvane;Home > Kitchen;;1.050 €;no;2 Feb 2025;99
"""  # noqa: E501


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$1,299.00", 1299, "$"),
        ("1.299,00 €", 1299, "€"),
        ("$1,299", 1299, "$"),
        ("1 299,5 EUR", 1299.5, "EUR"),
        ("CHF 1'299.–", 1299, "CHF"),
        ("₹1,29,999", 129999, "₹"),
        ("-£0.125", -0.125, "£"),
        ("4.567", 4.567, ""),
        ("89.98999999999999", 89.99, ""),
        ("１，２９９．５円", 1299.5, "円"),
    ],
)
def test_a_price_is_read_however_it_is_written(text, amount, currency):
    assert price_in(text) == (amount, currency)


@pytest.mark.parametrize("text", ["call us", "$", "12 34 56", "1234567890123456789", "1.2.3"])
def test_what_is_no_price_stays_text(text):
    assert price_in(text) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_columns_are_guessed_and_the_rest_is_typed(encoding):
    kettle, toaster = read("a.csv", CATALOGUE.encode(encoding)).documents
    assert (kettle.record_id, kettle.title, kettle.kind) == ("K-100", "Kettle Nimbus", "products")
    assert kettle.metadata == {
        "brand": "Orvane",
        "manufacturer": "Orvane",
        "category": ["Home", "Kitchen", "Kettles"],
        "supplier": "Tessel Trade",
        "vendor": "Tessel Trade",
        "price": 1299,
        "currency": "€",
        "in_stock": True,
        "added": "2025-01-31",
        "zip": "01234",
    }
    assert (toaster.metadata["price"], toaster.metadata["in_stock"]) == (1050, False)
    assert toaster.metadata["added"] == "2025-02-02"
    assert toaster.text.startswith("Browns two slices.\n\n- SKU: T-200\n- Price: 1.050 €")


def test_a_header_tells_a_rating_and_a_spreadsheets_date_from_other_figures():
    rows = "name,brand,Rating,Date added,fits,weight\nKettle,Orvane,4.5/5,46095,4/5,46095"
    [kettle] = read("a.csv", rows).documents
    assert kettle.metadata == {
        "brand": "Orvane",
        "rating": 4.5,
        "date_added": "2026-03-14",
        "fits": "4/5",
        "weight": 46095,
    }


def test_a_cell_that_does_not_fit_its_column_is_named_and_spoils_no_other():
    reading = read("a.csv", "name,price\nKettle,12.5\nToaster,#DIV/0!\nFan,30\nLamp,n/a")
    assert [each.metadata["price"] for each in reading.documents] == [12.5, "#DIV/0!", 30, "n/a"]
    assert reading.remarks[0].endswith(": price in row 3 is “#DIV/0!”, not a number.")


def test_a_sheet_of_notes_beside_the_products_is_no_product():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Exported from the shop"]), book.active.append(["on Monday"])
    products = book.create_sheet("Products")
    products.append(["id", "name"]), products.append(["k1", "Kettle"])
    book.save(saved)
    kettle, notes = read("a.xlsx", saved.getvalue(), kind="products").documents
    assert (kettle.record_id, notes.record_id, "on Monday" in notes.text) == ("k1", None, True)


def test_a_workbook_has_entries_on_one_sheet_and_a_table_on_another():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Frage", "Antwort", "Sprache", "Image URL", "Link"],
        ["Wann?", "Montags.", "Deutsch", "https://a.test/1.png, https://a.test/2.png", None],
        ["Wo?", None, "de", None, None],
    ):
        book.active.append(row)
    figures = book.create_sheet("Figures")
    figures.append(["Year", "Sales"]), figures.append([2024, 7])
    book.save(saved)
    reading = read("a.xlsx", saved.getvalue())
    entry, table = reading.documents
    assert (entry.title, entry.text, entry.kind, entry.language) == (
        "Wann?",
        "Montags.",
        "faq",
        "de",
    )
    assert entry.metadata == {"image": ["https://a.test/1.png", "https://a.test/2.png"]}
    assert (table.record_id, "| 2024 | 7 |" in table.text) == (None, True)
    assert reading.problems == ["Left out: row 3 has no text."]


def test_the_kind_of_the_collection_makes_records_of_any_rows():
    [entry, _] = read("a.csv", "How do I pay?,By card.\nWhy?,Because.", kind="faq").documents
    assert (entry.title, entry.text) == ("How do I pay?", "By card.")
    [plant] = read("a.csv", "Plant,Height\nFern,40", kind="plants").documents
    assert (plant.title, plant.metadata) == ("Fern", {"height": 40})


@pytest.mark.parametrize(
    "header",
    ["Question text,Our answer", "Topic,Answer", "Customer asks,We say", "question_en,answer_en"],
)
def test_entries_are_found_under_other_headers(header):
    rows = 'How do I pay?,"See <a href=""https://a.test"">this</a> &amp; pay.",x\nWhy?,Just so.,'
    first, second = read("a.csv", f"{header},Approved\n{rows}").documents
    assert (first.kind, first.title) == ("faq", "How do I pay?")
    assert first.text == "See this (https://a.test) & pay."
    assert (first.metadata, second.metadata) == ({"approved": True}, {"approved": False})


def test_entries_in_two_languages():
    rows = read("a.csv", "id,lang,question,answer\n1,en,When?,Now.\n1,de,Wann?,Jetzt.")
    assert [each.record_id for each in rows.documents] == ["1", "1-de"]
    wide = read("a.csv", "Question (EN),Answer (EN),Question (DE),Answer (DE)\nWhen?,Now,Wann?,Nun")
    assert (wide.documents[0].text, "Question (DE), Answer (DE)" in wide.remarks[0]) == (
        "Now",
        True,
    )


def test_a_shops_export_has_variants_lists_and_placeholders():
    export = """Handle,Title,Body (HTML),Brand,Categories,Variant SKU,Variant Price,Image Src
tee,Tee,<style>p{}</style><b>Soft</b>.,N/A,"Wear > Shirts, Sale",T-S,19.90,"a.jpg, b.jpg"
tee,,,,,T-M,n/a,
tee,,,,,,,c.jpg
Total,,,,,,19.90,
"""
    small, medium = read("a.csv", export).documents
    assert (medium.title, medium.text[:6], small.metadata["variant_price"]) == (
        "Tee",
        "Soft.\n",
        19.9,
    )
    assert small.metadata["image"] == ["a.jpg", "b.jpg", "c.jpg"]
    assert [small.text[a:b] for a, b, _ in small.links] == ["Wear", "Shirts", "Sale"]
    feed = '{"sku": "A", "name": "Mug", "brand": {"name": "Orv"}, "images": [{"src": "a.png"}]}'
    assert read("a.jsonl", feed).documents[0].metadata == {"brand": "Orv", "image": ["a.png"]}
    listed = "Item No.,Item Description,Colour,Mfr,Category 1,Category 2\n7,Mug,red,Orv,Home,Cups"
    [mug] = read("a.csv", listed).documents
    assert (mug.record_id, mug.title, mug.metadata["category"]) == ("7", "Mug", ["Home", "Cups"])


def test_a_correction_is_previewed_and_stays_with_the_file(workbench, tmp_path):
    path = write(tmp_path, "a.csv", "No,Label,Blurb\n7,Fern,Likes shade.\n")
    assert workbench.library.preview("a.csv", path.read_bytes()).records == 0
    columns = {"no": "id", "Label": "name", "Blurb": "text"}
    assert workbench.library.preview("a.csv", path.read_bytes(), columns=columns).records == 1
    workbench.ingest(path, columns=columns)
    workbench.ingest(write(tmp_path, "a.csv", "No,Label,Blurb\n7,Fern,Likes sun.\n"))
    assert workbench.show("7")[0].text.startswith("Likes sun.")
    workbench.ingest(path, columns="table")
    assert [each.name for each in workbench.show("a.csv")] == ["a.csv"]
    [file] = workbench.ingest(path, columns={"Lable": "name"}).files
    assert file.message == "a.csv has no column Lable. It has: No, Label, Blurb."
    with pytest.raises(SettingsError, match="cannot be 'title'"):
        workbench.ingest(path, columns={"Label": "title"})


def test_fields_become_edges_and_filters(workbench, tmp_path):
    workbench.ingest(write(tmp_path, "a.csv", CATALOGUE), collection="shop")
    edges = workbench.graph.among(origin="field").edges
    assert set(map(str, edges)) == {
        "Kettle Nimbus → brand → Orvane",
        "Kettle Nimbus → category → Kettles",
        "Kettle Nimbus → supplier → Tessel Trade",
        "Toaster Solace → brand → Orvane",
        "Toaster Solace → category → Kitchen",
        "Kettles → part of → Kitchen",
        "Kitchen → part of → Home",
    }
    assert "- brand: Orvane" in {edge.evidence for edge in edges}
    scope = {"kind": "products", "metadata": {"category": "kitchen", "In Stock": True}}
    assert [each.record_id for each in workbench.search("Orvane", **scope).passages] == ["K-100"]
    before = graph_of(workbench)
    assert workbench.check(repair=True).problems == ()
    assert graph_of(workbench) == before
    workbench.delete("K-100")
    assert "Tessel" not in str(graph_of(workbench))


def test_the_public_catalogue_is_read_as_products():
    reading = read("catalogue.csv", public("retrieval/abt-buy/catalogue.csv").read_bytes())
    products = {each.record_id: each for each in reading.documents if each.kind == "products"}
    assert (len(products), reading.problems) == (1081, [])
    assert products["580"].metadata == {"price": 399, "currency": "$"}
    assert {type(each.metadata.get("price", 0)) for each in products.values()} <= {int, float}
