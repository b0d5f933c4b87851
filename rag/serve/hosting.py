"""The one workbench of the app's process, which the pages and the API share."""

import contextlib
import logging
from collections.abc import Iterator

from rag.core.errors import ThroughlineError
from rag.models.lazy import Lazy
from rag.serve import address
from rag.workbench import Workbench


class Host:
    """Opens the workbench. If that fails, every page and route says why, and tries again."""

    def __init__(self) -> None:
        self.workbench = Lazy(self._open)
        self._port: int | None = None
        self._any_model = False
        self._cleanup = contextlib.ExitStack()

    @contextlib.contextmanager
    def serving(self, port: int) -> Iterator[None]:
        """Hold the file, and tell the command line where to find it, while the server runs."""
        self._port = port
        with self._cleanup:
            try:
                self.workbench()
            except ThroughlineError as error:
                logging.getLogger(__name__).error("%s", error)
            yield

    def switch_model(self) -> None:
        """Open a file that has another embedding model than the settings, and switch it over."""
        self._any_model = True
        workbench = self.workbench()
        workbench.jobs.submit(workbench.tasks.switch_model())

    def _open(self) -> Workbench:
        workbench = self._cleanup.enter_context(Workbench(any_model=self._any_model))
        workbench.jobs.start(workbench.backups.due, workbench.review.due)
        if self._port is not None:
            address.announce(workbench.settings.store.path, self._port)
            self._cleanup.callback(address.withdraw, workbench.settings.store.path)
        return workbench


HOST = Host()
