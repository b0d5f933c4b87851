"""The operations that read the graph, and those that have models add to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rag.core.errors import ForbiddenError, SettingsError
from rag.graph.enrichment.llm_extraction import CATEGORIES
from rag.serve.messages import FileReply
from rag.serve.messages import graph as m
from rag.serve.operations.base import Operations, operation

if TYPE_CHECKING:
    from rag.graph.explore.explorer import Graph


class GraphService(Operations):
    """The part of the Service that reads the graph and adds to it."""

    TAG = "graph"

    @property
    def graph(self) -> "Graph":
        """The graph explorer. It only reads, which every role may, so the pages get it whole."""
        return self._workbench.graph

    @operation("readonly", "GET /graph")
    def graph_neighbours(self, request: m.NeighboursRequest) -> m.GraphReply:
        """Return an entity's neighbours, or the most mentioned entities; edges have evidence.

        Args:
            request: The entity, the depth and the filters.

        Returns:
            The entities and the edges among them.

        Raises:
            NotFoundError: There is no such entity.
        """
        if request.entity is None:
            keys = [each.key for each in self.graph.search(limit=request.limit)]
            return m.GraphReply.of(self.graph.among(keys, **request.filters()))
        return m.GraphReply.of(
            self.graph.neighbourhood(
                request.entity, depth=request.depth, limit=request.limit, **request.filters()
            )
        )

    @operation("readonly", "GET /graph/path")
    def graph_path(self, request: m.PathRequest) -> m.GraphReply:
        """Return the best of the shortest paths between two entities; no nodes if there is none.

        Args:
            request: The two entities and the filters.

        Returns:
            The path's entities in order, and an edge for each step.

        Raises:
            NotFoundError: There is no such entity.
        """
        paths = self.graph.paths(request.source, request.target, most=1, **request.filters())
        if not paths:
            return m.GraphReply(nodes=(), edges=())
        return m.GraphReply(nodes=paths[0].nodes, edges=paths[0].steps)

    @operation("readonly", "GET /graph/export")
    def graph_export(self, request: m.GraphExportRequest) -> FileReply:
        """Write the graph, or a neighbourhood, as HTML, GraphML or JSON.

        Args:
            request: The format, the filters, and perhaps an entity.

        Returns:
            The file.

        Raises:
            NotFoundError: There is no such entity.
        """
        if request.entity is None:
            found = self.graph.among(**request.filters())
        else:
            found = self.graph.neighbourhood(
                request.entity, depth=request.depth, **request.filters()
            )
        return FileReply(self.graph.export(found, request.format), request.format)

    @operation("readonly", "GET /graph/filters")
    def graph_filters(self) -> m.GraphFiltersReply:
        """List the values that the filters `type` and `relation` can take.

        Returns:
            The types that entities have, and the categories of an LLM's relations.
        """
        return m.GraphFiltersReply(types=self.graph.types(), categories=list(CATEGORIES))

    @operation("user", "POST /graph/enrich")
    def enrich(self, request: m.EnrichRequest) -> m.HealthsReply:
        """Have a model add to the graph, or compare some, and wait for the end.

        Args:
            request: The documents and the model. By default that is `enrich.model`, or else
                `llm.model`.

        Returns:
            How each model's extractions fared.

        Raises:
            SettingsError: No model is set, or a comparison names documents.
            ModelUnavailableError: The model cannot be used.
        """
        if request.compare and request.documents:
            raise SettingsError("A comparison samples all the documents, so name none.")
        enrichment = self._workbench.enrichment
        if request.compare:
            self._run(enrichment.trial_task(request.compare, sample=request.sample))
            return self.compared_health(request.compare, request.sample)
        if request.ner:
            self._run(enrichment.typing_task(request.documents))
        elif model := request.model or self.enrichment_model():
            self._run(
                enrichment.task(request.documents, model=model, only_failed=request.only_failed)
            )
        else:
            raise SettingsError("No model is set. Name one, or set llm.model.")
        return self.extraction_health()

    @operation("readonly")
    def enrichment_model(self) -> str:
        """Name the model that enriches the graph if a request names none.

        Returns:
            The model, or "" if none is set.
        """
        settings = self.settings
        return settings.enrich.model or settings.llm.model

    @operation("user", "POST /graph/withdraw")
    def withdraw_enrichment(self) -> m.HealthsReply:
        """Take what models added out of the graph. Their replies stay cached.

        Returns:
            How each model's extractions fared.
        """
        if self.viewer.is_restricted:
            raise ForbiddenError(
                "That holds for all collections, so ask someone who sees them all."
            )
        self._workbench.enrichment.withdraw()
        return self.extraction_health()

    @operation("readonly", "GET /graph/health")
    def extraction_health(self) -> m.HealthsReply:
        """Say how each model's extractions fared, with the raw reply of each failure.

        Returns:
            Counts and rates for each model, and the failures.
        """
        enrichment = self._workbench.enrichment
        return m.HealthsReply.of(enrichment.health(), enrichment.failures())

    @operation("readonly")
    def compared_health(self, models: Sequence[str], sample: int) -> m.HealthsReply:
        """Say how some models fared on the sample of a comparison.

        Args:
            models: The models that were compared.
            sample: How many chunks they read.

        Returns:
            Counts and rates for each model that has read them, and its failures.
        """
        enrichment = self._workbench.enrichment
        return m.HealthsReply.of(
            [each for each in enrichment.health(sample=sample) if each.model in models],
            [each for each in enrichment.failures() if each.model in models],
        )
