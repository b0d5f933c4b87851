import pymupdf
import pytest
from PIL import Image

from rag.core.config.settings import IngestSettings, LlmSettings
from rag.ingest.readers.layout import ocr
from rag.ingest.readers.layout.dehyphenation import Dehyphenator
from tests.helpers.files import blocks, pdf, read, saved

BODY = "The body text is set in the type size that is most common in the file."
ROWS = [("Part", "Maker", "Price"), ("Seal", "Torvik", "4.50"), ("Pump", "Brenna", "120.00")]


def drawn(*pages):
    """Make a PDF from pages of (x, y, text); a text of None draws a table's rules round a cell."""
    document = pymupdf.open()
    for items in pages:
        page = document.new_page()
        for x, y, text in items:
            if text is None:
                page.draw_rect((x - 5, y - 14, x + 115, y + 6))
            else:
                page.insert_text((x, y), text, fontsize=10)
    return document.tobytes()


def cells(rows, *, ruled):
    places = [
        (72 + 120 * c, 200 + 20 * r, t) for r, row in enumerate(rows) for c, t in enumerate(row)
    ]
    return places + [(x, y, None) for x, y, _ in places if ruled]


def picture(text):
    return pymupdf.open(stream=pdf([[(text, 16)]]))[0].get_pixmap(dpi=100, clip=(0, 0, 450, 130))


def test_paragraphs_have_pages_headings_and_boxes():
    pages = [[("Manual", 24), ("Pumps", 16), (BODY, 11)], [("Valves", 16), (BODY, 11)]]
    reading = read("a.pdf", pdf(pages))
    [document] = reading.documents
    assert (document.title, document.pages) == ("Manual", 2)
    assert blocks(reading) == [("Manual > Pumps", BODY), ("Manual > Valves", BODY)]
    start, end, page, (left, top, _, bottom) = document.regions[-1]
    assert (document.text[start:end], page, left, top < 132 < bottom) == (BODY, 2, 72, True)


def test_columns_that_were_drawn_across_are_read_down():
    lines = [f"line number {n} of a sentence that runs" for n in range(8)]
    across = [(72 + 230 * (n // 4), 200 + 12 * (n % 4), lines[n]) for n in (0, 4, 1, 5, 2, 6, 3, 7)]
    reading = read("a.pdf", drawn([*across, (72, 150, BODY)]))
    assert [text for _, text in blocks(reading)] == [BODY, " ".join(lines)]


def test_running_lines_are_kept_once_and_a_sentence_runs_on_past_them():
    texts = ["It starts on the first page and", "goes on to the second.", "Third.", "Fourth."]
    pages = [
        [(72, 40, "Rates from 1 May 2026"), (72, 400, text), (300, 800, f"Page {n} of 4")]
        for n, text in enumerate(texts, start=1)
    ]
    assert [text for _, text in blocks(read("a.pdf", drawn(*pages)))] == [
        "It starts on the first page and goes on to the second.",
        *texts[2:],
        "Rates from 1 May 2026",
    ]


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["the main-", "tenance plan"], "the maintenance plan"),
        (["a third-", "party claim by a third party"], "a third-party claim by a third party"),
        (["to co-", "operate, and we co-operate"], "to co-operate, and we co-operate"),
        (["the Franco-", "German border"], "the Franco-German border"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["本次季报的", "董事会"], "本次季报的董事会"),
    ],
)
def test_a_hyphen_goes_only_where_it_split_a_word(lines, joined):
    assert Dehyphenator(lines).join(*lines) == joined


def test_ligatures_are_spelt_out():
    page = (document := pymupdf.open()).new_page()
    page.insert_htmlbox((72, 72, 400, 200), "The o\ufb03ce \ufb01le")
    assert read("a.pdf", document.tobytes()).documents[0].text == "The office file"


def test_a_table_takes_its_header_to_the_next_page():
    more = [("Valve", "Alder", "35.00"), ("Hose", "Sandvik", "8.25")]
    reading = read("a.pdf", drawn(cells(ROWS, ruled=True), cells(more, ruled=True)))
    header = "| Part | Maker | Price |\n|-|-|-|\n"
    assert [text for _, text in blocks(reading)] == [
        f"{header}| Seal | Torvik | 4.50 |\n| Pump | Brenna | 120.00 |",
        f"{header}| Valve | Alder | 35.00 |\n| Hose | Sandvik | 8.25 |",
    ]


def test_a_table_of_aligned_figures_needs_no_layout_analysis():
    steps, prose = [], [(72, 100 + 12 * n, BODY) for n in range(5)]
    rows = [*ROWS, ("Valve", "Alder", "35.00"), ("Hose", "Sandvik", "8.25")]
    content = drawn(prose, [*prose, *cells(rows, ruled=False)])
    text = read("a.pdf", content, on_progress=steps.append).documents[0].text
    assert "| Pump | Brenna | 120.00 |" in text
    assert steps == []


def test_a_scan_is_read_by_ocr_even_on_its_side():
    image = picture("Invoice 4711 is due in March").pil_image().rotate(90, expand=True)
    reading = read("a.PNG", saved(image, "PNG"))
    assert (reading.documents[0].text, reading.problems) == ("Invoice 4711 is due in March", [])
    assert "Read by OCR" in reading.remarks[0]


def test_without_the_extra_a_scanned_page_is_named_with_the_remedy(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    [problem] = read("a.pdf", pdf([[(BODY, 11)], None])).problems
    assert ("were not read: 2" in problem, "[ocr]" in problem) == (True, True)


@pytest.mark.parametrize("status", [200, 404])
def test_a_vision_model_describes_each_picture_once(fake_ollama, status):
    document = pymupdf.open(stream=pdf([[(BODY, 11)], [(BODY + " Again.", 11)]]))
    for page in document:
        page.insert_image((72, 200, 272, 400), stream=saved(Image.new("RGB", (200, 200)), "PNG"))
    fake_ollama.pieces, fake_ollama.status = ["A black ", "square."], status
    llm = LlmSettings(base_url=fake_ollama.url, vision_model="seer")
    reading = read("a.pdf", document.tobytes(), llm=llm, settings=IngestSettings(ocr=False))
    [request] = fake_ollama.requests
    assert (request["model"], len(request["messages"][0]["images"])) == ("seer", 1)
    described = reading.documents[0].text.count("Picture, as described by seer: A black square.")
    assert (described, len(reading.problems)) == ((1, 0) if status == 200 else (0, 1))


def test_a_raised_figure_does_not_join_the_number_before_it():
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((72, 72), "Sales were 1,200", fontsize=10)
    end = 72 + pymupdf.get_text_length("Sales were 1,200", fontsize=10)
    page.insert_text((end, 68), "1", fontsize=6)
    assert read("a.pdf", document.tobytes()).documents[0].text == "Sales were 1,200^1"
