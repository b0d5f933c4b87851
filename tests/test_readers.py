import json

import pytest

from rag import UnreadableFileError
from rag.core.settings import IngestSettings
from rag.ingest import readers
from rag.ingest.readers.reading import Source
from tests.support.files import pdf
from tests.support.needs import public

BODY = "The body text is set in the type size that is most common in the file."


def read(name, content, **options):
    return readers.read(Source(name, content, **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    text = "Café Müller’s price is €5.\n\nSecond paragraph.\n"
    [document] = read("A.TXT", text.replace("\n", "\r\n").encode(encoding)).documents
    assert (document.text, len(document.blocks)) == (text, 2)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "所有董事均已出席了审议本次季报的董事会会议，公司负责人保证报告真实。"),
        ("cp932", "この製品は日本で作られています。保証期間は一年間です。"),
        ("cp1250", "Spółka dostarcza turbiny i czujniki, które są używane przez elektrownie."),
        ("cp1253", "Η εταιρεία προμηθεύει τουρμπίνες και αισθητήρες για σταθμούς παραγωγής."),
        ("cp1254", "Şirket, deniz santralleri için türbin ve sensör sağlıyor ve bakımını yapıyor."),
        ("cp1251", "Компания поставляет турбины и датчики для морских электростанций."),
    ],
)
def test_other_legacy_encodings_are_recognised(encoding, text):
    reading = read("a.txt", text.encode(encoding))
    assert (reading.documents[0].text, "It was read as" in reading.remarks[0]) == (text, True)


def test_a_stray_byte_costs_only_itself():
    reading = read("a.txt", "Café Müller is open ".encode() + b"\xff today.")
    assert reading.documents[0].text == "Café Müller is open \ufffd today."
    assert reading.remarks == ["1 character could not be decoded."]


def test_markdown_leaves_out_embedded_pictures_and_reads_a_folded_title():
    text = f"---\n# x\ntitle: >-\n  Pump\n manual\n---\n![](data:image/png;base64,{'A' * 999})"
    [document] = read("a.md", text.encode()).documents
    assert (document.title, len(document.text) < 99) == ("Pump manual", True)


def test_a_record_with_its_prose_in_another_field_is_remarked_on():
    line = json.dumps({"_id": 1.5, "title": "Pumps", "body": "About pumps. " * 20})
    reading = read("a.jsonl", line.encode())
    assert (reading.documents[0].record_id, "not: body" in reading.remarks[0]) == ("1.5", True)


def test_markdown_front_matter_gives_the_title_and_code_holds_no_headings():
    text = b'---\ntitle: "Pump manual"\n---\n## Use\n\n```sh\n# not a heading\n```\n'
    [document] = read("a.md", text).documents
    assert document.title == "Pump manual"
    assert [block.headings for block in document.blocks] == [(), ("Use",)]


def test_a_bad_jsonl_line_is_named_and_costs_only_itself():
    lines = [
        '{"_id": 1, "text": "One\u2028line", "price": 3}',
        "{oops",
        "",
        '{"_id": "1", "text": "x"}',
        '{"_id": "e"}',
    ]
    reading = read("a.jsonl", "\n".join(lines).encode())
    [document] = reading.documents
    assert (document.record_id, document.metadata) == ("1", {"price": 3})
    assert reading.problems == [
        "Left out: line 2 is not valid JSON, line 4 repeats the id 1, "
        'line 5 has no "text" or "title".'
    ]


def test_pdf_paragraphs_have_pages_and_headings():
    pages = [[("Manual", 24), ("Pumps", 16), (BODY, 11)], [("Valves", 16), (BODY, 11)]]
    [document] = read("a.pdf", pdf(pages)).documents
    assert (document.title, document.pages) == ("Manual", 2)
    assert [(b.page, b.headings, document.text[b.start : b.end]) for b in document.blocks] == [
        (1, ("Manual", "Pumps"), BODY),
        (2, ("Manual", "Valves"), BODY),
    ]


def test_a_scanned_page_is_reported():
    [problem] = read("a.pdf", pdf([[(BODY, 11)], None])).problems
    assert "only pictures were not read: 2" in problem


def test_a_pdf_opens_with_its_password():
    assert read("a.pdf", pdf([[(BODY, 11)]], "pw"), password="pw").documents[0].text == BODY


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.pdf", pdf([[(BODY, 11)]], "pw"), {}, "is password-protected"),
        (
            "a.pdf",
            pdf([[(BODY, 11)]], "pw"),
            {"password": "no"},
            "does not open with that password",
        ),
        ("a.pdf", b"Not a PDF at all.", {}, "is damaged, or is not a PDF"),
        ("a.pdf", pdf([None]), {}, "holds no text.*OCR"),
        ("a.pdf", pdf([None]), {"settings": IngestSettings(parse_timeout=0.001)}, "took over"),
        ("a.txt", b"", {}, "is empty"),
        ("a.md", b" \n\n", {}, "holds no text"),
        ("a.txt", bytes(range(256)) * 4, {}, "is not text"),
        ("a.jsonl", b"[1, 2]", {}, "holds no text.*line 1 is not a JSON object"),
        ("a.exe", b"MZ", {}, "is not in a format that can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(name, content, options, message):
    with pytest.raises(UnreadableFileError, match=f"{name} {message}"):
        read(name, content, **options)


def test_public_pdfs_yield_their_phrases():
    for name, facts in json.loads(public("documents.json").read_text()).items():
        if name.endswith(".pdf") and not facts.get("needs_ocr"):
            content = public(f"documents/{name}").read_bytes()
            [document] = read(name, content, password=facts.get("password")).documents
            text = " ".join(document.text.split())
            assert [phrase for phrase in facts["must_contain"] if phrase not in text] == [], name
