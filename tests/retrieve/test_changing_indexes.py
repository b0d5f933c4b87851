"""Whatever changes are laid over a base segment, it searches as a fresh build does."""

import json
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from rag.core.errors import ThroughlineError
from rag.core.filters import Filters
from rag.retrieve.index.base_segment import BaseSegment
from rag.retrieve.index.corpus import Corpus
from rag.text.index_terms import QueryTerm
from store.index import changes
from store.index.segment_files import SegmentData
from tests.helpers.files import query, write

PEOPLE = [
    "Ada Lund",
    "Omar Reyes",
    "Mei Tanaka",
    *(f"Jon {x}berg" for x in "ABCDEFGHIKLMNOPRSTUVWZ"),
]
FIRMS = ["Torvik Marine", "Brenna Works", "Alder Freight", "Zephyr Tools"]
FILES = ["a.md", "m.md", "z.md", "a.jsonl", "n.jsonl"]
QUESTIONS = ["Whom did Ada Lund pay?", 'Who "sold rope" at Torvik Marine?', "pumps under $50"]


def prose(rng):
    firm, people = rng.choice(FIRMS), rng.sample(PEOPLE, rng.randint(1, 12))
    deeds = ["paid", "sold rope to", "met", f"owes {rng.randrange(9)} tonnes to"]
    parts = [f"## Part\n\n{x} {rng.choice(deeds)} {rng.choice([firm, PEOPLE[0]])}." for x in people]
    opening = f'This Agreement is between {firm} Ltd (the "Supplier") and {people[0]}.'
    return "\n\n".join([f"# {rng.choice([firm, 'Supply Agreement'])}", opening, *parts])


def records(rng):
    numbers = rng.sample(range(8), 5)
    rows = (
        {
            "sku": f"p{n}",
            "name": f"Pump {n}",
            "brand": FIRMS[n % 3],
            "price": 20 * n or rng.random(),
        }
        for n in numbers
    )
    return "\n".join(map(json.dumps, rows))


def add(workbench, rng, folder):
    name = rng.choice(FILES)
    text = prose(rng) if name.endswith(".md") else records(rng)
    path = write(folder / rng.choice(["one", "two"]), name, text)  # two may have one name
    assert workbench.ingest(path, collection=rng.choice(["default", "default", "other"])).ok


def change(workbench, rng, folder):
    one, other = rng.sample([*PEOPLE[:3], *FIRMS], 2)
    file, edits = rng.choice(workbench.files()), workbench.edits
    steps = [
        *[lambda: add(workbench, rng, folder)] * 5,
        *[lambda: workbench.delete(file.location, collection=file.collection)] * 3,
        lambda: workbench.delete(f"p{rng.randrange(8)}", collection=file.collection),
        lambda: edits.merge(one, other),
        lambda: edits.link(one, "owns", other),
        lambda: edits.reject(one, other),
        lambda: edits.hide(one),
        lambda: edits.undo(),
    ]
    with suppress(ThroughlineError):
        rng.choice(steps)()


def contents(corpus, terms):
    """Read all that a corpus holds, through what the stages call."""
    rows, index = np.arange(corpus.size), corpus.entities
    entities = np.arange(len(index.names.keys))
    mentions = index.of_entities(entities)
    arrays = {
        "rows": [corpus.ids, corpus.parents, corpus.drafts, corpus.rows_of(corpus.ids)],
        "vectors": [corpus.vectors[rows]],
        "terms": [x for term in corpus.bm25.score(terms) for x in (term.rows, term.scores)],
        "mentions": [*mentions, index.claims(mentions), *index.in_passages(rows)],
        "places": [index.places[entities], index.names.is_phrase],
        "walks": [x for paths in corpus.neighbours.walk(entities.tolist(), 2) for x in paths],
    }
    return {name: [each.tolist() for each in found] for name, found in arrays.items()} | {
        "passages": corpus.passages(rows),
        "names": [(index.names[e], index.places[e] and index.edges(e)) for e in entities.tolist()],
        "totals": (corpus.languages, corpus.collections, corpus.kinds),
        "cards": corpus.cards.documents,
        "titles": corpus.titles.fitting("agreement", None),
        "fields": {
            (name, value): corpus.marking([chunks]).tolist()
            for name, values in corpus.fields.items()
            for value, chunks in values.items()
        },
    }


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_changes_ranks_as_a_fresh_build(workbench, tmp_path, seed):
    rng, retriever = random.Random(seed), workbench._retriever
    for _ in range(7):
        add(workbench, rng, tmp_path)
    base, terms = retriever.corpus().base, set()
    for _ in range(10):
        terms |= {term for (term,) in query(workbench, "SELECT DISTINCT term FROM postings")}
        change(workbench, rng, tmp_path)
        with workbench._database.read() as cursor:
            changed = Corpus(cursor, 0, base, changes.since(cursor, base.stamp, 10**6))
            rebuilt = BaseSegment.read(cursor, SegmentData(), changes.stamp(cursor), base.store)
            fresh = Corpus(cursor, 0, rebuilt, changes.Changes())
        wanted = [QueryTerm(each, frozenset([each, "rope"])) for each in sorted(terms)]
        ours, expected = contents(changed, wanted), contents(fresh, wanted)
        assert [name for name in expected if ours[name] != expected[name]] == []
        for question in QUESTIONS:
            views = (retriever.gather_afresh(question, Filters(), x) for x in (changed, fresh))
            one, other = (replace(workbench.rank(view), timings_ms={}) for view in views)
            assert one == other
