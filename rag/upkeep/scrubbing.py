"""Taking a deleted document's words out of what refers to it: answers, questions and runs."""

from collections.abc import Callable, Collection
from dataclasses import replace

from rag.answer.result import Answer
from rag.core.documents import Passage
from rag.evaluate.questions import Label, Question
from rag.evaluate.runs import Evaluation
from rag.retrieve.trace import Candidate

PURGED = "This answer drew on a document that was purged, so its text was removed."

IsPurged = Callable[[Passage], bool]
IsLost = Callable[[Label], bool]


def scrubbed_answer(answer: Answer, is_purged: IsPurged, entities: Collection[str]) -> Answer:
    """Blank the purged passages, and all that may repeat them. `entities` are those that remain."""
    passages = [source.passage for source in answer.sources]
    passages += [candidate.passage for candidate in answer.trace.candidates]
    purged = {passage.id for passage in passages if is_purged(passage)}
    kept = {passage.id for passage in passages} - purged
    candidates = tuple(_candidate(each, kept, entities) for each in answer.trace.candidates)
    named = tuple(name for name in answer.trace.entities if name in entities)
    trace = replace(answer.trace, candidates=candidates, entities=named)
    if not purged:
        return replace(answer, trace=trace)
    sources = tuple(
        replace(each, passage=_blank(each.passage), quotes=())
        if each.passage.id in purged
        else each
        for each in answer.sources
    )
    answer = replace(answer, trace=replace(trace, expansion=()))
    if answer.text and (sources != answer.sources or purged & set(answer.prompted)):
        answer = replace(answer, text=PURGED, prompt=(), notes=())
    return replace(answer, sources=sources)


def scrubbed_question(question: Question, is_lost: IsLost) -> Question:
    """Blank the lost quotes. A question that a model drafted from one repeats it, and goes too."""

    def blanked(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(replace(each, quote="") if is_lost(each) else each for each in labels)

    ratings = tuple(replace(each, labels=blanked(each.labels)) for each in question.ratings)
    if question.origin == "model" and any(map(is_lost, question.labels)):
        question = replace(question, id="", text="")
    return replace(question, labels=blanked(question.labels), ratings=ratings)


def scrubbed_run(run: Evaluation, is_lost: IsLost) -> Evaluation:
    """Scrub a run's questions, and drop the warnings that may quote them. Its figures stay."""
    results = tuple(
        replace(r, question=scrubbed_question(r.question, is_lost)) for r in run.results
    )
    if results == run.results:
        return run
    return replace(run, results=results, warnings=tuple(w for w in run.warnings if "“" not in w))


def _candidate(candidate: Candidate, kept: set[int], entities: Collection[str]) -> Candidate:
    """A hop holds a sentence of the passage that it starts from, and a path holds names."""
    is_kept = candidate.passage.id in kept
    is_known = all(name in entities for name in candidate.graph_path)
    chain = tuple(
        hop if hop.passage in kept else replace(hop, sentence="", entity="", edge="")
        for hop in candidate.chain
    )
    return replace(
        candidate,
        passage=candidate.passage if is_kept else _blank(candidate.passage),
        matched_terms=candidate.matched_terms if is_kept else (),
        graph_path=candidate.graph_path if is_known else (),
        chain=chain,
    )


def _blank(passage: Passage) -> Passage:
    return replace(passage, title="", headings=(), text="", parent=None, parent_start=None)
