"""The graph as an analyst sees it: entities, neighbourhoods, paths, and an answer's own part."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import islice, pairwise
from math import log
from typing import Any, Unpack

from rag.core.errors import NotFoundError, SettingsError
from rag.core.filters import GraphFilterOptions, GraphFilters
from rag.core.graph import TERM, Entity, Subgraph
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

MAX_NODES = 200
_OUTER_NEIGHBOURS = 8  # shown for each entity but the centre
_NEIGHBOURS_PER_EXPANSION = 15
_ENTITIES_PER_PASSAGE = 6


@dataclass(frozen=True)
class Facts:
    """An entity, its other names, and a sentence from each document that has it."""

    entity: Entity
    aliases: tuple[str, ...]
    documents: dict[str, str]


class Graph:
    """Explores the entity graph. Wherever a method takes an entity's name, any alias will do.

    The filters `type`, `relation`, `origin` and `document` each take one value or a list.
    `confidence` is the minimum for an edge.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._overview: Callable[[object, GraphFilters], Overview] = lru_cache(4)(self._analyse)

    def search(self, text: str = "", *, limit: int = 20) -> list[Entity]:
        """Find entities by part of a name or alias, tolerating typos.

        Args:
            text: What to look for. With none, the most mentioned entities are returned.
            limit: The most to return.

        Returns:
            The entities, best match first.
        """
        with self._database.read() as cursor:
            return traversal.search(cursor, key_of(text), limit)

    def types(self) -> list[str]:
        """List the types that entities have."""
        with self._database.read() as cursor:
            return traversal.types(cursor)

    def about(self, name: str) -> Facts:
        """Describe an entity.

        Args:
            name: The entity.

        Returns:
            The entity, its aliases, and a sentence from each document that mentions it.

        Raises:
            NotFoundError: The entity is unknown. The message suggests similar names.
        """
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
        limit: int = MAX_NODES,
        neighbours: int | None = None,
        expand: Sequence[str] = (),
        **filters: Unpack[GraphFilterOptions],
    ) -> Subgraph:
        """Return the subgraph around an entity.

        Args:
            name: The entity at the centre.
            depth: How many edges to go out, from 0 to 3.
            limit: The most entities to return, before `expand`.
            neighbours: How many of the centre's neighbours to take, most confident first. By
                default, all. Entities further out contribute 8 each.
            expand: Entities in the result that should each show 15 more neighbours.
            **filters: See the class.

        Returns:
            The subgraph, with the centre as its first node.

        Raises:
            NotFoundError: The entity, or a document in the filters, is unknown.
            SettingsError: The depth, the limit or a filter is invalid.
        """
        if not 0 <= depth <= 3 or limit < 1:
            raise SettingsError("The depth runs from 0 to 3, and the limit from 1.")
        with self._scope(filters, name) as scope:
            paths = scope.walk(scope.pinned[0], depth, neighbours or 10**9, _OUTER_NEIGHBOURS)
            distances: dict[str, int] = {}
            for path in _round_robin(each.nodes for each in paths):
                distances.setdefault(path[-1], len(path) - 1)
            kept = dict(islice(distances.items(), limit))
            for each in (_find_entity(scope.cursor, name) for name in expand):
                if each and each.key in kept:
                    further = scope.walk(each.key, 1, len(kept) + _NEIGHBOURS_PER_EXPANSION, 0)
                    new = [path.nodes[-1] for path in further if path.nodes[-1] not in kept]
                    kept |= dict.fromkeys(new[:_NEIGHBOURS_PER_EXPANSION], kept[each.key] + 1)
            return replace(
                _induced_subgraph(scope, kept), left_out=len(distances.keys() - kept.keys())
            )

    def paths(
        self, start: str, goal: str, *, most: int = 3, **filters: Unpack[GraphFilterOptions]
    ) -> list[Subgraph]:
        """Find the shortest paths between two entities.

        Paths with confident edges come first, and those through highly connected entities last.

        Args:
            start: One entity.
            goal: The other.
            most: The most paths to return.
            **filters: See the class.

        Returns:
            A subgraph for each path, with its nodes in order. Empty if there is no path.

        Raises:
            NotFoundError: An entity, or a document in the filters, is unknown.
            SettingsError: A filter is invalid.
        """
        import networkx as nx

        with self._scope(filters, start, goal) as scope:
            if len(set(scope.pinned)) == 1:
                return [_induced_subgraph(scope, {scope.pinned[0]: 0})]
            if not (links := scope.shortest_path_links(*scope.pinned)):
                return []
            degrees = {e.key: e.more for e in scope.entities([node for _, node, _ in links])}
            candidates: nx.DiGraph[str] = nx.DiGraph()
            candidates.add_weighted_edges_from(
                (node, next_, log(degrees[next_]) / 4 - log(max(confidence, 0.01)))
                for node, next_, confidence in links
            )
            found = islice(
                nx.shortest_simple_paths(candidates, scope.pinned[0], scope.pinned[1], "weight"),
                most,
            )
            return [
                _induced_subgraph(scope, {key: at for at, key in enumerate(path)}) for path in found
            ]

    def of_search(self, *traces: Trace, **filters: Unpack[GraphFilterOptions]) -> Subgraph:
        """Return the subgraph of the entities in some search results.

        Args:
            *traces: The searches.
            **filters: See the class.

        Returns:
            The subgraph. A node's `role` is "question" if the query names it, and "chain" if a
            result was reached through it. The edges that were followed are highlighted.

        Raises:
            NotFoundError: A document in the filters is unknown.
            SettingsError: A filter is invalid.
        """
        results = [result for trace in traces for result in trace.results]
        with self._scope(filters) as scope:
            find = cache(partial(_find_entity, scope.cursor))

            def keys(names: Iterable[str]) -> list[str]:
                return [each.key for each in map(find, names) if each]

            hops = [hop for result in results if result.lift for hop in result.chain]
            ids = [*(each.passage.id for each in results), *(hop.passage for hop in hops)]
            entities_in: dict[int, list[tuple[str, float]]] = {id_: [] for id_ in ids}
            for id_, node, about in traversal.in_chunks(scope.cursor, ids):
                entities_in[id_].append((node, about))
            routes = [keys(result.graph_path) for result in results if not result.lift]
            routes += [
                [
                    *(node for node, about in entities_in[hop.passage][:1] if about),
                    *keys([hop.entity]),
                ]
                for hop in hops
            ]
            roles = {
                key: "" for own in entities_in.values() for key, _ in own[:_ENTITIES_PER_PASSAGE]
            }
            roles |= {key: "chain" for route in routes for key in route}
            roles |= dict.fromkeys(keys(name for t in traces for name in t.entities), "question")
            subgraph = _induced_subgraph(scope, dict.fromkeys(roles, 0))
        names = {node.key: node.name for node in subgraph.nodes}
        steps = {frozenset(map(names.get, step)) for route in routes for step in pairwise(route)}
        return Subgraph(
            tuple(replace(node, role=roles[node.key]) for node in subgraph.nodes),
            tuple(replace(e, is_highlighted={e.source, e.target} in steps) for e in subgraph.edges),
        )

    def among(
        self, names: Iterable[str] | None = None, **filters: Unpack[GraphFilterOptions]
    ) -> Subgraph:
        """Return some entities with the edges among them.

        Args:
            names: The entities. By default, the whole graph.
            **filters: See the class.

        Returns:
            The induced subgraph.

        Raises:
            NotFoundError: An entity, or a document in the filters, is unknown.
            SettingsError: A filter is invalid.
        """
        with self._scope(filters) as scope:
            found = (
                scope.entities(None)
                if names is None
                else (require_entity(scope.cursor, n) for n in names)
            )
            return _induced_subgraph(scope, {each.key: 0 for each in found})

    def overview(self, **filters: Unpack[GraphFilterOptions]) -> Overview:
        """Find the communities and the most central entities.

        Defined terms take part only if the filter `type` asks for "term".

        Args:
            **filters: See the class.

        Returns:
            The entities by PageRank, and their Louvain communities.

        Raises:
            NotFoundError: A document in the filters is unknown.
            SettingsError: A filter is invalid.
        """
        with self._database.read() as cursor:
            state = (self._database.generation, corpus_version(cursor))
        return self._overview(state, GraphFilters.checked(filters))

    def export(self, subgraph: Subgraph, to: str) -> bytes:
        """Write a subgraph, with the evidence for its edges, as a file's content.

        Args:
            subgraph: What to write.
            to: "html", "graphml" or "json". The HTML page needs no network.

        Returns:
            The file's bytes.

        Raises:
            SettingsError: The format is unknown, or HTML would have over 1,000 entities.
        """
        return export(subgraph, to)

    def _analyse(self, _state: object, filters: GraphFilters) -> Overview:
        with self._scope(dict(filters)) as scope:
            found = [each for each in scope.entities(None) if filters.type or each.type != TERM]
            keys = {each.key for each in found}
            return analyse_graph(found, [w for w in scope.weights() if keys.issuperset(w[:2])])

    @contextmanager
    def _scope(self, filters: Mapping[str, Any], *names: str) -> Iterator[Scope]:
        with self._database.read() as cursor:
            pinned = [require_entity(cursor, name).key for name in names]
            given = GraphFilters.checked(filters)
            normalised = {
                "type": tuple(each.lower() for each in given.type),
                "document": tuple(_document_name(cursor, each) for each in given.document),
            }
            yield Scope(cursor, given.model_copy(update=normalised), pinned)


def require_entity(cursor: Cursor, name: str) -> Entity:
    """Return the entity with a name, or raise a NotFoundError that suggests similar names."""
    if found := _find_entity(cursor, name):
        return found
    alike = (
        [each.name for each in traversal.search(cursor, key_of(name), 3)] if key_of(name) else []
    )
    hint = f" Did you mean {list_some(alike)}?" if alike else ""
    raise NotFoundError(f"No entity is named {name}.{hint}")


def _find_entity(cursor: Cursor, name: str) -> Entity | None:
    found = traversal.entity_shown_as(cursor, name) or traversal.entity(cursor, key_of(name))
    return found or traversal.defined_term(cursor, name)


def _document_name(cursor: Cursor, name: str) -> str:
    """Resolve any name of a file or record, such as the end of a path, to the stored one."""
    if traversal.is_document(cursor, name):
        return name
    named = resolve(cursor, name, None)
    return named.record or named.location


def _induced_subgraph(scope: Scope, distances: Mapping[str, int]) -> Subgraph:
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


def _round_robin(paths: Iterable[list[str]]) -> list[list[str]]:
    """Order paths by length, then so that every entity gets one neighbour before any gets two."""
    taken: Counter[tuple[str, ...]] = Counter()

    def order(path: list[str]) -> tuple[int, int]:
        taken[tuple(path[:-1])] += 1
        return len(path), taken[tuple(path[:-1])]

    return sorted(paths, key=order)


def _sentence_at(text: str, offset: int) -> str:
    return next((text[start:end] for start, end in sentences(text) if offset < end), text)
