"""A subgraph laid out for PyVis's vis-network.

PyVis's own page links to the internet and writes tooltips as HTML, and its physics is slow. So its
nodes and edges go, already placed, to its bundled library under a script of ours, network.js.
"""

from functools import cache
from importlib.resources import files
from itertools import cycle
from math import ceil, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from rag.core.graph import TYPES, Edge, Subgraph
from rag.text.humanize import excerpt

# Okabe and Ito's colours, which stay apart for colour-blind readers, and a grey.
_PALETTE = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b900", "#98a0ad")
_CUSTOM_TYPE_COLOURS = ("#8e6bd8", "#a0522d", "#17becf", "#6b8e23")
_LAYOUT_ITERATIONS = 100


@cache
def network_script() -> str:
    """Return vis-network, and `drawNetwork(container, data, onSelect, onExpand)`."""
    library = files("pyvis") / "templates" / "lib" / "vis-9.1.2" / "vis-network.min.js"
    ours = Path(__file__).with_name("network.js")
    return f"{library.read_text(encoding='utf-8')}\n;\n{ours.read_text(encoding='utf-8')}"


def network_data(subgraph: Subgraph, *, centre: str = "") -> dict[str, Any]:
    """Return the `nodes`, `edges` and `legend` to draw. A pair shows its most confident edge."""
    from pyvis.network import Network

    pairs: dict[frozenset[str], Edge] = {}
    for edge in subgraph.edges:
        pairs.setdefault(frozenset((edge.source, edge.target)), edge)
    present = {node.type for node in subgraph.nodes}
    colours = dict(zip(TYPES, _PALETTE, strict=True))
    colours |= dict(zip(sorted(present - set(TYPES)), cycle(_CUSTOM_TYPE_COLOURS), strict=False))
    network = Network(directed=True)
    for node, (x, y) in zip(subgraph.nodes, _layout(subgraph, list(pairs.values())), strict=True):
        network.add_node(
            node.name,
            color=colours[node.type],
            size=min(14, 4 + 1.5 * sqrt(node.passages))
            * min(1, sqrt(sqrt(40 / len(subgraph.nodes)))),
            caption=excerpt(node.name, 36),
            more=node.more,
            role="question" if node.name == centre else node.role,
            x=x,
            y=y,
        )
    for edge in pairs.values():
        network.add_edge(
            edge.source,
            edge.target,
            caption=excerpt(edge.label, 30),
            marked=edge.is_highlighted,
            dashes=edge.origin == "llm",
        )
    nodes, edges, *_ = network.get_network_data()
    legend = [[name, colour] for name, colour in colours.items() if name in present]
    return {"nodes": nodes, "edges": edges, "legend": legend}


def _layout(subgraph: Subgraph, edges: list[Edge]) -> list[list[float]]:
    """Lay out from -0.5 to 0.5 by stress majorisation, so that distances follow the graph's."""
    from scipy.sparse.csgraph import connected_components, shortest_path

    numbers, count = {node.name: at for at, node in enumerate(subgraph.nodes)}, len(subgraph.nodes)
    if count < 2:
        return [[0.0, 0.0]] * count
    adjacency = np.zeros((count, count))
    for edge in edges:
        adjacency[numbers[edge.source], numbers[edge.target]] = 1
    parts, part_of = connected_components(adjacency, directed=False)
    if parts > 2 and np.bincount(part_of).max() <= count / 2:
        return _tiled(subgraph, edges, part_of)
    degrees = (adjacency + adjacency.T).sum(axis=1)
    # A hub's edges are longer, which leaves room round it.
    distances = shortest_path(
        adjacency * np.sqrt(4 + np.add.outer(degrees, degrees)), directed=False
    )
    distances[np.isinf(distances)] = max(3, distances[np.isfinite(distances)].max())
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    # Start from classical multidimensional scaling, with jitter so that no two nodes coincide.
    centred = distances**2 - (distances**2).mean(axis=0)
    values, axes = np.linalg.eigh(-(centred - centred.mean(axis=1, keepdims=True)) / 2)
    positions = axes[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0))
    positions += np.random.default_rng(0).normal(0, 0.3, positions.shape)
    for _ in range(_LAYOUT_ITERATIONS):
        offsets = positions[:, None] - positions
        stretch = distances / np.linalg.norm(offsets, axis=2).clip(1e-6)
        targets = positions + offsets * stretch[..., None]
        positions = (weights[..., None] * targets).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    low, high = positions.min(axis=0), positions.max(axis=0)
    extent = (high - low).clip((high - low).max() / 3)
    return list(((positions - (low + high) / 2) / extent).round(4).tolist())


def _tiled(subgraph: Subgraph, edges: list[Edge], part_of: np.ndarray) -> list[list[float]]:
    """Give each unconnected part a tile of its own, so that no two are tangled."""
    parts, places = part_of.max() + 1, np.zeros((len(part_of), 2))
    tiles = np.array([across := ceil(sqrt(parts)), ceil(parts / across)])
    for part in range(parts):
        nodes = tuple(x for x, its in zip(subgraph.nodes, part_of, strict=True) if its == part)
        names = {node.name for node in nodes}
        own = np.array(_layout(Subgraph(nodes, (), 0), [x for x in edges if x.source in names]))
        # Turned so that a chain runs downward, where its labels have room.
        places[part_of == part] = (0.62 * own[:, ::-1] + divmod(part, across)[::-1] + 0.5) / tiles
    return list((places - 0.5).round(4).tolist())
