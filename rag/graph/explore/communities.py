"""Communities and central entities, by NetworkX."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rag.core.graph import Entity

_MAX_ANALYSED = 5000  # entities, by PageRank, for communities and betweenness
_BETWEENNESS_SAMPLES = 100  # betweenness is estimated from this many


@dataclass(frozen=True)
class Central:
    """An entity with its centrality scores. `community` indexes `Overview.communities`."""

    entity: Entity
    neighbours: int
    pagerank: float
    betweenness: float
    community: int


@dataclass(frozen=True)
class Overview:
    """Linked entities by descending PageRank, and Louvain communities by their total PageRank.

    `left_out` counts the least central entities of a large graph, which are in neither.
    """

    central: tuple[Central, ...]
    communities: tuple[tuple[Entity, ...], ...]
    left_out: int


def analyse_graph(
    entities: Sequence[Entity], weights: Sequence[tuple[str, str, float]]
) -> Overview:
    """Compute centrality and communities, ignoring direction. An entity's `more` is its degree."""
    import networkx as nx

    whole: nx.Graph[str] = nx.Graph()
    whole.add_weighted_edges_from(weights)
    by_key = {each.key: each for each in entities}
    # Personalising by mention count stops an isolated pair from getting an average PageRank.
    ranks = nx.pagerank(whole, personalization={key: by_key[key].passages for key in whole})
    most_central = sorted(ranks, key=lambda key: -ranks[key])[:_MAX_ANALYSED]
    index_of = {key: at for at, key in enumerate(most_central)}
    # Nodes are integers, since with strings Louvain's result would vary with the hash seed.
    graph: nx.Graph[int] = nx.empty_graph(len(index_of))
    graph.add_weighted_edges_from(
        (index_of[a], index_of[b], x) for a, b, x in weights if a in index_of and b in index_of
    )
    ordered = [by_key[key] for key in index_of]
    sources = _BETWEENNESS_SAMPLES if len(graph) > 5 * _BETWEENNESS_SAMPLES else None
    betweenness_of = nx.betweenness_centrality(graph, sources, seed=0)
    louvain = nx.community.louvain_communities(graph, seed=0) if index_of else []
    groups = [sorted(each) for each in louvain]
    groups.sort(key=lambda group: -sum(ranks[ordered[at].key] for at in group))
    community_of = {at: number for number, group in enumerate(groups) for at in group}
    central = tuple(
        Central(
            replace(each, more=0), each.more, ranks[each.key], betweenness_of[at], community_of[at]
        )
        for at, each in enumerate(ordered)
    )
    communities = tuple(tuple(central[at].entity for at in group) for group in groups)
    return Overview(central, communities, len(whole) - len(graph))
