import json

import pytest
from click.testing import CliRunner

from rag.core.config.paths import DEMO_FOLDER
from rag.serve.cli import main
from tests.helpers.files import write
from tests.helpers.needs import ROOT

QUESTIONS = '{"_id": "a", "text": "Who leads Project Kestrel?"}\n{"_id": "b", "text": "warranty"}'


@pytest.fixture
def run(demo_copy):
    def invoke(*arguments, code=0):
        result = CliRunner().invoke(
            main, ["--db", *map(str, (demo_copy, *arguments))], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return invoke


def test_json_has_the_promised_keys(run):
    search = json.loads(run("search", "Project Kestrel", "-k", "3", "--json").stdout)
    assert len(search["results"]) == 3
    assert search["results"][0].keys() >= {"document", "text", "score", "lanes", "path"}
    assert search["timings_ms"]["total"] > 0
    assert search["warnings"] == []
    answer = json.loads(run("ask", "Who leads Project Kestrel?", "--json").stdout)
    assert answer["layer"] == "quoted"
    assert "Solvang" in answer["answer"]
    assert answer["sources"][0].keys() >= {"document", "text"}
    stats = json.loads(run("stats", "--json").stdout)
    assert all(stats[key] > 0 for key in ("documents", "chunks", "entities", "edges"))
    metrics = json.loads(run("evaluate", DEMO_FOLDER, "--json").stdout)["metrics"]
    assert all(0 < metrics[key] <= 1 for key in ("recall@5", "ndcg@10", "mrr"))


def test_a_file_goes_in_is_shown_and_goes_out(run, tmp_path):
    good, bad = write(tmp_path, "note.txt", "Red\x9b31m herring."), write(tmp_path, "bad.pdf", "x")
    result = run("ingest", bad, good, "--collection", "notes", "--kind", "faq", code=1)
    assert "1 failed, 1 added" in result.stdout
    assert "bad.pdf is damaged" in result.stderr
    assert run("show", "note.txt").stdout == "Red31m herring.\n"
    assert "note.txt  in notes: 1 document, 1 chunk" in run("list").stdout
    assert "1. note.txt" in run("search", "herring").stdout
    run("delete", "note.txt")
    assert "No file or record is named note.txt" in run("show", "note.txt", code=1).stderr


def test_a_deleted_record_is_named_and_not_just_its_file(run):
    assert run("delete", "faq-01").stdout.startswith("Deleted the record faq-01 of ")


def test_a_preview_says_whether_rows_become_records(run, tmp_path):
    path = write(tmp_path, "shop.csv", "sku,name,price\nK-1,Kettle,20")
    assert "1 record, of the kind products" in run("preview", path).stdout
    assert "stay one table" in run("preview", path, "--column", "table").stdout


def test_filters_and_chunking_reach_the_search(run, tmp_path):
    lines = (json.dumps({"_id": f"p{n}", "text": f"Pump {n}.", "year": n}) for n in range(3))
    run("ingest", write(tmp_path, "p.jsonl", "\n".join(lines)), "--chunking", "fixed")
    arguments = ["--where", "year=1", "--where", "year=2", "--language", "en", "--strict", "--json"]
    results = json.loads(run("search", "pump", *arguments).stdout)["results"]
    assert {result["document"] for result in results} == {"p1", "p2"}
    assert "[1] p0" in run("ask", "Pump 0", "--document", "p0").stdout


def test_a_conversation_is_followed_listed_and_written_out(run, tmp_path):
    first = run("ask", "Who leads Project Kestrel?", "--conversation", "new", "--json")
    conversation = json.loads(first.stdout)["conversation"]
    second = run("ask", "Where did she earn her doctorate?", "--conversation", conversation)
    assert "Understood as: Where did Ingrid Solvang" in second.stderr
    refusal = run("ask", "What is the capital of Peru?", "--reply-in", "de").stdout
    assert refusal.startswith("Diese Information")
    assert "Near miss" in refusal
    assert run("conversations", "nordvarre").stdout.startswith(f"{conversation} ")
    assert "## Where did she earn" in run("transcript", conversation).stdout
    run("transcript", conversation, tmp_path / "memo.pdf")
    assert "File exists" in run("transcript", conversation, tmp_path / "memo.pdf", code=1).stderr
    assert (tmp_path / "memo.pdf").read_bytes().startswith(b"%PDF")


def test_the_graph_is_walked_exported_and_enriched(run, tmp_path, fake_ollama, monkeypatch):
    around = json.loads(
        run("graph", "neighbours", "project kestrel", "--depth", 2, "--json").stdout
    )
    assert "University of Nordvarre" in [node["name"] for node in around["nodes"]]
    assert around["edges"][0].keys() >= {"source", "target", "label", "evidence"}
    path = json.loads(
        run("graph", "path", "Project Kestrel", "University of Nordvarre", "--json").stdout
    )
    assert ([node["name"] for node in path["nodes"]][1], len(path["edges"])) == (
        "Ingrid Solvang",
        2,
    )
    assert "Did you mean" in run("graph", "neighbours", "Project Kestral", code=1).stderr
    assert "No path" in run("graph", "path", "HT-1500", "Port Averil", "--origin", "llm").stderr
    run("graph", "export", tmp_path / "g.json", "--type", "person")
    assert {n["type"] for n in json.loads((tmp_path / "g.json").read_text())["nodes"]} == {"person"}
    monkeypatch.setenv("THROUGHLINE_LLM__BASE_URL", fake_ollama.url)
    fake_ollama.pieces = ["No."]
    assert "Try a larger model" in run("graph", "enrich", "ingrid-solvang.md").stderr
    assert json.loads(run("graph", "health", "--json").stdout)["failures"][0]["reply"] == "No."


def test_a_gate_that_is_missed_fails_the_evaluation(run):
    run("evaluate", DEMO_FOLDER, "--min", "recall@5=0.85")
    gates = ["--min", "recall@1=0.99", "--min", "mrr=0.1"]
    result = run("evaluate", DEMO_FOLDER, *gates, "--against", "dense", "--json", code=1)
    reply = json.loads(result.stdout)
    assert len(reply["failed"]) == 1
    assert "Failed: recall@1 is 0." in result.stderr
    assert reply["comparison"]["after"] == pytest.approx(reply["metrics"]["ndcg@10"])


def test_profiles_are_saved_tuned_used_and_deleted(run):
    run("profile", "save", "bad", "top_k=2", "graph_weight=1", "bm25_weight=0", "--from", "bm25")
    assert "top_k           5 -> 2" in run("profile", "compare", "default", "bad").stdout
    tuned = run("tune", DEMO_FOLDER, "--profile", "bad", "--trials", "8", "--save", "good").stdout
    assert "is better than" in tuned
    assert "Saved as the profile good" in tuned
    assert (
        len(json.loads(run("search", "tide", "--profile", "good", "--json").stdout)["results"]) == 2
    )
    assert "top_k = 2" in run("profile", "export", "good").stdout
    run("tune", DEMO_FOLDER, "--save", "good", code=2)
    run("profile", "delete", "bad")
    assert [line.split()[0] for line in run("profile", "list").stdout.splitlines()][-2:] == [
        "typo-tolerant",
        "good",
    ]


def test_a_run_lists_each_document_once_in_trec_format(run, tmp_path):
    run(
        "search",
        "--queries",
        write(tmp_path, "q.jsonl", QUESTIONS),
        "--run",
        tmp_path / "r",
        "-k",
        "20",
    )
    rows = [line.split() for line in (tmp_path / "r").read_text().splitlines()]
    first = [row for row in rows if row[0] == "a"]
    assert first[0][:4] == ["a", "Q0", "projects/kestrel.md", "1"]
    assert len({row[2] for row in first}) == len({row[4] for row in first}) == 20
    assert {len(row) for row in rows} == {6}


def test_a_run_that_fails_overwrites_nothing(run, tmp_path, demo_copy):
    queries, earlier = write(tmp_path, "q.jsonl", QUESTIONS), write(tmp_path, "r", "earlier")
    run("search", "--queries", queries, "--run", demo_copy, code=2)
    run("search", "--queries", queries, "--run", earlier, "--collection", "none", code=1)
    assert earlier.read_text() == "earlier"


def test_a_name_means_the_file_in_the_working_folder_first(run, tmp_path, monkeypatch):
    run("ingest", write(tmp_path, "x/~a.txt", "First."), write(tmp_path, "y/~a.txt", "Second."))
    monkeypatch.chdir(tmp_path / "y")
    assert str(tmp_path / "y/~a.txt") in run("delete", "~a.txt").stdout


def test_a_file_of_questions_gets_a_line_each(run, tmp_path):
    queries = write(
        tmp_path, "q.jsonl", '{"_id": "blank", "text": "", "evidence": [[1]]}\n' + QUESTIONS
    )
    result = run("ask", "--queries", queries, "--json", "--mode", "quote", code=1)
    assert [json.loads(line)["_id"] for line in result.stdout.splitlines()] == ["a", "b"]
    assert "Question blank" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["search"],
        ["search", ""],
        ["search", "x", "-k", "0"],
        ["ask", "x", "--profile", "no"],
        ["ingest", ""],
        ["evaluate", DEMO_FOLDER, "--min", "recal@5=0.8"],
        ["evaluate", DEMO_FOLDER, "--min", "recall@5=85"],
        ["profile", "save", "x", "topk=3"],
        ["search", "x", "--where", "year"],
        ["transcript", 2**64],
        ["transcript", 1, "memo.docx"],
        ["fly"],
    ],
)
def test_a_wrong_call_exits_2_with_nothing_on_standard_output(run, arguments):
    result = run(*arguments, code=2)
    assert result.stdout == ""
    assert "Error" in result.stderr


def test_doctor_passes_without_ollama_but_not_with_the_wrong_model(run, monkeypatch, tmp_path):
    checks = json.loads(run("doctor", "--json").stdout)["checks"]
    assert [check["name"] for check in checks if check["status"] != "ok"] == ["ollama"]
    monkeypatch.setenv("THROUGHLINE_EMBEDDING__MODEL", str(tmp_path / "other"))
    assert "throughline reembed" in run("doctor", code=1).stdout


def test_a_retry_that_fails_says_why(run, tmp_path):
    cause = run("ingest", write(tmp_path, "a.pdf", "No PDF."), code=1).stderr.splitlines()[-1]
    assert cause in run("jobs", "--retry", run("jobs").stdout.split()[0], code=1).stderr


def test_settings_are_listed_as_they_are_typed(run):
    listed = run("profile", "list").stdout
    assert "fuzzy=true" in listed
    assert 'rules=["in_stock = true +0.1", ' in listed


def test_a_folder_is_synced_checked_backed_up_and_purged(run, tmp_path):
    a, _ = (write(tmp_path, f"in/{name}.txt", f"About {name}.") for name in "ab")
    run("ingest", a.parent, "--collection", "own")
    a.unlink()
    assert "--remove-gone" in run("sync", "--collection", "own").stderr
    assert "removed   a.txt" in run("sync", "--collection", "own", "--remove-gone").stdout
    assert "1 chunk (0 embedded)" in run("rechunk", "b.txt").stdout
    assert "1 file now in" in run("repoint", a.parent, a.parent.rename(tmp_path / "moved")).stdout
    assert run("versions", "b.txt").stdout.startswith("1 ")
    assert "Re-chunk b.txt" in run("jobs").stdout
    assert (
        "nothing left to do" in run("jobs", "--retry", run("jobs").stdout.split()[0], code=1).stderr
    )
    assert "no problems" in run("check").stdout
    backup = json.loads(run("backup", "--json").stdout)["path"]
    assert "Backups" in run("delete", "b.txt", "--purge").stderr
    assert backup in run("restore", code=2).stderr
    assert "is kept as" in run("restore", backup).stdout
    assert run("show", "b.txt").stdout == "About b.\n"
    assert "documents.parquet" in run("export", tmp_path / "out", "--format", "parquet").stdout


@pytest.mark.parametrize("command", [["backup"], ["check"], ["export", "out"]])
def test_a_mistyped_file_is_not_made_in_order_to_be_looked_after(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["--db", "typo.duckdb", *command])
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    commands = dict(main.commands)
    for group in [name for name, each in commands.items() if hasattr(each, "commands")]:
        commands |= {f"{group} {name}": each for name, each in commands.pop(group).commands.items()}
    for name, command in commands.items():
        rows = "".join(line for line in manual.splitlines() if line.startswith(f"| `{name}"))
        rows += manual[manual.index("## Scope") :].split("\n## ")[0] if "[SCOPE]" in rows else ""
        if "[FILTERS]" in rows:
            rows += manual[manual.index("`FILTERS` are") :].split("\n\n")[0]
        flags = [option for parameter in command.params for option in parameter.opts]
        assert rows, name
        assert [flag for flag in flags if flag.startswith("-") and flag not in rows] == [], name


def test_merchants_keys_and_people_are_managed(run):
    assert "only the default" in run("merchants", "list").stdout
    saved = run("merchants", "save", "tea", "--collection", "teas", "--shared", "demo")
    assert saved.stdout == "tea: teas, demo (shared)\n"
    run("keys", "add", "till", "--role", "readonly")
    run("keys", "grant", "till", "--merchant", "tea")
    [key] = json.loads(run("keys", "list", "--json").stdout)["keys"]
    assert (key["role"], key["merchant"]) == ("readonly", "tea")
    assert "tea" in run("keys", "grant", "till", "--role", "user").stdout
    assert "tea" not in run("keys", "grant", "till", "--no-limit").stdout
    run("keys", "grant", "till", "--merchant", "tea")
    run("merchants", "save", "tea", "--collection", "demo")
    assert "demo" in run("merchants", "save", "tea", "--collection", "teas", code=2).stderr
    run("merchants", "save", "tea", "--collection", "teas", "--release")
    assert "key" in run("merchants", "delete", "tea", code=2).stderr
    run("keys", "revoke", "till")
    run("merchants", "delete", "tea")
    assert "Nobody" in run("people", "list").stdout
    run("people", "grant", "nobody", "--role", "user", code=1)
