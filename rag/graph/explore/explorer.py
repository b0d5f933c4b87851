"""The graph as an analyst sees it: entities, neighbourhoods, paths, and an answer's own part."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise
from math import log
from typing import Any

from rag.core.errors import NotFoundError, SettingsError
from rag.core.filters import GraphFilters
from rag.core.graph import Entity, Subgraph
from rag.graph.explore.communities import Overview, analyse_graph
from rag.graph.explore.export import export
from rag.ingest.name_lookup import resolve
from rag.retrieve.trace import Trace
from rag.text.humanize import list_some
from rag.text.sentences import sentences
from rag.text.words import key_of
from store.database import Cursor, Database, corpus_version
from store.graph import traversal
from store.graph.traversal import Scope

MOST_NODES = 200
_FURTHER_OUT = 8  # neighbours of each entity but the centre
_AN_EXPANSION = 15
_OF_A_PASSAGE = 6


@dataclass(frozen=True)
class Facts:
    """An entity, its other names, and a sentence from each document that has it."""

    entity: Entity
    aliases: tuple[str, ...]
    documents: dict[str, str]


class Graph:
    """Takes any name or alias of an entity.

    The filters are `type`, `relation`, `origin` and `document`, each one value or a list, and the
    least `confidence`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._overview: Callable[[object, GraphFilters], Overview] = lru_cache(4)(self._survey)

    def search(self, text: str = "", *, limit: int = 20) -> list[Entity]:
        """Find entities by part of a name, forgiving typos; with no text, the most mentioned."""
        with self._database.read() as cursor:
            return traversal.search(cursor, key_of(text), limit)

    def types(self) -> list[str]:
        """List the types that entities have."""
        with self._database.read() as cursor:
            return traversal.types(cursor)

    def about(self, name: str) -> Facts:
        """Describe an entity."""
        with self._database.read() as cursor:
            found = require_entity(cursor, name)
            aliases = dict.fromkeys(traversal.aliases(cursor, found.key).values())
            places = traversal.appearances(cursor, found.key)
        documents = {document: _sentence_at(text, start) for document, text, start in places}
        return Facts(found, tuple(each for each in aliases if each != found.name), documents)

    def neighbourhood(
        self,
        name: str,
        *,
        depth: int = 1,
        limit: int = MOST_NODES,
        neighbours: int | None = None,
        expand: Sequence[str] = (),
        **filters: Any,
    ) -> Subgraph:
        """Return an entity, its best `neighbours` or all, and the best of theirs, to a depth.

        Each name in `expand` brings 15 more of its own neighbours.
        """
        if not 0 <= depth <= 3 or limit < 1:
            raise SettingsError("The depth runs from 0 to 3, and the limit from 1.")
        with self._scope(filters, name) as scope:
            paths = scope.walk(scope.kept[0], depth, neighbours or 10**9, _FURTHER_OUT)
            distances: dict[str, int] = {}
            for path in _in_turns(each.nodes for each in paths):
                distances.setdefault(path[-1], len(path) - 1)
            kept = dict(islice(distances.items(), limit))
            for each in (traversal.entity(scope.cursor, key_of(name)) for name in expand):
                if each and each.key in kept:
                    further = scope.walk(each.key, 1, len(kept) + _AN_EXPANSION, 0)
                    new = [path.nodes[-1] for path in further if path.nodes[-1] not in kept]
                    kept |= dict.fromkeys(new[:_AN_EXPANSION], kept[each.key] + 1)
            return replace(_among(scope, kept), left_out=len(distances.keys() - kept.keys()))

    def paths(self, start: str, goal: str, *, most: int = 3, **filters: Any) -> list[Subgraph]:
        """Return shortest paths, those by sure edges and past no hub first. Nodes are in order."""
        import networkx as nx

        with self._scope(filters, start, goal) as scope:
            if len(set(scope.kept)) == 1:
                return [_among(scope, {scope.kept[0]: 0})]
            if not (links := scope.towards(*scope.kept)):
                return []
            degrees = {e.key: e.more for e in scope.entities([node for _, node, _ in links])}
            ways: nx.DiGraph[str] = nx.DiGraph()
            ways.add_weighted_edges_from(
                (node, next_, log(degrees[next_]) / 4 - log(max(confidence, 0.01)))
                for node, next_, confidence in links
            )
            found = islice(
                nx.shortest_simple_paths(ways, scope.kept[0], scope.kept[1], "weight"), most
            )
            return [_among(scope, {key: at for at, key in enumerate(path)}) for path in found]

    def of_search(self, *traces: Trace, **filters: Any) -> Subgraph:
        """Return the entities of some results, with the question's and the chains marked."""
        results = [result for trace in traces for result in trace.results]
        with self._scope(filters) as scope:

            def keys(names: Iterable[str]) -> list[str]:
                found = (traversal.entity(scope.cursor, key_of(name)) for name in names)
                return [each.key for each in found if each]

            hops = [hop for result in results if result.lift for hop in result.chain]
            ids = [*(each.passage.id for each in results), *(hop.passage for hop in hops)]
            held: dict[int, list[tuple[str, float]]] = {id_: [] for id_ in ids}
            for id_, node, about in traversal.in_chunks(scope.cursor, ids):
                held[id_].append((node, about))
            routes = [keys(result.graph_path) for result in results if not result.lift]
            routes += [
                [*(node for node, about in held[hop.passage][:1] if about), *keys([hop.entity])]
                for hop in hops
            ]
            roles = {key: "" for own in held.values() for key, _ in own[:_OF_A_PASSAGE]}
            roles |= {key: "chain" for route in routes for key in route}
            roles |= dict.fromkeys(keys(name for t in traces for name in t.entities), "question")
            subgraph = _among(scope, dict.fromkeys(roles, 0))
        names = {node.key: node.name for node in subgraph.nodes}
        steps = {frozenset(map(names.get, step)) for route in routes for step in pairwise(route)}
        return Subgraph(
            tuple(replace(node, role=roles[node.key]) for node in subgraph.nodes),
            tuple(replace(e, is_highlighted={e.source, e.target} in steps) for e in subgraph.edges),
        )

    def among(self, names: Iterable[str] | None = None, **filters: Any) -> Subgraph:
        """Return some entities with the edges among them; by default, the whole graph."""
        with self._scope(filters) as scope:
            found = (
                scope.entities(None)
                if names is None
                else (require_entity(scope.cursor, n) for n in names)
            )
            return _among(scope, {each.key: 0 for each in found})

    def overview(self, **filters: Any) -> Overview:
        """Find the communities and the most central entities."""
        with self._database.read() as cursor:
            state = (self._database.generation, corpus_version(cursor))
        return self._overview(state, GraphFilters.checked(filters))

    def export(self, subgraph: Subgraph, to: str) -> bytes:
        """Write a subgraph with its evidence as `html`, `graphml` or `json`."""
        return export(subgraph, to)

    def _survey(self, _state: object, filters: GraphFilters) -> Overview:
        with self._scope(dict(filters)) as scope:
            return analyse_graph(scope.entities(None), scope.weights())

    @contextmanager
    def _scope(self, filters: Mapping[str, Any], *names: str) -> Iterator[Scope]:
        with self._database.read() as cursor:
            kept = [require_entity(cursor, name).key for name in names]
            given = GraphFilters.checked(filters)
            stored = {
                "type": tuple(each.lower() for each in given.type),
                "document": tuple(_document(cursor, each) for each in given.document),
            }
            yield Scope(cursor, given.model_copy(update=stored), kept)


def require_entity(cursor: Cursor, name: str) -> Entity:
    """Return the entity of a name, or say which names are like it."""
    if found := traversal.entity(cursor, key_of(name)):
        return found
    alike = (
        [each.name for each in traversal.search(cursor, key_of(name), 3)] if key_of(name) else []
    )
    hint = f" Did you mean {list_some(alike)}?" if alike else ""
    raise NotFoundError(f"No entity is named {name}.{hint}")


def _document(cursor: Cursor, name: str) -> str:
    """Take a document's name, or any name of a file or a record, such as the end of a path."""
    if traversal.is_document(cursor, name):
        return name
    named = resolve(cursor, name, None)
    return named.record or named.location


def _among(scope: Scope, distances: Mapping[str, int]) -> Subgraph:
    found = {each.key: each for each in scope.entities(list(distances))}
    edges = scope.edges_among(list(found))
    drawn = Counter(
        name for pair in {frozenset((e.source, e.target)) for e in edges} for name in pair
    )
    nodes = (
        replace(each, distance=distance, more=each.more - drawn[each.name])
        for key, distance in distances.items()
        if (each := found.get(key))
    )
    return Subgraph(tuple(nodes), tuple(edges))


def _in_turns(paths: Iterable[list[str]]) -> list[list[str]]:
    """Order paths by length, and then give each entity its best neighbour before any its second."""
    taken: Counter[tuple[str, ...]] = Counter()

    def turn(path: list[str]) -> tuple[int, int]:
        taken[tuple(path[:-1])] += 1
        return len(path), taken[tuple(path[:-1])]

    return sorted(paths, key=turn)


def _sentence_at(text: str, offset: int) -> str:
    return next((text[start:end] for start, end in sentences(text) if offset < end), text)
