import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag.core.documents import Document, in_context
from rag.core.settings import EmbeddingSettings
from rag.ingest import readers
from rag.ingest.chunking import Chunker
from rag.ingest.readers.reading import Source
from rag.ingest.readers.text import paragraphs
from rag.models.embedder import load_embedder
from rag.text.sentences import sentences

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
def tokens():
    return load_embedder(EmbeddingSettings()).token_offsets


def chunk_markdown(tokens, text, limit):
    [document] = readers.read(Source("a.md", text.encode())).documents
    return document, Chunker(tokens, limit).split(document)


@given(st.lists(st.sampled_from(PIECES), min_size=30, max_size=400), st.integers(0, 60))
def test_chunks_fit_the_window_and_lose_no_text(tokens, pieces, title_words):
    text = "".join(pieces)
    document = Document(text, paragraphs(text), title="long " * title_words)
    chunker = Chunker(tokens, 40)
    chunks = [text[span.start : span.end] for span in chunker.split(document)]
    context = chunker.fitted_context(document.title, ())
    assert all(len(tokens(in_context(context, chunk))) <= 40 for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


def test_chunks_keep_their_heading_path_and_never_cross_a_heading(tokens):
    text = (
        "# Terms\n\nIntro.\n\n## Price\n\nTen.\n\n### *Late* fees\n\nTwo.\n\nEnd\n---\n\n## Empty\n"
    )
    document, chunks = chunk_markdown(tokens, text, 200)
    assert document.title == "Terms"
    assert [(text[c.start : c.end], c.headings[1:]) for c in chunks] == [
        ("Intro.", ()),
        ("Ten.", ("Price",)),
        ("Two.", ("Price", "Late fees")),
        ("End\n---", ("End",)),
        ("## Empty", ("Empty",)),
    ]


def test_a_long_paragraph_is_cut_between_sentences_into_even_parts(tokens):
    text = " ".join(f"Sentence {n} says that the tide turns twice a day." for n in range(9))
    _, chunks = chunk_markdown(tokens, text, 90)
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
