import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag import NotFoundError, Workbench
from tests.helpers.files import found, graph_of, statuses, write, write_records

FACTS = [
    "Ada Lund leads Project Osprey.",
    "Project Osprey buys pumps from Torvik Marine Ltd.",
    "Torvik Marine is owned by Omar Reyes. Reyes lives in Sandvik.",
    "The harbour survey needs a tide gauge, and the Tide Gauge Office has one.",
    "Machine Learning (ML) predicts the tide gauge readings for Ada Lund.",
    "An osprey is a bird that fishes in the harbour.",
]
QUESTIONS = ["Who owns the supplier of Project Osprey?", "tide gauge", "Where does Reyes live?"]


def sections(*texts):
    return "\n\n".join(f"## Part {n}\n\n{text}" for n, text in enumerate(texts))


def searches(workbench):
    """Vectors differ in their last digits with the batch that they were computed in."""
    return {
        (question, each.passage.document, each.passage.start, each.passage.text): each.score
        for question in QUESTIONS
        for each in workbench.search(question).candidates
    }


@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.md", "b.md", "c.txt", "d.jsonl"]),
            st.lists(st.integers(0, len(FACTS) - 1), max_size=3, unique=True),
        ),
        min_size=4,
        max_size=9,
    )
)
def test_any_changes_search_like_a_fresh_ingest_of_what_remains(changes):
    with tempfile.TemporaryDirectory() as folder, Workbench(db=Path(folder, "a.duckdb")) as changed:
        remaining = {}
        for name, facts in changes:
            records = (json.dumps({"_id": n, "text": FACTS[f]}) for n, f in enumerate(facts))
            text = "\n".join(records) if name == "d.jsonl" else sections(*(FACTS[f] for f in facts))
            if facts:
                remaining[name] = text.encode()
                assert changed.upload([(name, remaining[name])], replace=True).ok
            elif remaining.pop(name, None):
                changed.delete(name)
            changed.search(QUESTIONS[0])  # so that there are caches to go stale
        with Workbench(db=Path(folder, "b.duckdb")) as fresh:
            fresh.upload(sorted(remaining.items()))
            assert searches(changed) == pytest.approx(searches(fresh), abs=1e-4)
            assert graph_of(changed) == graph_of(fresh)
        assert changed.check().problems == ()


def test_only_changed_chunks_are_embedded_and_versions_are_recorded(open_workbench, tmp_path):
    workbench = open_workbench(ingest={"keep_versions": 2})
    texts = [sections(FACTS[0], FACTS[1], FACTS[n]) for n in (2, 3, 3, 4)]
    files = [workbench.ingest(write(tmp_path, "a.md", text)).files[0] for text in texts]
    assert [(f.status, f.chunks, f.embedded, f.version) for f in files] == [
        ("added", 3, 3, 1),
        ("updated", 3, 1, 2),
        ("unchanged", 0, 0, 2),
        ("updated", 3, 1, 3),
    ]
    assert workbench.library.original("a.md", version=2).decode() == texts[1]
    with pytest.raises(NotFoundError, match="not stored"):
        workbench.library.original("a.md", version=1)


def test_a_copy_is_recognised_listed_once_and_outlives_the_first(workbench, tmp_path):
    paths = [write(tmp_path, name, " ".join(FACTS)) for name in ("report.txt", "report (1).txt")]
    assert list(statuses(workbench.ingest(paths)).values()) == ["added", "copy"]
    [result] = workbench.search("Who leads Project Osprey?").results
    assert {result.passage.document, *result.also_in} == {path.name for path in paths}
    assert [file.copy_of for file in workbench.files()] == [str(paths[0]), None]
    workbench.delete("report.txt")
    assert workbench.library.original("report (1).txt") == paths[1].read_bytes()
    assert workbench.files()[0].copy_of is None


def test_a_sync_lists_what_has_gone_and_removes_it_on_request(workbench, tmp_path):
    a, _ = (write(tmp_path, f"in/{name}", FACTS[n]) for n, name in enumerate(["a.txt", "b.txt"]))
    workbench.ingest([tmp_path / "in", write(tmp_path, "inside.txt", FACTS[2])])
    (tmp_path / "inside.txt").unlink()
    a.unlink()
    report = workbench.report(workbench.jobs.run(workbench.tasks.sync()).id)
    assert (statuses(report), report.ok) == ({"b.txt": "unchanged", "a.txt": "gone"}, True)
    assert len(workbench.files()) == 3
    assert statuses(workbench.ingest(tmp_path / "in", remove_gone=True))["a.txt"] == "removed"
    assert [file.path for file in workbench.files()] == ["b.txt", "inside.txt"]


def test_a_folder_that_is_empty_or_away_loses_nothing_and_can_be_followed(workbench, tmp_path):
    old = write(tmp_path, "old/sub/a.txt", FACTS[0]).parents[1]
    workbench.ingest(old)
    new = shutil.move(old, tmp_path / "new")
    for _ in ("away", "empty"):
        assert not workbench.ingest(old, remove_gone=True).ok
        old.mkdir(exist_ok=True)
    assert workbench.library.repoint(old, new) == 1
    report = workbench.report(workbench.jobs.run(workbench.tasks.sync()).id)
    assert statuses(report) == {"sub/a.txt": "unchanged"}


def test_a_file_is_cut_again_from_its_original_and_keeps_that_way(workbench, tmp_path):
    def reindex(**options):
        job = workbench.jobs.run(workbench.tasks.reindex("a.md", **options))
        return [(file.chunks, file.embedded) for file in workbench.report(job.id).files]

    workbench.ingest(path := write(tmp_path, "a.md", sections(*FACTS)))
    path.unlink()
    assert (reindex(), reindex(reembed=True)) == ([(6, 0)], [(6, 6)])
    assert reindex(chunking="fixed") == [(1, 1)]
    assert statuses(workbench.ingest(write(tmp_path, "a.md", sections(*FACTS)))) == {
        "a.md": "unchanged"
    }


def test_re_chunking_brings_back_no_deleted_record(workbench, tmp_path):
    workbench.ingest(write_records(tmp_path, {"a": ("", "Ant."), "b": ("", "Bee.")}))
    workbench.delete("a")
    workbench.jobs.run(workbench.tasks.reindex("records.jsonl"))
    assert found(workbench.search("ant")) == ["b"]


@pytest.mark.parametrize("chunking", ["structural", "fixed", "semantic", "parent-child"])
def test_every_chunk_of_a_table_has_its_header_and_whole_rows(workbench, chunking):
    rows = [f"Part {n},Maker {n},{n}.50" for n in range(60)]
    workbench.upload(
        [("a.csv", "\n".join(["Name,Maker,Price", *rows]).encode())],
        chunking=chunking,
        columns="table",
    )
    [document] = workbench.show("a.csv")
    chunks = [document.text[chunk.start : chunk.end].split("\n") for chunk in document.chunks]
    assert len(chunks) > 2
    assert {tuple(lines[:2]) for lines in chunks} == {("| Name | Maker | Price |", "|-|-|-|")}
    assert [row for lines in chunks for row in lines[2:]] == [
        f"| {row.replace(',', ' | ')} |" for row in rows
    ]
