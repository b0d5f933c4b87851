"""Scoring a profile, and each lane alone, on a set of questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from rag.core.documents import OnProgress, Progress
from rag.core.errors import NotFoundError, QueryError
from rag.core.filters import Filters
from rag.core.profile import LANES, Profile
from rag.evaluate.metrics import mean, measure
from rag.evaluate.questions import Question
from rag.retrieve.retriever import EMPTY, Retriever
from rag.retrieve.trace import Trace
from rag.retrieve.tracing import rank


@dataclass(frozen=True)
class QuestionResult:
    """How one question fared: the first ten documents found, and its metrics."""

    question: Question
    found: tuple[str, ...]
    metrics: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    """Mean metrics over the labelled questions, for the profile and for each lane alone."""

    metrics: dict[str, float]
    lanes: dict[str, dict[str, float]]
    results: tuple[QuestionResult, ...]
    warnings: tuple[str, ...]


def evaluate(
    retriever: Retriever,
    questions: Sequence[Question],
    profile: Profile,
    filters: Filters,
    on_progress: OnProgress,
) -> Evaluation:
    """Rank documents by their best passage for each labelled question, and score the rankings."""
    labelled = [each for each in questions if each.relevant]
    warnings = _check(retriever, labelled, len(questions))
    profiles = {"all": profile, **{lane: profile.only(lane) for lane in LANES}}
    results: dict[str, list[QuestionResult]] = {name: [] for name in profiles}
    for done, question in enumerate(labelled):
        on_progress(Progress(f"Question {done + 1} of {len(labelled)}", done / len(labelled)))
        try:
            view = retriever.gather(question.text, filters)
        except QueryError as error:
            warnings.append(f"Question {question.id} scores 0. {error}")
            view = None
        for name, each in profiles.items():
            trace = rank(view, each) if view else None
            warnings += trace.warnings if trace else ()
            found = documents_found(trace) if trace else []
            metrics = measure(found, question.relevance)
            results[name].append(QuestionResult(question, tuple(found[:10]), metrics))
    means = {name: mean([result.metrics for result in found]) for name, found in results.items()}
    return Evaluation(
        means.pop("all"), means, tuple(results["all"]), tuple(dict.fromkeys(warnings))
    )


def documents_found(trace: Trace) -> list[str]:
    """Rank documents by their best passage."""
    return list(dict.fromkeys(candidate.passage.document for candidate in trace.candidates))


def _check(retriever: Retriever, labelled: Sequence[Question], total: int) -> list[str]:
    """Refuse a run whose figures would mean nothing, and warn of what will skew them."""
    stored = set(retriever.corpus().table["document"].to_pylist())
    wanted = {name for each in labelled for name in each.relevant}
    if not labelled:
        raise NotFoundError("No question has a relevant document. Check the ids in qrels/test.tsv.")
    if not stored:
        raise NotFoundError(EMPTY)
    if not wanted & stored:
        raise NotFoundError(
            f"None of the labelled documents, such as {min(wanted)}, is in the knowledge base. "
            "Ingest the corpus of these questions first."
        )
    warnings = []
    if missing := wanted - stored:
        warnings.append(
            f"{len(missing)} of the {len(wanted)} labelled documents, such as {min(missing)}, are "
            "not in the knowledge base and count as misses."
        )
    if unlabelled := total - len(labelled):
        warnings.append(f"{unlabelled} questions have no relevant document and were not scored.")
    return warnings
