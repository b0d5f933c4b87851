"""Taking a deleted document's words out of what refers to it: answers, questions and runs."""

from collections.abc import Callable, Collection
from dataclasses import replace

from rag.answer.result import Answer
from rag.answer.translations import REFUSALS
from rag.core.documents import Passage
from rag.evaluate.questions.records import Label, Question
from rag.evaluate.runs import Evaluation
from rag.retrieve.trace import Candidate, Trace

PURGED = "This answer drew on a document that was purged, so its text was removed."

IsPurged = Callable[[Passage], bool]
IsLost = Callable[[Label], bool]


def redact_answer(answer: Answer, is_purged: IsPurged, entities: Collection[str]) -> Answer:
    """Blank the purged passages, and all that may repeat them. `entities` are those that remain."""
    redacted = answer.map_parts(
        lambda each: _redact_part(each, answer.question, is_purged, entities)
    )
    before, after = ([(x.question, x.text) for x in each.parts] for each in (answer, redacted))
    if before == after:
        return redacted
    return replace(redacted, text="\n\n".join(each.text for each in redacted.leaves))


def _redact_part(
    answer: Answer, asked: str, is_purged: IsPurged, entities: Collection[str]
) -> Answer:
    def blanked(passage: Passage) -> Passage:
        return passage.blank if is_purged(passage) else passage

    sources = tuple(
        replace(each, passage=each.passage.blank, quotes=()) if is_purged(each.passage) else each
        for each in answer.sources
    )
    purged = {each.passage.id for each in answer.trace.candidates if is_purged(each.passage)}
    may_repeat_it = (
        sources != answer.sources
        or any(map(is_purged, answer.choices))
        or not purged.isdisjoint(answer.prompted)
    )
    answer = replace(
        answer,
        trace=_redact_scope(_redact_trace(answer.trace, purged, entities), is_purged),
        sources=sources,
        choices=tuple(map(blanked, answer.choices)),
        near_misses=tuple(replace(m, passage=blanked(m.passage)) for m in answer.near_misses),
    )
    if any(map(is_purged, answer.drew_on)):
        # It saw an earlier answer from the document. What its own sources support may stay.
        if answer.faithfulness != 1 and answer.text not in REFUSALS:
            may_repeat_it = True
        trace = replace(answer.trace, query=asked, scope=None, word_weights={})
        answer = replace(answer, question=asked, rewrite="", prompt=(), notes=(), trace=trace)
    if answer.text and may_repeat_it:
        return replace(
            answer, text=PURGED, prompt=(), notes=(), claims=(), media=(), short_answer=""
        )
    return answer


def _redact_trace(trace: Trace, purged: set[int], entities: Collection[str]) -> Trace:
    kept = {each.passage.id for each in trace.candidates} - purged
    return replace(
        trace,
        candidates=tuple(_redact_candidate(each, kept, entities) for each in trace.candidates),
        entities=tuple(name for name in trace.entities if name in entities),
        detected=tuple(replace(e, id=None) for e in trace.detected if e.name in entities),
        expansion=() if purged else trace.expansion,
    )


def _redact_scope(trace: Trace, is_purged: IsPurged) -> Trace:
    """Drop a purged document's label, and the terms that any other document may have lent."""
    if trace.scope is None:
        return trace
    kept = tuple(each for each in trace.scope.documents if not is_purged(each.passage))
    covered = trace.scope.covered if kept == trace.scope.documents else ""
    return replace(
        trace, scope=replace(trace.scope, documents=kept, covered=covered), feedback_terms={}
    )


def redact_question(question: Question, is_lost: IsLost) -> Question:
    """Blank the quotes of purged text, and the question too if a model drafted it from one."""

    def blanked(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(replace(each, quote="") if is_lost(each) else each for each in labels)

    ratings = tuple(replace(each, labels=blanked(each.labels)) for each in question.ratings)
    if question.origin == "model" and any(map(is_lost, question.labels)):
        question = replace(question, id="", text="")
    answers = () if any(map(is_lost, question.labels)) else question.answers
    return replace(question, labels=blanked(question.labels), ratings=ratings, answers=answers)


def redact_run(run: Evaluation, is_lost: IsLost) -> Evaluation:
    """Scrub a run's questions, and drop the warnings that may quote them. Its figures stay."""
    results = tuple(replace(r, question=redact_question(r.question, is_lost)) for r in run.results)
    if results == run.results:
        return run
    return replace(run, results=results, warnings=tuple(w for w in run.warnings if "“" not in w))


def _redact_candidate(candidate: Candidate, kept: set[int], entities: Collection[str]) -> Candidate:
    """Blank a purged passage, the chain hops that quote one, and a path with a purged name."""
    is_kept = candidate.passage.id in kept
    is_known = all(name in entities for name in candidate.graph_path)
    chain = tuple(
        hop if hop.passage in kept else replace(hop, sentence="", entity="", edge="")
        for hop in candidate.chain
    )
    return replace(
        candidate,
        passage=candidate.passage if is_kept else candidate.passage.blank,
        matched_terms=candidate.matched_terms if is_kept else (),
        graph_path=candidate.graph_path if is_known else (),
        chain=chain,
    )
