"""The queue of jobs. They run one at a time, in the background or in the caller's thread."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from rag.core.access import Viewer
from rag.core.documents import OnProgress, Progress, ignore_progress
from rag.core.errors import JobError, NotFoundError, StoreError, ThroughlineError
from rag.core.jobs import Job, JobState, Task
from rag.jobs.run import Handler, JobRun, Stopped
from store import jobs
from store.database import Database

_log = logging.getLogger(__name__)
_WAITING = Progress("Waiting for another job", 0)
_MOST_STARTS = 3
_NAP_SECONDS = 60
_SECONDS_BETWEEN_DUE = 3600  # or a task that fails would be tried without end


class Jobs:
    """Tasks that were handed in. A background job that a crash cuts short goes on at `start`.

    A background job whose handler is named in `patient` gives way to any other, and then goes on.
    """

    def __init__(
        self, database: Database, handlers: Mapping[str, Handler], patient: Collection[str] = ()
    ) -> None:
        self._database, self._handlers, self._patient = database, handlers, patient
        self._turn = threading.Lock()  # held by whoever runs a job
        self._lock = threading.RLock()  # held to change which jobs wait or run
        self._wake = threading.Event()
        self._worker: threading.Thread | None = None
        self._is_closing = False
        self._running: JobRun | None = None
        self._secrets: dict[int, str | None] = {}
        self._unrecorded: dict[int, str] = {}  # failures that a full disk kept out of the file
        self._due: Sequence[Callable[[], Task | None]] = ()
        self._was_due: dict[str, tuple[float, int]] = {}  # by name: a time, and the job's id
        with suppress(StoreError), database.record() as cursor:
            jobs.cancel_all(cursor, "The program that ran it was ended.", but_background=True)
            jobs.drop_old_contents(cursor)

    def submit(self, task: Task) -> int:
        """Queue a task for the background, and return its job's id."""
        job_id = self._add(task, in_background=True)
        self.start()
        return job_id

    def run(self, task: Task, on_progress: OnProgress = ignore_progress) -> Job:
        """Run a task here, once the job under way has ended. Its failure is raised."""
        job_id = self._add(task, in_background=False)
        try:
            with self._my_turn(on_progress):
                self._execute(job_id, on_progress)
        finally:
            with suppress(StoreError):
                self.cancel(job_id)  # if it never had its turn
            self._wake.set()
        job = self.get(job_id)
        if job.state != "done":
            raise JobError(f"“{job.title}” was cancelled. What it had finished is kept.")
        return job

    def start(self, *due: Callable[[], Task | None]) -> None:
        """Work through the background jobs. When there are none, each of `due` may give a task."""
        with self._lock:
            self._due = due or self._due
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="jobs", daemon=True)
                self._worker.start()
        self._wake.set()

    def listing(self, *, viewer: Viewer = Database.viewer) -> list[Job]:
        """List the latest jobs, newest first: all, or those that someone may see."""
        return self._stored(None, viewer)

    def get(self, job_id: int, *, viewer: Viewer = Database.viewer) -> Job:
        """Return a job as it stands."""
        if not (found := self._stored(job_id, viewer)):
            raise NotFoundError(f"There is no job {job_id}. `throughline jobs` lists them.")
        return found[0]

    def cancel(self, job_id: int) -> None:
        """Stop a job at its next step. What it has finished stays."""
        self._stop(job_id, "cancelled")

    def pause(self, job_id: int) -> None:
        """Stop a job at its next step, until `resume`."""
        self._stop(job_id, "paused")

    def resume(self, job_id: int) -> None:
        """Queue again, in the background, what a job did not reach."""
        self.retry(job_id, failures_too=False)

    def retry(
        self,
        job_id: int,
        *,
        password: str | None = None,
        failures_too: bool = True,
        skip: Collection[str] = (),
    ) -> None:
        """Queue again, in the background, what a job failed at or did not reach.

        `skip` has the paths of any files to give up on.
        """
        with self._lock:
            if not (job := self.get(job_id)).can_retry:
                why = "is under way" if job.is_active else "has nothing left to do"
                raise JobError(f"Job {job_id} {why}.")
            with self._database.record() as cursor:
                jobs.requeue(cursor, job_id, failures_too=failures_too)
                for at, item, outcome in jobs.items(cursor, job_id):
                    if outcome is None and item.label in skip:
                        left = {"path": item.label, "status": "skipped", "message": "As you asked."}
                        jobs.finish_item(cursor, job_id, at, left, ok=True, keep=False)
            self._make_way(job.name)
            self._unrecorded.pop(job_id, None)
            self._secrets[job_id] = password or self._secrets.get(job_id)
        self.start()

    def wait(self, job_id: int, on_progress: OnProgress = ignore_progress) -> Job:
        """Return a background job once it has ended."""
        while (job := self.get(job_id)).is_active:
            on_progress(job.progress or _WAITING)
            time.sleep(0.1)
        return job

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Let no job start while a block runs; refuse if one is running."""
        with self._lock:
            if self._running:
                title = self.get(self._running.id).title
                raise JobError(f"“{title}” is under way. Wait for it, or cancel it.")
            yield

    def close(self) -> None:
        """Stop at the next step. A background job stays queued for the next start."""
        with self._lock:
            self._is_closing = True
            if self._running:
                self._running.stop(self._running.ending or "queued")
        self._wake.set()
        if self._worker:
            self._worker.join()

    def _stored(self, job_id: int | None, viewer: Viewer) -> list[Job]:
        with self._database.seen_by(viewer).read() as cursor:
            return [self._live(job) for job in jobs.listing(cursor, job_id)]

    def _add(self, task: Task, *, in_background: bool) -> int:
        with self._lock, self._database.seen_by(task.viewer).record() as cursor:
            job_id = jobs.add(cursor, task, in_background=in_background)
            self._secrets[job_id] = task.secret
            self._unrecorded.pop(job_id, None)  # after a restore, ids come round again
            self._make_way(task.name)
        return job_id

    def _stop(self, job_id: int, state: JobState) -> None:
        with self._lock:
            if self._running and self._running.id == job_id:
                self._running.stop(state)
            elif self.get(job_id).is_active:
                self._record(job_id, state)

    def _make_way(self, name: str) -> None:
        if (run := self._running) and run.is_patient and name not in self._patient:
            run.stop(run.ending or "queued")

    def _live(self, job: Job) -> Job:
        if job.id in self._unrecorded:
            return replace(job, state="failed", message=self._unrecorded[job.id])
        if (run := self._running) and run.id == job.id:
            return replace(job, progress=run.progress, seconds_left=run.seconds_left)
        return replace(job, state="queued") if job.state == "running" else job

    @contextmanager
    def _my_turn(self, on_progress: OnProgress) -> Iterator[None]:
        while not self._turn.acquire(timeout=0.5):
            on_progress(_WAITING)
        try:
            yield
        finally:
            self._turn.release()

    def _work(self) -> None:
        while not self._is_closing:
            self._wake.clear()
            try:
                job_id = self._next()
            except Exception as error:  # noqa: BLE001 - or no job would ever run again
                _log.warning("%s", error, exc_info=not isinstance(error, ThroughlineError))
                job_id = None
            if job_id is None:
                self._wake.wait(_NAP_SECONDS)
                continue
            try:
                with self._turn:
                    self._execute(job_id, ignore_progress, may_give_way=True)
            except Exception as error:  # noqa: BLE001 - the job holds its message
                is_fault = not isinstance(error, ThroughlineError)
                _log.warning("Job %d failed: %s", job_id, error, exc_info=is_fault)

    def _next(self) -> int | None:
        with self._database.read() as cursor:
            waiting = [each for each in jobs.active(cursor) if each[0] not in self._unrecorded]
        urgent = [each for each in waiting if each[1] not in self._patient]
        if waiting:
            return next((id_ for id_, _, in_background in urgent or waiting if in_background), None)
        for task in filter(None, (due() for due in self._due)):
            # By the wall clock, since the other stands still while a laptop sleeps.
            when, last = self._was_due.get(task.name, (0.0, 0))
            has_gone_well = any(j.id == last and j.state == "done" for j in self.listing())
            if has_gone_well or time.time() - when > _SECONDS_BETWEEN_DUE:
                job_id = self._add(task, in_background=True)
                self._was_due[task.name] = time.time(), job_id
                return job_id
        return None

    def _execute(self, job_id: int, on_progress: OnProgress, *, may_give_way: bool = False) -> None:
        run, started = (
            JobRun(self._database, job_id, self._secrets.get(job_id), on_progress),
            time.monotonic(),
        )
        with self._lock:
            if self._is_closing or not (job := self.get(job_id)).is_active:
                return
            self._running, run.is_patient = run, may_give_way and job.name in self._patient
        state: JobState = "cancelled"
        message = ""
        try:
            with self._database.record() as cursor:
                run.arguments, fruitless = jobs.begin(cursor, job_id)
            if fruitless >= _MOST_STARTS:
                raise JobError(
                    f"The app ended {fruitless} times at one step of it. Retry to go on."
                )
            state, message = "done", self._handlers[job.name](run)
        except Stopped as stop:
            state = run.ending or state
            if stop.__cause__:
                raise stop.__cause__ from None
        except Exception as error:
            state, message = (
                "failed",
                str(error) if isinstance(error, ThroughlineError) else repr(error),
            )
            raise
        finally:
            with self._lock:
                self._record(job_id, state, message, time.monotonic() - started)
                self._running = None

    def _record(self, job_id: int, state: JobState, message: str = "", seconds: float = 0) -> None:
        try:
            with self._database.record() as cursor:
                jobs.set_state(cursor, job_id, state, message, seconds)
        except StoreError as error:
            self._unrecorded[job_id] = message or str(error)
