import pytest

from rag import AmbiguousNameError, NotFoundError
from tests.helpers.files import found, pdf, statuses, write, write_records


def test_a_bad_file_never_stops_the_others(open_workbench, tmp_path):
    workbench = open_workbench(ingest={"ocr": False})
    folder, steps = tmp_path / "in", []
    for name, content in {
        "a.pdf": b"broken",
        "b.pdf": pdf([[("Readable words.", 11)], None]),
        "c.exe": b"program",
        "sub/d.md": "Good text.",
        ".hidden.md": "Hidden.",
        "~$lock.txt": "Locked.",
    }.items():
        write(folder, name, content)
    report = workbench.ingest([folder, tmp_path / "gone.txt"], on_progress=steps.append)
    assert statuses(report) == {
        "a.pdf": "failed",
        "b.pdf": "partial",
        "c.exe": "skipped",
        "sub/d.md": "added",
        "gone.txt": "failed",
    }
    assert not report.ok
    assert all(file.message for file in report.files if file.status != "added")
    fractions = [step.fraction for step in steps]
    assert (fractions[0], fractions[-1], sorted(fractions)) == (0, 1, fractions)


def test_a_passage_points_back_into_its_document(demo):
    for result in demo.search("delivery of blades", top_k=20).results:
        passage = result.passage
        assert demo.show(passage.document)[0].text[passage.start : passage.end] == passage.text


def test_the_original_file_is_kept(workbench, tmp_path):
    content = pdf([[("Readable words.", 11)]])
    workbench.ingest(write(tmp_path, "a.pdf", content))
    assert workbench.library.original("a.pdf") == content


def test_a_file_is_the_same_file_by_whichever_path_it_comes(workbench, tmp_path):
    path = write(tmp_path, "in/sub/a.txt", "Apples are red.")
    assert statuses(workbench.ingest(tmp_path / "in")) == {"sub/a.txt": "added"}
    assert statuses(workbench.ingest(path)) == {"a.txt": "unchanged"}
    path.write_text("Pears are green.")
    assert statuses(workbench.ingest(path)) == {"a.txt": "updated"}
    assert [r.passage.text for r in workbench.search("apples").results] == ["Pears are green."]


def test_a_file_that_goes_bad_keeps_its_stored_version(workbench, tmp_path):
    workbench.ingest(write(tmp_path, "a.txt", "Apples are red."))
    assert statuses(workbench.ingest(write(tmp_path, "a.txt", ""))) == {"a.txt": "failed"}
    assert workbench.show("a.txt")[0].text == "Apples are red."


def test_files_that_share_a_name_never_replace_each_other(workbench, tmp_path):
    workbench.ingest([write(tmp_path, "x/a.txt", "First."), write(tmp_path, "y/a.txt", "Second.")])
    with pytest.raises(AmbiguousNameError, match=r"x/a\.txt.*y/a\.txt"):
        workbench.delete("a.txt")
    assert found(workbench.search("first")) == [str(tmp_path / f / "a.txt") for f in "xy"]
    assert workbench.delete("x/a.txt").location == str(tmp_path / "x/a.txt")
    assert workbench.show("a.txt")[0].text == "Second."


def test_an_upload_replaces_another_only_when_told_to(workbench):
    workbench.upload([("../a.txt", b"First.")])
    assert statuses(workbench.upload([("a.txt", b"First.")])) == {"a.txt": "unchanged"}
    assert statuses(workbench.upload([("a.txt", b"Second.")])) == {"a (2).txt": "added"}
    assert statuses(workbench.upload([("a.txt", b"Third.")], replace=True)) == {"a.txt": "updated"}
    assert [workbench.show(name)[0].text for name in ("a.txt", "a (2).txt")] == [
        "Third.",
        "Second.",
    ]


def test_only_changed_records_are_indexed_again(workbench, tmp_path):
    workbench.ingest(
        write_records(tmp_path, {"a": ("", "Ant."), "b": ("", "Bee."), "c": ("", "Cat.")})
    )
    path = write_records(tmp_path, {"a": ("", "Ant."), "b": ("", "Bat.")})
    assert workbench.ingest(path).files[0].documents == 1
    assert [(d.name, d.text) for d in workbench.show(path.name)] == [("a", "Ant."), ("b", "Bat.")]


def test_a_record_whose_line_broke_is_not_removed(workbench, tmp_path):
    path = write_records(tmp_path, {"a": ("", "Ant."), "b": ("", "Bee.")})
    workbench.ingest(path)
    path.write_text(path.read_text()[:-5])
    assert statuses(workbench.ingest(path)) == {path.name: "partial"}
    assert workbench.show("b")[0].text == "Bee."


def test_a_deleted_record_is_gone_until_its_file_is_ingested_again(workbench, tmp_path):
    path = write_records(tmp_path, {"a": ("", "Ant."), "b": ("", "Bee.")})
    workbench.ingest(path)
    assert workbench.delete("a").documents == 1
    assert found(workbench.search("ant")) == ["b"]
    with pytest.raises(NotFoundError):
        workbench.show("a")
    workbench.ingest(path)
    assert found(workbench.search("ant"))[0] == "a"


def test_a_record_id_in_two_files_is_told_apart_by_file(workbench, tmp_path):
    for name in ("x.jsonl", "y.jsonl"):
        workbench.ingest(write_records(tmp_path, {"1": ("", name)}, name))
    with pytest.raises(AmbiguousNameError, match=r"x\.jsonl#1"):
        workbench.show("1")
    assert workbench.show("y.jsonl#1")[0].text == "y.jsonl"
    with pytest.raises(NotFoundError):
        workbench.show(".jsonl#1")


def test_replacing_an_upload_spares_its_numbered_namesake(workbench):
    workbench.upload([("a.txt", b"First."), ("a.txt", b"Second.")])
    workbench.upload([("a.txt", b"Third."), ("a.txt", b"Fourth.")], replace=True)
    texts = [workbench.show(name)[0].text for name in ("a.txt", "a (2).txt", "a (3).txt")]
    assert texts == ["Third.", "Second.", "Fourth."]


def test_a_damaged_pdf_does_not_replace_a_whole_one(workbench, tmp_path):
    whole = pdf([[(f"Page {n} of the report.", 11)] for n in range(9)])
    workbench.ingest(write(tmp_path, "a.pdf", whole))
    [file] = workbench.ingest(write(tmp_path, "a.pdf", whole[: len(whole) * 7 // 10])).files
    assert (file.status, "was kept" in file.message) == ("failed", True)
    assert "Page 8" in workbench.show("a.pdf")[0].text


def test_a_linked_folder_is_reported_and_a_linked_file_is_a_file_of_its_own(workbench, tmp_path):
    target = write(tmp_path, "in/a.txt", "Text.")
    (tmp_path / "in/b.txt").symlink_to(target)
    (tmp_path / "in/more").symlink_to(write(tmp_path, "out/c.txt", "More.").parent)
    report = workbench.ingest(tmp_path / "in")
    assert statuses(report) == {"a.txt": "added", "b.txt": "copy", "more": "skipped"}
    workbench.delete(str(tmp_path / "in/../in/b.txt"))
    assert [file.path for file in workbench.files()] == ["a.txt"]


def test_a_partial_file_names_the_records_that_it_could_not_remove(workbench, tmp_path):
    rows = ["sku,name,price", "K-1,Kettle,20", "T-2,Toaster,30", "X-9,,50"]
    [first] = workbench.ingest(write(tmp_path, "shop.csv", "\n".join(rows))).files
    del rows[2]
    [second] = workbench.ingest(write(tmp_path, "shop.csv", "\n".join(rows))).files
    assert "Kept" not in first.message
    assert second.message.endswith("Kept as before until the whole file can be read: T-2.")


@pytest.mark.parametrize("total", [",,50", "Total,,50"])
def test_a_total_does_not_keep_withdrawn_products_in_a_catalogue(workbench, tmp_path, total):
    rows = ["sku,name,price", "K-1,Kettle,20", "T-2,Toaster,30", total]
    [first] = workbench.ingest(write(tmp_path, "shop.csv", "\n".join(rows))).files
    del rows[2]
    workbench.ingest(write(tmp_path, "shop.csv", "\n".join(rows)))
    assert (first.status, "a total or a heading: row 4" in first.message) == ("added", True)
    assert [passage.document for passage in workbench.passages()] == ["K-1"]
