"""What every part of the Service starts from."""

from typing import TYPE_CHECKING

from rag.core.documents import OnProgress

if TYPE_CHECKING:
    from rag.workbench import Workbench


class Operations:
    """A workbench, and where a long operation reports its progress."""

    def __init__(self, workbench: "Workbench", on_progress: OnProgress) -> None:
        self._workbench = workbench
        self._on_progress = on_progress
