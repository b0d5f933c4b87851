"""Retrieval metrics for one question, as trec_eval defines them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import log2
from typing import Any

from rag.core.errors import SettingsError

CUTOFFS = (1, 2, 5, 10)
FAMILIES = {
    "recall": "Recall",
    "all_found": "All evidence found",
    "precision": "Precision",
    "ndcg": "nDCG",
}
METRICS = (
    *(f"{name}@{k}" for name in FAMILIES for k in CUTOFFS),
    "mrr",
)
# The metrics of answers, which rag.evaluate.answers computes, and their labels.
MEASURES = {
    "match": "Answer match",
    "faithfulness": "Faithfulness",
    "citation_accuracy": "Citation accuracy",
    "relevance": "Relevance",
    "completeness": "Completeness",
    "right_refusals": "Right refusals",
}


def metric_name(metric: str) -> str:
    """Return a metric's display name, such as "nDCG@10"."""
    family, _, k = metric.partition("@")
    return f"{FAMILIES[family]}@{k}" if k else family.upper()


def checked_metric(name: str) -> str:
    """Return a metric's name in lower case, or raise a SettingsError that lists the metrics."""
    if name.lower() not in METRICS:
        raise SettingsError(f"There is no metric {name}. There are: {', '.join(METRICS)}.")
    return name.lower()


def measure(ranking: Sequence[Hashable], relevance: Mapping[Any, int]) -> dict[str, float]:
    """Score a ranking against relevance grades, at least one of which must be above 0."""
    gains = [max(0, relevance.get(document, 0)) for document in ranking]
    ideal = sorted((grade for grade in relevance.values() if grade > 0), reverse=True)
    found = {k: sum(gain > 0 for gain in gains[:k]) for k in CUTOFFS}
    return {
        **{f"recall@{k}": found[k] / len(ideal) for k in CUTOFFS},
        **{f"precision@{k}": found[k] / k for k in CUTOFFS},
        **{f"ndcg@{k}": _dcg(gains[:k]) / _dcg(ideal[:k]) for k in CUTOFFS},
        **{f"all_found@{k}": float(found[k] == len(ideal)) for k in CUTOFFS},
        "mrr": next((1 / rank for rank, gain in enumerate(gains, start=1) if gain > 0), 0.0),
    }


def mean(measures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Average each metric over questions."""
    return {name: sum(each[name] for each in measures) / len(measures) for name in measures[0]}


def _dcg(gains: Iterable[int]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, start=1))
