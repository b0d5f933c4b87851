"""The records that operations return to the pages, besides those that `rag` exports."""

from rag.evaluate.live.experiments import ExperimentResult
from rag.evaluate.live.rates import Difference, Rate
from rag.evaluate.threshold_sweep import FixedSweep, GatePoint
from rag.graph.explore.explorer import Facts
from rag.retrieve.explain.diagnosis import Remedy
from store.evaluation_runs import RunSummary

__all__ = [
    "Difference",
    "ExperimentResult",
    "Facts",
    "FixedSweep",
    "GatePoint",
    "Rate",
    "Remedy",
    "RunSummary",
]
