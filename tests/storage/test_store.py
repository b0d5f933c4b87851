import lzma
import subprocess
import sys
from functools import partial

import duckdb
import pytest

from benchmarks.crashes import kills
from rag import DiskFullError, StoreError, StoreLockedError, Workbench
from rag.access.api_keys import digest_of
from rag.serve.auth.access import caller_of
from store import documents, schema
from tests.helpers.files import found, query, snapshot, write, write_records
from tests.helpers.needs import ROOT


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

    monkeypatch.setattr(documents, "add_indexes", fail)
    [report] = workbench.ingest(write(tmp_path, "a.txt", "The new text.")).files
    assert report.status == "failed"
    assert "scripted fault" in report.message
    assert snapshot(workbench) == before


def test_a_killed_ingest_keeps_whole_documents_and_resumes(tmp_path, open_workbench):
    records = {f"r{n}": (f"Item {n}", f"Made by Acme Works in {n}.") for n in range(300)}
    path = write_records(tmp_path, records)
    script = f"""
import os, rag
from store import files
files.finish = lambda *_: os._exit(9)  # inside the transaction of the file's last records
rag.Workbench(db={str(tmp_path / "kb.duckdb")!r}).ingest({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    workbench = open_workbench()
    kept = workbench.stats().documents
    assert 0 < kept < 300
    assert workbench.graph.search("Acme Works")[0].passages == kept
    assert workbench.ingest(path).files[0].embedded == 300 - kept


def test_chunk_ids_are_never_reused(open_workbench, tmp_path):
    path, ids = write(tmp_path, "a.txt", "Some text."), []
    for _ in range(2):
        with open_workbench() as workbench:
            workbench.ingest(path)
            ids += query(workbench, "SELECT id FROM chunks")
            workbench.delete("a.txt")
    assert len(set(ids)) == 2


@pytest.mark.parametrize(
    "sample", ["1-at-0c84675", *map(str, range(1, len(schema.MIGRATIONS) + 1))]
)
def test_a_file_of_each_format_opens_whole(sample, open_workbench, tmp_path):
    version = int(sample.partition("-")[0])
    packed = (ROOT / "tests" / "formats" / f"{sample}.xz").read_bytes()
    write(tmp_path, "kb.duckdb", lzma.decompress(packed))
    workbench = open_workbench()
    columns = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE database_name"
    columns += " = 'kb' AND table_name NOT LIKE 'vectors%' ORDER BY table_name, column_index"
    assert query(workbench, columns) == query(open_workbench("new.duckdb"), columns)
    assert workbench.stats().documents == (5 if version < 3 else 6)
    assert workbench.check().problems == ()
    assert found(workbench.search("Who leads Project Osprey?"))[0] == "osprey.md"
    assert found(workbench.search("valve", metadata={"price": 35})) == ["p2"]
    assert workbench.library.original("manual.pdf").startswith(b"%PDF")
    [answer] = workbench.history.answers(workbench.history.listing()[0].id)
    assert "University of Sandvik" in answer.text
    assert {source.standing for source in answer.sources} == {"stored"}
    assert workbench.profile("keywords").top_k == 3
    assert workbench.question_sets.names() == ["From chat", "harbour"]
    assert workbench.runs.get(workbench.runs.listing()[0].id).metrics["mrr"] == 1
    assert workbench.evaluate("harbour").metrics["mrr"] == 1
    if version >= 2:
        assert workbench.graph.search("Sandvik")[0].name == "Sandvik University"
        assert [(key.name, key.role) for key in workbench.keys.listing()] == [
            ("reports", "readonly")
        ]
        assert "dog" in workbench.gaps.listing()[0].wordings[0]
        assert workbench.preferences.applied().desk.code_word == "operator"
        assert workbench.profile("stocked").rules == workbench.profile("shop").rules
    if version >= 3:
        assert workbench.library.tables("boats.md")[0].rows[0] == ("Repairs", "5", "4")
    if version >= 5:
        assert workbench.merchants.get("acme").collections == ("acme-faq",)
        assert [str(x.address) for x in workbench.channels.connections.listing()] == [
            "line/acme/help"
        ]
        assert workbench.bots.get("acme", "help").language == "ja"
        assert [(each.name, each.merchant) for each in workbench.people.listing()] == [
            ("Ann", "acme")
        ]
        assert workbench.experiments.results()[0].clicks.a.count == 1

    assert workbench.upload([("ada.txt", b"Ada Lund retired.")], replace=True).files[0].version == 2
    assert workbench.purge("ada.txt").answers == len(workbench.history.listing())
    assert workbench.check().problems == ()


def test_an_earlier_key_keeps_its_conversations_and_a_new_one_gets_none(tmp_path):
    path = write(tmp_path, "kb.duckdb", lzma.decompress((ROOT / "tests/formats/2.xz").read_bytes()))
    for read_only in (True, False):
        with Workbench(db=path, read_only=read_only) as workbench:
            [digest] = workbench.keys._loaded()
            view = caller_of(workbench, digest, ()).view_of(workbench)
            assert view.history.listing() == workbench.history.listing() != []
            assert (view.gaps.listing(), view.stats()) == (
                workbench.gaps.listing(),
                workbench.stats(),
            )
    with Workbench(db=path) as workbench:
        new = caller_of(workbench, digest_of(workbench.keys.add("new")), ())
        assert new.view_of(workbench).history.listing() == []


def test_kills_leave_every_reported_document_whole(tmp_path):
    assert [faults for _, faults in kills(tmp_path / "kb.duckdb", range(1, 6))] == [[]] * 5


def test_a_full_disk_is_named_and_changes_nothing(demo_copy, workbench, tmp_path):
    """A limit on the size of files stands in for the disk."""
    resource = pytest.importorskip("resource")
    path = write(tmp_path, "a.txt", "Tidal words. " * 9 + " " * 3_000_000)
    workbench.ingest(write(tmp_path, "warm.txt", "It starts the parser."))
    before, limits = snapshot(workbench), resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
        for write_much in (partial(workbench.ingest, path), workbench.backups.make):
            with pytest.raises(DiskFullError, match="The disk is full"):
                write_much()
        assert snapshot(workbench) == before
        assert workbench.backups.listing() == []
        assert found(workbench.search("Project Kestrel"))[0] == "projects/kestrel.md"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    workbench.jobs.retry(job := workbench.jobs.listing()[0].id)
    assert workbench.report(workbench.jobs.wait(job).id).files[0].status == "added"
    assert workbench.check().problems == ()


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
