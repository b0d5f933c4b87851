"""What the graph's operations take and give. Scripts depend on these keys."""

from typing import Literal, Self, cast

from pydantic import BaseModel, Field

from rag.core.filters import GraphFilterOptions, GraphFilters
from rag.core.graph import Edge, Edit, Entity, Subgraph
from rag.graph.enrichment.tasks import Failure, Health
from rag.graph.explore.merge_suggestions import Suggestion
from rag.serve.messages import Id, Request


class GraphRequest(Request, GraphFilters):
    """A request on part of the graph."""

    def filters(self) -> GraphFilterOptions:
        """Return the filters alone, as keyword arguments."""
        return cast(GraphFilterOptions, self.model_dump(include=set(GraphFilters.model_fields)))


class NeighboursRequest(GraphRequest):
    """An entity and what lies up to `depth` edges from it; with none, the most mentioned."""

    entity: str | None = None
    depth: int = Field(1, ge=1, le=3)
    limit: int = Field(200, ge=1, lt=2**31)


class PathRequest(GraphRequest):
    """The shortest path between two entities."""

    source: str
    target: str


class GraphExportRequest(GraphRequest):
    """The whole graph, or an entity's neighbourhood, as a file."""

    format: Literal["html", "graphml", "json"] = "json"
    entity: str | None = None
    depth: int = Field(1, ge=1, le=3)


class EnrichRequest(Request):
    """Have an LLM read some documents or all; or with `ner`, the NER model.

    With `compare`, those models read the same `sample` of chunks, and nothing is added.
    """

    documents: tuple[str, ...] = ()
    model: str | None = None
    only_failed: bool = False
    ner: bool = False
    compare: tuple[str, ...] = ()
    sample: int = Field(10, ge=1, lt=2**31)


class EntityRequest(Request):
    """Name an entity, by any of its names."""

    entity: str


class MergeRequest(EntityRequest):
    """Merge an `entity` `into` another."""

    into: str


class KeepApartRequest(EntityRequest):
    """Say that an `entity` and an `other` are not the same."""

    other: str


class SplitRequest(EntityRequest):
    """Split the alias `entity` off. With a `document` and a new `name`, split off its namesake."""

    document: str | None = None
    name: str | None = None


class RenameRequest(EntityRequest):
    """Give an entity a new `name`."""

    name: str


class RetypeRequest(EntityRequest):
    """Give an entity a `type`, such as person or one of your own."""

    type: str


class LinkRequest(Request):
    """Add an edge with a `label`, such as "works for"."""

    source: str
    label: str
    target: str


class RejectRequest(Request):
    """Remove the edges between two entities that have a `label`; with none, all of them."""

    source: str
    target: str
    label: str = ""


class UndoRequest(Request):
    """Name an edit; by default the latest."""

    id: Id | None = None


class SuggestionsRequest(Request):
    """Ask for at most `limit` suggestions."""

    limit: int = Field(20, ge=1, le=1000)


class EditsReply(BaseModel):
    """The edits to the graph, oldest first."""

    edits: list[Edit]


class SuggestionsReply(BaseModel):
    """Likely merges, best first."""

    suggestions: list[Suggestion]


class GraphFiltersReply(BaseModel):
    """The types that entities have, and the categories that an LLM's relations fall in."""

    types: list[str]
    categories: list[str]


class GraphReply(BaseModel):
    """Entities, and the edges among them. Those of a path are in its order, one to a step."""

    nodes: tuple[Entity, ...]
    edges: tuple[Edge, ...]
    left_out: int = 0

    @classmethod
    def of(cls, found: Subgraph) -> Self:
        """Describe a subgraph."""
        return cls(nodes=found.nodes, edges=found.edges, left_out=found.left_out)


class HealthsReply(BaseModel):
    """How each model's extractions fared."""

    models: list[Health]
    failures: list[Failure]
    warnings: list[str]

    @classmethod
    def of(cls, models: list[Health], failures: list[Failure]) -> Self:
        """Describe some models' extractions, with a warning for each that fared badly."""
        warnings = [each.advice for each in models if each.advice]
        return cls(models=models, failures=failures, warnings=warnings)
