"""The inputs that evaluations share: questions, filters and one version of the corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rag.core.documents import OnProgress, Progress
from rag.core.errors import QueryError
from rag.core.filters import Filters
from rag.evaluate.questions.records import Question, QuestionSet
from rag.evaluate.relevance import Judge, make_judges
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.query_context import QueryContext
from rag.retrieve.retriever import Retriever
from store.database import Database


@dataclass(frozen=True)
class Trial:
    """The inputs of an evaluation, sweep or tuning. Raising from `on_progress` cancels it."""

    questions: QuestionSet
    filters: Filters
    database: Database
    retriever: Retriever
    corpus: Corpus
    on_progress: OnProgress
    warnings: list[str] = field(default_factory=list)

    def judges(self) -> list[Judge]:
        """Return a judge for each labelled question."""
        judges, warnings = make_judges(self.questions, self.corpus, self.database)
        self.warnings.extend([*self.questions.warnings, *warnings])
        return judges

    def views(
        self, questions: Sequence[Question], *, share: float = 1
    ) -> Iterator[QueryContext | None]:
        """Yield each question's query context, or None if it cannot be searched.

        `share` is the fraction of the whole progress bar that this step takes.
        """
        for done, question in enumerate(questions):
            message = f"Question {done + 1} of {len(questions)}"
            self.on_progress(Progress(message, share * done / len(questions)))
            try:
                view = self.retriever.gather_afresh(question.text, self.filters, self.corpus)
            except QueryError as error:
                self.warnings.append(f"Question {question.id} finds nothing. {error}")
                view = None
            yield view
