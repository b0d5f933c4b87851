"""A generated corpus of any size, and an embedder that costs next to nothing.

Passages are short encyclopaedia entries in made-up words. Words and names follow Zipf's law, so
the commonest of each stand in about a tenth of the passages. A passage does not depend on how many
follow it.
"""

import gc
from collections import Counter
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from rag.core.config.settings import EmbeddingSettings
from rag.core.documents import FileKey, Floats
from rag.maintenance.integrity_check import refresh_indexes
from rag.models.embedder import Embedder
from rag.text.stopwords import stopwords
from store import files
from store.database import Cursor, Database, insert, mark_changed, new_ids
from store.index import vectors

PER_FILE = 1000
SYNTHETIC = EmbeddingSettings(model="synthetic/bag-of-words")
_DIMENSION, _WORD_VECTORS = 384, 2**15
_VOCABULARY, _FIRST_NAMES, _TOPIC_WORDS, _PER_TOPIC = 200_000, 3000, 40, 50
_SYLLABLES = [c + v for c in "bdfghklmnprstvz" for v in "aiou"]
_TEXT = (
    "@ is a _ _ of the _ that was _ by @ in the _ of @. It has _ with _ _ and _ from the _ of @. "
    "The _ was _ for its _ _, and a _ of _ were _ at @ after the _ of _. They are _ to be _ on the "
    "_ by @, which had been _ as a _ _ under the _ and the _."
)
_FILES_AT_ONCE = 10
_COLUMNS = {
    "documents": "id file_id record_id title text metadata language digest",
    "chunks": "id document_id headings start end text",
    "postings": "chunk_id term frequency",
    "names": "key node surface kind",
    "mentions": "chunk_id node start end about is_shown",
    "edges": "chunk_id source target label confidence",
}


class Entry(NamedTuple):
    """A passage, with the names and the other words that it was made of. The title is name 0."""

    number: int
    names: list[str]
    words: list[str]

    @property
    def text(self) -> str:
        """The passage as it is written."""
        return _TEXT.replace("@", "{}").replace("_", "%s").format(*self.names) % (*self.words,)

    @property
    def question(self) -> str:
        """A question with some of its words. Most name its title, a name in it, or both."""
        title, other = self.names[:2]
        whom = [title, title, other, f"{title} and {other}", "it"][self.number % 5]
        return "Which {} was {} by the {} of {} for {}?".format(*self.words[2:10:2], whom)


def entries(file: int) -> list[Entry]:
    """Generate one file's passages. Half of a passage's words come from its topic."""
    rng, numbers = np.random.default_rng(file), np.arange(PER_FILE) + file * PER_FILE
    shape, known = (PER_FILE, _TEXT.count("_")), numbers[-1] + 1
    topics = rng.integers(known // _PER_TOPIC, size=(PER_FILE, 1))
    topical = (topics * _TOPIC_WORDS + _zipf(rng, _TOPIC_WORDS, 4, shape)) % _VOCABULARY
    words = np.where(rng.random(shape) < 0.5, topical, _zipf(rng, _VOCABULARY, 15, shape))
    others = _zipf(rng, known, 4, (PER_FILE, _TEXT.count("@") - 1))
    return [
        Entry(number, [*map(_name, [number, *named])], [*map(_word, said)])
        for number, named, said in zip(*(x.tolist() for x in (numbers, others, words)), strict=True)
    ]


def _zipf(rng: np.random.Generator, count: int, flat: int, shape: tuple[int, int]) -> Any:
    """Draw ranks under `count`, each in proportion to 1 / (rank + `flat`)."""
    return (flat * (count / flat + 1) ** rng.random(shape)).astype(int) - flat


@cache
def _word(number: int, ending: str = "k") -> str:
    rest, digit = divmod(number, len(_SYLLABLES))
    return _SYLLABLES[digit] + (_word(rest, ending) if rest else f"lo{ending}")


@cache
def _name(number: int) -> str:
    first = int(_FIRST_NAMES ** (crc32(str(number).encode()) / 2**32))
    return f"{_word(first, 'm')} {_word(number, 'rp')}".title()


class BagOfWords(Embedder):
    """Adds up a random vector for each word. They span all dimensions, though not evenly."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        super().__init__(settings, tokenizer.to_str(), max_tokens=256, dimension=_DIMENSION)

    def _encode(self, texts: list[str]) -> Floats:
        table = _word_vectors()
        numbers = ([*filter(None, map(_word_number, text.split()))] for text in texts)
        summed = np.stack([table[each or [0]].sum(axis=0) for each in numbers])
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True))


@cache
def _word_vectors() -> Floats:
    rng = np.random.default_rng(0)
    spread = np.linalg.qr(rng.normal(size=(_DIMENSION, _DIMENSION))).Q
    spread *= np.arange(10, _DIMENSION + 10)[:, None] ** -0.5
    drawn = rng.standard_normal((_WORD_VECTORS, _DIMENSION), np.float32)
    return np.asarray(drawn @ spread.astype(np.float32))


@cache
def _word_number(word: str) -> int:
    bare = word.strip(".,?").lower()
    return 0 if bare in stopwords("en") else 1 + crc32(bare.encode()) % (_WORD_VECTORS - 1)


def fill(path: Path, size: int) -> None:
    """Write the tables that a search reads, past the pipeline. Run again, it resumes."""
    embedder = BagOfWords(SYNTHETIC)
    gc.disable()  # it would spend most of the time on millions of rows
    with Database(path) as database:
        refresh_indexes(database)  # while it is empty, or the first opening would index it all
        with database.write() as cursor:
            if not (stored := vectors.count(cursor)):
                vectors.activate(cursor, vectors.create(cursor, embedder.model), SYNTHETIC.model)
        for first in range(stored // PER_FILE, size // PER_FILE, _FILES_AT_ONCE):
            numbers = range(first, min(first + _FILES_AT_ONCE, size // PER_FILE))
            with database.write() as cursor:
                _fill(cursor, [entry for file in numbers for entry in entries(file)], embedder)


def _fill(cursor: Cursor, made: list[Entry], embedder: Embedder) -> None:
    place = FileKey("default", "/generated", f"{made[0].number:07d}.jsonl")
    file_id = files.save(cursor, place, 0, kind=None, chunking=None, columns=None)
    ids, texts = new_ids(cursor, len(made)), [entry.text for entry in made]
    vectors.add(cursor, vectors.active_id(cursor), ids, embedder.embed_passages(texts))
    rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _COLUMNS}
    for id_, (_, names, _), text in zip(ids, made, texts, strict=True):
        title, keys = names[0], [name.lower() for name in names]
        rows["documents"].append((id_, file_id, f"{id_:08d}", title, text, "{}", "en", ""))
        rows["chunks"].append((id_, id_, [], 0, len(text), text))
        terms = Counter(f"{title} {text}".lower().replace(".", "").replace(",", "").split())
        rows["postings"] += zip(repeat(id_), terms, terms.values())
        rows["names"].append((keys[0], keys[0], title, "subject"))
        for n, (name, key) in enumerate(zip(names, keys, strict=True)):
            start, about = text.index(name), float(name == title)
            rows["mentions"].append((id_, key, start, start + len(name), about, True))
            source, confidence = (keys[1], 0.8) if n == 2 else (keys[0], 0.6)
            if source != key:
                rows["edges"].append((id_, source, key, "mentions", confidence))
    for table, columns in _COLUMNS.items():
        insert(cursor, table, columns.split(), rows[table])
    mark_changed(cursor)
