"""The operations that list and control jobs."""

from rag.core.jobs import INGEST, Job
from rag.ingest.report import IngestReport
from rag.serve.auth.access import role_to_control
from rag.serve.messages import library as m
from rag.serve.operations.base import Operations, operation


class JobService(Operations):
    """The part of the Service that follows long work."""

    TAG = "library"

    @operation("readonly", "GET /jobs")
    def jobs(self) -> m.JobsReply:
        """List the latest jobs.

        Returns:
            The jobs, newest first.
        """
        return m.JobsReply(jobs=self._workbench.jobs.listing(viewer=self.viewer))

    @operation("readonly", "GET /jobs/{id}")
    def job(self, request: m.JobRequest) -> m.JobReply:
        """Say how a job stands.

        Args:
            request: Its id.

        Returns:
            The job and, for an ingest, what has become of each file.

        Raises:
            NotFoundError: There is no such job.
        """
        job = self._job(request.id)
        files = self.ingest_report(job.id).files if job.name == INGEST else ()
        return m.JobReply(job=job, files=files)

    @operation("readonly")
    def ingest_report(self, job: int) -> IngestReport:
        """Report on an ingest, whether or not it has ended.

        Args:
            job: Its id.

        Returns:
            What has become of each file so far.
        """
        return self._workbench.report(self._job(job).id)

    @operation("user", "POST /jobs/cancel")
    def cancel_job(self, request: m.JobRequest) -> Job:
        """Stop a job. What it has finished stays.

        Args:
            request: Its id.

        Returns:
            The job, once it has stopped.

        Raises:
            NotFoundError: There is no such job.
        """
        self._require_control(request.id)
        self._workbench.jobs.cancel(request.id)
        return self._wait(request.id)

    @operation("user", "POST /jobs/retry")
    def retry_job(self, request: m.RetryRequest) -> Job:
        """Do what a job failed at or did not reach, and wait for it.

        Args:
            request: Its id, and perhaps the password of its files.

        Returns:
            The job, once it has ended.

        Raises:
            NotFoundError: There is no such job.
            JobError: It is under way, or has nothing left to do.
        """
        self._require_control(request.id)
        self._workbench.jobs.retry(request.id, password=request.password, skip=request.skip)
        return self._wait(request.id)

    @operation("user")
    def pause_job(self, job: int) -> None:
        """Stop a job at its next step, until it is resumed.

        Args:
            job: Its id.
        """
        self._require_control(job)
        self._workbench.jobs.pause(job)

    @operation("user")
    def resume_job(self, job: int) -> None:
        """Queue again what a job did not reach.

        Args:
            job: Its id.

        Raises:
            JobError: It is under way, or has nothing left to do.
        """
        self._require_control(job)
        self._workbench.jobs.resume(job)

    def _job(self, job: int) -> Job:
        return self._workbench.jobs.get(job, viewer=self.viewer)

    def _require_control(self, job: int) -> None:
        self.caller.require(role_to_control(self._job(job)))

    def _wait(self, job: int) -> Job:
        jobs = self._workbench.jobs
        return jobs.get(job) if self.on_queued else jobs.wait(job, self.on_progress)
