"""Mailboxes. Each message becomes a file of its own."""

from contextlib import closing
from mailbox import mbox
from pathlib import Path
from tempfile import TemporaryDirectory

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile
from rag.ingest.readers.containers.mail import file_name, parse


def read(source: SourceFile) -> ReadResult:
    """Split a mailbox into its messages."""
    with TemporaryDirectory() as folder:  # the library reads only from a path
        (path := Path(folder, "mailbox")).write_bytes(source.content.removeprefix(b"\xef\xbb\xbf"))
        with closing(mbox(path, create=False)) as mailbox:
            messages = [mailbox.get_bytes(key) for key in mailbox.iterkeys()]
    if not messages:
        raise UnreadableFileError(f"{source.name} is not a mailbox: no line starts with “From ”.")
    return ReadResult([], attachments=[Attachment(file_name(parse(x)), x) for x in messages])
