"""Scanning uploads with ClamAV's daemon, by its INSTREAM command."""

import socket
from contextlib import suppress

from rag.core.errors import UnreadableFileError, VirusScannerError

_SECONDS = 120
_CHUNK_BYTES = 1 << 16


def require_clean(name: str, content: bytes, clamd: str) -> None:
    """Scan some bytes, unless `clamd` is empty. It is the daemon's socket file, or HOST:PORT.

    Raises:
        UnreadableFileError: They hold a virus, or could not be scanned.
        VirusScannerError: The daemon does not answer.
    """
    if not clamd:
        return
    try:
        verdict = _verdict(content, clamd)
    except OSError as error:
        raise VirusScannerError(
            f"Uploads are refused, since the virus scanner at {clamd} does not answer "
            f"({error.strerror or error}). Start clamd, or empty the setting ingest.clamd."
        ) from None
    if verdict.endswith(" FOUND"):
        raise UnreadableFileError(
            f"{name} was refused: the virus scanner found {verdict.removesuffix(' FOUND')}."
        )
    if verdict != "OK":
        remedy = " Raise StreamMaxLength in clamd.conf." if "size limit" in verdict else ""
        cause = verdict.removesuffix(" ERROR").rstrip(".")
        raise UnreadableFileError(f"{name} was refused: it could not be scanned ({cause}).{remedy}")


def _verdict(content: bytes, clamd: str) -> str:
    with _connect(clamd) as connection:
        with suppress(ConnectionError):  # it hangs up on too much, and says so in its reply
            connection.sendall(b"nINSTREAM\n")
            for start in range(0, len(content), _CHUNK_BYTES):
                chunk = content[start : start + _CHUNK_BYTES]
                connection.sendall(len(chunk).to_bytes(4) + chunk)
            connection.sendall(bytes(4))
        with connection.makefile(encoding="utf-8", errors="replace") as lines:
            reply = lines.readline().strip()
    if not reply.endswith(("OK", "FOUND", "ERROR")):
        raise ConnectionError("it gave no verdict")
    return reply.removeprefix("stream: ")


def _connect(clamd: str) -> socket.socket:
    if not clamd.startswith("/"):
        host, _, port = clamd.rpartition(":")
        return socket.create_connection((host.strip("[]"), int(port)), _SECONDS)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_SECONDS)
    try:
        connection.connect(clamd)
    except OSError:
        connection.close()
        raise
    return connection
