"""A subgraph as a file: standalone HTML, GraphML or JSON."""

import json
import re
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from string import Template

from rag.core.errors import SettingsError
from rag.core.graph import Subgraph
from rag.graph.explore.visualization import network_data, network_script

FORMATS = ("html", "graphml", "json")
MAX_DRAWN = 1000
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def export(subgraph: Subgraph, to: str) -> bytes:
    """Write a subgraph with its evidence. The HTML page needs no network."""
    if to not in FORMATS:
        raise SettingsError(f"A graph is exported to {', '.join(FORMATS)}, not to {to}.")
    if to == "json":
        return json.dumps(asdict(subgraph), ensure_ascii=False, indent=1).encode()
    return _html(subgraph) if to == "html" else _graphml(subgraph)


def _html(subgraph: Subgraph) -> bytes:
    if len(subgraph.nodes) > MAX_DRAWN:
        raise SettingsError(
            f"{len(subgraph.nodes):,} entities are too many to draw; the most is {MAX_DRAWN:,}. "
            "Name an entity, set a filter, or export GraphML."
        )
    evidence = [
        [[e.source, e.target], "\n".join(filter(None, (str(e), e.evidence, e.provenance)))]
        for e in subgraph.edges
    ]
    data = json.dumps({"drawing": network_data(subgraph), "evidence": evidence}).replace(
        "<", "\\u003c"
    )
    page = Template(Path(__file__).with_name("standalone.html").read_text(encoding="utf-8"))
    return page.substitute(script=network_script(), data=data).encode()


def _graphml(subgraph: Subgraph) -> bytes:
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for node in subgraph.nodes:
        graph.add_node(node.name, label=node.name, type=node.type, passages=node.passages)
    for number, edge in enumerate(subgraph.edges):
        facts = ("label", "origin", "confidence", "evidence", "document", "category")
        graph.add_edge(edge.source, edge.target, number, **{f: getattr(edge, f) for f in facts})
    nx.write_graphml_xml(graph, file := BytesIO())
    return _NOT_IN_XML.sub(b"", file.getvalue())
