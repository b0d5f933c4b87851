"""PDFs whose text is not drawn in the order in which it is read, or is struck through."""

import pymupdf
import pytest

from rag.ingest.readers.common.tick_boxes import spell_ticks
from rag.ingest.readers.layout.right_to_left import in_logical_order
from tests.helpers.files import blocks, read

TEXT, BOX = pymupdf.PDF_WIDGET_TYPE_TEXT, pymupdf.PDF_WIDGET_TYPE_CHECKBOX
LABELS = {
    (60, 110): "Cost centre:",
    (60, 140): "Supplier:",
    (300, 140): "Site:",
    (60, 170): "Left blank:",
    (60, 200): "Reason for the order",
    (82, 300): "Urgent delivery",
    (232, 300): "Assembly",
    (60, 330): "Approved by finance",
    (60, 360): "Heating:",
    (120, 360): "Gas",
    (162, 360): "Oil",
    (298, 390): "Yes",
    (350, 390): "No",
    (60, 420): "Flood cover",
}
FIELDS = [
    (TEXT, (150, 98, 280, 114), "KT-2045"),
    (TEXT, (150, 128, 280, 144), "Orvale"),
    (TEXT, (340, 128, 480, 144), "Pennock Road"),
    (TEXT, (150, 158, 280, 174), ""),
    (TEXT, (60, 205, 400, 225), "The old bench broke"),
    (BOX, (60, 290, 72, 302), False),
    (BOX, (210, 290, 222, 302), True),
    (BOX, (210, 320, 222, 332), True),
    (BOX, (142, 350, 154, 362), True),
    (BOX, (180, 350, 192, 362), False),
    (BOX, (300, 410, 312, 422), False),
    (BOX, (350, 410, 362, 422), True),
]


def texts(document):
    return [text for _, text in blocks(read("a.pdf", document.tobytes()))]


def form():
    document = pymupdf.open()
    page = document.new_page()
    for place, label in LABELS.items():
        page.insert_text(place, label, fontsize=10)
    for number, (type_, box, value) in enumerate(FIELDS):
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name, widget.rect = type_, f"f{number}", pymupdf.Rect(box)
        widget.field_value, widget.text_fontsize, widget.border_color = value, 10, (0, 0, 0)
        widget.border_width = 1
        page.add_widget(widget)
    return pymupdf.open(stream=document.tobytes())


def test_a_forms_values_and_ticks_stand_with_their_labels():
    assert texts(form()) == [
        "Cost centre: KT-2045",
        "Supplier: Orvale",
        "Site: Pennock Road",
        "Left blank:",
        "Reason for the order: The old bench broke",
        "Urgent delivery: not ticked; Assembly: ticked",
        "Approved by finance: ticked",
        "Heating – Gas: ticked; Oil: not ticked",
        "Yes No",
        "Flood cover – Yes: not ticked; No: ticked",
    ]


def test_so_do_those_of_a_form_that_was_flattened():
    (document := form()).bake()
    assert {
        "Cost centre: KT-2045",
        "Supplier: Orvale",
        "Site: Pennock Road",
        "Urgent delivery: not ticked; Assembly: ticked",
    } <= set(texts(document))


@pytest.mark.parametrize(
    ("line", "spelt"),
    [
        ("Insured? ☒ Yes ☐ No", "Insured? – Yes (ticked) No (not ticked)"),
        ("Smoker? Yes ☐ No ☒.", "Smoker? – Yes (not ticked) No (ticked) ."),
        ("Gas ☐ Oil ☒ (tick one)", "Gas (not ticked) Oil (ticked) (tick one)"),
        ("Yes ☐ No ☑", "Yes (not ticked) No (ticked)"),
    ],
)
def test_a_box_is_spelt_out_after_its_label(line, spelt):
    assert " ".join(spell_ticks(line).split()) == spelt


@pytest.mark.parametrize(
    "line",
    [
        "مدة ضمان كبيرة 24 شهرا من تاريخ شراء مضخة.",
        "سعر مضخة Aqua Pro هو 1,250.50 دينارا (مع ضريبة) حتى 8:30 مساء.",
        "תקופת האחריות היא 24 חודשים מיום הרכישה.",
    ],
)
def test_a_right_to_left_line_is_read_in_order(line):
    document = pymupdf.open()
    document.new_page().insert_htmlbox((50, 50, 550, 200), f'<p dir="rtl">{line}</p>')
    assert texts(document) == [line]


def test_arabic_figures_keep_their_order():
    assert in_logical_order(f"١٢٬٥٠٠ {'سعر'[::-1]}") == "سعر ١٢٬٥٠٠"


def test_a_caption_under_a_field_is_its_label():
    document = pymupdf.open()
    page = document.new_page()
    for top, (label, value) in zip(
        (100, 135), [("Town", "Leeds"), ("Postcode", "LS1")], strict=True
    ):
        page.insert_text((60, top + 24), label, fontsize=8)
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name, widget.field_value = TEXT, label, value
        widget.rect, widget.text_fontsize = pymupdf.Rect(60, top, 200, top + 16), 10
        page.add_widget(widget)
    assert texts(document) == ["Town: Leeds", "Postcode: LS1"]


def test_a_right_to_left_word_in_english_leaves_the_line_in_its_order():
    assert (
        in_logical_order(f"The word {'שלום'[::-1]} has 4 letters.")
        == "The word שלום has 4 letters."
    )


@pytest.mark.parametrize("is_annotation", [False, True])
def test_struck_text_is_left_out_but_not_underlined_text(is_annotation):
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 100), "Invoices are due within sixty 21 days of their date.")
    [struck], [stressed] = page.search_for("sixty"), page.search_for("date")
    page.draw_line((stressed.x0, 101.5), (stressed.x1, 101.5), width=0.6)
    if is_annotation:
        page.add_strikeout_annot(struck)
    else:
        page.draw_line((struck.x0, 96.5), (struck.x1, 96.5), width=0.6)
    reading = read("a.pdf", document.tobytes())
    assert reading.documents[0].text == "Invoices are due within 21 days of their date."
    assert reading.remarks == ["Left out as struck through: “sixty”."]
