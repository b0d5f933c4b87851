"""The file format. Each migration takes a file one version on; a released one is never edited.

There are primary keys only: secondary indexes have lost rows after a crash, and foreign keys
forbid deleting a parent and its children in one transaction. Ids come from one sequence and are
never reused.
"""

APPLICATION = "throughline"

_VERSION_1 = """
CREATE TABLE meta (application VARCHAR, format INTEGER, corpus_version BIGINT);
INSERT INTO meta VALUES ('throughline', 0, 0);
CREATE SEQUENCE ids;

CREATE TABLE collections (name VARCHAR PRIMARY KEY, kind VARCHAR NOT NULL);
CREATE TABLE files (
    id BIGINT PRIMARY KEY, collection VARCHAR NOT NULL, source VARCHAR NOT NULL,
    path VARCHAR NOT NULL, size BIGINT NOT NULL, ingested_at TIMESTAMP NOT NULL,
    digest VARCHAR  -- of the bytes and the chunking; NULL until every document of the file is in
);
CREATE TABLE originals (file_id BIGINT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE documents (
    id BIGINT PRIMARY KEY, file_id BIGINT NOT NULL, record_id VARCHAR, title VARCHAR NOT NULL,
    text VARCHAR NOT NULL, metadata VARCHAR NOT NULL, language VARCHAR NOT NULL, pages INTEGER,
    digest VARCHAR NOT NULL
);
CREATE TABLE chunks (
    id BIGINT PRIMARY KEY, document_id BIGINT NOT NULL, headings VARCHAR[] NOT NULL, page INTEGER,
    start INTEGER NOT NULL, "end" INTEGER NOT NULL, text VARCHAR NOT NULL,
    parent VARCHAR, parent_start INTEGER  -- a larger text to answer from, if there is one
);
CREATE VIEW passages AS
    SELECT c.*, coalesce(d.record_id, f.name) AS document, d.title, d.language, d.metadata,
           d.file_id, f.collection, f.location
    FROM chunks c JOIN documents d ON d.id = c.document_id JOIN (
        SELECT id, collection, rtrim(source, '/') || '/' || path AS location,
               if(count(*) OVER (PARTITION BY collection, path) > 1, location, path) AS name
        FROM files
    ) f ON f.id = d.file_id;

-- Each model has a table vectors_<id> (chunk_id, vector).
CREATE TABLE embedding_models (
    id BIGINT PRIMARY KEY, name VARCHAR NOT NULL, dimension INTEGER NOT NULL,
    passage_prefix VARCHAR NOT NULL, active BOOLEAN NOT NULL
);
CREATE TABLE postings (chunk_id BIGINT, term VARCHAR, frequency INTEGER);

-- What each chunk alone says about names.
CREATE TABLE name_spans (
    chunk_id BIGINT, key VARCHAR, surface VARCHAR, kind VARCHAR, start INTEGER, "end" INTEGER,
    about FLOAT, refers_to VARCHAR
);
CREATE TABLE word_cases (chunk_id BIGINT, word VARCHAR, capitalised INTEGER, lower INTEGER);

-- The graph, derived from the two tables above, and what is left to derive.
CREATE TABLE names (key VARCHAR PRIMARY KEY, node VARCHAR, surface VARCHAR, kind VARCHAR);
CREATE TABLE mentions (chunk_id BIGINT, node VARCHAR, start INTEGER, "end" INTEGER, about FLOAT);
CREATE TABLE edges (
    chunk_id BIGINT, source VARCHAR, target VARCHAR, label VARCHAR, confidence FLOAT,
    start INTEGER, "end" INTEGER, origin VARCHAR DEFAULT 'text'
);
CREATE VIEW nodes AS
    SELECT n.key, n.surface AS name, n.kind, count(DISTINCT m.chunk_id) AS passages
    FROM names n JOIN mentions m ON m.node = n.key GROUP BY ALL;
CREATE TABLE stale_keys (key VARCHAR);
CREATE TABLE unlinked_chunks (chunk_id BIGINT);

CREATE TABLE conversations (
    id BIGINT PRIMARY KEY, title VARCHAR NOT NULL, started_at TIMESTAMP NOT NULL
);
CREATE TABLE messages (
    id BIGINT PRIMARY KEY, conversation_id BIGINT NOT NULL, role VARCHAR NOT NULL,
    text VARCHAR NOT NULL, detail VARCHAR, created_at TIMESTAMP NOT NULL
);

-- What the analyst has saved. Each `detail` is JSON.
CREATE TABLE profiles (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE question_sets (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE runs (
    id BIGINT PRIMARY KEY, question_set VARCHAR NOT NULL, profile VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL, detail VARCHAR NOT NULL
);
"""

_VERSION_2_START = """
-- Original bytes are stored once, however many files and versions have them.
CREATE TABLE contents (sha256 VARCHAR PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE versions (
    file_id BIGINT, number INTEGER, sha256 VARCHAR NOT NULL, size BIGINT NOT NULL,
    ingested_at TIMESTAMP NOT NULL, is_kept BOOLEAN NOT NULL, PRIMARY KEY (file_id, number)
);
INSERT INTO contents SELECT sha256(content), any_value(content) FROM originals GROUP BY 1;
INSERT INTO versions
    SELECT id, 1, sha256(content), size, ingested_at, true
    FROM files JOIN originals ON file_id = id;
DROP TABLE originals;

ALTER TABLE files ADD COLUMN chunking VARCHAR;  -- NULL unless it was chosen for this file
ALTER TABLE files ADD COLUMN message VARCHAR;
ALTER TABLE files ADD COLUMN seconds FLOAT;
ALTER TABLE documents ADD COLUMN layout VARCHAR;  -- JSON; NULL where format 1 wrote the row
ALTER TABLE chunks ADD COLUMN fingerprint BIGINT;
ALTER TABLE embedding_models ADD COLUMN settings_name VARCHAR;  -- embedding.model at the switch

CREATE TABLE folders (collection VARCHAR, path VARCHAR, PRIMARY KEY (collection, path));
-- What was deleted and not purged.
CREATE TABLE deleted (
    documents INTEGER, collection VARCHAR, location VARCHAR, file_id BIGINT, record VARCHAR,
    records VARCHAR[]
);

CREATE TABLE jobs (
    id BIGINT PRIMARY KEY, name VARCHAR NOT NULL, title VARCHAR NOT NULL,
    arguments VARCHAR NOT NULL, state VARCHAR NOT NULL, message VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL, seconds DOUBLE NOT NULL, in_background BOOLEAN NOT NULL,
    starts INTEGER NOT NULL  -- since it last made progress or was stopped in good order
);
CREATE TABLE job_items (
    job_id BIGINT, position INTEGER, label VARCHAR, subject VARCHAR, detail VARCHAR, weight DOUBLE,
    content BLOB, outcome VARCHAR, ok BOOLEAN, PRIMARY KEY (job_id, position)
);
"""

# Commit 0c84675 marked its files as format 2, with none of this.
VERSION_2_REST = """
ALTER TABLE files ADD COLUMN columns VARCHAR;  -- JSON; NULL unless they were corrected
ALTER TABLE documents ADD COLUMN kind VARCHAR;  -- as its columns suggest
CREATE OR REPLACE VIEW passages AS
    SELECT c.*, coalesce(d.record_id, f.name) AS document, d.title, d.language, d.metadata,
           d.file_id, f.collection, f.location, d.record_id,
           if(k.kind = 'documents' OR d.kind = 'summaries', coalesce(d.kind, k.kind), k.kind) kind
    FROM chunks c JOIN documents d ON d.id = c.document_id JOIN (
        SELECT id, collection, rtrim(source, '/') || '/' || path AS location,
               if(count(*) OVER (PARTITION BY collection, path) > 1, location, path) AS name
        FROM files
    ) f ON f.id = d.file_id LEFT JOIN collections k ON k.name = f.collection;

ALTER TABLE conversations ADD COLUMN tags VARCHAR[];
ALTER TABLE messages ADD COLUMN flag VARCHAR;  -- the comment; NULL where it is not flagged
CREATE TABLE preferences (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE answer_runs (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE api_keys (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);

ALTER TABLE mentions ADD COLUMN type VARCHAR;
ALTER TABLE mentions ADD COLUMN type_weight FLOAT;
ALTER TABLE mentions ADD COLUMN is_shown BOOLEAN;  -- false for what only search has a use for
ALTER TABLE edges ADD COLUMN category VARCHAR;
CREATE OR REPLACE VIEW nodes AS
    SELECT key, surface AS name, kind, passages, coalesce(type, 'other') AS type
    FROM names JOIN (
        SELECT node AS key, count(DISTINCT chunk_id) AS passages FROM mentions
        GROUP BY node HAVING bool_or(is_shown)
    ) USING (key) LEFT JOIN (
        SELECT node AS key, type FROM mentions WHERE type <> '' GROUP BY node, type
        QUALIFY row_number() OVER (PARTITION BY node ORDER BY sum(type_weight) DESC, type) = 1
    ) USING (key);
INSERT INTO unlinked_chunks SELECT id FROM chunks;
INSERT INTO stale_keys SELECT DISTINCT key FROM name_spans WHERE EXISTS (FROM stale_keys);
-- The sums of word_cases when the graph was last derived, and what has come or gone since.
CREATE TABLE word_totals (word VARCHAR, capitalised BIGINT, lower BIGINT);
CREATE TABLE word_changes (word VARCHAR, capitalised BIGINT, lower BIGINT);
INSERT INTO word_totals SELECT word, sum(capitalised), sum(lower) FROM word_cases
    GROUP BY word HAVING sum(capitalised + lower) > 0;

-- What lies over the derived graph. It goes by keys and by the MD5 of a chunk's text, never by ids.
CREATE TABLE edits (
    id BIGINT PRIMARY KEY, kind VARCHAR, subject VARCHAR, subject_name VARCHAR, object VARCHAR,
    object_name VARCHAR, value VARCHAR, created_at TIMESTAMP
);
CREATE TABLE findings (  -- those in use: an LLM's, and a NER model's
    digest VARCHAR, origin VARCHAR, keys VARCHAR[], names VARCHAR[], detail VARCHAR,
    PRIMARY KEY (digest, origin)
);
CREATE TABLE extractions (  -- every model's last reply, which is also the cache
    digest VARCHAR, model VARCHAR, recipe VARCHAR, status VARCHAR, reply VARCHAR,
    is_repaired BOOLEAN, entities INTEGER, triples INTEGER, dropped INTEGER, seconds DOUBLE,
    PRIMARY KEY (digest, model)
);
CREATE TABLE entity_vectors (model VARCHAR, name VARCHAR, vector FLOAT[]);

CREATE TABLE gaps (
    id BIGINT PRIMARY KEY, cause VARCHAR NOT NULL, question VARCHAR NOT NULL,
    asked VARCHAR NOT NULL, asked_at TIMESTAMP NOT NULL, conversation_id BIGINT,
    scope VARCHAR NOT NULL,  -- JSON: the profile and the filters
    closed_by VARCHAR
);
CREATE TABLE handoffs (
    id BIGINT PRIMARY KEY, conversation_id BIGINT NOT NULL, trigger VARCHAR NOT NULL,
    intent VARCHAR NOT NULL, summary VARCHAR NOT NULL, reasoning VARCHAR NOT NULL,
    created_at TIMESTAMP NOT NULL, paused_until TIMESTAMP NOT NULL, closed_at TIMESTAMP, image BLOB
);
-- These go by the MD5 of a chunk's text or of a sentence, and so outlast a re-ingest.
CREATE TABLE comparisons (digest VARCHAR PRIMARY KEY, is_whole BOOLEAN NOT NULL);
CREATE TABLE conflicts (
    id BIGINT PRIMARY KEY, first VARCHAR, first_start INTEGER, first_end INTEGER,
    second VARCHAR, second_start INTEGER, second_end INTEGER,
    sentences VARCHAR,  -- the MD5 of both, which a ruling goes by
    found_by VARCHAR, reason VARCHAR
);
CREATE TABLE rulings (sentences VARCHAR PRIMARY KEY, winner VARCHAR);  -- '' where both hold
CREATE TABLE summarised (file_id BIGINT, document_id BIGINT);

CREATE TABLE index_cache (  -- pieces of the arrays that search builds; it may be emptied
    layout INTEGER, corpus_version BIGINT, name VARCHAR, type VARCHAR, length BIGINT, start BIGINT,
    content BLOB USING COMPRESSION uncompressed
);
"""

_VERSION_3 = """
CREATE TABLE cells (  -- see rag.core.tables.Cell
    document_id BIGINT, table_number INTEGER, row_number INTEGER, column_number INTEGER,
    start INTEGER, "end" INTEGER, text VARCHAR, caption VARCHAR, row_path VARCHAR[],
    column_path VARCHAR[], value DOUBLE, unit VARCHAR, scale INTEGER, year INTEGER, quarter INTEGER,
    months INTEGER, day VARCHAR, page INTEGER, box DOUBLE[]
);
CREATE TABLE grids (name VARCHAR PRIMARY KEY, detail VARCHAR);
CREATE TABLE grid_cells (  -- a person's review has no document_id, and so outlasts a new version
    grid VARCHAR, file_id BIGINT, document_id BIGINT, key VARCHAR, detail VARCHAR
);
-- Documents that were stored without their cells. A job reads their originals again.
CREATE TABLE unread_tables AS
    SELECT id AS document_id FROM documents
    WHERE record_id IS NULL AND (pages IS NOT NULL OR regexp_matches(text, '\\| *:?-'));
"""

_VERSION_4 = """
DROP TABLE index_cache;
ALTER TABLE meta ADD COLUMN token VARCHAR;  -- drawn anew for each corpus version
UPDATE meta SET token = uuid();
CREATE TABLE changes (  -- see store.index.changes; `follows` is the token of the version before
    version BIGINT, follows VARCHAR, chunks BIGINT[], links BIGINT[], names UBIGINT[]
);
"""

_VERSION_5 = """
CREATE TABLE owners (  -- see store.access.owners
    id BIGINT PRIMARY KEY, author VARCHAR NOT NULL, merchant VARCHAR, collections VARCHAR[]
);
CREATE TABLE people (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE ended_sessions (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE merchants (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE bots (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE channels (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE handoff_briefs (handoff_id BIGINT PRIMARY KEY, text VARCHAR NOT NULL);
CREATE TABLE user_images (id BIGINT NOT NULL, conversation_id BIGINT NOT NULL, image BLOB NOT NULL);

CREATE TABLE customers (
    conversation_id BIGINT PRIMARY KEY, channel VARCHAR NOT NULL, customer VARCHAR NOT NULL,
    heard_at TIMESTAMP NOT NULL,
    posted BIGINT NOT NULL  -- the latest turn whose deliveries have been made up
);
CREATE TABLE inbox (
    channel VARCHAR, key VARCHAR, id BIGINT NOT NULL, customer VARCHAR NOT NULL,
    sent_at TIMESTAMP NOT NULL, starts INTEGER NOT NULL,
    began BIGINT,  -- an id that was drawn when its answer was first begun
    detail VARCHAR,  -- JSON; NULL once it is answered, when only its key matters
    PRIMARY KEY (channel, key)
);
CREATE TABLE deliveries (  -- see rag.core.channels.Delivery
    id BIGINT PRIMARY KEY, channel VARCHAR, customer VARCHAR, conversation BIGINT, turn BIGINT,
    messages VARCHAR, is_by_person BOOLEAN, state VARCHAR, cause VARCHAR, attempts INTEGER,
    created_at TIMESTAMP, due_at TIMESTAMP, retry_key VARCHAR, reply_token VARCHAR,
    reply_by TIMESTAMP, may_have_arrived BOOLEAN
);

CREATE TABLE experiments (name VARCHAR PRIMARY KEY, detail VARCHAR NOT NULL);
CREATE TABLE searches (  -- of a shop's visitors
    id VARCHAR PRIMARY KEY, prefix VARCHAR, visitor VARCHAR, query VARCHAR, experiment BIGINT,
    side VARCHAR, searched_at TIMESTAMP
);
CREATE TABLE search_outcomes (
    search_id VARCHAR, kind VARCHAR, record VARCHAR, happened_at TIMESTAMP,
    PRIMARY KEY (search_id, kind, record)
);
"""

MIGRATIONS = [_VERSION_1, _VERSION_2_START + VERSION_2_REST, _VERSION_3, _VERSION_4, _VERSION_5]
READABLE_FROM = 2  # a file of this format or later opens read-only, with no migration
# Such a file gets empty tables in memory for those that these formats add.
STAND_INS = {5: _VERSION_5}
