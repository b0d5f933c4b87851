"""Deriving names, mentions and text edges, for just the names and chunks that changed."""

from rag.core.graph import Mention, TextEdge
from rag.graph.edges import text_edges
from rag.graph.matching import Matcher
from rag.graph.names import accept
from rag.graph.runs import parse
from store import graph, linking
from store.database import Cursor, Database

_BATCH = 5000


def refresh_graph(database: Database) -> None:
    """Bring the graph up to date. What is left to do is stored, so a crash only delays it."""
    with database.write() as cursor:
        if not linking.is_stale(cursor):
            return
        _refresh_names(cursor)
        matcher, ids = Matcher(graph.names(cursor)), linking.unlinked_ids(cursor)
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            links = [link(chunk, matcher) for chunk in linking.chunks_to_link(cursor, batch)]
            mentions = (mention for found, _ in links for mention in found)
            linking.replace_links(cursor, batch, mentions, (e for _, edges in links for e in edges))
        linking.mark_fresh(cursor)


def _refresh_names(cursor: Cursor) -> None:
    before = set(linking.stale_names(cursor))
    after = {name for evidence in linking.evidence(cursor) if (name := accept(evidence))}
    linking.replace_names(cursor, before - after, after - before)
    linking.unlink_chunks_with(cursor, sorted({name.key for name in before ^ after}))


def link(chunk: linking.UnlinkedChunk, matcher: Matcher) -> tuple[list[Mention], list[TextEdge]]:
    """Find a chunk's mentions of the accepted names, and the edges between them."""
    names, parsed = matcher.names, parse(chunk.text)
    about: dict[tuple[int, int, str], float] = {}
    referred = set()
    for span in chunk.spans:
        own, full = names.get(span.key), names.get(span.refers_to or "")
        # A word that has a passage of its own is more likely that than somebody's surname.
        if span.kind == "reference" and full and not (own and own.kind == "subject"):
            about.setdefault((span.start, span.end, full.node), 0.0)
            referred.add((span.start, span.end))
        elif span.about and own:
            place = (span.start, span.end, own.node)
            about[place] = max(span.about, about.get(place, 0.0))
    for sentence in parsed:
        for name, found in matcher.find(sentence.words):
            if (found[0].start, found[-1].end) not in referred:
                about.setdefault((found[0].start, found[-1].end, name.node), 0.0)
    mentions = [
        Mention(chunk.id, node, start, end, about[start, end, node])
        for start, end, node in sorted(about)
    ]
    named = [mention for mention in mentions if names[mention.node].kind != "phrase"]
    phrased = [mention for mention in mentions if names[mention.node].kind == "phrase"]
    return mentions, text_edges(parsed, named, phrased)
