"""Deriving names, mentions and text edges, for just the names and chunks that changed."""

from rag.core.graph import Mention, Name, TextEdge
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
        names = {name.key: name for name in graph.names(cursor)}
        matcher, ids = Matcher(names.values()), linking.unlinked_ids(cursor)
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            links = [
                _link(chunk, names, matcher) for chunk in linking.chunks_to_link(cursor, batch)
            ]
            mentions = (mention for found, _ in links for mention in found)
            linking.replace_links(cursor, batch, mentions, (e for _, edges in links for e in edges))
        linking.mark_fresh(cursor)


def _refresh_names(cursor: Cursor) -> None:
    before = set(linking.stale_names(cursor))
    after = {name for evidence in linking.stale_evidence(cursor) if (name := accept(evidence))}
    linking.replace_names(cursor, before - after, after - before)
    meanings = [{(name.key, name.node, name.kind) for name in names} for names in (before, after)]
    linking.unlink_chunks_with(cursor, [key for key, *_ in meanings[0] ^ meanings[1]])


def _link(
    chunk: linking.UnlinkedChunk, names: dict[str, Name], matcher: Matcher
) -> tuple[list[Mention], list[TextEdge]]:
    parsed = parse(chunk.text)
    about = {span.start: span.about for span in chunk.spans if span.about and span.end}
    mentions = [
        Mention(chunk.id, names[span.key].node, 0, 0, span.about)
        for span in chunk.spans
        if not span.end and span.key in names
    ]
    for sentence in parsed:
        for name, found in matcher.find(sentence.words):
            start, end = found[0].start, found[-1].end
            mentions.append(Mention(chunk.id, name.node, start, end, about.get(start, 0.0)))
    return mentions, text_edges(parsed, mentions)
