import json
import re
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from rag import Workbench
from rag.core.config.paths import DEMO_FOLDER
from rag.serve.cli import main
from rag.serve.operations.base import ROUTES
from tests.helpers.api import events_of, serving
from tests.helpers.files import write
from tests.helpers.needs import ROOT
from tests.helpers.servers import free_port, running_app

THROUGHLINE = Path(sys.executable).with_name("throughline")
LEADER = "Who leads Project Kestrel?"


@pytest.fixture
def http(demo_copy, fake_ollama):
    with serving(demo_copy, llm={"base_url": fake_ollama.url}) as client:
        yield client


def test_search_query_and_the_graph(http):
    reply = http.post("/search", json={"query": "Project Kestrel", "top_k": 2}).json()
    assert [result["document"] for result in reply["results"]][:1] == ["projects/kestrel.md"]
    assert (len(reply["results"]), http.get("/stats").json()["documents"]) == (2, 51)
    body = {"query": LEADER, "top_k": 2, "model": ""}
    reply = http.post("/query", json=body).json()
    assert "Solvang" in reply["answer"]
    assert 0 < len(reply["sources"]) <= 2
    assert "Ingrid Solvang" in [node["name"] for node in reply["entity_graph"]["nodes"]]
    assert not http.post("/query", json=body | {"include_entities": False}).json()["entity_graph"]
    top = http.get("/graph?limit=5").json()
    assert len(top["nodes"]) == 5
    assert top["edges"]
    people = http.get("/graph", params={"entity": "Project Kestrel", "type": "person"}).json()
    assert {node["type"] for node in people["nodes"][1:]} == {"person"}
    assert http.get("/graph/export").json()["nodes"]
    page = http.get("/graph/export?format=html").headers
    assert (page["Content-Type"][:9], page["Content-Disposition"][:10]) == (
        "text/html",
        "attachment",
    )


def test_backups_at_one_moment_each_get_a_file_and_a_time_with_its_offset(http):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda _: http.post("/backup").json(), range(2)))
    assert len({each["path"] for each in made}) == 2
    assert datetime.fromisoformat(made[0]["made_at"]).tzinfo
    assert http.post("/backup", json={"file": made[0]["path"]}).status_code == 400


def test_errors_have_one_shape(http, monkeypatch):
    monkeypatch.setattr(Workbench, "stats", lambda _: 1 / 0)
    for method, path, body, status, message in [
        ("POST", "/search", {"query": "?"}, 400, "no words"),
        ("POST", "/search", {"query": "x", "top_k": 0}, 422, "top_k"),
        ("POST", "/search", {"query": "x", "topk": 1}, 422, "topk"),
        ("POST", "/chat", {"question": "?"}, 400, "no words"),
        ("GET", "/graph?dept=2", None, 422, "dept"),
        ("GET", "/jobs?state=done", None, 422, "state"),
        ("POST", "/search?top_k=1", {"query": "x"}, 422, "in the body"),
        ("POST", "/search", None, 422, "required"),
        ("GET", "/documents/nothing.md", None, 404, "nothing.md"),
        ("GET", "/nowhere", None, 404, "Not Found"),
        ("GET", "/search", None, 405, "Not Allowed"),
        ("GET", "/stats", None, 500, "server's log"),
    ]:
        response = http.request(method, path, json=body)
        error = response.json()["error"]
        assert response.status_code == status, error
        assert message in error["message"], error
        assert error["request_id"] == response.headers["X-Request-ID"]
    assert http.get("/conversations").json()["conversations"] == []
    assert "Content-Type" in http.post("/check", data={"repair": "true"}).text
    typo = http.post("/upload", files={"files": ("a.txt", b"A.")}, data={"colection": "zoo"})
    assert typo.status_code == 422
    assert "colection" in typo.text


def test_a_queue_of_slow_requests_holds_up_no_other(http, monkeypatch):
    arrived, go_on = threading.Semaphore(0), threading.Event()

    def slowly(_):
        arrived.release()
        return go_on.wait(60) and []

    monkeypatch.setattr(Workbench, "files", slowly)
    with ThreadPoolExecutor(48) as pool:
        slow = [pool.submit(http.get, "/documents") for _ in range(48)]
        try:
            assert all(arrived.acquire(timeout=30) for _ in range(32))
            assert http.get("/stats", timeout=30).is_success
            assert http.head("/health", timeout=30).is_success
        finally:
            go_on.set()
    assert all(each.result().is_success for each in slow)


def test_chat_streams_and_is_stored_and_rated(http, fake_ollama):
    fake_ollama.pieces = ["Project Kestrel is led by", " Ingrid Solvang. [1]"]
    fake_ollama.pause_at = 1
    with http.stream("POST", "/chat", json={"question": LEADER}) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        events = events_of(response)
        assert [next(events)[0], next(events)] == [
            "sources",
            ("token", {"text": "Project Kestrel is led by"}),
        ]
        fake_ollama.go_on.set()
        *_, (name, answer) = events
    assert (name, answer["layer"], answer["faithfulness"]) == ("answer", "generated", 1)
    rated = http.post("/feedback", json={"turn": answer["turn"], "thumb": "down", "comment": "No"})
    assert rated.json()["comment"] == "No"
    assert http.get("/gaps").json()["gaps"][0]["causes"] == {"thumbs_down": 1}
    place = f"/conversations/{answer['conversation']}"
    assert [turn["question"] for turn in http.get(place).json()["turns"]] == [LEADER]
    assert (http.delete(place).status_code, http.get(place).status_code) == (200, 404)


def test_a_client_that_leaves_stops_the_answer_and_loses_nothing(http, fake_ollama):
    fake_ollama.pieces, fake_ollama.pause_at = ["Project Kestrel is led by", " nobody."], 1
    with http.stream("POST", "/chat", json={"question": LEADER}) as response:
        assert any(name == "token" for name, _ in events_of(response))
    [conversation] = http.get("/conversations").json()["conversations"]
    for _ in range(600):
        if turns := http.get(f"/conversations/{conversation['id']}").json()["turns"]:
            break
        time.sleep(0.05)
    assert "Stopped before the end." in " ".join(turns[0]["warnings"])


def test_an_uploads_name_cannot_escape(http):
    names = ["../../a.txt", "/etc/b.txt", "..\\..\\c.txt", ".."]
    files = [("files", (name, f"An otter lives at {name}.".encode())) for name in names]
    reply = http.post("/upload", files=files, data={"collection": "zoo"}).json()
    assert [(each["path"], each["status"]) for each in reply["files"]][:3] == [
        (f"{letter}.txt", "added") for letter in "abc"
    ]
    assert reply["files"][3]["status"] == "failed"
    assert "otter" in http.get("/documents/a.txt").json()["documents"][0]["text"]
    assert http.delete("/documents/a.txt?purge=true").json()["deleted"] == 1
    assert "a.txt" not in [each["path"] for each in http.get("/documents").json()["files"]]


def test_sixteen_clients_get_no_errors_during_an_ingest(http):
    files = [("files", (f"{n}.txt", f"Buoy {n} is kept by Ann Lee.".encode())) for n in range(20)]
    queued = http.post("/upload", files=files, data={"background": "true"}).json()
    job = queued["job"]
    assert queued["ok"]

    def client(number):
        with httpx.Client(base_url=http.base_url, trust_env=False, timeout=120) as own:
            for turn in range(4):
                yield own.post("/search", json={"query": f"Who keeps buoy {number + turn}?"})
                yield own.get(
                    ("/stats", "/graph?entity=Project Kestrel", "/jobs", "/documents")[turn]
                )
            ask = {"question": LEADER, "mode": "quote", "conversation": "new"}
            yield own.post("/ask", json=ask)

    with ThreadPoolExecutor(16) as pool:
        replies = [r for each in pool.map(lambda n: list(client(n)), range(16)) for r in each]
    assert [each.text for each in replies if each.status_code != 200] == []
    http.host.workbench().jobs.wait(job)
    assert [each["status"] for each in http.get(f"/jobs/{job}").json()["files"]] == ["added"] * 20


def test_the_command_line_works_while_a_server_holds_the_file(demo_copy, tmp_path, monkeypatch):
    def run(*arguments, code=0):
        result = CliRunner().invoke(
            main, ["--db", *map(str, (demo_copy, *arguments))], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result.stdout

    monkeypatch.chdir(tmp_path)
    write(tmp_path, "odd #1 & 50%.txt", "The office otter is called Pebble.")
    write(tmp_path, "faq.csv", "Question,Answer\nIs there a pool?,No.")
    latin = write(tmp_path, "caf\udce9.txt", "A name that is not UTF-8.")
    with serving(demo_copy, server={"login": True}):
        run("ingest", "odd #1 & 50%.txt")
        assert json.loads(run("stats", "--json"))["documents"] == 52
        asked = json.loads(
            run("ask", "What is the otter called?", "--conversation", "new", "--json")
        )
        run("ask", "How tall is a giraffe?")
        [gap] = json.loads(run("review", "gaps", "--json"))["gaps"]
        for command, expected in {
            ("search", "otter"): "1. odd",
            ("transcript", asked["conversation"]): "> The office otter",
            ("conversations", "otter"): "otter called",
            ("show", "./odd #1 & 50%.txt"): "Pebble",
            ("versions", "projects/kestrel.md"): "1",
            ("preview", "faq.csv"): "question",
            ("graph", "neighbours", "Project Kestrel", "--type", "person"): "Solvang",
            ("graph", "path", "Project Kestrel", "Halden Tidal"): "Halden Tidal",
            ("graph", "export", "graph.json"): "",
            ("graph", "health"): "",
            ("profile", "save", "a/b", "top_k=2"): "",
            ("profile", "export", "a/b"): "top_k = 2",
            ("profile", "delete", "a/b"): "",
            ("evaluate", DEMO_FOLDER): "recall@5",
            ("review", "answer", gap["id"], "Five metres."): "Saved",
            ("ask", "How tall is a giraffe?"): "Five metres.",
            ("review", "run", "--model", ""): "£175",
            ("review", "topics"): "",
            ("review", "handoffs"): "Nobody",
            ("keys", "add", "ann"): "tl_",
            ("backup", "copy.duckdb"): "",
            ("keys", "revoke", "ann"): "",
            ("delete", "odd #1 & 50%.txt"): "",
            ("restore", "copy.duckdb"): "Restored",
            ("keys", "list"): "no keys",
            ("list",): "odd #1",
            ("jobs",): "done",
            ("export", "tables"): "chunks",
            ("check",): "no problems",
        }.items():
            assert expected in run(*command), command
        assert "1 added" in run("ingest", latin)
        run("show", "..", code=1)
        run("search", "?", code=2)


def test_a_second_server_says_where_the_first_is(http, demo_copy, monkeypatch):
    monkeypatch.setattr("os.execv", lambda *_: pytest.fail("the app was started"))
    for command in ("ui", "serve"):
        result = CliRunner().invoke(main, ["--db", str(demo_copy), command])
        assert result.exit_code == 1
        assert f":{http.base_url.port}." in result.stderr


def test_two_replicas_serve_one_backup_and_change_nothing(demo_file, tmp_path):
    with Workbench(db=shutil.copy(demo_file, tmp_path)) as writer:
        backup = writer.backups.make(tmp_path / "backup.duckdb").path
    before, port = backup.read_bytes(), free_port()
    command = [THROUGHLINE, "--db", backup, "serve", "--read-only", "--port", str(port)]
    with (
        running_app(command, port=port, log=tmp_path / "log") as other,
        serving(backup, read_only=True, desk={"handoff": True, "fallbacks": 1}) as http,
    ):
        body = {"query": LEADER}
        results = httpx.post(f"{other}/api/search", json=body, trust_env=False, timeout=60).json()
        assert results["results"] == http.post("/search", json=body).json()["results"]
        [(_, refusal)] = events_of(http.post("/chat", json={"question": "How tall is a giraffe?"}))
        assert (refusal["layer"], refusal["conversation"]) == ("refused", None)
        for path in ("graph", "documents", "jobs", "gaps", "conflicts", "system", "metrics"):
            assert http.get(f"/{path}").status_code == 200, path
        changes = [(m, p) for m, p, role in ROUTES.values() if m != "GET" and role != "readonly"]
        refusals = [http.request(*change) for change in [*changes, ("POST", "/upload")]]
        refusals.append(http.post("/chat", json={"question": LEADER, "conversation": 1}))
        for refused in refusals:
            assert refused.status_code == 403, refused.url
            assert "read-only" in refused.text
    assert backup.read_bytes() == before


def test_every_route_is_documented_with_its_role(http):
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    listed = {
        (method.lower(), f"/{path}"): role
        for role, cell in re.findall(r"^\| (readonly|user|admin) \| (.*) \|$", manual, re.MULTILINE)
        for method, paths in re.findall(r"`(GET|POST|DELETE) ([^;]*)", cell)
        for path in re.findall(r"[\w/{}-]+", paths)
    }
    assert listed == {
        (method, path): re.search(r"Role: (\w+)", operation["description"])[1]
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        for method, operation in methods.items()
        if path != "/health"
    }
