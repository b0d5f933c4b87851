"""The operations on the graph."""

from collections.abc import Sequence
from typing import Any

from rag.core.errors import SettingsError
from rag.core.filters import GraphFilters
from rag.serve.messages import FileReply
from rag.serve.messages import graph as m
from rag.serve.operations.base import Operations, route


class GraphService(Operations):
    """The part of the Service that reads the graph and adds to it."""

    @route("GET /graph", "readonly")
    def graph_neighbours(self, request: m.NeighboursRequest) -> m.GraphReply:
        """Return an entity's neighbours, or the most mentioned entities; edges have evidence."""
        graph, filters = self._workbench.graph, _filters(request)
        if request.entity is None:
            names = [each.key for each in graph.search(limit=request.limit)]
            return m.GraphReply.of(graph.among(names, **filters))
        size: dict[str, Any] = {"depth": request.depth, "limit": request.limit}
        return m.GraphReply.of(graph.neighbourhood(request.entity, **size | filters))

    @route("GET /graph/path", "readonly")
    def graph_path(self, request: m.PathRequest) -> m.GraphReply:
        """Return the best of the shortest paths between two entities; no nodes if there is none."""
        paths = self._workbench.graph.paths(
            request.source, request.target, most=1, **_filters(request)
        )
        return (
            m.GraphReply(nodes=paths[0].nodes, edges=paths[0].steps)
            if paths
            else m.GraphReply(nodes=(), edges=())
        )

    @route("GET /graph/export", "readonly")
    def graph_export(self, request: m.GraphExportRequest) -> FileReply:
        """Write the graph, or a neighbourhood, as HTML, GraphML or JSON."""
        graph, filters = self._workbench.graph, _filters(request)
        if request.entity is None:
            found = graph.among(**filters)
        else:
            found = graph.neighbourhood(request.entity, depth=request.depth, **filters)
        return FileReply(graph.export(found, request.format), request.format)

    @route("POST /graph/enrich", "user")
    def enrich(self, request: m.EnrichRequest) -> m.HealthsReply:
        """Have a model add to the graph, or compare some, and wait for the end."""
        if request.compare and request.documents:
            raise SettingsError("A comparison samples all the documents, so name none.")
        enrichment, jobs = self._workbench.enrichment, self._workbench.jobs
        if request.compare:
            task = enrichment.trial_task(request.compare, sample=request.sample)
        elif request.ner:
            task = enrichment.typing_task(request.documents)
        else:
            options = request.model_dump(include={"model", "only_failed"})
            task = enrichment.task(request.documents, **options)
        jobs.run(task, self._on_progress)
        return self._healths(request.sample if request.compare else None, request.compare)

    @route("GET /graph/health", "readonly")
    def extraction_health(self) -> m.HealthsReply:
        """Say how each model's extractions fared, with the raw reply of each failure."""
        return self._healths(None)

    def _healths(self, sample: int | None, models: Sequence[str] = ()) -> m.HealthsReply:
        enrichment = self._workbench.enrichment
        health = [h for h in enrichment.health(sample=sample) if not models or h.model in models]
        warnings = [each.advice for each in health if each.advice]
        failures = [f for f in enrichment.failures() if not models or f.model in models]
        return m.HealthsReply(models=health, failures=failures, warnings=warnings)


def _filters(request: GraphFilters) -> dict[str, Any]:
    return request.model_dump(include=set(GraphFilters.model_fields))
