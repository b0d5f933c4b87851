"""What an ingest must leave alone, let go of, and pick up by itself."""

import time

import pytest

from rag import JobError
from tests.helpers.files import pdf, query, read, write, write_records

SHEET = "name,note\nAqua kettle,quiet\n"


def kinds(workbench):
    return {each.path: each.kind for each in workbench.files()}


def held_bytes(workbench):
    return query(workbench, "SELECT coalesce(sum(octet_length(content)), 0) FROM job_items")[0][0]


@pytest.mark.parametrize("step", [1, -1])
def test_a_kind_is_for_the_files_that_it_is_given_with(workbench, tmp_path, step):
    files = [("rules.txt", "Refunds take 14 days.", None), ("shop.csv", SHEET, "products")]
    for name, text, kind in files[::step]:
        workbench.ingest(write(tmp_path, name, text), kind=kind)
    workbench.ingest(write(tmp_path, "shop.csv", SHEET + "Aqua toaster,wide\n"))
    assert kinds(workbench) == {"rules.txt": "documents", "shop.csv": "products"}
    assert len(workbench.search("Aqua", kind="products").results) == 2


def test_a_collection_changes_its_kind_only_with_all_its_files(workbench, tmp_path):
    a, b = (write(tmp_path, name, SHEET + f"{name},new\n") for name in ("a.csv", "b.csv"))
    workbench.ingest(a, collection="shop", kind="products")
    workbench.ingest(b, collection="shop", kind="suppliers")
    assert kinds(workbench) == {"a.csv": "products", "b.csv": "suppliers"}
    workbench.ingest([a, b], collection="shop", kind="suppliers")
    assert set(kinds(workbench).values()) == {workbench.library.kinds()["shop"]} == {"suppliers"}


def test_a_new_correction_joins_the_saved_ones_and_two_names_make_one_title(workbench):
    content = b"Make,Type,Blurb\nAqua,K2,Quiet.\n"
    workbench.upload([("a.csv", content)], columns={"Make": "name", "Blurb": "text"})
    workbench.upload([("a.csv", content)], columns={"Type": "name"}, replace=True)
    [record] = workbench.library.show("a.csv")
    assert (record.title, record.text) == ("Aqua K2", "Quiet.")


def test_products_with_no_name_are_not_named_by_a_state():
    rows = "sku,in_stock,status,price\nK-1,yes,new,1.48005E+04\nK-2,no,new,$249.00\nK-3,yes,new,7\n"
    reading = read("a.csv", rows, kind="products")
    assert [(x.title, x.metadata["price"]) for x in reading.documents] == [
        ("K-1", 14800.5),
        ("K-2", 249),
        ("K-3", 7),
    ]
    assert reading.columns[-1].examples == ("14800.50", "$249.00", "7.00")


def test_only_bytes_that_a_retry_can_use_are_kept(open_workbench):
    workbench, locked = open_workbench(ingest={"max_file_mb": 0.01}), pdf([[("Hi.", 11)]], "pw")
    uploads = [("big.txt", b"word " * 3000), ("bad.pdf", b"junk"), ("locked.pdf", locked)]
    assert [bool(x.content) for x in workbench.tasks.upload(uploads).items] == [False, True, True]
    report = workbench.upload(uploads)
    assert "over the limit of 0.01 MB" in report.files[0].message
    assert held_bytes(workbench) == len(locked)
    with workbench._database.record() as cursor:
        cursor.execute("UPDATE jobs SET created_at = created_at - INTERVAL 2 DAY")
    workbench.close()
    assert held_bytes(open_workbench()) == 0


def test_a_cancelled_sheet_says_how_far_it_got_and_a_retry_can_skip_a_file(workbench, tmp_path):
    sheet = write_records(tmp_path, {f"r{n}": ("", "Same words.") for n in range(300)})

    def cancel(_):
        if workbench.stats().documents:
            workbench.jobs.cancel(workbench.jobs.listing()[0].id)

    with pytest.raises(JobError):
        workbench.ingest([sheet, write(tmp_path, "slow.txt", "Trains.")], on_progress=cancel)
    job = workbench.jobs.listing()[0].id
    assert [(x.status, x.documents) for x in workbench.report(job).files] == [
        ("partial", 256),
        ("waiting", 0),
    ]
    workbench.jobs.retry(job, skip=["slow.txt"])
    workbench.jobs.wait(job)
    assert [(x.status, x.chunks) for x in workbench.report(job).files] == [
        ("added", 300),
        ("skipped", 0),
    ]


def test_a_watched_folder_follows_its_files_and_catches_up_after_a_restart(
    open_workbench, tmp_path
):
    def comes_in(workbench, text):
        for _ in range(600):
            if workbench.stats().chunks and workbench.passages(text):
                return True
            time.sleep(0.1)
        return False

    workbench, outside = open_workbench(), write(tmp_path, "secret.txt", "Hush.")
    folder = write(tmp_path, "in/a.txt", "Ann sails.").parent
    (folder / "link.txt").symlink_to(outside)
    write(folder, "b.txt", "Bo rows.")
    workbench.watch.add(folder)
    assert comes_in(workbench, "rows")
    write(folder, "a.txt", "Ann swims.")
    assert comes_in(workbench, "swims")
    assert workbench.jobs.listing()[0].title == "Sync a.txt"
    (folder / "b.txt").rename(folder / "boats.txt")
    assert comes_in(workbench, "boats.txt")
    workbench.jobs.wait(workbench.jobs.listing()[0].id)
    workbench.close()
    write(folder, "new/c.txt", "Cy dives.")
    (workbench := open_workbench()).watch.start()
    assert comes_in(workbench, "dives")
    assert [each.path for each in workbench.files()] == ["a.txt", "boats.txt", "new/c.txt"]
    workbench.watch.remove(folder)
    assert workbench.watch.folders() == []
