"""Ingesting on a Ray cluster, which the tests start on loopback."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from rag import ClusterError, SettingsError
from rag.core.documents import ignore_progress
from rag.ingest import pipeline
from rag.ingest.workers import ray_cluster, ray_driver
from rag.ingest.workers.ray_cluster import RayCluster
from rag.models.embedder import OnnxMiniLM
from tests.helpers import ray_head
from tests.helpers.api import bearer, serving
from tests.helpers.files import pdf, query, write, write_records

ROOT = Path(__file__).parents[2]
TIMES = {"files": "ingested_at, seconds", "versions": "ingested_at", "meta": "token"}


@pytest.fixture
def address(monkeypatch):
    for name, value in (ray_head.VARIABLES | {"PYTHONPATH": str(ROOT)}).items():
        monkeypatch.setenv(name, value)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,  # short, since sockets go in it
        subprocess.Popen([sys.executable, "-m", ray_head.__name__, folder], **pipes) as head,
    ):
        found = head.stdout.readline().strip()
        assert found.startswith("127.0.0.1:")
        yield found


def dying_once(mark, work, *arguments):
    """On a worker: the first to get here is killed, with its work done and not handed back."""
    made = work(*arguments)
    with suppress(FileExistsError):
        mark.touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)
    return made


def rows(workbench):
    tables = {table for (table,) in query(workbench, "SELECT table_name FROM duckdb_tables()")}
    columns = {table: f"* EXCLUDE ({times})" for table, times in TIMES.items()}
    return {
        table: query(workbench, f"SELECT {columns.get(table, '*')} FROM {table} ORDER BY ALL")
        for table in tables - {"jobs", "job_items", "changes"}
    }


def test_a_cluster_gives_the_rows_of_a_local_ingest_though_a_worker_is_killed(
    address, open_workbench, tmp_path, monkeypatch
):
    folder, mark, start = tmp_path / "in", tmp_path / "killed", RayCluster.start
    write(folder, "a.md", "# Ada Byron\n\n" + "She met Charles Babbage in London. " * 60)
    write(folder, "broken.pdf", "No PDF.")
    write(folder, "locked.pdf", pdf([[("Charles Babbage built an engine.", 11)]], "sesame"))
    write(folder, "unknown.bin", "Nothing.")
    write_records(folder, {f"r{n}": (f"Buoy {n}", f"Ada Byron set it {n}th.") for n in range(20)})
    monkeypatch.setattr(pipeline, "_DOCUMENTS_PER_TRANSACTION", 6)
    here, there = open_workbench("here.duckdb"), open_workbench("there.duckdb")
    expected = here.ingest(folder, password="sesame")

    def start_fatally(own, work, *arguments):
        is_fatal = work.__name__ == "_embed"
        return start(own, partial(dying_once, mark, work) if is_fatal else work, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(RayCluster, "start", start_fatally)
        patch.setattr(OnnxMiniLM, "_encode", None)  # the writer embeds and parses nothing
        patch.setattr("rag.ingest.workers.local.run_in_subprocess", None)
        report = there.ingest(folder, password="sesame", ray=address)
    assert mark.exists()
    outcomes = [[(f.path, f.status, f.message) for f in each.files] for each in (report, expected)]
    assert outcomes[0] == outcomes[1]
    assert [f.status for f in report.files] == ["added", "failed", "added", "added", "skipped"]
    assert rows(there) == rows(here)

    with RayCluster(address, ignore_progress) as lost:
        lost._relay.process.kill()
        with pytest.raises(ClusterError, match="was lost"):
            lost.start(abs, 1)(lambda: None)


def test_a_worker_with_other_code_refuses():
    assert isinstance(pickle.loads(ray_driver.work("another", pickle.dumps(int))), ClusterError)


def test_a_wrong_address_a_dead_one_and_a_missing_extra_are_named(
    workbench, tmp_path, dead_url, monkeypatch
):
    file, dead = write(tmp_path, "a.txt", "Ants."), dead_url.removeprefix("http://")
    for wrong in ("", "local", "ray://127.0.0.1:1", "127.0.0.1:99999"):
        with pytest.raises(SettingsError, match="HOST:PORT"):
            workbench.ingest(file, ray=wrong)
    with pytest.raises(ClusterError, match=f"No Ray cluster answers at {dead}"):
        workbench.ingest(file, ray=dead)
    monkeypatch.setattr(ray_cluster, "find_spec", lambda _: None)
    with pytest.raises(SettingsError, match=r"\[ray\]"):
        workbench.ingest(file, ray=dead)
    assert not workbench.files()


def test_only_an_admin_may_name_a_cluster(tmp_path, dead_url):
    request = {"paths": [str(write(tmp_path, "a.txt", "Ants."))], "ray": dead_url[len("http://") :]}
    server = {"folders": [str(tmp_path)]}
    with serving(tmp_path / "kb.duckdb", bound="0.0.0.0", server=server) as http:
        keys = http.host.workbench().keys
        user, admin = (bearer(keys.add(role, role)) for role in ("user", "admin"))
        refused = http.post("/ingest", json=request, headers=user)
        assert (refused.status_code, "role admin" in refused.text) == (403, True)
        assert http.post("/ingest", json=request, headers=admin).status_code == 503
