"""The one workbench of a server's process, which the pages and the API share."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from ipaddress import ip_address

from rag.core.config.settings import Settings
from rag.core.documents import OnProgress, ignore_progress
from rag.core.errors import SettingsError, ThroughlineError
from rag.core.jobs import Task
from rag.models.lazy import Lazy
from rag.serve import server_address
from rag.serve.auth.access import Caller
from rag.serve.auth.credentials import Credentials
from rag.serve.monitoring.logs import log_as_json
from rag.serve.monitoring.requests import Monitor
from rag.serve.operations import Service
from rag.workbench import Workbench


class Host:
    """Opens the workbench. If that fails, every page and route says why, and tries again."""

    def __init__(self, settings: Settings | None = None, *, read_only: bool = False) -> None:
        self.workbench = Lazy(self._open)
        self._given, self.read_only = settings, read_only
        self._bound: tuple[str, int] | None = None
        self._any_model = False
        self._cleanup = contextlib.ExitStack()

    @cached_property
    def settings(self) -> Settings:
        """The settings at the start. If they are wrong, the defaults serve to say so."""
        with contextlib.suppress(SettingsError):
            self._given = self._given or Settings.load()
        return self._given or Settings()

    @cached_property
    def credentials(self) -> Credentials:
        """Who holds which key."""
        return Credentials(self.settings.server, self.workbench)

    @cached_property
    def monitor(self) -> Monitor:
        """The recent requests."""
        return Monitor(self.settings.log)

    @property
    def needs_login(self) -> bool:
        """True if the settings ask for one, or other machines can reach the server."""
        return self.settings.server.login or bool(self._bound and not is_loopback(self._bound[0]))

    def service(
        self,
        caller: Caller,
        on_progress: OnProgress = ignore_progress,
        on_queued: Callable[[int], None] | None = None,
    ) -> Service:
        """Return the operations as a caller may use them. `Operations` explains the callbacks."""
        return Service(
            caller.view_of(self.workbench()), on_progress, caller, self.monitor, on_queued
        )

    @contextlib.contextmanager
    def serving(self, host: str, port: int, *, must_open: bool = False) -> Iterator[None]:
        """Hold the file, and tell the command line where to find it, while the server runs."""
        self._bound = host, port
        with self._cleanup:
            self._cleanup.enter_context(log_as_json(self.settings.log))
            self._cleanup.callback(self.monitor.close)
            _ = self.credentials  # a weak secret ends the start
            try:
                self.workbench()
            except ThroughlineError as error:
                if must_open:
                    raise
                logging.getLogger(__name__).error("%s", error)
            yield

    def switch_model(self) -> None:
        """Open a file that has another embedding model than the settings, and switch it over."""
        self._any_model = True
        workbench = self.workbench()
        workbench.jobs.submit(workbench.tasks.switch_model())

    def _open(self) -> Workbench:
        settings = self._given or Settings.load()
        if settings.server != self.settings.server:
            raise SettingsError("The settings under [server] have changed. Start the app again.")
        opened = Workbench(settings, any_model=self._any_model, read_only=self.read_only)
        workbench, path = self._cleanup.enter_context(opened), settings.store.path
        if not self.read_only:
            workbench.tasks.read_tables(workbench.jobs.submit)
            workbench.jobs.start(workbench.backups.due, partial(_due_review, workbench))
            workbench.watch.start()
            workbench.channels.start()
        if self._bound and not self.read_only:
            server_address.announce(path, *self._bound, self.credentials.owner_key)
            self._cleanup.callback(server_address.withdraw, path)
        return workbench


def _due_review(workbench: Workbench) -> Task | None:
    """Return the automatic review if one is due, with the saved model."""
    if (task := workbench.review.due()) is None:
        return None
    model = workbench.preferences.applied().llm.model
    return replace(task, arguments={**task.arguments, "model": model})


def is_loopback(host: str | None) -> bool:
    """Tell whether a name or an address can only mean this computer."""
    try:
        found = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(found, "ipv4_mapped", None) or found).is_loopback


HOST = Host()
