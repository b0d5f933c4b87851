from tests.helpers.recipes import follow_recipe, run_in

USE_THE_STAGE = """
import os
from pathlib import Path
from streamlit.testing.v1 import AppTest
from rag import Profile, Workbench
from rag.serve.messages import Result

Path("a.md").write_text("# Handbook\\n\\n## Other\\n\\nParking is free for all staff.")
Path("b.md").write_text("# Rules\\n\\n## Parking\\n\\nCars stand behind the old brick mill.")
Path("c.md").write_text("# Site\\n\\n## Bicycles\\n\\nThe shed is by the gate.")
with Workbench() as workbench:
    workbench.ingest(["a.md", "b.md", "c.md"])
    context, off = workbench.gather("Is parking free for staff?"), Profile(top_k=1)
    on = off.replace(heading_boost=0.9)
    [first] = workbench.rank(context, off).results
    trace = workbench.rank(context, on)
    [boosted] = trace.results
    assert (first.passage.document, boosted.passage.document) == ("a.md", "b.md")
    assert "heading" in trace.timings_ms
    assert Result.of(boosted).score_parts["heading"] == 0.9
    assert abs(sum(boosted.score_parts.values()) - boosted.score) < 1e-6
    assert on.only("dense").heading_boost == 0

    diagnosis = workbench.why_missing(context, first.passage, on)
    assert diagnosis.headline == "Lost at: Heading match."
    assert "heading_boost" in [remedy.setting for remedy in diagnosis.remedies]

def page(trace):
    from pages.components.inspector.score_table import show_scores

    show_scores(trace, "")

shown = AppTest.from_function(page, args=[trace]).run(timeout=60).get("html")
table = "".join(each.proto.body for each in shown)
assert "Heading match 0.900" in table
assert "its heading has parking: +0.900" in table

chat = AppTest.from_file(str(Path("pages/shell/router.py").resolve())).run(timeout=60)
assert "Heading boost" in [slider.label for slider in chat.sidebar.slider], chat.exception
os._exit(0)  # the app's threads may still be loading a model
"""

USE_THE_READER = """
from rag import Workbench

cues = "1\\n00:00:01,000 --> 00:00:03,000\\nGood evening.\\n\\n"
cues += "2\\n00:01:10,500 --> 00:01:12,000\\nThe ferry leaves\\nat dawn.\\n"
with Workbench(db="kb.duckdb") as workbench:
    assert workbench.upload([("film.srt", cues.encode())]).ok
    passage = workbench.search("When does the ferry leave?").results[0].passage
    assert passage.text == "The ferry leaves at dawn."
    assert passage.headings == ("00:01:10",)
"""

USE_THE_OPERATION = """
from click.testing import CliRunner
from fastapi.testclient import TestClient
from rag import Settings, Workbench
from rag.serve.api import standalone_app
from rag.serve.cli import main
from rag.serve.host import Host

with Workbench(db="kb.duckdb") as workbench:
    workbench.upload([("short.md", b"One line."), ("long.md", b"Many more words. " * 400)])
[line] = CliRunner().invoke(main, "--db kb.duckdb largest --count 1").stdout.splitlines()
assert "long.md" in line

host = Host(Settings.load(db="kb.duckdb"), read_only=True)
with host.serving("127.0.0.1", 8000, must_open=True):
    http = TestClient(standalone_app(host), "http://localhost", client=("127.0.0.1", 1))
    files = http.get("/api/largest?count=2").json()["files"]
    assert [file["path"] for file in files] == ["long.md", "short.md"]
    assert http.get("/api/largest?count=0").status_code == 422
"""


def test_the_recipe_for_an_operation_gives_a_command_and_a_route(tmp_path):
    follow_recipe("Adding an operation", tmp_path)
    run_in(tmp_path, USE_THE_OPERATION)


def test_the_recipe_for_a_reader_makes_its_format_searchable(tmp_path):
    follow_recipe("Adding a reader", tmp_path)
    run_in(tmp_path, USE_THE_READER)


def test_the_recipe_for_a_stage_gives_a_trace_entry_a_score_part_a_slider_and_a_diagnosis(tmp_path):
    follow_recipe("Adding a retrieval stage", tmp_path)
    run_in(tmp_path, USE_THE_STAGE)
