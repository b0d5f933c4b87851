from collections import Counter
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rag.core.config.settings import Chunking, EmbeddingSettings, IngestSettings
from rag.core.documents import Document, in_context
from rag.ingest import readers
from rag.ingest.chunking.chunker import Chunker
from rag.ingest.readers.base import SourceFile
from rag.ingest.readers.text import paragraphs
from rag.models.embedder import load_embedder
from rag.text.sentences import sentences
from tests.helpers.files import write

PIECES = [
    "tide ",
    "Rotor ",
    "antidisestablishmentarian",
    ". ",
    "\n\n",
    "\n",
    "潮汐",
    "。",
    "é ",
    "-9",
]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(EmbeddingSettings())


def chunk_markdown(embedder, text, limit, **options):
    [document] = readers.read(SourceFile("a.md", text.encode())).documents
    settings = IngestSettings(chunk_tokens=limit, **options)
    return Chunker(embedder, settings).split(document)


@pytest.mark.parametrize("chunking", get_args(Chunking))
@settings(max_examples=20)
@given(st.lists(st.sampled_from(PIECES), min_size=30, max_size=300), st.integers(0, 60))
def test_chunks_fit_the_window_and_lose_no_text(embedder, chunking, pieces, title_words):
    text = "".join(pieces)
    document = Document(text, paragraphs(text), title="long " * title_words)
    chunker = Chunker(embedder, IngestSettings(chunking=chunking, chunk_tokens=40, child_tokens=16))
    _, spans = chunker.split(document)
    context = chunker.fitted_context(document.title, ())
    chunks = [in_context(context, text[span.start : span.end]) for span in spans]
    assert all(len(embedder.token_offsets(chunk)) <= 40 for chunk in chunks)
    covered = Counter(at for span in spans for at in range(span.start, span.end))
    assert all(covered[at] for at, char in enumerate(text) if not char.isspace())
    assert chunking == "fixed" or set(covered.values()) <= {1}


def test_fixed_chunks_overlap_by_whole_words(embedder):
    text = "tide " * 100
    _, chunks = chunk_markdown(embedder, text, 40, chunking="fixed", chunk_overlap=5)
    assert {text[b.start : a.end] for a, b in pairwise(chunks)} == {"tide tide tide tide tide"}
    _, chunks = chunk_markdown(embedder, text, 40, chunking="fixed", chunk_overlap=0)
    assert {text[a.end : b.start] for a, b in pairwise(chunks)} == {" "}


def test_semantic_chunks_end_where_the_topic_changes(embedder):
    bread = "Knead the dough well. Let the dough rise for an hour. Bake the dough into a loaf."
    stars = "Stars form in clouds of gas. Old stars swell into giants. Heavy stars explode."
    text = f"{bread} {stars}"
    _, chunks = chunk_markdown(embedder, text, 64, chunking="semantic")
    assert [text[chunk.start : chunk.end] for chunk in chunks] == [bread, stars]


def test_a_child_is_searched_and_its_parent_answers(open_workbench, tmp_path):
    workbench = open_workbench(ingest={"child_tokens": 16})
    text = " ".join(f"The pump in hall {n} is serviced each spring." for n in range(6))
    path = write(tmp_path, "a.txt", text)
    workbench.ingest(path, chunking="parent-child")
    answer = workbench.ask("When is the pump in hall 4 serviced?", mode="quote")
    [result] = answer.trace.results
    assert result.passage.text == "The pump in hall 4 is serviced each spring."
    assert [source.passage.text for source in answer.sources] == [text]
    assert workbench.ingest(path, chunking="structural").files[0].chunks == 1


def test_chunks_keep_their_heading_path_and_never_cross_a_heading(embedder):
    text = (
        "# Terms\n\nIntro.\n\n## Price\n\nTen.\n\n### *Late* fees\n\nTwo.\n\nEnd\n---\n\n## Empty\n"
    )
    document, chunks = chunk_markdown(embedder, text, 200)
    assert document.title == "Terms"
    assert [(text[c.start : c.end], c.headings[1:]) for c in chunks] == [
        ("Intro.", ()),
        ("Ten.", ("Price",)),
        ("Two.", ("Price", "Late fees")),
        ("End\n---", ("End",)),
        ("## Empty", ("Empty",)),
    ]


def test_a_long_paragraph_is_cut_between_sentences_into_even_parts(embedder):
    text = " ".join(f"Sentence {n} says that the tide turns twice a day." for n in range(9))
    _, chunks = chunk_markdown(embedder, text, 90)
    assert [text[c.start : c.end].count(".") for c in chunks] == [5, 4]
    assert all(text[c.start :].startswith("Sentence") for c in chunks)


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. B. Reeves Eason paid 3.5 million.", "He left."],
        ["She said “Go.”", "Then she went!", "Why?"],
        ["黑豹队赢了。", "他们很高兴。"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentences(text)] == expected
