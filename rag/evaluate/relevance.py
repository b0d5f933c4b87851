"""Relevance judgements: locating a question's labels in the current chunks, and scoring ranks."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import PureWindowsPath

import numpy as np

from rag.core.documents import Passage
from rag.core.errors import NotFoundError
from rag.evaluate.metrics import measure
from rag.evaluate.questions.records import Label, Question, QuestionSet
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retriever import EMPTY
from rag.text.humanize import excerpt, pluralize
from rag.text.words import Word, words
from store import documents
from store.database import Database

# The ids of the chunks, any one of which is the evidence; or the label itself, if none is.
Target = frozenset[int] | Label


@dataclass(frozen=True)
class QuestionResult:
    """One question's scores. `ranks` has the rank of each piece of its evidence, or None."""

    question: Question
    found: tuple[str, ...]
    ranks: tuple[int | None, ...]
    metrics: dict[str, float]


@dataclass(frozen=True)
class Judge:
    """Scores rankings for one question: of passages if it has a quote, else of documents."""

    question: Question
    targets: tuple[Target, ...]  # one for each piece of evidence

    def __call__(self, passages: Iterable[Passage], depth: int | None = None) -> QuestionResult:
        """Score a ranking, or only its first `depth` items."""
        grades: dict[Target, int] = {}
        for target, label in zip(self.targets, self.question.evidence, strict=True):
            grades[target] = max(label.grade, grades.get(target, 0))
        ranked = list(islice(self._ranked_items(passages, grades), depth))
        ranks = {item: rank for rank, (item, _) in enumerate(ranked, start=1)}
        found = tuple(document for _, document in ranked[:10])
        metrics = measure(list(ranks), grades)
        return QuestionResult(self.question, found, tuple(map(ranks.get, self.targets)), metrics)

    def _ranked_items(
        self, passages: Iterable[Passage], targets: Iterable[Target]
    ) -> Iterator[tuple[Hashable, str]]:
        """Yield the id and document of each ranked item. The id is a target, if it matches one."""
        by_passage, seen = any(label.quote for label in self.question.evidence), set[str]()
        unmatched = [target for target in targets if isinstance(target, frozenset)]
        for passage in passages:
            if by_passage or passage.document not in seen:
                seen.add(passage.document)
                matched = min(
                    (each for each in unmatched if passage.id in each), key=len, default=None
                )
                unmatched = [target for target in unmatched if target != matched]
                yield matched or passage.id, passage.document


def make_judges(
    questions: QuestionSet, corpus: Corpus, database: Database
) -> tuple[list[Judge], list[str]]:
    """Return a judge for each labelled question, and warnings of what will skew the figures."""
    anchors = Anchors(corpus, database)
    labelled = [each for each in questions.questions if each.evidence]
    judges = [Judge(each, tuple(map(anchors.target, each.evidence))) for each in labelled]
    targets = {target for judge in judges for target in judge.targets}
    missing = sorted((each for each in targets if isinstance(each, Label)), key=repr)
    if not judges:
        raise NotFoundError(
            f"No question has a relevant document. Check the labels of {questions.name}."
        )
    if not corpus.size:
        raise NotFoundError(EMPTY)
    if len(missing) == len(targets):
        raise NotFoundError(
            f"None of the labelled evidence, such as {name_of(missing[0])}, is in the knowledge "
            "base. Ingest the corpus of these questions first."
        )
    return judges, list(_warnings(questions.questions, missing, len(targets)))


def _warnings(questions: Sequence[Question], missing: list[Label], total: int) -> Iterator[str]:
    if missing:
        yield (
            f"{len(missing)} of the {total} labels, such as {name_of(missing[0])}, are not in the "
            "knowledge base and count as misses."
        )
    if unlabelled := sum(each.answerable and not each.evidence for each in questions):
        yield f"Not scored, for want of labels: {pluralize(unlabelled, 'question')}."
    if drafted := sum(each.origin == "model" for each in questions):
        yield f"Model-labelled, so perhaps wrong or too easy: {pluralize(drafted, 'question')}."


def name_of(label: Label) -> str:
    """Name a label in a message."""
    return f"“{excerpt(label.quote, 60)}” in {label.document}" if label.quote else label.document


class Anchors:
    """Resolves labels to chunk ids, in one version of the corpus."""

    def __init__(self, corpus: Corpus, database: Database) -> None:
        self._corpus, self._database = corpus, database
        self._words = cache(self._read)
        self._rows: dict[str, list[int]] = {}
        columns = (corpus.values(name, np.arange(corpus.size)) for name in ("document", "location"))
        for row, (name, location) in enumerate(zip(*columns, strict=True)):
            self._rows.setdefault(name, []).append(row)
            if location != name:
                self._rows.setdefault(location, []).append(row)

    def target(self, label: Label) -> Target:
        """Return the chunks that hold a label's evidence, or the label if none does."""
        rows = self._rows.get(label.document) or self._rows_by_path(label.document)
        if not label.quote:
            return frozenset(self._corpus.ids[rows].tolist()) or label
        passages = self._corpus.passages(rows)
        spans = {
            id_: self._quote_spans(id_, label.quote) for id_ in {p.document_id for p in passages}
        }
        return frozenset(p.id for p in passages if _covers_quote(p, spans[p.document_id])) or label

    def _rows_by_path(self, path: str) -> list[int]:
        """Find a file by the end of its path, with either kind of slash, in any case."""
        parts = PureWindowsPath(path.strip().casefold()).parts if "." in path else ()
        found = self._by_file_name.get(parts[-1], {}) if parts else {}
        # A label may also be the longer, as one from another computer is.
        fitting = [x for x in found if x[-len(parts) :] == parts]
        fitting = fitting or [x for x in found if x[1:] and parts[-len(x) :] == x]
        return sorted({row for each in fitting for row in found[each]})

    @cached_property
    def _by_file_name(self) -> dict[str, dict[tuple[str, ...], list[int]]]:
        found: dict[str, dict[tuple[str, ...], list[int]]] = {}
        for name, rows in self._rows.items():
            parts = tuple(name.casefold().split("/"))
            found.setdefault(parts[-1], {}).setdefault(parts, []).extend(rows)
        return found

    def _quote_spans(self, document_id: int, quote: str) -> list[tuple[int, int]]:
        """Find a quote by its words, whatever their case, spacing or punctuation."""
        found, wanted = self._words(document_id), [word.key for word in words(quote)]
        starts = (at for at, word in enumerate(found) if [word.key] == wanted[:1])
        runs = (found[at : at + len(wanted)] for at in starts)
        return [(run[0].start, run[-1].end) for run in runs if [w.key for w in run] == wanted]

    def _read(self, document_id: int) -> list[Word]:
        with self._database.read() as cursor:
            found = documents.contents(cursor, [document_id])
        return [word for each in found for word in words(each.document.text)]


def _covers_quote(passage: Passage, spans: list[tuple[int, int]]) -> bool:
    """Tell whether a chunk contains half of the quote, or the quote half of the chunk."""
    passage = passage.to_answer_from
    return any(
        min(end, passage.end) - max(start, passage.start) >= min(end - start, len(passage.text)) / 2
        for start, end in spans
    )
