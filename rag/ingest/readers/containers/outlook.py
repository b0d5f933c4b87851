"""Outlook's MSG files, by python-oxmsg."""

from dataclasses import replace
from email.utils import format_datetime

from oxmsg import Message

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile
from rag.ingest.readers.containers.mail import Body, as_document
from rag.text.humanize import pluralize


def read(source: SourceFile) -> ReadResult:
    """Read a message as one document."""
    try:
        message = Message.load(source.content)
    except (ValueError, OSError):
        raise UnreadableFileError(
            f"{source.name} is damaged, or was not made by Outlook. Save it again, or as EML."
        ) from None
    headers = {
        "From": message.sender or "",
        "To": ", ".join(f"{each.name} <{each.email_address}>" for each in message.recipients),
        "Date": format_datetime(message.sent_date) if message.sent_date else "",
        "Subject": message.subject,
    }
    body = Body(message.html_body or message.body or "", is_html=bool(message.html_body))
    files = [
        Attachment(each.file_name or "attachment", each.file_bytes)
        for each in message.attachments
        if each.file_bytes
    ]
    reading = as_document(source, headers, [body], files)
    if not (unread := len(message.attachments) - len(files)):
        return reading
    problem = f"Not read: {pluralize(unread, 'attached Outlook item')}. Save each as a file."
    return replace(reading, problems=[*reading.problems, problem])
