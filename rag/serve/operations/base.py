"""What every part of the Service starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rag.core.config.server import Role
from rag.core.documents import OnProgress, ignore_progress
from rag.core.filters import Filters
from rag.serve.auth.access import OWNER, Caller
from rag.serve.messages import Scoped

if TYPE_CHECKING:
    from rag.serve.monitoring.requests import Monitor
    from rag.workbench import Workbench

Operation = TypeVar("Operation", bound=Callable[..., Any])


class Route(NamedTuple):
    """Where an operation stands under /api, and the least role that may call it.

    A POST has the request as its body. Any other has its fields in the path and the query.
    """

    method: str
    path: str
    role: Role


ROUTES: dict[str, Route] = {}


def route(place: str, role: Role) -> Callable[[Operation], Operation]:
    """Offer an operation at a place such as "GET /jobs/{id}"."""

    def offer(operation: Operation) -> Operation:
        method, path = place.split()
        ROUTES[operation.__name__] = Route(method, path, role)
        return operation

    return offer


@dataclass(frozen=True)
class Operations:
    """A workbench, where a long operation reports its progress, and who calls."""

    _workbench: "Workbench"
    _on_progress: OnProgress = ignore_progress
    _caller: Caller = OWNER
    _monitor: "Monitor | None" = None

    def _scope(self, request: Scoped, **changes: Any) -> dict[str, Any]:
        """Return a request's filters and profile. Only the changes that it asks for apply."""
        asked = {name: v for name, v in {**changes, "strict": request.strict}.items() if v}
        profile = self._workbench.profile(request.profile).replace(**asked)
        return {"profile": profile, **request.model_dump(include=set(Filters.model_fields))}
