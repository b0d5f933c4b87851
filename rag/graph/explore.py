"""Looking around the graph."""

from dataclasses import replace

from rag.core.errors import NotFoundError
from rag.core.graph import Entity, Subgraph
from rag.text.words import key_of
from store import graph
from store.database import Database


def find_entities(database: Database, text: str, limit: int) -> list[Entity]:
    """Find entities by part of a name; with no text, return the most mentioned."""
    with database.read() as cursor:
        return graph.search(cursor, key_of(text), limit)


def neighbourhood(database: Database, name: str, depth: int, limit: int) -> Subgraph:
    """Return an entity and its nearest, surest neighbours, with the edges among them."""
    with database.read() as cursor:
        centre = graph.node_of(cursor, key_of(name))
        if centre is None:
            raise NotFoundError(f"No entity is named {name}.")
        distances: dict[str, int] = {}
        for path in graph.walk(cursor, [centre], min(depth, 1)):
            distances[path.nodes[-1]] = len(path.nodes) - 1
        # The walk keeps only a hub's best neighbours; the centre's are all wanted.
        for neighbour in sorted(graph.neighbours(cursor, centre)) if depth else ():
            distances.setdefault(neighbour, 1)
        for path in graph.walk(cursor, [centre], depth):
            distances.setdefault(path.nodes[-1], len(path.nodes) - 1)
        keys = list(distances)[:limit]
        found = {entity.key: entity for entity in graph.entities(cursor, keys)}
        nodes = tuple(replace(found[key], distance=distances[key]) for key in keys if key in found)
        return Subgraph(nodes, tuple(graph.edges_among(cursor, keys)), len(distances) - len(keys))
