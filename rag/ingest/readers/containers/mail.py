"""A mail message, by the standard library. Its attachments become files of their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from mimetypes import guess_extension
from typing import NamedTuple, cast

from rag.core.errors import SettingsError, UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.html import PageWriter
from rag.ingest.readers.text import paragraphs
from rag.text.encoding import check_encoding, decode

HEADERS = ("From", "To", "Cc", "Date", "Subject")

_LONGEST_NAME = 80  # characters of a subject


class Body(NamedTuple):
    """A message's text, or one piece of it where attachments lie between."""

    text: str
    is_html: bool


def read(source: SourceFile) -> ReadResult:
    """Read an EML file as one document."""
    message = parse(source.content)
    headers = {name: str(message[name]) for name in HEADERS if message[name]}
    if not headers:
        raise UnreadableFileError(
            f"{source.name} is not a mail message: it has no sender or subject."
        )
    bodies, attachments = [], []
    for part in _parts(message):
        if part.get_content_maintype() == "message" and part.is_multipart():
            inner = cast(EmailMessage, part.get_payload(0))
            attachments.append(Attachment(file_name(inner), inner.as_bytes()))
        elif not (content := cast(bytes, part.get_payload(decode=True))):
            continue
        elif part.get_content_type() in ("text/plain", "text/html") and not part.get_filename():
            text = _decoded(source, content, part.get_content_charset())
            bodies.append(Body(text, part.get_content_subtype() == "html"))
        elif part.is_attachment() or not (
            part["Content-ID"] and part.get_content_maintype() == "image"
        ):
            name = (
                part.get_filename() or f"attachment{guess_extension(part.get_content_type()) or ''}"
            )
            attachments.append(Attachment(name.replace("/", " "), content))
    return as_document(source, headers, bodies, attachments)


def parse(content: bytes) -> EmailMessage:
    """Parse a message."""
    return message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)


def file_name(message: EmailMessage) -> str:
    """Name a message that is not a file of its own, by its day and its subject."""
    sent = getattr(message["Date"], "datetime", None)
    subject = str(message["Subject"] or "message").replace("/", " ").replace("\\", " ")
    return (
        " ".join([*([f"{sent:%Y-%m-%d}"] if sent else []), *subject[:_LONGEST_NAME].split()])
        + ".eml"
    )


def as_document(
    source: SourceFile,
    headers: Mapping[str, str],
    bodies: Sequence[Body],
    attachments: Sequence[Attachment],
) -> ReadResult:
    """Write a message out under its headers."""
    pages = PageWriter(source, writer := DocumentBuilder())
    listed = {**headers, "Attachments": ", ".join(each.name for each in attachments)}
    writer.paragraph("\n".join(f"- {name}: {value}" for name, value in listed.items() if value))
    for text, is_html in bodies:
        if is_html:
            pages.write(text)
        else:
            for each in paragraphs(text):
                writer.paragraph(text[each.start : each.end])
    document = writer.document(title=headers.get("Subject", ""))
    return ReadResult([document], pages.problems, pages.remarks, attachments=attachments)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yield the leaves of a message. Of alternatives it takes HTML, which keeps tables."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_parts(cast(EmailMessage, each))) for each in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        rich = [own for own in children if any(x.get_content_subtype() == "html" for x in own)]
        children = (rich or children)[:1]
    for own in children:
        yield from own


def _decoded(source: SourceFile, content: bytes, declared: str | None) -> str:
    """Senders often declare a charset that does not exist, or that the text is not in."""
    if declared and not source.encoding:
        with suppress(SettingsError, UnreadableFileError):
            check_encoding(declared)
            return decode(content, source.name, declared).text
    return decode(content, source.name, source.encoding).text
