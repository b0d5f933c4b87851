import subprocess
import sys

import duckdb
import pytest

from rag import StoreError, StoreLockedError, Workbench
from store import documents, schema
from tests.support.files import found, query, snapshot, write, write_records


def test_adding_then_deleting_leaves_every_table_as_it_was(demo_copy, workbench, tmp_path):
    before = snapshot(workbench)
    text = "# Fatigue Laboratory\n\nMarit Halden met Vera Lindqvist of the Chamber Orchestra."
    workbench.ingest(write(tmp_path, "new.md", text), collection="other")
    assert snapshot(workbench) != before
    workbench.delete("new.md")
    assert snapshot(workbench) == before


def test_an_update_that_fails_halfway_changes_nothing(workbench, tmp_path, monkeypatch):
    workbench.ingest(write(tmp_path, "a.txt", "The old text names Ada Lovelace."))
    before = snapshot(workbench)

    def fail(*_):
        raise OSError("scripted fault")

    monkeypatch.setattr(documents, "_add_indexes", fail)
    [report] = workbench.ingest(write(tmp_path, "a.txt", "The new text.")).files
    assert (report.status, "scripted fault" in report.message) == ("failed", True)
    assert snapshot(workbench) == before


def test_a_killed_ingest_keeps_whole_documents_and_resumes(tmp_path, open_workbench):
    records = {f"r{n}": (f"Item {n}", f"Made by Acme Works in {n}.") for n in range(300)}
    path = write_records(tmp_path, records)
    script = f"""
import os, rag
def die(progress):
    if progress.fraction > 0.9: os._exit(9)
rag.Workbench(db={str(tmp_path / "kb.duckdb")!r}).ingest({str(path)!r}, on_progress=die)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    workbench = open_workbench()
    kept = workbench.stats().documents
    assert 0 < kept < 300
    assert workbench.entities("Acme Works")[0].passages == kept
    assert workbench.ingest(path).files[0].documents == 300 - kept


def test_chunk_ids_are_never_reused(open_workbench, tmp_path):
    path, ids = write(tmp_path, "a.txt", "Some text."), []
    for _ in range(2):
        with open_workbench() as workbench:
            workbench.ingest(path)
            ids += query(workbench, "SELECT id FROM chunks")
            workbench.delete("a.txt")
    assert len(set(ids)) == 2


def test_a_migration_runs_once_and_keeps_the_content(demo_copy, open_workbench, monkeypatch):
    migrations = [*schema.MIGRATIONS, "ALTER TABLE files ADD COLUMN remark VARCHAR"]
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    open_workbench().close()
    workbench = open_workbench()
    assert query(workbench, "SELECT format FROM meta") == [(len(migrations),)]
    assert found(workbench.search("Project Kestrel"))[0] == "projects/kestrel.md"


def test_a_failed_migration_is_rolled_back(demo_copy, open_workbench, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(duckdb.CatalogException):
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "DROP TABLE edges; FROM nowhere"])
        open_workbench()
    assert open_workbench().stats().edges > 0


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("UPDATE meta SET format = 99", "has format 99"),
        ("DROP TABLE meta", "not a Throughline database"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_unchanged(demo_copy, sql, message):
    with duckdb.connect(demo_copy) as connection:
        connection.execute(sql)
    before = demo_copy.read_bytes()
    with pytest.raises(StoreError, match=message):
        Workbench(db=demo_copy)
    assert demo_copy.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_unchanged(tmp_path):
    path = write(tmp_path, "notes.csv", "a,b\n1,2\n")
    with pytest.raises(StoreError, match="not a Throughline database"):
        Workbench(db=path)
    assert path.read_text() == "a,b\n1,2\n"


def test_a_file_is_never_open_twice(workbench):
    path = workbench.settings.store.path
    with pytest.raises(StoreLockedError, match="already open in this process"):
        Workbench(db=path)
    script = f"import rag; rag.Workbench(db={str(path)!r})"
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "is open in another process" in other.stderr


def test_sql_in_names_and_text_is_only_text(open_workbench, tmp_path):
    nasty = "x'); DROP TABLE chunks; --"
    workbench = open_workbench("it's.duckdb")
    workbench.ingest(write_records(tmp_path, {nasty: (nasty, nasty)}), collection=nasty)
    assert found(workbench.search(nasty, collection=nasty)) == [nasty]
    assert workbench.show(nasty)[0].text == nasty
    assert workbench.delete(nasty, collection=nasty).documents == 1
