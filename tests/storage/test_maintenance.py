import json
from datetime import date, timedelta

import pyarrow.parquet
import pytest
from click.testing import CliRunner

from rag import StoreError, Workbench
from rag.maintenance.backups import backup_folder
from rag.serve.cli import main
from store.index import vectors
from tests.helpers.files import change, found, graph_of, query, snapshot, write

ONE = "(SELECT min(chunk_id) FROM edges)"


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (f"DELETE FROM {{vectors}} WHERE chunk_id = {ONE}", "chunks with no vector"),
        ("INSERT INTO {vectors} SELECT -1, vector FROM {vectors} LIMIT 1", "vectors of no chunk"),
        ("UPDATE {vectors} SET vector = (SELECT min(vector) FROM {vectors})", "vectors unlike"),
        (f"UPDATE postings SET frequency = 9 WHERE chunk_id = {ONE}", "wrong postings"),
        (f"UPDATE chunks SET text = 'x' WHERE id = {ONE}", "wrong text"),
        (f"DELETE FROM name_spans WHERE chunk_id = {ONE}", "wrong name spans"),
        (f"DELETE FROM mentions WHERE chunk_id = {ONE}", "wrong mentions"),
        (f"DELETE FROM edges WHERE chunk_id = {ONE}", "wrong edges"),
        ("INSERT INTO edges FROM edges LIMIT 1", "duplicate edges"),
        ("INSERT INTO edges SELECT * REPLACE ('x' AS target) FROM edges LIMIT 1", "dangling edges"),
    ],
)
def test_check_finds_damage_and_repair_undoes_it(workbench, damage, problem):
    texts = ["Ada Lund leads Project Osprey.", "Torvik Marine sells pumps to Omar Reyes."]
    workbench.upload((f"{n}.txt", text.encode()) for n, text in enumerate(texts))
    before = (graph_of(workbench), query(workbench, "FROM postings ORDER BY ALL"))
    [(model,)] = query(workbench, "SELECT id FROM embedding_models")
    change(workbench, damage.format(vectors=vectors.table_of(model)))
    damaged, report = snapshot(workbench), workbench.check()
    assert not report.ok
    assert snapshot(workbench) == damaged
    assert any(problem in each.name for each in report.problems)
    assert workbench.check(repair=True).ok
    assert workbench.check().problems == ()
    assert (graph_of(workbench), query(workbench, "FROM postings ORDER BY ALL")) == before


def test_what_another_releases_rules_derived_is_no_damage_and_is_derived_again(open_workbench):
    (workbench := open_workbench()).upload([("a.txt", b"Ada Lund sailed up the Ohio River.")])
    change(workbench, "UPDATE mentions SET type = 'work', type_weight = 2")
    change(workbench, "DELETE FROM preferences WHERE name = 'index rules'")
    report = workbench.check()
    assert (report.problems, "An earlier version" in report.notes[0]) == ((), True)
    workbench.close()
    workbench = open_workbench()
    assert workbench.check().notes == ()
    assert workbench.graph.about("Ohio River").entity.type == "location"


def test_the_demo_checks_clean(demo):
    report = demo.check()
    assert report.problems == ()
    assert report.notes == ()


def test_what_cannot_be_repaired_is_mended_by_its_remedy(workbench):
    workbench.upload(uploads := [("a.txt", b"Ada Lund leads.")])
    change(workbench, "DELETE FROM chunks")
    report = workbench.check(repair=True)
    assert [each.name for each in report.problems if not each.repaired] == [
        "documents with no chunk"
    ]
    workbench.upload(uploads)
    assert workbench.check().problems == ()


def test_a_restore_keeps_the_file_that_it_replaces(open_workbench, tmp_path):
    workbench = open_workbench(vectors={"index": "hnsw"})
    workbench.upload([("a.txt", b"Apples are red.")])
    before, backup = snapshot(workbench), workbench.backups.make(tmp_path / "copy.duckdb").path
    with pytest.raises(StoreError, match="exists"):
        workbench.backups.make(backup)
    workbench.upload([("b.txt", b"Pears are green.")])
    assert found(workbench.search("pears"))[0] == "b.txt"
    aside = workbench.restore(backup)
    assert snapshot(workbench) == before
    workbench.upload([("c.txt", b"Plums are blue.")])  # with the ids and version that b.txt had
    assert found(workbench.search("pears", profile="dense")) in (
        ["a.txt", "c.txt"],
        ["c.txt", "a.txt"],
    )
    assert workbench.check().problems == ()
    with Workbench(db=aside) as replaced:
        assert [file.path for file in replaced.files()] == ["a.txt", "b.txt"]


def test_a_bad_backup_restores_nothing(demo_copy, workbench, tmp_path):
    whole = workbench.backups.make().path.read_bytes()
    holed = whole[:300_000] + bytes(len(whole) - 600_000) + whole[-300_000:]
    for content in (b"Not a database at all.", whole[: len(whole) // 2], holed):
        with pytest.raises(StoreError, match="Nothing was restored"):
            workbench.restore(write(tmp_path, "bad.duckdb", content))
    assert workbench.stats().files == 29
    assert list(tmp_path.glob("*.re*")) == []
    assert list(tmp_path.glob("*.draft*")) == []


def test_the_command_restores_over_a_file_that_does_not_open(demo_file, tmp_path):
    path = write(tmp_path, "kb.duckdb", "What is left of it.")
    result = CliRunner().invoke(main, ["--db", str(path), "restore", str(demo_file), "--json"])
    assert (tmp_path / json.loads(result.stdout)["replaced"]).read_text() == "What is left of it."
    with Workbench(db=path) as workbench:
        assert workbench.stats().files == 29


def test_daily_backups_keep_seven_days_and_one_a_month(workbench):
    assert workbench.backups.due() is None
    workbench.upload([("a.txt", b"Text.")])
    folder, days = (
        backup_folder(workbench.settings),
        [date.today() - timedelta(n) for n in range(70)],
    )
    others = {"kb-2020-01-05-120000.duckdb", "notes.txt", "other-2020-01-06.duckdb"}
    for name in {f"kb-{day}.duckdb" for day in days[1:]} | others:
        write(folder, name, "old")
    workbench.jobs.run(workbench.backups.due())
    kept = {*days[:7], days[-1], *(day for day in days if day.day == 1)}
    assert {file.name for file in folder.iterdir()} == {f"kb-{day}.duckdb" for day in kept} | others
    assert workbench.backups.due() is None


def test_an_export_is_read_by_others_and_ingested_again(demo, workbench, tmp_path):
    stats = demo.stats()
    demo.backups.export(tmp_path / "parquet", "parquet")
    chunks = pyarrow.parquet.read_table(tmp_path / "parquet" / "chunks.parquet")
    assert len(chunks) == stats.chunks
    assert len(chunks["vector"][0]) == 384
    assert demo.backups.export(tmp_path / "jsonl")["edges.jsonl"] == stats.edges
    with pytest.raises(StoreError, match="is not empty"):
        demo.backups.export(tmp_path / "jsonl")
    assert (
        workbench.ingest(tmp_path / "jsonl" / "documents.jsonl").files[0].documents
        == stats.documents
    )
