import io
import json
import re
import zipfile

import pytest

from rag import UnreadableFileError
from rag.core.config.settings import IngestSettings
from tests.helpers.files import blocks, pdf, read
from tests.helpers.needs import public

BODY = "The body text is set in the type size that is most common in the file."
with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
    package.writestr("big.xml", b" " * 5_000_000)
BOMB = stream.getvalue()


def test_markdown_leaves_out_embedded_pictures_and_reads_a_folded_title():
    text = f"---\n# x\ntitle: >-\n  Pump\n manual\n---\n![](data:image/png;base64,{'A' * 999})"
    [document] = read("a.md", text.encode()).documents
    assert (document.title, len(document.text) < 99) == ("Pump manual", True)


def test_a_record_with_its_prose_in_another_field_is_remarked_on():
    line = json.dumps({"_id": 1.5, "text": "Pumps.", "notes": "About pumps. " * 20})
    reading = read("a.jsonl", line.encode())
    assert (reading.documents[0].record_id, reading.remarks[0][:20]) == (
        "1.5",
        "Not searched: notes.",
    )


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
        "Left out: line 2 is not valid JSON, line 4 repeats the id 1, line 5 has no text."
    ]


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
        (
            "a.pdf",
            pdf([None]),
            {"settings": IngestSettings(ocr=False)},
            "holds no text.*ingest.ocr",
        ),
        ("a.pdf", pdf([None] * 3), {"settings": IngestSettings(max_pages=2)}, "has 3 pages, over"),
        ("a.docx", b"PK and no more", {}, "is damaged, or was not made by Word"),
        ("a.pptx", BOMB, {}, "is damaged, or was not made by PowerPoint"),
        ("a.xlsx", BOMB, {"settings": IngestSettings(max_unpacked_mb=1)}, "unpacks to 5 MB, over"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), {}, "is password"),
        ("a.doc", b"\xd0\xcf\x11\xe0", {}, "is not in a format.*Save it as DOCX"),
        ("a.png", b"No picture.", {}, "is damaged, or is not a picture"),
        ("a.html", b"<nav><a>Home</a></nav>", {}, "holds no text"),
        ("a.csv", b";;\n;;\n", {}, "holds no text"),
        ("a.json", b'{"a": [1,\n2', {}, "is not valid JSON.*line 2"),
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


def test_json_is_records_or_a_tree():
    records = read("a.json", '[{"id": 7, "name": "Pump", "sizes": [1, 2]}, {"text": "Valve."}]')
    assert [d.text for d in records.documents] == ["Pump\n\n- sizes: 1, 2", "Valve."]
    moved_down = read("a.json", '[{"text": "New."}, {"x": 1}, {"text": "Valve."}]')
    assert moved_down.documents[2].record_id == records.documents[1].record_id
    tree = {"site": "Oslo", "staff": [{"name": "Ada", "role": "lead"}, {"name": "Omar"}]}
    assert blocks(read("a.json", json.dumps(tree, indent=2))) == [
        ("", "- site: Oslo"),
        ("staff", "- name: Ada\n- role: lead"),
        ("staff", "- name: Omar"),
    ]


def test_code_is_split_by_function():
    code = "import os\n\nclass Pump:\n    # Starts it.\n    @safe\n    def start(self):\n"
    code += "        def inner():\n            pass\n        return 1\n\ndef stop():\n    pass\n"
    found = blocks(read("a.py", code))
    assert [heading for heading, _ in found] == ["", "Pump > start", "stop"]
    assert (found[1][1][:12], found[1][1][-8:]) == ("# Starts it.", "return 1")
    java = "class Pump {\n  int rate() {\n    return 4;\n  }\n}\n"
    assert blocks(read("A.JAVA", java))[1] == ("Pump > rate", "int rate() {\n    return 4;\n  }")


def test_html_keeps_content_and_captions_but_not_navigation():
    page = """<meta charset="iso-8859-2"><title>Site</title><script>track()</script>
        <header>Shop <a>Login</a></header><ul><li><a>Home</a><li><a>About</a></ul>
        <div class="has-sidebar"><h1>Pumps</h1>
        <p>They <b>move</b>\n water<sup><a>[1]</a></sup> in Łódź.
        <figure><img alt="A red pump" src="http://127.0.0.1:9/x"><figcaption>Model A</figure>
        <h2 id="cookie-policy">Cookies</h2><ol start=3><li><p>Third<li>Fourth</ol>
        <table><tr><th rowspan=2>Part<th colspan=2>Price<tr><th>net<th>gross
        <tr><td>Seal<td>4<td>5</table></div><div class="cookie-banner">Accept all</div>
        <footer>Copyright</footer>"""
    reading = read("a.html", page.encode("iso-8859-2"))
    assert reading.documents[0].title == "Pumps"
    assert blocks(reading) == [
        *(("Pumps", text) for text in ("They move water in Łódź.", "A red pump", "Model A")),
        ("Pumps > Cookies", "3. Third"),
        ("Pumps > Cookies", "4. Fourth"),
        ("Pumps > Cookies", "| Part | Price net | Price gross |\n|-|-|-|\n| Seal | 4 | 5 |"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'Part,Price\n"Seal; red","4,50"\nNut,2\n',
        'Part;Price\r\n"Seal; red";4,50\r\n\r\n;\r\nNut;2',
        "sep=|\nPart|Price\nSeal; red|4,50\nNut|2",
        "Price list, May\t\t\n\n\tPart\tPrice\n\tSeal; red\t4,50\n\tNut\t2\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    [(title, table)] = blocks(read("A.CSV", text.encode(encoding)))
    assert table == "| Part | Price |\n|-|-|\n| Seal; red | 4,50 |\n| Nut | 2 |"
    assert title == "Price list, May" * ("May" in text)


def test_a_quotation_mark_that_never_closes_swallows_no_rows():
    reading = read("a.csv", 'Part,Size\n"Pipe,3\nNut,2\n')
    assert (blocks(reading)[0][1][-11:], reading.remarks[0][-3:]) == ("| Nut | 2 |", " 2.")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            ",2023,,2024,\nSite,Q1,Q2,Q1,Q2\nYork,1,2,3,4",
            "| Site | 2023 Q1 | 2023 Q2 | 2024",
        ),
        (
            "a.csv",
            "Site,In,,Out,\n,2023,2024,2023,2024\nYork,1,2,3,4",
            "| Site | In 2023 | In 2024",
        ),
        ("a.csv", "Part,In,,Out,\nNut,1,kg,2,kg\nPin,3,g,4,g", "| Nut | 1 | kg | 2 | kg |"),
        ("a.html", "<pre>one<br>two</pre>", "one\ntwo"),
        ("a.csv", "5,5,7", "5\n5\n7"),
        ("a.csv", ",2023\nSales,10\nCosts,4", "|  | 2023 |\n|-|-|"),
        ("a.csv", "Account,12\nPeriod,Q1\nDay,Text,Sum\n1,x,2", "| Day | Text | Sum |\n|-|"),
        ("a.csv", "Part,Sum\nNut,2,spare\nSeal,3,", "| Part | Sum |  |\n|-|"),
        ("a.html", "<table><tr><th>Share<th>Sum<tr><td class=share>2%<td>4</table>", "| 2% | 4 |"),
        ("a.html", f"<p>{BODY} <span class=share-price>41</span>", "file. 41"),
        ("a.html", "<h2><button>Refunds?</button></h2><p>Yes.", "Refunds?"),
        ("a.html", "<table><tr><th>A<th>B<tr><td>x<td><img alt=Yes></table>", "| x | Yes |"),
        ("a.html", "<b>10</b><sup>6</sup> m<sup>2</sup> <del>9</del>8", "10^6 m2 8"),
        pytest.param("a.html", "<font>x<br>" * 1200 + "End.", "End.", id="never closed"),
        ("a.jsonl", '{"id": "INV-7", "text": null, "to": "Acme"}', "- id: INV-7\n- to: Acme"),
        ("a.log", "\x1b[31mERROR\x1b[0m disk", "ERROR disk"),
        ("a.md", "Certified.[^1]\n\n[^1]: ISO-9001", "[^1]: ISO-9001"),
    ],
)
def test_no_value_is_dropped_moved_or_run_together(name, content, expected):
    assert expected in " ".join(" ".join(block) for block in blocks(read(name, content)))


def test_public_documents_yield_their_phrases():
    for name, facts in json.loads(public("documents.json").read_text()).items():
        if re.search(r"_\d{3}p\.", name):  # hundreds of pages take too long
            continue
        reading = read(
            name, public(f"documents/{name}").read_bytes(), password=facts.get("password")
        )
        text = " ".join(reading.documents[0].text.split())
        assert [phrase for phrase in facts["must_contain"] if phrase not in text] == [], name
        assert not reading.problems, name
