"""Uploads and the real ClamAV daemon, which knows one signature of our own."""

import io
import os
import shutil
import socket
import subprocess
import time
import zipfile
from base64 import b64encode

import pytest

from rag import UnreadableFileError
from tests.helpers.api import serving
from tests.helpers.needs import missing
from tests.helpers.servers import free_port

MARKER = b"a harmless phrase that stands in for a virus"


@pytest.fixture(scope="module")
def clamd(tmp_path_factory):
    """Give its two addresses."""
    program = shutil.which("clamd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        missing("no clamd; install Debian's clamav-daemon")
    folder, port = tmp_path_factory.mktemp("clamd"), free_port()
    (folder / "own.ndb").write_text(f"Throughline.Test:0:*:{MARKER.hex()}\n")
    (folder / "clamd.conf").write_text(
        f"Foreground yes\nDatabaseDirectory {folder}\nLocalSocket {folder}/s\n"
        f"TCPAddr 127.0.0.1\nTCPSocket {port}\nStreamMaxLength 1M\n"
    )
    with subprocess.Popen([program, "-c", folder / "clamd.conf"]) as daemon:
        for _ in range(300):
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(f"{folder}/s") == 0:
                    break
            time.sleep(0.1)
        yield {"socket": f"{folder}/s", "port": f"127.0.0.1:{port}"}
        daemon.kill()


@pytest.mark.parametrize("kind", ["socket", "port"])
def test_only_clean_uploads_are_stored(clamd, open_workbench, kind):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.txt", MARKER)
    workbench = open_workbench(ingest={"clamd": clamd[kind]})
    uploads = {
        "clean.txt": b"Ann sails.",
        "bad.txt": b"Before. " * 20_000 + MARKER,
        "bad.zip": packed.getvalue(),
        "large.txt": b"Long. " * 2_000_000,
    }
    clean, bad, zipped, large = workbench.upload(uploads.items()).files
    assert [each.status for each in (clean, bad, zipped, large)] == ["added", *["failed"] * 3]
    assert all("scanner found Throughline.Test" in each.message for each in (bad, zipped))
    assert "Raise StreamMaxLength" in large.message
    with pytest.raises(UnreadableFileError, match="The image was refused"):
        workbench.ask("What is this?", image=MARKER)
    workbench.close()
    assert MARKER not in workbench.settings.store.path.read_bytes()


def test_with_the_scanner_down_uploads_are_refused_and_the_doctor_says_so(tmp_path, dead_url):
    with serving(
        tmp_path / "kb.duckdb", ingest={"clamd": dead_url.removeprefix("http://")}
    ) as http:
        uploaded = http.post("/upload", files={"files": ("a.txt", b"Ann sails.")})
        rows = {"name": "a.csv", "content": b64encode(b"a,b\n1,2").decode()}
        assert (uploaded.status_code, http.post("/preview", json=rows).status_code) == (503, 503)
        assert "Uploads are refused" in uploaded.json()["error"]["message"]
        assert http.get("/stats").json()["files"] == 0
        checks = {each["name"]: each["status"] for each in http.get("/system").json()["checks"]}
    assert checks["virus scan"] == "failed"
