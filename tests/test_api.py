import json
import shutil
import sys
import time
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from rag.core.paths import DEMO_FOLDER
from rag.serve.cli import main
from tests.support.files import write
from tests.support.servers import free_port, running_app

THROUGHLINE = Path(sys.executable).with_name("throughline")


@pytest.fixture(scope="module")
def database(demo_file, tmp_path_factory):
    return shutil.copy(demo_file, tmp_path_factory.mktemp("api") / "kb.duckdb")


@pytest.fixture(scope="module")
def http(database):
    port = free_port()
    command = [THROUGHLINE, "--db", database, "ui", "--port", str(port)]
    with (
        running_app(command, port=port, log=database.with_name("log"), cwd=database.parent) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=120) as client,
    ):
        yield client


def test_search_stats_and_health(http, database):
    reply = http.post("/api/search", json={"query": "Project Kestrel", "top_k": 2}).json()
    assert [result["document"] for result in reply["results"]][:1] == ["projects/kestrel.md"]
    assert len(reply["results"]) == 2
    assert http.get("/api/stats").json()["documents"] == 47
    assert http.get("/api/health").json()["database"] == str(database)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "example.com"},
        {"Host": "localhost.example.com", "Origin": "http://localhost.example.com"},
    ],
)
def test_a_foreign_origin_or_host_is_refused(http, headers):
    assert http.post("/api/search", json={"query": "tide"}, headers=headers).status_code == 403
    assert http.get("/", headers=headers).status_code == 403


def test_the_apps_own_origin_is_served(http):
    assert http.get("/api/stats", headers={"Origin": str(http.base_url)}).status_code == 200


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("search", {"query": "?"}, 400, "no words"),
        ("search", {"query": "x", "top_k": 0}, 422, "top_k"),
        ("search", {"query": "x", "topk": 1}, 422, "topk"),
        ("show", {"name": "nothing.md"}, 404, "nothing.md"),
        ("nowhere", {}, 404, "Not Found"),
    ],
)
def test_errors_have_one_shape(http, route, body, status, message):
    response = http.post(f"/api/{route}", json=body)
    assert response.status_code == status
    assert message in response.json()["error"]["message"]


@pytest.fixture
def run(http, database, tmp_path, monkeypatch):
    """Run a command here, while the app holds the file in its own process."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        main, ["--db", *map(str, (database, *arguments))], catch_exceptions=False
    )


def test_the_command_line_works_while_the_app_holds_the_file(run, tmp_path):
    write(tmp_path, "otter.txt", "The office otter is called Pebble.")
    assert run("ingest", "otter.txt").exit_code == 0
    assert json.loads(run("stats", "--json").stdout)["documents"] == 48
    assert "1. otter.txt" in run("search", "otter").stdout
    asked = json.loads(
        run("ask", "What is the otter called?", "--conversation", "new", "--json").stdout
    )
    assert "Pebble. [1]" in asked["answer"]
    assert "> The office otter" in run("transcript", asked["conversation"]).stdout
    assert "Pebble" in run("show", "./otter.txt").stdout
    assert "recall@5" in run("evaluate", DEMO_FOLDER).stdout
    assert run("delete", "otter.txt").exit_code == 0
    assert (run("show", "otter.txt").exit_code, run("search", "?").exit_code) == (1, 2)


def test_backup_and_restore_work_while_the_app_runs(http, run):
    def daily():
        jobs = http.get("/api/jobs").json()["jobs"]
        return [job["state"] for job in jobs if job["name"] == "back up"]

    for _ in range(600):
        if daily() == ["done"]:
            break
        time.sleep(0.1)
    assert run("backup", "copy.duckdb").exit_code == 0
    http.post("/api/delete", json={"name": "kestrel.md"}).raise_for_status()
    run("restore", "copy.duckdb")
    assert http.post("/api/show", json={"name": "kestrel.md"}).status_code == 200
    assert http.post("/api/check", json={}).json()["ok"]
    assert daily() == ["done"]
