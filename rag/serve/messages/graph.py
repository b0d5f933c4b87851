"""What the graph's operations take and give. Scripts depend on these keys."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from rag.core.filters import GraphFilters
from rag.core.graph import Edge, Entity, Subgraph
from rag.graph.enrichment.tasks import Failure, Health
from rag.serve.messages import Request


class NeighboursRequest(Request, GraphFilters):
    """An entity and what lies up to `depth` edges from it; with none, the most mentioned."""

    entity: str | None = None
    depth: int = Field(1, ge=1, le=3)
    limit: int = Field(200, ge=1, lt=2**31)


class PathRequest(Request, GraphFilters):
    """The shortest path between two entities."""

    source: str
    target: str


class GraphExportRequest(Request, GraphFilters):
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
