"""Communities and central entities, by NetworkX."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rag.core.graph import Entity

_MOST_SURVEYED = 5000  # entities, by PageRank, for communities and betweenness
_SOURCES = 100  # betweenness is estimated from this many


@dataclass(frozen=True)
class Central:
    """An entity and its standing. `community` is a position in the overview's communities."""

    entity: Entity
    neighbours: int
    pagerank: float
    betweenness: float
    community: int


@dataclass(frozen=True)
class Overview:
    """Linked entities by falling PageRank, and Louvain communities, the weightiest first.

    `left_out` counts the least central entities of a large graph, which are in neither.
    """

    central: tuple[Central, ...]
    communities: tuple[tuple[Entity, ...], ...]
    left_out: int


def analyse_graph(
    entities: Sequence[Entity], weights: Sequence[tuple[str, str, float]]
) -> Overview:
    """Survey a graph, taking its edges as undirected. Each entity's `more` is its degree."""
    import networkx as nx

    whole: nx.Graph[str] = nx.Graph()
    whole.add_weighted_edges_from(weights)
    by_key = {each.key: each for each in entities}
    # Restarting by mentions keeps a pair that is named once from ranking as an average entity.
    ranks = nx.pagerank(whole, personalization={key: by_key[key].passages for key in whole})
    places = {k: at for at, k in enumerate(sorted(ranks, key=lambda k: -ranks[k])[:_MOST_SURVEYED])}
    # By number, since Louvain's result would otherwise vary with the hashes of strings.
    graph: nx.Graph[int] = nx.empty_graph(len(places))
    graph.add_weighted_edges_from(
        (places[a], places[b], x) for a, b, x in weights if a in places and b in places
    )
    ordered = [by_key[key] for key in places]
    sources = _SOURCES if len(graph) > 5 * _SOURCES else None
    between = nx.betweenness_centrality(graph, sources, seed=0)
    groups = (
        [sorted(each) for each in nx.community.louvain_communities(graph, seed=0)] if places else []
    )
    groups.sort(key=lambda group: -sum(ranks[ordered[at].key] for at in group))
    homes = {at: number for number, group in enumerate(groups) for at in group}
    central = tuple(
        Central(replace(each, more=0), each.more, ranks[each.key], between[at], homes[at])
        for at, each in enumerate(ordered)
    )
    communities = tuple(tuple(central[at].entity for at in group) for group in groups)
    return Overview(central, communities, len(whole) - len(graph))
