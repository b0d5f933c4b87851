"""Files that hold other files."""

import io
import zipfile
from email.message import EmailMessage

import pytest

from rag import NotFoundError, UnreadableFileError
from tests.helpers.files import blocks, found, pdf, read, snapshot, write
from tests.helpers.outlook import msg

QUOTE = pdf([[("The installation of the shelving costs 740 euros.", 11)]])


def mail(subject, text, **attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Roth <zoe@depot.example>", subject
    message["Date"] = "Tue, 04 Mar 2025 09:12:00 +0000"
    message.set_content(text, charset="iso-8859-1", cte="quoted-printable")
    for name, content in attachments.items():
        message.add_attachment(
            content, "application", "octet-stream", filename=name.replace("_", ".")
        )
    return message


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def paths(workbench):
    return [each.path for each in workbench.files()]


def test_a_mail_is_read_with_its_headers_and_from_its_html():
    message = mail("Café prices", "Plain words.")
    message.add_alternative(
        "<table><tr><th>Cup<th>Price<tr><td>Mocha<td>3 €</table>", subtype="html"
    )
    message.get_payload(1).add_related(b"logo", "image", "png", cid="<logo>", disposition="inline")
    message.add_attachment(mail("Earlier: a/b", "Grüße"))
    reading = read("a.eml", message.as_bytes())
    (_, headers), (_, table) = blocks(reading)
    assert reading.documents[0].title == "Café prices"
    assert "- From: Zoë Roth <zoe@depot.example>" in headers
    assert "| Mocha | 3 € |" in table
    [(name, content)] = reading.attachments
    assert (name, blocks(read(name, content))[1][1]) == ("2025-03-04 Earlier: a b.eml", "Grüße")


def test_a_faulty_header_or_an_empty_html_part_loses_nothing():
    message = mail("Hi", "The new price is 12 euros.")
    message.add_alternative('<img src="https://a.test/x.png">', subtype="html")
    content = b"Cc: a@; b@x.org\n" + message.as_bytes()
    (_, headers), (_, body) = blocks(read("a.eml", content))
    assert ("- Cc: a@; b@x.org" in headers, body) == (True, "The new price is 12 euros.")
    box = b"From zoe\n" + mail("Hi", "Hello.\n\nFrom Tuesday it is 11.").as_bytes()
    [(name, whole)] = read("a.mbox", box).attachments
    assert blocks(read(name, whole))[-1][1] == "From Tuesday it is 11."


def test_an_outlook_message_is_read_with_its_attachment():
    reading = read("a.msg", msg("Shelving", "The quote is attached.", "quote.txt", b"740 euros"))
    assert (reading.documents[0].title, blocks(reading)[1][1]) == (
        "Shelving",
        "The quote is attached.",
    )
    assert reading.attachments == [("quote.txt", b"740 euros")]


@pytest.mark.parametrize(
    "name", ["a.eml", "a.msg", "a.mbox", "a.zip", "a.epub", "a.odt", "a.rtf", "a.xls"]
)
def test_a_file_that_is_not_what_its_name_says_is_named(name):
    with pytest.raises(UnreadableFileError, match=f"{name} is (damaged|not)"):
        read(name, "Only some words.\n")


def test_attachments_are_files_that_come_and_go_with_their_mail(workbench, tmp_path):
    workbench.ingest(write(tmp_path, "other.txt", "Trains are slow."))
    before = snapshot(workbench)
    messages = [mail("Shelves", "See the quote.", quote_pdf=QUOTE), mail("Shelves", "Any news?")]
    box = b"".join(b"From zoe Tue Mar  4 09:12:00 2025\n" + x.as_bytes() + b"\n" for x in messages)
    [report] = workbench.ingest(write(tmp_path, "in.mbox", box)).files
    assert (report.status, report.documents, report.message) == ("added", 3, "It holds 2 files.")
    [best, *_] = workbench.search("cost of installing the shelving").passages
    assert (best.document, best.page) == ("in.mbox/2025-03-04 Shelves.eml/quote.pdf", 1)
    assert workbench.library.page_image(best).startswith(b"\x89PNG")
    assert "in.mbox/2025-03-04 Shelves (2).eml" in paths(workbench)
    assert not workbench.check().problems
    assert workbench.delete("in.mbox").documents == 3
    assert snapshot(workbench) == before


def test_a_changed_archive_is_followed_and_its_members_are_never_gone(workbench, tmp_path):
    members = {"a.txt": "Ann sails.", "b/b.txt": "Bo rows.", "__MACOSX/._a.txt": "x", "c.exe": "MZ"}
    write(tmp_path, "in/x.zip", zipped(members))
    [first] = workbench.ingest(tmp_path / "in").files
    assert first.message.endswith("Passed over, in no known format or with no text: c.exe.")
    assert [each.status for each in workbench.ingest(tmp_path / "in", remove_gone=True).files] == [
        "unchanged"
    ]
    write(tmp_path, "in/x.zip", zipped({"a.txt": "Ann sails.", "../d.txt": "Di swims."}))
    [second] = workbench.ingest(tmp_path / "in").files
    assert (second.status, second.embedded) == ("updated", 1)
    assert paths(workbench) == ["x.zip", "x.zip/a.txt", "x.zip/d.txt"]


def test_a_member_that_fails_costs_only_itself_and_can_be_retried(workbench):
    locked = pdf([[("The code is 4711.", 11)]], password="pw")
    report = workbench.upload([("x.zip", zipped({"a.txt": "Ann sails.", "b.pdf": locked}))])
    assert (report.files[0].status, paths(workbench)) == ("partial", ["x.zip", "x.zip/a.txt"])
    assert "x.zip/b.pdf is password-protected" in report.files[0].message
    workbench.jobs.retry(report.job, password="pw")
    workbench.jobs.wait(report.job)
    assert found(workbench.search("code"))[0] == "x.zip/b.pdf"
    assert all(each.is_whole for each in workbench.files())


def test_archives_in_archives_end_at_a_named_limit(open_workbench):
    workbench, nested = open_workbench(ingest={"max_unpacked_mb": 0.05}), b"Deep down."
    for name in ["a.txt", *["a.zip"] * 7]:
        nested = zipped({name: nested})
    wide = zipped({f"{n}.zip": zipped({"a.txt": f"Word {n}." + " " * 30_000}) for n in range(2)})
    deep, large = workbench.upload([("deep.zip", nested), ("wide.zip", wide)]).files
    assert "lies too deep" in deep.message
    assert "wide.zip/1.zip/a.txt lies past the limit of ingest.max_unpacked_mb" in large.message


def test_a_purge_reaches_an_attachment_in_the_original_of_its_mail(workbench):
    message = mail("Shelves", "See the quote.", a_pdf=QUOTE, b_txt=b"Bo rows.").as_bytes()
    workbench.upload([("m.eml", message)])
    assert "The stored original of uploads/m.eml held it" in " ".join(
        workbench.purge("a.pdf").notes
    )
    with pytest.raises(NotFoundError):
        workbench.library.original("m.eml")
    assert [each.location for each in workbench.purge("m.eml").deleted] == [
        "uploads/m.eml/b.txt",
        "uploads/m.eml",
    ]
    assert workbench.library.deleted() == []
