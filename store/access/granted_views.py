"""Row-level security: views, named like the corpus's tables, of the viewer's collections alone.

They stand first on the search path of a restricted viewer's reads, so any query, and any index
that is built from one, finds a file that holds nothing else.

The graph is derived from the whole file, so an entity may go by a name that only another collection
has. Here each takes the longest of its names that the viewer's own documents spell, or is left out.
"""

from duckdb import DuckDBPyConnection

from store.access.variables import is_readable

SEARCH_PATH = "memory.granted,kb.main"

_OF_FILES = "WHERE file_id IN (SELECT id FROM granted.files)"
_OF_DOCUMENTS = "WHERE document_id IN (SELECT id FROM granted.documents)"
_OF_CHUNKS = "WHERE chunk_id IN (SELECT id FROM granted.chunks)"
_OF_TEXTS = "WHERE digest IN (SELECT md5(text) FROM granted.chunks)"

FILTERS = {
    "collections": f"WHERE {is_readable('name')}",
    "files": f"WHERE {is_readable('collection')}",
    "folders": f"WHERE {is_readable('collection')}",
    "passages": f"WHERE {is_readable('collection')}",
    **dict.fromkeys(("documents", "versions", "summarised", "grid_cells"), _OF_FILES),
    **dict.fromkeys(("chunks", "cells", "unread_tables"), _OF_DOCUMENTS),
    **dict.fromkeys(("postings", "name_spans", "word_cases"), _OF_CHUNKS),
    **dict.fromkeys(("findings", "extractions"), _OF_TEXTS),
}
GRAPH = {
    "spellings": """
        WITH spelt AS (
            SELECT key, first(surface ORDER BY about DESC, uses DESC, surface) AS surface FROM (
                SELECT key, surface, count(*) AS uses, max(about) AS about FROM granted.name_spans
                GROUP BY ALL
                UNION ALL SELECT unnest(keys), unnest(names), 0, 0 FROM granted.findings
            ) GROUP BY key
        ), renamed AS (
            SELECT unnest([subject, object]) AS key, object_name AS surface, id FROM kb.main.edits
            WHERE kind = 'rename' AND subject IN (SELECT key FROM spelt)
            UNION ALL SELECT object, object_name, id FROM kb.main.edits
            WHERE kind = 'split' AND value IN (SELECT document FROM granted.passages)
              AND subject IN (SELECT key FROM spelt)
        )
        SELECT key, arg_max(surface, id) AS surface
        FROM (SELECT *, 0 AS id FROM spelt UNION ALL FROM renamed) GROUP BY key""",
    "stand_ins": """
        SELECT n.key, coalesce(a.node, n.node) AS entity, s.surface, n.kind,
               first_value(n.key) OVER (
                   PARTITION BY entity ORDER BY n.key = entity DESC, length(n.key) DESC, n.key
               ) AS node
        FROM kb.main.names n JOIN granted.spellings s USING (key)
             LEFT JOIN kb.main.names a ON a.key = n.node""",
    "names": "SELECT key, node, surface, kind FROM granted.stand_ins",
    "mentions": f"""
        SELECT m.* REPLACE (s.node AS node) FROM kb.main.mentions m
        JOIN granted.stand_ins s ON s.entity = m.node AND s.key = s.node {_OF_CHUNKS}""",
    "edges": f"""
        WITH own AS MATERIALIZED (FROM granted.stand_ins WHERE key = node)
        SELECT e.* REPLACE (a.node AS source, b.node AS target) FROM kb.main.edges e
        JOIN own a ON a.entity = e.source JOIN own b ON b.entity = e.target
        {_OF_CHUNKS} OR chunk_id IS NULL""",
    "edits": """
        SELECT e.* REPLACE (a.surface AS subject_name, b.surface AS object_name)
        FROM kb.main.edits e JOIN granted.spellings a ON a.key = subject
                             JOIN granted.spellings b ON b.key = object
        WHERE kind IN ('merge', 'distinct', 'link') OR (kind = 'reject' AND value = '')""",
}


def create(connection: DuckDBPyConnection) -> None:
    """Make the views in a connection's memory, which leaves the file as it is."""
    queries = {name: f"FROM kb.main.{name} {rule}" for name, rule in FILTERS.items()} | GRAPH
    with connection.cursor() as cursor:
        cursor.execute("BEGIN; CREATE SCHEMA memory.granted; USE memory.granted")
        for name, query in queries.items():
            cursor.execute(f"CREATE VIEW {name} AS {query}")
        [(nodes,)] = cursor.execute(
            "SELECT sql FROM duckdb_views() WHERE database_name = 'kb' AND view_name = 'nodes'"
        ).fetchall()
        cursor.execute(f"{nodes} COMMIT")  # the same words, over the views above
