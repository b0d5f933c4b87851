"""The `operation` decorator, and what every part of the Service starts from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, cast

from rag.core.access import Viewer
from rag.core.config.profile import Profile
from rag.core.config.server import Role
from rag.core.config.settings import Settings
from rag.core.documents import OnProgress, ignore_progress
from rag.core.errors import ForbiddenError
from rag.core.jobs import Job, Task
from rag.serve.auth.access import OWNER, Caller, caller_of
from rag.serve.messages import Scoped
from rag.serve.monitoring.events import CURRENT, RequestEvent

if TYPE_CHECKING:
    from rag.serve.monitoring.requests import Monitor
    from rag.workbench import Workbench

Method = TypeVar("Method", bound=Callable[..., Any])


class Route(NamedTuple):
    """Where an operation stands under /api, and the least role that may call it.

    A POST has the request as its body. Any other has its fields in the path and the query.
    """

    method: str
    path: str
    role: Role

    @property
    def is_write(self) -> bool:
        """Whether it may change something, so that a read-only server refuses it."""
        return self.method != "GET" and self.role != "readonly"


ROUTES: dict[str, Route] = {}


def operation(role: Role, route: str | None = None) -> Callable[[Method], Method]:
    """Make a method of the Service an operation, which checks its caller on every interface.

    An operation that needs more than `readonly` counts as a write, unless its route is a GET.
    A write is refused on a read-only file, and is logged if a server runs it.

    Args:
        role: The least role that may call it.
        route: A method and a path under /api, such as "GET /jobs/{id}". The operation then takes
            a `request` or nothing, and its name is its OpenAPI operation id. With no route, it
            can be called only in the process that holds the file, as the pages do.
    """

    def decorate(method: Method) -> Method:
        is_write = role != "readonly"
        if route:
            verb, path = route.split()
            ROUTES[method.__name__] = Route(verb, path, role)
            is_write = ROUTES[method.__name__].is_write

        @wraps(method)
        def checked(self: Operations, /, *args: object, **kwargs: object) -> object:
            self._require_same_grant()
            if not is_write:
                self.caller.require(role)
                return method(self, *args, **kwargs)
            with self._logged(method.__name__):
                self.caller.require_writer(role, read_only=self._workbench.read_only)
                return method(self, *args, **kwargs)

        return cast(Method, checked)

    return decorate


@dataclass(frozen=True)
class Operations:
    """A caller, and the workbench as they see it.

    A long operation reports to `on_progress`. If `on_queued` is given, an operation that starts a
    job does not wait for it: it queues the job and passes on its id.
    """

    TAG: ClassVar[str]  # the heading in the API's manual under which a part's routes stand

    _workbench: "Workbench"
    on_progress: OnProgress = ignore_progress
    caller: Caller = OWNER
    _monitor: "Monitor | None" = None
    on_queued: Callable[[int], None] | None = None

    @property
    def settings(self) -> Settings:
        """The settings in force: config.toml, then the saved ones, then the variables."""
        return self._workbench.preferences.applied()

    @property
    def viewer(self) -> Viewer:
        """The part of the file that the caller sees."""
        return self._workbench.viewer

    def _require_same_grant(self) -> None:
        """Refuse a page that was drawn before its user's role or limits changed."""
        if (held := self.caller).is_signed_in:
            now = caller_of(self._workbench, held.digest, held.folders or ())
            if replace(now, name=held.name, is_signed_in=True) != held:
                raise ForbiddenError("Your access has changed. Load the page again.")

    def _require_keeper(self) -> None:
        """Refuse a caller who may not keep conversations. On the pages, every role may."""
        role: Role = "readonly" if self.caller.is_signed_in else "user"
        self.caller.require_writer(role, read_only=self._workbench.read_only)

    def _profile(
        self,
        request: Scoped,
        unsaved: Profile | None = None,
        *,
        top_k: int | None = None,
        per_document: bool = False,
    ) -> Profile:
        """Return the profile of a request, changed only where the request asks for a change."""
        options = {"top_k": top_k, "per_document": per_document, "strict": request.strict}
        changes = {name: value for name, value in options.items() if value}
        return self._workbench.profile(unsaved or request.profile).replace(**changes)

    def _run(self, task: Task, *, background: bool = False) -> Job:
        """Run a task to its end, or queue it."""
        jobs, task = self._workbench.jobs, replace(task, viewer=self.viewer)
        if not (background or self.on_queued):
            return jobs.run(task, self.on_progress)
        job = jobs.submit(task)
        if self.on_queued:
            self.on_queued(job)
        return jobs.get(job)

    @contextmanager
    def _logged(self, name: str) -> Iterator[None]:
        """Log and count a call from the pages. An HTTP request is being logged already."""
        if self._monitor is None or CURRENT.get():
            yield
        else:
            with self._monitor.watching(RequestEvent(name)):
                yield
