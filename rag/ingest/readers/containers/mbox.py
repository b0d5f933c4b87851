"""Mailboxes. Each message becomes a file of its own."""

from contextlib import closing
from mailbox import mbox
from pathlib import Path
from tempfile import TemporaryDirectory

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import Attachment, ReadResult, SourceFile
from rag.ingest.readers.containers.mail import file_name, headers_of, parse


def read(source: SourceFile) -> ReadResult:
    """Split a mailbox into its messages."""
    with TemporaryDirectory() as folder:  # the library reads only from a path
        (path := Path(folder, "mailbox")).write_bytes(source.content.removeprefix(b"\xef\xbb\xbf"))
        with closing(mbox(path, create=False)) as mailbox:
            pieces = [mailbox.get_bytes(key, from_=True) for key in mailbox.iterkeys()]
    messages: list[bytes] = []
    for piece in pieces:
        if headers_of(parse(message := piece.partition(b"\n")[2])):
            messages.append(message)
        elif messages:  # a line of its text began with "From ", and was not escaped
            messages[-1] += b"\n" + piece
    if not messages:
        raise UnreadableFileError(f"{source.name} is not a mailbox: it holds no message.")
    return ReadResult([], attachments=[Attachment(file_name(parse(x)), x) for x in messages])
