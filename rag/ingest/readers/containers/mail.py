"""A mail message, by the standard library. Its attachments become files of their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parsedate
from mimetypes import guess_extension
from typing import NamedTuple, cast

from rag.core.errors import SettingsError, UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile
from rag.ingest.readers.common.html_tree import parse_html
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.html import PageWriter
from rag.ingest.readers.text import paragraphs
from rag.text.encoding import check_encoding, decode

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_LARGEST_LOGO = 30_000  # bytes; a larger picture may be a photograph of a document
_LONGEST_NAME = 80  # characters of a subject


class Body(NamedTuple):
    """A message's text, or one piece of it where attachments lie between."""

    text: str
    is_html: bool


def read(source: SourceFile) -> ReadResult:
    """Read an EML file as one document."""
    message = parse(source.content)
    headers = headers_of(message)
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
        elif len(content) > _LARGEST_LOGO or not _is_set_into_the_text(part):
            name = (
                part.get_filename() or f"attachment{guess_extension(part.get_content_type()) or ''}"
            )
            attachments.append(Attachment(name.replace("/", " "), content))
    return as_document(source, headers, bodies, attachments)


def parse(content: bytes) -> EmailMessage:
    """Parse a message."""
    return message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)


def headers_of(message: EmailMessage) -> dict[str, str]:
    """Return the usual headers as they were written. The strict parser drops a faulty address."""
    written = {name.title(): " ".join(value.split()) for name, value in message.raw_items()}
    found = {}
    for name in filter(written.get, _HEADERS):
        text = written[name].encode("utf-8", "surrogateescape")
        found[name] = str(policy.default.header_factory("Subject", decode(text, name).text))
    return found


def file_name(message: EmailMessage) -> str:
    """Name a message that is not a file of its own, by its day and its subject."""
    headers = headers_of(message)
    sent = parsedate(headers.get("Date", ""))
    subject = headers.get("Subject", "message").replace("/", " ").replace("\\", " ")
    day = ["{}-{:02}-{:02}".format(*sent)] if sent else []
    return " ".join([*day, *subject[:_LONGEST_NAME].split()]) + ".eml"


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
    """Yield the leaves of a message. Of alternative texts it takes the best."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_parts(cast(EmailMessage, each))) for each in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        texts = [
            own for own in children if own and own[0].get_content_subtype() in ("plain", "html")
        ]
        others = [own for own in children if own not in texts]  # such as an invitation
        children = [*sorted(texts, key=_merit)[-1:], *others]
    for own in children:
        yield from own


def _merit(parts: list[EmailMessage]) -> int:
    """Count an alternative's words. HTML keeps tables, so it wins unless it has far fewer."""
    text = "".join(
        cast(bytes, x.get_payload(decode=True) or b"").decode("latin-1")
        for x in parts
        if x.get_content_maintype() == "text"
    )
    if parts[0].get_content_subtype() != "html":
        return len(text.split())
    return 3 * len(" ".join(parse_html(text).xpath("//body//text()")).split())


def _is_set_into_the_text(part: EmailMessage) -> bool:
    is_picture = part.get_content_maintype() == "image"
    return is_picture and bool(part["Content-ID"]) and not part.is_attachment()


def _decoded(source: SourceFile, content: bytes, declared: str | None) -> str:
    """Senders often declare a charset that does not exist, or that the text is not in."""
    if declared and not source.encoding:
        with suppress(SettingsError, UnreadableFileError):
            check_encoding(declared)
            return decode(content, source.name, declared).text
    return decode(content, source.name, source.encoding).text
