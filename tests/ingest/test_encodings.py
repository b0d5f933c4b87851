import pytest

from rag import SettingsError, UnreadableFileError
from tests.helpers.files import read

RUSSIAN = "Компания поставляет турбины и датчики для морских электростанций."
JAPANESE = "この製品は日本で作られています。保証期間は一年間です。"
POLISH = "Spółka dostarcza turbiny i czujniki, które są używane przez elektrownie."
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    text = "Café Müller’s price is €5.\n\nSecond paragraph.\n"
    [document] = read("A.TXT", text.replace("\n", "\r\n").encode(encoding)).documents
    assert document.text == text
    assert len(document.blocks) == 2


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("GB18030", "所有董事均已出席了审议本次季报的董事会会议，公司负责人保证报告真实。"),
        ("CP932", JAPANESE),
        ("CP932", "保証期間は一年間です。"),
        ("EUC-JP", JAPANESE),
        ("KOI8-R", RUSSIAN),
        ("Windows-1250", POLISH),
        ("Windows-1251", RUSSIAN),
        ("Windows-1252", "Plain text. " * 30_000 + "Café Müller’s"),
        ("Windows-1253", "Η εταιρεία προμηθεύει τουρμπίνες και αισθητήρες για σταθμούς παραγωγής."),
        ("Windows-1254", "Şirket, deniz santralleri için türbin ve sensör sağlıyor."),
        ("UTF-16", RUSSIAN),
    ],
    ids=lambda value: value[:12],
)
def test_a_legacy_encoding_is_detected_and_named(encoding, text):
    reading = read("a.txt", text.encode(encoding))
    assert reading.documents[0].text == text
    assert reading.remarks[0].startswith(f"It was read as {encoding}.")


@pytest.mark.parametrize("content", [b"Plain text.", "Café".encode(), "Café".encode("utf-8-sig")])
def test_ascii_and_utf_8_need_no_remark(content):
    assert read("a.txt", content).remarks == []


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.py", "a.html", "a.csv", "a.json"])
def test_every_text_reader_takes_a_named_encoding(name):
    reading = read(name, f'"{POLISH}"'.encode("iso-8859-2"), encoding="iso-8859-2")
    assert POLISH in reading.documents[0].text


def test_a_stray_byte_costs_only_itself_when_the_encoding_is_named():
    reading = read("a.txt", "Café Müller is open ".encode() + b"\xff today.", encoding="utf-8")
    assert reading.documents[0].text == "Café Müller is open \ufffd today."
    assert reading.remarks[0] == "1 character could not be decoded."


@pytest.mark.parametrize("content", [RUSSIAN.encode("koi8-r"), "Café au lait".encode("cp1252")])
def test_a_wrong_encoding_is_refused(content):
    with pytest.raises(UnreadableFileError, match=r"a\.txt is not utf-8 text.*Name another"):
        read("a.txt", content, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["klingon", "base64", "idna", "", "a\0", 8])
def test_an_unknown_encoding_is_refused_before_anything_is_read(workbench, encoding):
    with pytest.raises(SettingsError, match="There is no text encoding"):
        workbench.upload([("a.txt", b"Text.")], encoding=encoding)


def test_a_named_encoding_stays_with_a_file_until_its_bytes_change(workbench, tmp_path):
    file = tmp_path / "a.txt"
    file.write_bytes(POLISH.encode("iso-8859-2"))
    assert "It was read as" in workbench.ingest(file).files[0].message

    [named] = workbench.ingest(file, encoding="iso-8859-2").files
    assert named.status == "updated"
    assert "It was read as iso-8859-2." in named.message
    assert workbench.ingest(file).files[0].status == "unchanged"
    workbench.jobs.run(workbench.tasks.reindex("a.txt"))
    assert workbench.show("a.txt")[0].text == POLISH

    file.write_text(RUSSIAN, encoding="utf-8")
    workbench.ingest(file)
    assert workbench.show("a.txt")[0].text == RUSSIAN
