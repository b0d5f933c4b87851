"""Throughline: a local Graph + Vector RAG workbench.

The names in `__all__` are the public API; everything else may change. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rag.answer.result import Answer, Claim, Media, NearMiss, Source
    from rag.core.cards import Card
    from rag.core.config.profile import Profile
    from rag.core.config.server import ApiKey
    from rag.core.config.settings import Settings
    from rag.core.conversations import Conversation
    from rag.core.documents import Passage, Progress
    from rag.core.errors import (
        AmbiguousNameError,
        ClusterError,
        DiskFullError,
        JobError,
        ModelMismatchError,
        ModelUnavailableError,
        NotFoundError,
        QueryError,
        ReadOnlyError,
        SearchError,
        SettingsError,
        StoreError,
        StoreLockedError,
        ThroughlineError,
        UnreadableFileError,
    )
    from rag.core.graph import Edge, Edit, Entity, Subgraph
    from rag.core.grid import Grid, GridColumn
    from rag.core.jobs import Job
    from rag.core.review import Conflict, Gap, Handoff, Topic
    from rag.core.scope import Scope
    from rag.evaluate.answers import AnswerEvaluation
    from rag.evaluate.comparison import Comparison
    from rag.evaluate.questions.records import Label, Question, QuestionSet
    from rag.evaluate.runs import Evaluation
    from rag.evaluate.threshold_sweep import Sweep
    from rag.evaluate.tuner import Tuning
    from rag.ingest.report import IngestReport
    from rag.maintenance.reports import CheckReport, Purged
    from rag.retrieve.explain.diagnosis import Diagnosis
    from rag.retrieve.trace import Candidate, Trace
    from rag.workbench import Workbench

__all__ = [
    "AmbiguousNameError",
    "Answer",
    "AnswerEvaluation",
    "ApiKey",
    "Candidate",
    "Card",
    "CheckReport",
    "Claim",
    "ClusterError",
    "Comparison",
    "Conflict",
    "Conversation",
    "Diagnosis",
    "DiskFullError",
    "Edge",
    "Edit",
    "Entity",
    "Evaluation",
    "Gap",
    "Grid",
    "GridColumn",
    "Handoff",
    "IngestReport",
    "Job",
    "JobError",
    "Label",
    "Media",
    "ModelMismatchError",
    "ModelUnavailableError",
    "NearMiss",
    "NotFoundError",
    "Passage",
    "Profile",
    "Progress",
    "Purged",
    "QueryError",
    "Question",
    "QuestionSet",
    "ReadOnlyError",
    "Scope",
    "SearchError",
    "Settings",
    "SettingsError",
    "Source",
    "StoreError",
    "StoreLockedError",
    "Subgraph",
    "Sweep",
    "ThroughlineError",
    "Topic",
    "Trace",
    "Tuning",
    "UnreadableFileError",
    "Workbench",
]

# Where to look for a public name, lightest module first.
_MODULES = (
    "core.errors",
    "core.config.settings",
    "core.documents",
    "core.cards",
    "core.scope",
    "core.grid",
    "core.conversations",
    "core.graph",
    "core.review",
    "core.config.server",
    "retrieve.trace",
    "answer.result",
    "evaluate.questions.records",
    "evaluate.comparison",
    "evaluate.evaluator",
    "workbench",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
