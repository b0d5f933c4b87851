import json

import pytest
from click.testing import CliRunner

from rag import Settings
from rag.serve.cli import main
from rag.serve.mcp import Tools
from tests.helpers.api import serving
from tests.helpers.needs import ROOT

LEADER = "Who leads Project Kestrel?"
RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю. Это пример русского текста."


@pytest.fixture
def run(demo_copy):
    def invoke(*arguments, code=0):
        command = ["--db", *map(str, (demo_copy, *arguments))]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def models_called(run, fake_ollama, monkeypatch):
    """Save the model `tiny`, and give a function that says which were called since it last did."""
    monkeypatch.setenv("THROUGHLINE_LLM__BASE_URL", fake_ollama.url)
    fake_ollama.pieces = ["Ingrid Solvang leads Project Kestrel [1]."]
    run("settings", "save", "llm", "model=tiny")

    def called():
        models = {request["model"] for request in fake_ollama.requests}
        fake_ollama.requests.clear()
        return models

    return called


def test_the_pages_never_reach_for_the_workbench():
    """The import contract cannot see `from rag import Workbench`, or `HOST.workbench()`."""
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*.py")]
    assert [file for file in files if "workbench" in file.read_text("utf-8").lower()] == []


def test_a_saved_model_answers_in_the_cli_the_api_and_mcp(run, demo_copy, models_called):
    run("ask", LEADER)
    assert models_called() == {"tiny"}
    tools = Tools(Settings.load(db=demo_copy))
    tools.ask(LEADER)
    tools.let_go()
    assert models_called() == {"tiny"}
    with serving(demo_copy) as http:
        for route, field in (("/ask", "question"), ("/chat", "question"), ("/query", "query")):
            http.post(route, json={field: LEADER})
            assert models_called() == {"tiny"}, route


def test_a_variable_beats_a_saved_model_and_a_flag_beats_both(run, models_called, monkeypatch):
    monkeypatch.setenv("THROUGHLINE_LLM__MODEL", "from-variable")
    run("ask", LEADER)
    assert models_called() == {"from-variable"}
    run("ask", LEADER, "--model", "from-flag")
    assert models_called() == {"from-flag"}
    assert "THROUGHLINE_LLM__MODEL" in run("settings", "list").stderr
    assert "THROUGHLINE_LLM__MODEL" in run("settings", "save", "llm", "model=x", code=2).stderr


def test_settings_are_listed_checked_and_reset(run):
    assert run("settings", "save", "llm", "temperature=0.7").stdout == "llm.temperature = 0.7\n"
    assert "temperature" in run("settings", "save", "llm", "temperature=hot", code=2).stderr
    assert "config.toml" in run("settings", "save", "llm", "base_url=elsewhere", code=1).stderr
    assert run("settings", "reset", "llm").stdout == "No settings are saved.\n"


def test_each_graph_edit_has_a_command_and_can_be_undone(run):
    before = run("graph", "neighbours", "Project Kestrel").stdout
    edits = [
        ("link", "Ingrid Solvang", "dreams of", "Project Kestrel"),
        ("reject", "Ingrid Solvang", "Project Kestrel", "--label", "dreams of"),
        ("keep-apart", "Ingrid Solvang", "Halden Tidal"),
        ("merge", "Halden Tidal", "Project Kestrel"),
        ("split", "Halden Tidal"),
        ("retype", "Ingrid Solvang", "engineer"),
        ("rename", "Ingrid Solvang", "Inga Sol"),
    ]
    for edit in edits:
        assert "graph undo" in run("graph", *edit).stdout
    assert "Inga Sol" in run("graph", "neighbours", "Project Kestrel", "--type", "engineer").stdout
    run("graph", "hide", "Inga Sol")
    run("graph", "neighbours", "Inga Sol", code=1)
    for edit in reversed(json.loads(run("graph", "edits", "--json").stdout)["edits"]):
        assert "Undone" in run("graph", "undo", edit["id"]).stdout
    assert run("graph", "neighbours", "Project Kestrel").stdout == before
    assert "suggestions" in json.loads(run("graph", "suggestions", "--json").stdout)


def test_graph_edits_have_routes_that_commands_use_while_a_server_runs(run, demo_copy):
    with serving(demo_copy) as http:
        edit = http.post("/graph/rename", json={"entity": "Ingrid Solvang", "name": "Inga"}).json()
        assert http.get("/graph/edits").json()["edits"] == [edit]
        assert http.get("/graph?entity=Inga").json()["nodes"][0]["name"] == "Inga"
        assert http.post("/graph/hide", json={"entity": "Zorro Quux"}).status_code == 404
        assert http.post("/graph/split", json={"entity": "Inga", "name": "B"}).status_code == 400
        assert "Undone" in run("graph", "undo").stdout
        assert http.get("/graph/edits").json()["edits"] == []


def test_a_command_reports_the_detected_encoding_and_takes_another(run, tmp_path):
    (file := tmp_path / "ru.txt").write_bytes(RUSSIAN.encode("koi8-r"))
    assert "read as koi8-r" in run("ingest", file).stderr.lower()
    run("rechunk", "ru.txt", "--encoding", "cp1251")
    assert RUSSIAN not in run("show", "ru.txt").stdout
    run("ingest", file, "--encoding", "koi8-r")
    assert RUSSIAN in run("show", "ru.txt").stdout
    assert "no text encoding" in run("ingest", file, "--encoding", "nope", code=2).stderr


def test_an_upload_takes_an_encoding(tmp_path):
    with serving(tmp_path / "kb.duckdb") as http:
        files = {"files": ("ru.txt", RUSSIAN.encode("cp866"))}
        [report] = http.post("/upload", files=files, data={"encoding": "ibm866"}).json()["files"]
        assert "read as ibm866" in report["message"]
        assert http.get("/documents/ru.txt").json()["documents"][0]["text"] == RUSSIAN
