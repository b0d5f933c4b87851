"""The operations behind the command line and the API, which are both thin skins on this."""

from typing import TYPE_CHECKING, Any

from rag.core.documents import OnProgress, Stats
from rag.core.filters import Filters
from rag.serve import messages as m

if TYPE_CHECKING:
    from rag.workbench import Workbench

OPERATIONS = ("search", "ask", "ingest", "files", "show", "delete", "stats", "evaluate")


class Service:
    """Each operation is the route /api/<its name>: a POST if it takes a request, else a GET."""

    def __init__(self, workbench: "Workbench", on_progress: OnProgress) -> None:
        self._workbench = workbench
        self._on_progress = on_progress

    def search(self, request: m.SearchRequest) -> m.SearchReply:
        """Find the passages that bear on a query, with the reasons."""
        options = self._scope(request, top_k=request.top_k, per_document=request.per_document)
        trace = self._workbench.search(request.query, **options)
        own = {name: getattr(trace, name) for name in m.SearchReply.model_fields}
        return m.SearchReply(**own | {"results": [m.Result.of(each) for each in trace.results]})

    def ask(self, request: m.AskRequest) -> m.AskReply:
        """Answer a question with citations, or refuse."""
        options = self._scope(request)
        return m.AskReply.of(self._workbench.ask(request.question, mode=request.mode, **options))

    def ingest(self, request: m.IngestRequest) -> m.IngestReply:
        """Ingest files and folders."""
        report = self._workbench.ingest(**request.model_dump(), on_progress=self._on_progress)
        return m.IngestReply(ok=report.ok, files=report.files, seconds=report.seconds)

    def files(self) -> m.ListReply:
        """List the ingested files."""
        return m.ListReply(files=self._workbench.files())

    def show(self, request: m.NameRequest) -> m.ShowReply:
        """Return the indexed text of a file or a record."""
        return m.ShowReply(documents=self._workbench.show(**request.model_dump()))

    def delete(self, request: m.NameRequest) -> m.DeleteReply:
        """Delete a file or a record."""
        gone = self._workbench.delete(**request.model_dump())
        return m.DeleteReply(deleted=gone.documents, location=gone.location)

    def stats(self) -> Stats:
        """Count what the knowledge base holds."""
        return self._workbench.stats()

    def evaluate(self, request: m.EvaluateRequest) -> m.EvaluateReply:
        """Score a BEIR folder's questions against what is ingested."""
        options = self._scope(request)
        run = self._workbench.evaluate(request.folder, on_progress=self._on_progress, **options)
        return m.EvaluateReply(
            questions=len(run.results), metrics=run.metrics, lanes=run.lanes, warnings=run.warnings
        )

    def _scope(self, request: m.Scoped, **changes: Any) -> dict[str, Any]:
        """Return a request's filters and profile. Only the changes that it asks for apply."""
        asked = {name: v for name, v in {**changes, "strict": request.strict}.items() if v}
        profile = self._workbench.profile(request.profile).replace(**asked)
        return {"profile": profile, **request.model_dump(include=set(Filters.model_fields))}
