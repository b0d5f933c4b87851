"""What every part of the Service starts from."""

from typing import TYPE_CHECKING, Any

from rag.core.documents import OnProgress
from rag.core.filters import Filters
from rag.serve.messages import Scoped

if TYPE_CHECKING:
    from rag.workbench import Workbench


class Operations:
    """A workbench, and where a long operation reports its progress."""

    def __init__(self, workbench: "Workbench", on_progress: OnProgress) -> None:
        self._workbench = workbench
        self._on_progress = on_progress

    def _scope(self, request: Scoped, **changes: Any) -> dict[str, Any]:
        """Return a request's filters and profile. Only the changes that it asks for apply."""
        asked = {name: v for name, v in {**changes, "strict": request.strict}.items() if v}
        profile = self._workbench.profile(request.profile).replace(**asked)
        return {"profile": profile, **request.model_dump(include=set(Filters.model_fields))}
