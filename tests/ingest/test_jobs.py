import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from rag import JobError
from rag.answer.result import Answer
from rag.ingest.pipeline import IngestPipeline
from rag.ingest.readers import read
from rag.ingest.workers import parser_process
from tests.helpers.files import found, pdf, query, statuses, write

UPLOADS = [(f"{name}.txt", f"About {name}.".encode()) for name in ("ants", "bees", "cats")]


@pytest.fixture
def at_bees(monkeypatch):
    """Hold the ingest of bees.txt, reporting progress, until the test sets the second event."""
    reached, release, ingest = threading.Event(), threading.Event(), IngestPipeline.prepare

    def held(self, key, *rest):
        while key.path == "bees.txt" and not release.wait(0.01):
            self.on_progress(parser_process.Progress("held", 0.5))
            reached.set()
        return ingest(self, key, *rest)

    monkeypatch.setattr(IngestPipeline, "prepare", held)
    yield reached, release
    release.set()


def test_a_job_shows_progress_is_cancelled_and_retried_while_chat_works(workbench, at_bees):
    jobs, (reached, release) = workbench.jobs, at_bees
    job = jobs.submit(workbench.tasks.upload(UPLOADS))
    behind = jobs.submit(workbench.tasks.upload([("cats.txt", b"Other cats.")]))
    assert reached.wait(60)
    assert jobs.get(job).progress.message == "bees.txt (2 of 3): held"
    assert jobs.get(job).progress.fraction == pytest.approx(0.5, abs=0.01)
    with workbench._database.write():  # as when names are being linked
        other = threading.Thread(
            target=lambda: workbench.history.record(Answer.of_search(workbench.search("ants")))
        )
        other.start()
        other.join(30)
        assert len(workbench.history.listing()) == 1
    with pytest.raises(JobError, match="is under way"):
        workbench.restore(workbench.backups.make().path)

    jobs.cancel(job)
    assert (jobs.wait(job).state, jobs.wait(behind).state) == ("cancelled", "done")
    assert list(statuses(workbench.report(job)).values()) == ["added", "waiting", "waiting"]
    release.set()
    jobs.retry(job)
    assert (jobs.wait(job).state, workbench.report(job).ok) == ("done", True)
    assert workbench.show("cats (2).txt")[0].text == "Other cats."
    assert query(workbench, "SELECT count(content) FROM job_items") == [(0,)]


def test_a_job_goes_on_after_the_app_was_closed(open_workbench, at_bees):
    with open_workbench() as workbench:
        job = workbench.jobs.submit(workbench.tasks.upload(UPLOADS))
        assert at_bees[0].wait(60)
    at_bees[1].set()
    workbench = open_workbench()
    assert (workbench.jobs.get(job).state, workbench.jobs.get(job).done) == ("queued", 1)
    workbench.jobs.start()
    assert set(statuses(workbench.report(workbench.jobs.wait(job).id)).values()) == {"added"}


def test_a_job_goes_on_after_a_kill(open_workbench, tmp_path):
    script = f"""
import os, rag
from rag.ingest.pipeline import IngestPipeline
ingest = IngestPipeline.prepare
IngestPipeline.prepare = lambda own, key, *rest: (
    os._exit(9) if key.path == "2.txt" else ingest(own, key, *rest)
)
workbench = rag.Workbench(db={str(tmp_path / "kb.duckdb")!r})
task = workbench.tasks.upload([(f"{{n}}.txt", b"Text %d." % n) for n in range(5)])
workbench.jobs.wait(workbench.jobs.submit(task))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    workbench = open_workbench()
    [job] = workbench.jobs.listing()
    assert (job.is_active, job.done) == (True, 2)
    workbench.jobs.start()
    assert (workbench.jobs.wait(job.id).state, workbench.stats().documents) == ("done", 5)


def test_a_failed_upload_is_retried_with_a_password_that_is_never_stored(workbench):
    report = workbench.upload([("a.pdf", pdf([[("Secret words.", 11)]], "sesame"))])
    assert statuses(report) == {"a.pdf": "failed"}
    workbench.jobs.retry(report.job, password="sesame")
    assert not workbench.jobs.wait(report.job).can_retry
    assert found(workbench.search("secret")) == ["a.pdf"]
    assert "sesame" not in repr(query(workbench, "FROM jobs, job_items"))


def test_a_retry_does_not_replace_a_later_upload_of_that_name(workbench):
    first = workbench.upload([("a.pdf", pdf([[("Secret words.", 11)]], "sesame"))], replace=True)
    workbench.upload([("a.pdf", pdf([[("Other words.", 11)]]))])
    workbench.jobs.retry(first.job, password="sesame")
    [file] = workbench.report(workbench.jobs.wait(first.job).id).files
    assert (file.status, workbench.show("a.pdf")[0].text) == ("failed", "Other words.")


def test_jobs_still_run_when_the_backup_folder_cannot_be_reached(open_workbench, tmp_path):
    workbench = open_workbench(backup={"folder": tmp_path / ("x" * 300)})
    assert workbench.backups.due() is None
    asked = threading.Event()

    def faulty():
        asked.set()
        raise OSError

    workbench.jobs.start(faulty)
    assert asked.wait(30)
    workbench.jobs._worker.join(0.1)
    assert workbench.jobs._worker.is_alive()


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize(
    ("fault", "limit", "message"), [("SIGKILL", 60, "crashed"), ("SIGSTOP", 1, "took over 1 s")]
)
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(
    open_workbench, monkeypatch, fault, limit, message
):
    workbench, read = (
        open_workbench(ingest={"parse_timeout": limit}),
        parser_process.ParserProcess.read,
    )

    def faulty(self, source, work):
        if source.name == "bees.txt":
            self.process.send_signal(getattr(signal, fault))
        else:  # on a busy machine, a new parser needs seconds to start
            source = replace(source, settings=source.settings.replace(parse_timeout=60))
        return read(self, source, work)

    monkeypatch.setattr(parser_process.ParserProcess, "read", faulty)
    files = workbench.upload(UPLOADS).files
    assert [file.status for file in files] == ["added", "failed", "added"]
    assert f"bees.txt {message}" in files[1].message


def test_a_file_over_the_limit_is_refused_unread(workbench, tmp_path):
    os.truncate(path := write(tmp_path, "big.txt", "Text."), 10**11)
    assert "100,000.0 MB, over the limit of 200 MB" in workbench.ingest(path).files[0].message


def test_a_parser_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    for name in ("pickle.py", "numpy.py", "rag/__init__.py"):
        write(tmp_path, name, "raise SystemExit")
    monkeypatch.chdir(tmp_path)
    parser = parser_process.ParserProcess()
    try:
        assert (
            parser.read(parser_process.SourceFile("a.txt", b"Ants."), read).documents[0].text
            == "Ants."
        )
    finally:
        parser.end()
